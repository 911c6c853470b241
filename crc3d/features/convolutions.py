"""A network's convolution layers as matrix products, in float32.

Maps are (images, rows, columns, channels), and filters (rows, columns, channels in, channels out).
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

# Winograd's F(4, 3) interpolates at these points, and at infinity.
POINTS = np.array([0.0, 1.0, -1.0, 2.0, -2.0])
TILE = 4
WINDOW = TILE + 2


def _evaluation(coefficients: int) -> np.ndarray:
    """From a polynomial's coefficients to its values at the six points."""
    return np.vstack([np.vander(POINTS, coefficients, increasing=True), np.eye(coefficients)[-1]])


FILTER_TRANSFORM = _evaluation(3)
INPUT_TRANSFORM = np.linalg.inv(_evaluation(WINDOW)).T.astype(np.float32, order="C")
OUTPUT_TRANSFORM = _evaluation(TILE).T.astype(np.float32, order="C")


class Convolution:
    """One product of all patches with all filters, without padding."""

    def __init__(self, filters: np.ndarray, bias: np.ndarray, stride: int) -> None:
        self.stride = stride
        self._side = len(filters)
        self._filters = np.ascontiguousarray(filters.reshape(-1, len(bias)), np.float32)
        self._bias = bias.astype(np.float32)

    def __call__(self, maps: np.ndarray) -> np.ndarray:
        windows = sliding_window_view(maps, (self._side, self._side), axis=(1, 2))
        patches = windows[:, :: self.stride, :: self.stride].transpose(0, 1, 2, 4, 5, 3)
        output = patches.reshape(-1, len(self._filters)) @ self._filters
        output += self._bias
        return output.reshape(*patches.shape[:3], -1)


class WinogradConvolution:
    """3x3 filters, padded to keep the size: 36 products for each 4x4 tile in place of 144."""

    stride = 1

    def __init__(self, filters: np.ndarray, bias: np.ndarray) -> None:
        transformed = np.kron(FILTER_TRANSFORM, FILTER_TRANSFORM) @ filters.reshape(9, -1)
        self._filters = transformed.reshape(-1, *filters.shape[2:]).astype(np.float32)
        self._bias = bias.astype(np.float32)

    def __call__(self, maps: np.ndarray) -> np.ndarray:
        images, rows, columns, channels = maps.shape
        down, across = -(-rows // TILE), -(-columns // TILE)
        padded = np.zeros((images, down * TILE + 2, across * TILE + 2, channels), np.float32)
        padded[:, 1 : rows + 1, 1 : columns + 1] = maps
        windows = sliding_window_view(padded, (WINDOW, WINDOW), axis=(1, 2))[:, ::TILE, ::TILE]
        values = _on_both_axes(INPUT_TRANSFORM, windows.transpose(4, 5, 0, 1, 2, 3))
        products = values.reshape(WINDOW**2, -1, channels) @ self._filters
        tiles = _on_both_axes(OUTPUT_TRANSFORM, products)
        tiles = tiles.reshape(TILE, TILE, images, down, across, -1).transpose(2, 3, 0, 4, 1, 5)
        output = tiles.reshape(images, down * TILE, across * TILE, -1)
        return output[:, :rows, :columns] + self._bias


def _on_both_axes(transform: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """T X T' for many 6x6 squares X, whose two axes lead."""
    return transform @ (transform @ squares.reshape(WINDOW, -1)).reshape(len(transform), WINDOW, -1)
