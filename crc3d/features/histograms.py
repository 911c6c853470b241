"""Grey-level histograms, of the whole view or of a grid of blocks."""

from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np
from scipy.ndimage import gaussian_filter

from crc3d.errors import UsageError

LEVELS = 256
# Added before a ratio is taken, so that noise in near-black pixels does not count as contrast.
DARK_OFFSET = 10
# Ratios from 0.45 to 2.2 span the grey scale.
LEVELS_PER_LOG_RATIO = 160


@dataclass(frozen=True)
class Histograms:
    """Maps uint8 views (n, rows, columns) to shares of their pixels, (n, blocks * bins).

    See sections 3.2 and 5.8 of the H-CRC paper. Each row sums to 1, block after block in
    reading order.

    Parameters
    ----------
    bins : the number of equal bins over the 256 grey levels.
    blocks : the number of blocks in a square grid: 1, 4, 9, 16, 25 and so on.
    lighting : above 0, count the log ratio of each pixel to its Gaussian surround in place of
        its grey level. This is the Gaussian's deviation, as a share of the view's width.
    """

    bins: int = LEVELS
    blocks: int = 1
    lighting: float = 0.0

    def __post_init__(self) -> None:
        if not (isinstance(self.bins, Integral) and 2 <= self.bins <= LEVELS):
            raise UsageError(f"bins must be a whole number from 2 to {LEVELS}, not {self.bins!r}.")
        if not (
            isinstance(self.blocks, Integral) and self.blocks > 0 and self.blocks**0.5 % 1 == 0
        ):
            raise UsageError(f"blocks must be a square, such as 1, 4 or 25, not {self.blocks!r}.")
        if not (isinstance(self.lighting, Real) and 0 <= self.lighting <= 1):
            raise UsageError(f"lighting must be from 0 (off) to 1, not {self.lighting!r}.")

    def __call__(self, views: np.ndarray) -> np.ndarray:
        _, height, width = views.shape
        side = round(self.blocks**0.5)
        if side > min(height, width):
            raise UsageError(
                f"A {height}x{width} view is too small for {self.blocks} blocks. Use fewer."
            )
        levels = _without_lighting(views, self.lighting * width) if self.lighting else views
        rows, columns = np.ogrid[:height, :width]
        block = rows * side // height * side + columns * side // width
        cells = block * self.bins + (levels * (self.bins / LEVELS)).astype(np.intp)
        counts = [np.bincount(view.ravel(), minlength=self.blocks * self.bins) for view in cells]
        return np.array(counts) / (height * width)


def _without_lighting(views: np.ndarray, deviation: float) -> np.ndarray:
    """Grey levels from 0 to 255, where 128 is as bright as the surround."""
    lifted = views.astype(np.float64) + DARK_OFFSET
    ratio = lifted / gaussian_filter(lifted, (0, deviation, deviation))
    # Rounded, or a flat region would fall on either side of the bin edge at 128 by chance.
    return np.clip(np.round(LEVELS / 2 + LEVELS_PER_LOG_RATIO * np.log(ratio), 6), 0, LEVELS - 1)
