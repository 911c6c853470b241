"""The Cholesky factor of an active set: triangular solves, and the deletion of an atom.

`factor[:size, :size]` is an upper triangular R with R'R equal to the Gram matrix of the active
atoms, except that its diagonal holds reciprocals. Every inner loop runs along rows, with unsigned
indices: numba's check for negative ones would prevent vectorisation.
"""

import math

import numba
import numpy as np
from numba import uintp

kernel = numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy")


def empty_factor(atoms: int) -> np.ndarray:
    """Room for the factor of up to `atoms` atoms. Only the pages in use take memory."""
    # An odd number of cache lines a row keeps the rows from competing for one cache set.
    return np.empty((atoms, 8 * ((atoms // 8 + 1) | 1)))


@kernel
def solve_lower(factor: np.ndarray, size: int, vector: np.ndarray) -> None:
    """Overwrite `vector` with the solution w of R'w = vector."""
    for i in range(size):
        value = vector[i] * factor[i, i]
        vector[i] = value
        for j in range(uintp(i + 1), uintp(size)):
            vector[j] -= value * factor[i, j]


@kernel
def solve_upper(factor: np.ndarray, size: int, vector: np.ndarray, solution: np.ndarray) -> None:
    """Write the solution u of Ru = vector to `solution`."""
    for i in range(size - 1, -1, -1):
        value = vector[i]
        for j in range(uintp(i + 1), uintp(size)):
            value -= factor[i, j] * solution[j]
        solution[i] = value * factor[i, i]


@kernel
def delete_column(factor: np.ndarray, size: int, position: int, vector: np.ndarray) -> None:
    """Take one atom out of the factor by Givens rotations, which also act on `vector`."""
    one, last = uintp(1), uintp(size - 1)
    for i in range(position + 1):
        for j in range(uintp(position), last):
            factor[i, j] = factor[i, j + one]
    for i in range(position, size - 1):
        above, below = factor[i, i], 1 / factor[i + 1, i + 1]
        scale = 1 / math.sqrt(above * above + below * below)
        cos, sin = above * scale, below * scale
        factor[i, i] = scale
        for j in range(uintp(i + 1), last):
            above, below = factor[i, j], factor[i + 1, j + one]
            factor[i, j] = cos * above + sin * below
            factor[i + 1, j] = cos * below - sin * above
        above, below = vector[i], vector[i + 1]
        vector[i] = cos * above + sin * below
        vector[i + 1] = cos * below - sin * above
