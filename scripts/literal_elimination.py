"""Fig. 3 of the 3DPD-CRC paper, step by step: the reference for tests and the benchmark."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve

# Takes a query and the indices of the atoms that remain, and returns their coefficients.
Coder = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Elimination(NamedTuple):
    """`residuals[t, k]` belongs to the k-th class in sorted order after t removals.

    It is infinite once the class is gone. `labels[t]` is the decision after t removals.
    """

    removed: np.ndarray
    residuals: np.ndarray
    labels: np.ndarray


def literal_elimination(
    atoms: np.ndarray, labels: np.ndarray, query: np.ndarray, removals: int, coder: Coder
) -> Elimination:
    """Code, drop the class of largest residual (the first among equals), and code again.

    `atoms`, one a row, and `query` are used as given: scale them to unit norm first.
    """
    classes = np.unique(labels)
    members = [np.flatnonzero(labels == label) for label in classes]
    blocks = [atoms[rows] for rows in members]
    remaining = list(range(len(classes)))
    removed = []
    residuals = np.full((removals + 1, len(classes)), np.inf)
    for step in range(removals + 1):
        kept = np.flatnonzero(np.isin(labels, classes[remaining]))
        code = np.zeros(len(atoms))
        code[kept] = coder(query, kept)
        for k in remaining:
            residuals[step, k] = np.linalg.norm(query - code[members[k]] @ blocks[k])
        if step < removals:
            removed.append(remaining.pop(residuals[step, remaining].argmax()))
    return Elimination(classes[removed], residuals, classes[residuals.argmin(axis=1)])


def ridge_coder(atoms: np.ndarray, mu: float) -> Coder:
    """The paper's (X'X + mu I)^-1 X'y, by a fresh Cholesky solve on a cached Gram matrix."""
    gram = atoms @ atoms.T + mu * np.eye(len(atoms))

    @lru_cache(maxsize=1)
    def correlate(query: bytes) -> np.ndarray:
        return atoms @ np.frombuffer(query)

    def code(query: np.ndarray, kept: np.ndarray) -> np.ndarray:
        system = gram[np.ix_(kept, kept)].T
        factor = cho_factor(system, lower=True, overwrite_a=True, check_finite=False)
        return cho_solve(factor, correlate(query.tobytes())[kept], check_finite=False)

    return code
