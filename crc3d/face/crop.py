"""The view that needs no landmarks: the image, or its box, resized."""

import numpy as np
from PIL import Image

from crc3d.data.images import Box


def resized_crop(image: np.ndarray, box: Box | None, height: int, width: int) -> np.ndarray:
    """The part of `box` that lies in the image, or the whole image, at the given size."""
    rows, columns = image.shape[:2]
    inside = None
    if box is not None:
        inside = (max(box.left, 0), max(box.top, 0), min(box.right, columns), min(box.bottom, rows))
    resized = Image.fromarray(image).resize((width, height), Image.Resampling.BICUBIC, inside)
    return np.asarray(resized)
