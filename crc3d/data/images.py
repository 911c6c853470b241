"""Decoding images. Everywhere else an image is uint8, (rows, columns) or (rows, columns, 3)."""

import bz2
import hashlib
import io
import warnings
from contextlib import nullcontext
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from crc3d.errors import Crc3dError, UsageError

MOST_PIXELS = 150_000_000
# Only these decoders see a user's file. Pillow's EPS reader, for one, would run Ghostscript.
FORMATS = ("PPM", "JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "JPEG2000", "AVIF", "SUN", "SGI")
EXTENSIONS = {
    *(".pgm", ".ppm", ".pbm", ".pnm", ".pfm", ".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp"),
    *(".gif", ".tif", ".tiff", ".webp", ".jp2", ".j2k", ".avif", ".ras", ".sgi", ".heic", ".heif"),
}
HEIC_BRANDS = (b"ftypheic", b"ftypheix", b"ftyphevc", b"ftypmif1", b"ftypmsf1")
DECODING_ERRORS = (OSError, ValueError, EOFError, SyntaxError)
# Pillow and NumPy exchange pixels through copies. Those of a strip stay in the processor's cache.
STRIP_PIXELS = 2**16

# MOST_PIXELS is the limit; Pillow's own warning starts below what phones take.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


class Box(NamedTuple):
    """A face's rectangle, in pixels from the top left corner."""

    left: float
    top: float
    right: float
    bottom: float


def read_image(file: Path | IO[bytes], name: str | None = None) -> np.ndarray:
    """Decode an image the right way up. One without colour is 2-D, however it was saved."""
    try:
        with (
            file.open("rb") if isinstance(file, Path) else nullcontext(file) as stream,
            _opened(stream) as image,
        ):
            if image.width * image.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            return _pixels(image)
    except Image.DecompressionBombError as error:
        raise Crc3dError(
            f"The image {name or file} has more than {MOST_PIXELS // 10**6} megapixels. "
            "Scale it down."
        ) from error
    except DECODING_ERRORS as error:
        known = not isinstance(error, UnidentifiedImageError)
        cause = getattr(error, "strerror", None) or error if known else "damaged, or not an image"
        raise Crc3dError(
            f"Cannot read the image {name or file}: {cause}. Replace or remove it."
        ) from error


def as_pixels(image: Image.Image | np.ndarray) -> np.ndarray:
    """An image in memory as `read_image` would give it. An array is grey, RGB or RGBA."""
    if isinstance(image, np.ndarray):
        image = image[..., 0] if image.shape[2:] == (1,) else image
        is_picture = image.ndim >= 2 and image.shape[2:] in ((), (3,), (4,)) and image.size
        if not (is_picture and image.dtype.kind in "uif" and np.isfinite(image).all()):
            raise UsageError(
                f"An array of {image.dtype} and shape {image.shape} is not an image. Give finite "
                "numbers of shape (rows, columns) or (rows, columns, 3)."
            )
        image = Image.fromarray(to_uint8(image))
    try:
        return _pixels(image.copy())
    except DECODING_ERRORS as error:
        raise Crc3dError(f"Cannot read the PIL image: {error}.") from error


def is_image(path: Path) -> bool:
    """Whether a file is meant as an image: by its extension, else by its content.

    A damaged or HEIC image counts, so that reading it reports it. Hidden files never count.
    """
    if path.name.startswith(".") or path.is_dir():
        return False
    if Path(path.name.lower().removesuffix(".bz2")).suffix in EXTENSIONS:
        return True
    if not path.is_file():
        return False
    try:
        with path.open("rb") as stream, _opened(stream):
            return True
    except (_HeicError, Image.DecompressionBombError):
        return True
    except DECODING_ERRORS:
        return False


def to_grey(image: np.ndarray) -> np.ndarray:
    if image.ndim == 2:
        return image
    grey, step = np.empty(image.shape[:2], np.uint8), STRIP_PIXELS // image.shape[1] + 1
    for top in range(0, len(image), step):
        rows = slice(top, top + step)
        grey[rows] = np.asarray(Image.fromarray(image[rows]).convert("L"))
    return grey


def without_idle_colour(image: np.ndarray) -> np.ndarray:
    """One channel of an image whose three channels are equal; any other image as it is."""
    # A few rows are enough to show that most photos have colour.
    parts = (image[::64], image)
    if image.ndim == 3 and all(np.array_equal(p[..., 0], p[..., c]) for p in parts for c in (1, 2)):
        return np.ascontiguousarray(image[..., 0])
    return image


def to_uint8(values: np.ndarray) -> np.ndarray:
    """Finite intensities of any type and range as 0..255, by one linear map that clips nothing.

    8-bit values stored as 0..1, as they are, or in 16 bits come back exactly. Otherwise white is
    the usual full scale if the values reach half of it, and else the largest value.
    """
    if values.dtype == np.uint8:
        return values
    values = values.astype(np.float32)
    black, white = min(float(values.min()), 0.0), float(values.max())
    if black == 0:
        for full in (1, 255, 255 * 257, 255 * 256):
            if white <= full:
                scaled = values * np.float32(255 / full)
                levels = np.rint(scaled)
                if np.abs(scaled - levels).max() < 1e-3 and (levels.any() or white == 0):
                    return levels.astype(np.uint8)
        white = next((full for full in (1, 255, 4095, 65535) if full / 2 < white <= full), white)
    return np.rint((values - black) * (255 / (white - black or 1))).astype(np.uint8)


def pixel_digest(image: np.ndarray) -> str:
    """A name for an image's content, whatever file it came from."""
    digest = hashlib.sha256(repr(image.shape).encode())
    digest.update(np.ascontiguousarray(image).data)
    return digest.hexdigest()[:32]


class _HeicError(ValueError):
    """An image in the one common format that Pillow cannot decode."""


class _Unpacking(bz2.BZ2File):
    """Hides the packed file, whose length Pillow would take for the image's."""

    def fileno(self) -> int:
        raise io.UnsupportedOperation


def _opened(stream: IO[bytes]) -> Image.Image:
    """The image with only its header read."""
    start = stream.read(12)
    stream.seek(0)
    if start[4:] in HEIC_BRANDS:
        raise _HeicError("HEIC is not supported, so export it as JPEG or PNG")
    return Image.open(_Unpacking(stream) if start[:3] == b"BZh" else stream, formats=FORMATS)


def _pixels(image: Image.Image) -> np.ndarray:
    keeps_high_bytes = image.mode in ("RGB", "RGBA") and ";16" in str(getattr(image, "tile", ""))
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode == "L":
        return np.asarray(image)
    if image.mode.startswith(("I", "F")):
        values = np.asarray(image)
        if not np.isfinite(values).all():
            raise ValueError("it holds NaN or infinite values")
        return to_uint8(values)
    if image.has_transparency_data:
        layers = np.asarray(image.convert("RGBA"))
        visible = layers[..., 3:] > 0
        # Editors leave anything under clear pixels. An alpha of all zeros is an unused channel.
        colours = layers[..., :3] * (visible if visible.any() else np.True_)
    else:
        colours = np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
    if keeps_high_bytes and not colours.any():
        raise ValueError("its 16-bit colour values all lie below 256, so save it with 8 bits")
    return without_idle_colour(colours)
