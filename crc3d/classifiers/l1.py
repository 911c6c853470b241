"""Sparse representation classifiers that differ only in how they solve the lasso."""

from numbers import Integral
from typing import ClassVar

import numpy as np

from crc3d.classifiers.base import CostClassifier, require_positive
from crc3d.classifiers.solvers.dalm import DalmSolver
from crc3d.classifiers.solvers.fista import FistaSolver
from crc3d.classifiers.solvers.homotopy import HomotopySolver
from crc3d.classifiers.solvers.l1ls import L1lsSolver
from crc3d.classifiers.solvers.residuals import ClassResiduals
from crc3d.errors import UsageError


class IterativeClassifier(CostClassifier):
    """A classifier that iterates on each query, with a penalty, a tolerance and a limit."""

    # scikit-learn asks this of whatever has `max_iter`. Fitting is one pass: queries iterate.
    n_iter_ = 1

    def __init__(self, lam: float, tol: float, max_iter: int) -> None:
        self.lam = lam
        self.tol = tol
        self.max_iter = max_iter

    def check_parameters(self) -> None:
        require_positive("lam", self.lam, 0.001)
        require_positive("tol", self.tol, 0.01)
        if not (isinstance(self.max_iter, Integral) and self.max_iter >= 1):
            raise UsageError(
                f"max_iter must be a whole number from 1, not {self.max_iter!r}. Try max_iter=1000."
            )


class L1Classifier(IterativeClassifier):
    """SRC's rule, with a = argmin 0.5 ||y - Xa||^2 + lam ||a||_1 solved to a tolerance.

    The cost of class k is ||y - X_k a_k||. As `tol` falls, every subclass tends to `SRC(lam)`.
    Products are in float32 from tol = 1e-4 and 128 atoms up, else in float64. A query that uses
    up `max_iter` keeps its last code, with a `ConvergenceWarning`.
    """

    solver_type: ClassVar[type[L1lsSolver | DalmSolver | HomotopySolver | FistaSolver]]

    def _fit(self, atoms: np.ndarray) -> None:
        self.solver_ = self.solver_type(atoms @ atoms.T, self.lam, self.tol, self.max_iter)
        self.residuals_ = ClassResiduals(atoms, self.bounds_)

    def _costs(self, queries: np.ndarray) -> np.ndarray:
        correlations = queries @ self.residuals_.atoms.T
        return self.residuals_(queries, self.solver_.codes(correlations), correlations)


class L1LS(L1Classifier):
    """SRC by an interior-point method (Kim et al., 2007). `tol` bounds the relative duality gap."""

    solver_type = L1lsSolver

    def __init__(self, lam: float = 1e-3, tol: float = 0.05, max_iter: int = 400) -> None:
        super().__init__(lam, tol, max_iter)


class DALM(L1Classifier):
    """SRC by the dual augmented Lagrangian (Yang et al., 2013).

    `tol` bounds the relative change of the code in one iteration.
    """

    solver_type = DalmSolver

    def __init__(self, lam: float = 1e-3, tol: float = 1e-3, max_iter: int = 5000) -> None:
        super().__init__(lam, tol, max_iter)


class Homotopy(L1Classifier):
    """SRC along the lasso's path (Osborne et al., 2000), which ends at lam (1 + `tol`)."""

    solver_type = HomotopySolver

    def __init__(self, lam: float = 1e-3, tol: float = 1e-3, max_iter: int = 5000) -> None:
        super().__init__(lam, tol, max_iter)


class FISTA(L1Classifier):
    """SRC by accelerated proximal gradients (Beck and Teboulle, 2009).

    `tol` bounds the root mean square of the proximal gradient, as a share of `lam`.
    """

    solver_type = FistaSolver

    def __init__(self, lam: float = 1e-3, tol: float = 0.02, max_iter: int = 1000) -> None:
        super().__init__(lam, tol, max_iter)
