"""Local directions of edges and ridges, which change little with the light."""

from functools import cache

import numpy as np

from crc3d.errors import UsageError

# Lengths are in pixels of a view of this height, and scale with it.
USUAL_HEIGHT = 76
# The inner face: its top, bottom and left side, as shares of the view. Its cells, and the head's.
FACE = (0.12, 0.96, 0.13)
FACE_CELL, HEAD_CELL = 3.0, 7.0
# The inner face's cells fade with their distance from the nose, as a Gaussian of these widths.
NOSE_ROW, FADE = 0.515, (0.34, 0.26)
DARK = 10  # grey levels added before the logarithm, so that noise in shadows stays small
RIDGE_BLUR = 1.0
SURROUND_CELLS = 4 / 3
FLOOR = 0.3  # of the mean energy; keeps flat skin from being raised to the contrast of an eye
DIRECTIONS = np.arange(4) * np.pi / 4


class Gradients:
    """Describes the left half of a frontal view; `augment.mirror` brings the right half.

    Three maps of 8 channels are pooled in overlapping cells, divided by the energy around each
    cell, and square-rooted: the edges of the inner face, its ridges and valleys, and the edges of
    the whole head in larger cells. `ridges` and `head` weigh the last two; 0 leaves one out.
    """

    def __init__(self, ridges: float = 0.8, head: float = 0.7) -> None:
        for name, weight in [("ridges", ridges), ("head", head)]:
            if type(weight) not in (int, float) or not 0 <= weight < np.inf:
                raise UsageError(f"features.{name} must be 0 or more, not {weight!r}.")
        self.ridges, self.head = ridges, head

    def __call__(self, views: np.ndarray) -> np.ndarray:
        height, width = views.shape[1:]
        if min(height, width) < 16:
            raise UsageError(f"Gradients need a frame of 16x16 or more, not {height}x{width}.")
        unit = height / USUAL_HEIGHT
        # The last cells reach past the middle.
        logs = np.log(views[..., : width // 2 + round(HEAD_CELL * unit)] + np.float32(DARK))
        face = _Cells(logs.shape[1:], width, FACE, FACE_CELL * unit, FADE)
        edges = _edges(logs)
        parts = [face.describe(face.pool(edges))]
        if self.ridges:
            energies = _ridges(_blurred(logs, RIDGE_BLUR * unit)) ** 2
            parts.append(self.ridges * face.describe(np.sqrt(face.pool(energies))))
        if self.head:
            head = _Cells(logs.shape[1:], width, (0, 1, 0), HEAD_CELL * unit, (np.inf, np.inf))
            parts.append(self.head * head.describe(head.pool(edges)))
        return np.hstack(parts)


def _edges(images: np.ndarray) -> np.ndarray:
    """(n, 8, rows, columns): each gradient's length, shared among the directions nearest to it."""
    down, across = np.gradient(images[:, None], axis=(2, 3))
    lengths = np.sqrt(down**2 + across**2) + np.float32(1e-9)
    cosines = (
        across * _channels(np.cos(DIRECTIONS)) + down * _channels(np.sin(DIRECTIONS))
    ) / lengths
    # The eighth power halves at 23 degrees, midway between two directions.
    tuned = np.square(np.square(np.square(cosines)))
    return _by_sign(np.copysign(tuned * lengths, cosines))


def _ridges(images: np.ndarray) -> np.ndarray:
    """(n, 8, rows, columns): the curvature along four directions, dark and bright lines apart."""
    down, across = np.gradient(images[:, None], axis=(2, 3))
    vertical, mixed = np.gradient(down, axis=(2, 3))
    cos, sin = _channels(np.cos(DIRECTIONS)), _channels(np.sin(DIRECTIONS))
    return _by_sign(
        np.gradient(across, axis=3) * cos**2 + mixed * (2 * cos * sin) + vertical * sin**2
    )


def _channels(values: np.ndarray) -> np.ndarray:
    return values.astype(np.float32)[:, None, None]


def _by_sign(maps: np.ndarray) -> np.ndarray:
    return np.maximum(np.concatenate([maps, -maps], axis=1), 0)


@cache
def _gaussians(centres: tuple[float, ...], size: int, sigma: float) -> np.ndarray:
    """(centres, size): the weights of a mean around each centre."""
    weights = np.exp(-0.5 * ((np.arange(size) - np.array(centres)[:, None]) / sigma) ** 2)
    # Denormal numbers would slow the products many times over.
    weights[weights < 1e-6] = 0
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def _blurred(images: np.ndarray, sigma: float) -> np.ndarray:
    down, across = (_gaussians(tuple(range(size)), size, sigma) for size in images.shape[-2:])
    return down @ images @ across.T


@cache
class _Cells:
    """A grid over the left half of a region, for maps of `shape` cut from a view of `width`."""

    def __init__(
        self,
        shape: tuple[int, int],
        width: int,
        region: tuple[float, float, float],
        side: float,
        fade: tuple[float, float],
    ) -> None:
        top, bottom, left = region
        rows = np.arange(top * shape[0] + side / 2, bottom * shape[0], side)
        columns = np.arange((width - side) / 2, left * width, -side)
        self._down = _gaussians(tuple(rows - 0.5), shape[0], side / 2)
        self._across = _gaussians(tuple(columns - 0.5), shape[1], side / 2)
        y, x = (rows[:, None] / shape[0] - NOSE_ROW) / fade[0], (columns / width - 0.5) / fade[1]
        self._weights = np.exp(-0.5 * (y**2 + x**2)).astype(np.float32)

    def pool(self, maps: np.ndarray) -> np.ndarray:
        return self._down @ maps @ self._across.T

    def describe(self, pooled: np.ndarray) -> np.ndarray:
        """Rows of unit norm; a view of one flat grey gives zeros."""
        energy = _blurred(np.linalg.norm(pooled, axis=1, keepdims=True), SURROUND_CELLS)
        scale = energy + FLOOR * energy.mean(axis=(2, 3), keepdims=True) + np.float32(1e-12)
        rows = (np.sqrt(pooled / scale) * self._weights).reshape(len(pooled), -1)
        return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
