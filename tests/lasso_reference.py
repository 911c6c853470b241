"""A lasso solver that shares nothing with the product's, and seeded problems to try it on."""

import numpy as np
from scipy.optimize import nnls

from crc3d.classifiers.solvers.residuals import unit_rows


def reference_lasso(atoms, query, lam):
    """Solve the dual by Lawson and Hanson's least distance programming, on SciPy's NNLS.

    The lasso's residual is the point nearest to the query with |atoms @ residual| <= lam, and the
    code is the difference of the multipliers of the two sides.
    """
    sides = np.vstack([atoms, -atoms])
    excess = sides @ query - lam
    target = np.append(np.zeros(len(query)), 1)
    weights = nnls(np.vstack([sides.T, excess]), target, maxiter=100 * len(sides))[0]
    positive, negative = np.split(weights / (1 - excess @ weights), 2)
    return positive - negative


def face_like(sizes, dimensions, queries, seed=0):
    """Atoms, labels and queries of unit norm, all close to one mean as faces are."""
    rng = np.random.default_rng(seed)
    centres = 1 + 0.3 * rng.standard_normal((len(sizes), dimensions))
    labels = np.repeat(np.arange(len(sizes)), sizes)
    people = np.append(labels, rng.integers(len(sizes), size=queries))
    rows = unit_rows(centres[people] + 0.3 * rng.standard_normal((len(people), dimensions)))
    return rows[: len(labels)], labels, rows[len(labels) :]
