"""Sparse representation classification."""

import numpy as np

from crc3d.classifiers.base import EliminatingClassifier, require_positive
from crc3d.classifiers.solvers.lasso_elimination import eliminate_lasso


class SRC(EliminatingClassifier):
    """Sparse representation classifier (Wright et al., IEEE TPAMI 31(2), 2009).

    The code of a query y is a = argmin 0.5 ||y - Xa||^2 + lam ||a||_1, solved exactly, and the
    cost of class k is the plain residual ||y - X_k a_k||. Atoms and queries have unit norm, so
    a class with no coefficient costs 1, and from lam = 1 up every class does.

    Parameters
    ----------
    lam : the weight of the l1 penalty, above 0.
    elimination : the fraction of classes to remove, one at a time, before deciding (Fig. 3 of
        the 3DPD-CRC paper). Among classes with no coefficient the first goes first.
    """

    def __init__(self, lam: float = 1e-3, elimination: float = 0.0) -> None:
        self.lam = lam
        self.elimination = elimination

    def check_parameters(self) -> None:
        super().check_parameters()
        require_positive("lam", self.lam, 0.001)

    def _fit(self, atoms: np.ndarray) -> None:
        self.atoms_ = atoms
        self.gram_ = atoms @ atoms.T

    def _eliminate(self, queries: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return eliminate_lasso(self.atoms_, self.gram_, self.bounds_, queries, self.lam, stops)
