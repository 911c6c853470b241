"""Grey-level histograms, of the whole view or of a grid of blocks."""

from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np
from scipy.ndimage import gaussian_filter

from crc3d.errors import UsageError, unknown

LEVELS = 256
LIGHTINGS = ("none", "subtract", "divide")
SUBTRACTED_SHARE = 0.6
# Added before a ratio is taken, so that noise in near-black pixels does not count as contrast.
DARK_OFFSET = 10
# Ratios from 2/3 to 3/2 span the grey scale.
LEVELS_PER_LOG_RATIO = 320


@dataclass(frozen=True)
class Histograms:
    """Maps uint8 views (n, rows, columns) to shares of their pixels, (n, blocks * bins).

    See sections 3.2 and 5.8 of the H-CRC paper. Each row sums to 1, block after block in
    reading order.

    Parameters
    ----------
    bins : the number of equal bins over the 256 grey levels.
    blocks : the number of blocks in a square grid: 1, 4, 9, 16, 25 and so on.
    lighting : how the light, taken to be a pixel's Gaussian surround, is removed before counting.
        "subtract" takes away 60% of it and restores the scale, so flat regions keep their level.
        "divide" counts the log ratio of pixel to surround, so flat regions become 128. Either
        result is clipped to the grey scale. "none" counts the grey levels as they are.
    surround : the Gaussian's deviation, as a share of the view's width.
    """

    bins: int = LEVELS
    blocks: int = 1
    lighting: str = "none"
    surround: float = 0.05

    def __post_init__(self) -> None:
        if not (isinstance(self.bins, Integral) and 2 <= self.bins <= LEVELS):
            raise UsageError(f"bins must be a whole number from 2 to {LEVELS}, not {self.bins!r}.")
        if not (
            isinstance(self.blocks, Integral) and self.blocks > 0 and self.blocks**0.5 % 1 == 0
        ):
            raise UsageError(f"blocks must be a square, such as 1, 4 or 25, not {self.blocks!r}.")
        if self.lighting not in LIGHTINGS:
            raise unknown("lighting", str(self.lighting), LIGHTINGS)
        if not (isinstance(self.surround, Real) and 0 < self.surround <= 1):
            raise UsageError(f"surround must be above 0 and up to 1, not {self.surround!r}.")

    def __call__(self, views: np.ndarray) -> np.ndarray:
        _, height, width = views.shape
        side = round(self.blocks**0.5)
        if side > min(height, width):
            raise UsageError(
                f"A {height}x{width} view is too small for {self.blocks} blocks. Use fewer."
            )
        levels = views if self.lighting == "none" else self._relit(views.astype(np.float64))
        rows, columns = np.ogrid[:height, :width]
        block = rows * side // height * side + columns * side // width
        cells = block * self.bins + (levels * (self.bins / LEVELS)).astype(np.intp)
        counts = [np.bincount(view.ravel(), minlength=self.blocks * self.bins) for view in cells]
        return np.array(counts) / (height * width)

    def _relit(self, views: np.ndarray) -> np.ndarray:
        deviation = self.surround * views.shape[2]
        light = gaussian_filter(views, (0, deviation, deviation))
        if self.lighting == "subtract":
            levels = (views - SUBTRACTED_SHARE * light) / (1 - SUBTRACTED_SHARE)
        else:
            ratio = (views + DARK_OFFSET) / (light + DARK_OFFSET)
            levels = LEVELS / 2 + LEVELS_PER_LOG_RATIO * np.log(ratio)
        # Rounded, or a flat region would fall on either side of a bin's edge by chance.
        return np.clip(np.round(levels, 6), 0, LEVELS - 1)
