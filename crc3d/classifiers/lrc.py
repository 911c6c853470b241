"""Linear regression classification."""

from itertools import pairwise

import numpy as np
from scipy.linalg import orth

from crc3d.classifiers.base import CostClassifier
from crc3d.classifiers.solvers.residuals import class_sums

# A squared distance below this is rounding. As 0, classes that all span the query tie exactly.
ROUNDING = 1e-13


class LRC(CostClassifier):
    """Linear regression classifier (Naseem, Togneri and Bennamoun, IEEE TPAMI 32(11), 2010).

    The cost of a class is the distance from the query to the span of its samples. It needs more
    features than a class has samples.
    """

    def _fit(self, atoms: np.ndarray) -> None:
        # A class of dependent samples leaves some rows zero, so `bounds_` holds for the bases too.
        self.bases_ = np.zeros_like(atoms)
        for start, stop in pairwise(self.bounds_):
            basis = orth(atoms[start:stop].T).T
            self.bases_[start : start + len(basis)] = basis

    def _costs(self, queries: np.ndarray) -> np.ndarray:
        explained = class_sums((queries @ self.bases_.T) ** 2, self.bounds_)
        squares = np.einsum("qd,qd->q", queries, queries)[:, None] - explained
        return np.sqrt(np.where(squares > ROUNDING, squares, 0))
