"""Symmetric float32 matrices packed for fast products, and conjugate gradients on them.

Only the lower triangle is stored, with its diagonal halved, so that the matrix is P + P'. Rows
are padded with zeros to a multiple of `LANES`, which leaves the vector loops no remainder.
"""

import numpy as np

from crc3d.classifiers.solvers.ridge_elimination_steps import kernel

LANES = 16


def padded(size: int) -> int:
    return -(-size // LANES) * LANES


def packed_length(size: int) -> int:
    """The number of entries of a packed matrix. `size` is a multiple of `LANES`."""
    return size * (size + LANES) // 2


@kernel
def add_packed(matrix: np.ndarray, packed: np.ndarray) -> None:
    """Add the symmetric matrix in the lower triangle of `matrix` to `packed`."""
    offset = 0
    for i in range(len(matrix)):
        source, target = matrix[i], packed[offset:]
        for j in range(i):
            target[j] += source[j]
        target[i] += source[i] / 2
        offset += (i // LANES + 1) * LANES


@kernel
def packed_diagonal(packed: np.ndarray, diagonal: np.ndarray) -> None:
    offset = 0
    for i in range(len(diagonal)):
        diagonal[i] = 2 * packed[offset + i]
        offset += (i // LANES + 1) * LANES


@kernel
def packed_product(packed: np.ndarray, x: np.ndarray, y: np.ndarray) -> None:
    """y = Mx. Each entry is read once for both triangles, four rows at a time."""
    for i in range(len(y)):
        y[i] = 0
    offset = 0
    for i in range(0, len(x), 4):
        width = (i // LANES + 1) * LANES
        row0, row1 = packed[offset:], packed[offset + width :]
        row2, row3 = packed[offset + 2 * width :], packed[offset + 3 * width :]
        x0, x1, x2, x3 = x[i], x[i + 1], x[i + 2], x[i + 3]
        y0 = y1 = y2 = y3 = np.float32(0)
        for j in range(width):
            m0, m1, m2, m3, xj = row0[j], row1[j], row2[j], row3[j], x[j]
            y[j] += m0 * x0 + m1 * x1 + m2 * x2 + m3 * x3
            y0 += m0 * xj
            y1 += m1 * xj
            y2 += m2 * xj
            y3 += m3 * xj
        y[i] += y0
        y[i + 1] += y1
        y[i + 2] += y2
        y[i + 3] += y3
        offset += 4 * width
