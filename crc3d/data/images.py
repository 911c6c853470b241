"""Decoding images. Everywhere else an image is uint8, (rows, columns) or (rows, columns, 3)."""

import hashlib
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
from PIL import Image, ImageOps

from crc3d.errors import Crc3dError


class Box(NamedTuple):
    """A face's rectangle, in pixels from the top left corner."""

    left: float
    top: float
    right: float
    bottom: float


def read_image(file: Path | IO[bytes], name: str | None = None) -> np.ndarray:
    """Decode an image the right way up."""
    try:
        with Image.open(file) as image:
            upright = ImageOps.exif_transpose(image)
            return np.asarray(upright if upright.mode == "L" else upright.convert("RGB"))
    except (OSError, ValueError) as error:
        raise Crc3dError(f"Cannot read the image {name or file}: {error}") from error


def to_grey(image: np.ndarray) -> np.ndarray:
    return image if image.ndim == 2 else np.asarray(Image.fromarray(image).convert("L"))


def pixel_digest(image: np.ndarray) -> str:
    """A name for an image's content, whatever file it came from."""
    return hashlib.sha256(repr(image.shape).encode() + image.tobytes()).hexdigest()[:32]
