"""The lasso inside the elimination loop of the 3DPD-CRC paper (Fig. 3), with warm starts.

Removing a class drives its coefficients to zero and repairs the code from there. A class with no
coefficient leaves the code as it is.
"""

import numpy as np

from crc3d.classifiers.solvers.lasso import not_converged
from crc3d.classifiers.solvers.lasso_active_set import (
    VALUES,
    ActiveSet,
    drop,
    empty_active_set,
    move,
    optimise,
)
from crc3d.classifiers.solvers.lasso_factor import kernel
from crc3d.classifiers.solvers.threads import map_query_blocks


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
    """
    rough_gram, largest = gram.astype(np.float32), gram.diagonal().max()
    owners = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
    classes = len(bounds) - 1

    def eliminate_block(block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        removed = np.empty((len(block), stops[-1]), np.intp)
        gains = np.empty((len(block), len(stops), classes))
        state, code = empty_active_set(len(gram)), np.zeros(len(gram))
        for query, order, path in zip(block @ atoms.T, removed, gains, strict=True):
            state.closed[:] = False
            path[-1] = 0
            if not _eliminate_query(
                gram,
                rough_gram,
                largest,
                query,
                float(lam),
                state,
                bounds,
                owners,
                stops,
                code,
                order,
                path,
            ):
                raise not_converged(lam)
        squares = np.einsum("qd,qd->q", block, block)[:, None, None] - gains
        return removed, np.sqrt(np.maximum(squares, 0))

    removed, residuals = zip(*map_query_blocks(eliminate_block, queries), strict=True)
    return np.concatenate(removed), np.concatenate(residuals).swapaxes(0, 1)


@kernel
def _eliminate_query(
    gram: np.ndarray,
    rough_gram: np.ndarray,
    largest: float,
    correlations: np.ndarray,
    lam: float,
    state: ActiveSet,
    bounds: np.ndarray,
    owners: np.ndarray,
    stops: np.ndarray,
    code: np.ndarray,
    removed: np.ndarray,
    path: np.ndarray,
) -> bool:
    members, values, gains = state.members, state.vectors[VALUES], path[len(stops) - 1]
    size, stop, stale = int(np.intp(0)), 0, True
    for step in range(len(removed) + 1):
        if stale:
            size = optimise(gram, rough_gram, largest, correlations, lam, state, size)
            if size < 0:
                return False
            for k in range(len(gains)):
                if gains[k] < np.inf:
                    gains[k] = 0
            for i in range(size):
                code[members[i]] = values[i]
            for i in range(size):
                atom = members[i]
                owner = owners[atom]
                total = 2 * correlations[atom]
                for j in range(bounds[owner], bounds[owner + 1]):
                    total -= gram[atom, j] * code[j]
                gains[owner] += values[i] * total
            for i in range(size):
                code[members[i]] = 0
        if step == len(removed):
            break
        if step == stops[stop]:
            for k in range(len(gains)):
                path[stop, k] = gains[k]
            stop += 1
        worst = 0
        for k in range(len(gains)):
            if gains[k] < gains[worst]:
                worst = k
        removed[step], gains[worst], stale = worst, np.inf, False
        for j in range(bounds[worst], bounds[worst + 1]):
            if state.closed[j]:
                position = 0
                while members[position] != j:
                    position += 1
                value = values[position]
                size = drop(state, size, position)
                size = move(gram, state, size, j, -value, False)
                stale = True
        for j in range(bounds[worst], bounds[worst + 1]):
            state.closed[j] = True
    return True
