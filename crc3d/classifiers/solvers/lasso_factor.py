"""The Cholesky factor of the lasso's active atoms: triangular solves, and deleting an atom.

`factor[:size, :size]` is an upper triangular R with R'R equal to the Gram matrix of the active
atoms, except that its diagonal holds reciprocals. Loops run in whole groups of four, so arrays
are padded, and whatever lies beyond `size` must be finite. Inner loops have unsigned indices,
since numba's check for negative ones prevents vectorisation.
"""

import math

import numpy as np
from numba import uintp

from crc3d.runtime.compilation import kernel


@kernel
def solve_lower(factor: np.ndarray, size: int, vector: np.ndarray) -> None:
    """Overwrite `vector` with the solution w of R'w = vector."""
    end = (size + 3) & -4
    for i in range(size, end):
        vector[i] = 0
    for block in range(0, end, 4):
        a, b, c, d = uintp(block), uintp(block + 1), uintp(block + 2), uintp(block + 3)
        wa = vector[a] * factor[a, a]
        wb = (vector[b] - wa * factor[a, b]) * factor[b, b]
        wc = (vector[c] - wa * factor[a, c] - wb * factor[b, c]) * factor[c, c]
        wd = (vector[d] - wa * factor[a, d] - wb * factor[b, d] - wc * factor[c, d]) * factor[d, d]
        vector[a], vector[b], vector[c], vector[d] = wa, wb, wc, wd
        for j in range(uintp(block + 4), uintp(end)):
            vector[j] -= (
                wa * factor[a, j] + wb * factor[b, j] + wc * factor[c, j] + wd * factor[d, j]
            )


@kernel
def solve_upper(factor: np.ndarray, size: int, vector: np.ndarray, solution: np.ndarray) -> None:
    """Write the solution u of Ru = vector to `solution`."""
    end = (size + 3) & -4
    for i in range(size, end):
        vector[i] = 0
    for block in range(end - 4, -1, -4):
        a, b, c, d = uintp(block), uintp(block + 1), uintp(block + 2), uintp(block + 3)
        ua, ub, uc, ud = vector[a], vector[b], vector[c], vector[d]
        for j in range(uintp(block + 4), uintp(end)):
            known = solution[j]
            ua -= factor[a, j] * known
            ub -= factor[b, j] * known
            uc -= factor[c, j] * known
            ud -= factor[d, j] * known
        ud *= factor[d, d]
        uc = (uc - ud * factor[c, d]) * factor[c, c]
        ub = (ub - ud * factor[b, d] - uc * factor[b, c]) * factor[b, b]
        ua = (ua - ud * factor[a, d] - uc * factor[a, c] - ub * factor[a, b]) * factor[a, a]
        solution[a], solution[b], solution[c], solution[d] = ua, ub, uc, ud


@kernel
def delete_column(factor: np.ndarray, size: int, position: int, vector: np.ndarray) -> None:
    """Take one atom out of the factor by Givens rotations, which also act on `vector`."""
    one = uintp(1)
    for i in range(position + 1):
        for j in range(uintp(position), uintp(position + ((size - position + 2) & -4))):
            factor[i, j] = factor[i, j + one]
    for i in range(position, size - 1):
        above, below = factor[i, i], 1 / factor[i + 1, i + 1]
        scale = 1 / math.sqrt(above * above + below * below)
        cos, sin = above * scale, below * scale
        factor[i, i] = scale
        for j in range(uintp(i + 1), uintp(i + 1 + ((size - i + 1) & -4))):
            above, below = factor[i, j], factor[i + 1, j + one]
            factor[i, j] = cos * above + sin * below
            factor[i + 1, j] = cos * below - sin * above
        above, below = vector[i], vector[i + 1]
        vector[i] = cos * above + sin * below
        vector[i + 1] = cos * below - sin * above
