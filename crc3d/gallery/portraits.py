"""The crop of each enrolled face that a gallery keeps, so that it can be described again."""

import io

import numpy as np
from PIL import Image

from crc3d.data.images import read_image
from crc3d.face.ibug import OUTER_EYE_CORNERS

# From the landmarks' centre, in outer eye distances: the whole head, for any likely frame.
REACH = 1.75
# In pixels. The networks' frames have the eyes up to 100 apart.
WIDEST_EYES = 100
# A face this small has no detail to spare for JPEG.
MOST_LOSSLESS_PIXELS = 128 * 128
JPEG_QUALITY = 95


def cut_portrait(image: np.ndarray, landmarks: np.ndarray) -> tuple[bytes, np.ndarray]:
    """The head as a PNG or JPEG file with no metadata, and the landmarks in it."""
    # A turned head shows its eyes closer together, but is as tall as ever.
    eyes = float(np.linalg.norm(np.subtract(*landmarks[OUTER_EYE_CORNERS])))
    eyes = max(eyes, 0.65 * np.ptp(landmarks, axis=0).max(), 1)
    centre, size = landmarks.mean(axis=0), np.array(image.shape[1::-1])
    low = np.clip(centre - REACH * eyes, 0, size - 1).astype(int)
    high = np.clip(centre + REACH * eyes, low + 1, size).astype(int)
    crop = Image.fromarray(image[low[1] : high[1], low[0] : high[0]])
    if eyes > WIDEST_EYES:
        width, height = (max(round(side * WIDEST_EYES / eyes), 1) for side in crop.size)
        crop = crop.resize((width, height), Image.Resampling.LANCZOS, reducing_gap=3)
    file = io.BytesIO()
    if crop.width * crop.height <= MOST_LOSSLESS_PIXELS:
        crop.save(file, "PNG")
    else:
        crop.save(file, "JPEG", quality=JPEG_QUALITY)
    return file.getvalue(), (landmarks + 0.5 - low) * (crop.size / (high - low)) - 0.5


def portrait_pixels(portrait: bytes) -> np.ndarray:
    return read_image(io.BytesIO(portrait), "kept in the gallery")
