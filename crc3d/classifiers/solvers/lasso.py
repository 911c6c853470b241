"""Exact lasso codes, argmin 0.5 ||y - Xa||^2 + lam ||a||_1, from G = X'X and b = X'y alone.

They come singly, or with warm starts inside the elimination loop of the 3DPD-CRC paper (Fig. 3).
"""

import math

import numpy as np

from crc3d.classifiers.solvers.lasso_active_set import (
    VALUES,
    ActiveSet,
    Problem,
    empty_active_set,
    lasso_problem,
    optimise,
)
from crc3d.classifiers.solvers.residuals import atom_classes
from crc3d.errors import Crc3dError
from crc3d.runtime.compilation import entry_point
from crc3d.runtime.threads import map_query_blocks


def lasso_codes(gram: np.ndarray, correlations: np.ndarray, lam: float) -> np.ndarray:
    """The lasso code of each query, of shape (queries, atoms), with exact zeros.

    `gram` is X'X, of shape (atoms, atoms), and each row of `correlations` is X'y for one query.
    `gram` may be singular: zero atoms, duplicates and more atoms than dimensions are all allowed.
    Where several codes are optimal, the one returned uses linearly independent atoms.

    With c = b - Ga, the code meets the KKT conditions, |c_i| <= lam for all atoms and
    c_i = lam sign(a_i) where a_i is not 0, to within 1e-10 (lam + max|G| ||a||_1).
    Raises `Crc3dError` if lam is so small that rounding in G takes over, as 1e-10 can be for
    nearly equal atoms of unit norm.
    """
    gram = np.ascontiguousarray(gram, dtype=np.float64)
    correlations = np.ascontiguousarray(correlations, dtype=np.float64)
    problem = lasso_problem(gram, lam)

    def code_block(block: np.ndarray) -> np.ndarray:
        codes, state = np.zeros(block.shape), empty_active_set(len(gram))
        for code, query in zip(codes, block, strict=True):
            state.closed[:] = False
            size = _optimise(problem, query, state, 0, 0, 0)
            if size < 0:
                raise not_converged(lam)
            code[state.members[:size]] = state.vectors[VALUES, :size]
        return codes

    return np.concatenate(map_query_blocks(code_block, correlations))


_optimise = entry_point(optimise)


def not_converged(lam: float) -> Crc3dError:
    """The error for a penalty so small that rounding makes the active set cycle."""
    return Crc3dError(f"The lasso did not converge with lam={lam}. Try a larger lam.")


def eliminate_lasso(
    atoms: np.ndarray,
    gram: np.ndarray,
    bounds: np.ndarray,
    queries: np.ndarray,
    lam: float,
    stops: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Remove `stops[-1]` classes for each query, as `EliminatingClassifier._eliminate` describes.

    Atoms and queries are rows, `gram` is `atoms @ atoms.T`, and class k is atoms
    `bounds[k]:bounds[k + 1]`. A class with no coefficient has a residual of exactly ||y||.

    Removing a class drives its coefficients to zero and repairs the code from there. The loop
    compares gains, ||y||^2 - ||y - X_k a_k||^2, which are exactly 0 for such classes.
    """
    problem, classes = lasso_problem(gram, lam), len(bounds) - 1
    owners = atom_classes(bounds)

    def eliminate_block(block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        removed = np.empty((len(block), stops[-1]), np.intp)
        gains = np.zeros((len(block), len(stops), classes))
        state, code = empty_active_set(len(gram)), np.zeros(len(gram))
        for query, order, path in zip(block @ atoms.T, removed, gains, strict=True):
            state.closed[:] = False
            if not _eliminate(problem, query, state, code, bounds, owners, stops, order, path):
                raise not_converged(lam)
        squares = np.einsum("qd,qd->q", block, block)[:, None, None] - gains
        return removed, np.sqrt(np.maximum(squares, 0))

    removed, residuals = zip(*map_query_blocks(eliminate_block, queries), strict=True)
    return np.concatenate(removed), np.concatenate(residuals).swapaxes(0, 1)


@entry_point
def _eliminate(
    problem: Problem,
    correlations: np.ndarray,
    state: ActiveSet,
    code: np.ndarray,
    bounds: np.ndarray,
    owners: np.ndarray,
    stops: np.ndarray,
    removed: np.ndarray,
    path: np.ndarray,
) -> bool:
    """Fill `removed`, and `path` with the gains at each stop. Returns whether the lasso converged.

    `path` must come as zeros. So must `code`, which is scratch. A removed class has infinite gain.
    """
    members, values, gains = state.members, state.vectors[VALUES], path[len(stops) - 1]
    # Not a literal 0, for which numba would compile `optimise` a second time.
    size = start = end = bounds[0]
    stop, stale = 0, True
    for step in range(len(removed) + 1):
        if stale:
            size = optimise(problem, correlations, state, size, start, end)
            if size < 0:
                return False
            for k in range(len(gains)):
                gains[k] = 0 if gains[k] < math.inf else math.inf
            # Each pair of atoms in a class meets once, when the later of them enters `code`.
            for i in range(size):
                atom, owner = members[i], owners[members[i]]
                total = 2 * correlations[atom] - problem.gram[atom, atom] * values[i]
                for j in range(bounds[owner], bounds[owner + 1]):
                    total -= 2 * problem.gram[atom, j] * code[j]
                gains[owner] += total * values[i]
                code[atom] = values[i]
            for i in range(size):
                code[members[i]] = 0
        if step == len(removed):
            break
        worst, least = 0, gains[0]
        for k in range(len(gains)):
            path[stop, k] = gains[k]
            if gains[k] < least:
                worst, least = k, gains[k]
        stop += step == stops[stop]
        removed[step], gains[worst] = worst, math.inf

        # A class with no coefficient leaves the code as it is.
        start, end, stale = bounds[worst], bounds[worst + 1], False
        for j in range(start, end):
            stale |= state.closed[j]
        if not stale:
            for j in range(start, end):
                state.closed[j] = True
    return True
