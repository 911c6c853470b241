"""Select and code again: ridge coding of each query on its own subset of the atoms.

Everything comes from G = XX' and the correlations b = Xy, of shape (queries, atoms). A selection
is a boolean array of that shape, with at least one atom for each query.
"""

import numpy as np
from scipy.linalg.lapack import dposv

from crc3d.classifiers.solvers.gram import gram_residuals
from crc3d.classifiers.solvers.ridge import lost_in_rounding


def selected_costs(
    gram: np.ndarray, correlations: np.ndarray, kept: np.ndarray, bounds: np.ndarray, mu: float
) -> np.ndarray:
    """Plain class residuals, (queries, classes), of unit-norm queries coded on their kept atoms.

    `kept` holds atom indices, of shape (queries, M), in any order. Classes with no kept atom
    share one finite cost, behind all others.
    """
    selection = _marked(kept, len(gram))
    codes = selected_codes(gram, correlations, selection, mu)
    return absent_last(gram_residuals(gram, correlations, codes, bounds), selection, bounds)


def selected_codes(
    gram: np.ndarray, correlations: np.ndarray, selection: np.ndarray, mu: float
) -> np.ndarray:
    """Each query's ridge code on its selected atoms, and 0 elsewhere: (queries, atoms)."""
    entries, codes = gram.ravel(), np.zeros(correlations.shape)
    for code, query, selected in zip(codes, correlations, selection, strict=True):
        atoms = selected.nonzero()[0]
        system = entries.take(atoms[:, None] * len(gram) + atoms)
        system.ravel()[:: len(atoms) + 1] += mu
        # The transpose is the same matrix in LAPACK's order, which saves a copy.
        _, code[atoms], failed = dposv(system.T, query[atoms], lower=True, overwrite_a=True)
        if failed:
            raise lost_in_rounding(mu)
    return codes


def absent_last(costs: np.ndarray, selection: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """`costs`, with the classes that have no selected atom put behind all others."""
    present = np.logical_or.reduceat(selection, bounds[:-1], axis=1)
    return np.where(present, costs, costs.max(axis=1, keepdims=True) + 1)


def lowest_share(errors: np.ndarray, share: float) -> np.ndarray:
    """Mark the round(share x columns) lowest entries of each row, and at least one."""
    count = max(1, round(share * errors.shape[1]))
    return _marked(np.argpartition(errors, count - 1, axis=1)[:, :count], errors.shape[1])


def _marked(indices: np.ndarray, columns: int) -> np.ndarray:
    marks = np.zeros((len(indices), columns), dtype=bool)
    np.put_along_axis(marks, indices, True, axis=1)
    return marks
