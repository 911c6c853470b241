"""Regularised robust coding."""

import numpy as np

from crc3d.classifiers.base import require_positive
from crc3d.classifiers.l1 import IterativeClassifier
from crc3d.classifiers.solvers.residuals import classes_by_size
from crc3d.classifiers.solvers.robust_ridge import RobustRidgeSolver
from crc3d.errors import UsageError


class RRC(IterativeClassifier):
    """Regularised robust coding, L2 form (Yang, Zhang, Yang and Zhang, IEEE TIP 22(5), 2013).

    Ridge coding alternates with a logistic weight w on each pixel's error, which starts from the
    query's difference from the mean atom. The cost of class k is ||w * (y - X_k a_k)||.

    Parameters
    ----------
    lam : the ridge, as a share of ||w * y||.
    tau : the fraction of pixels whose weight is at least a half: 0.8, or 0.6 under occlusion.
    tol : stop when a round changes w by at most this share of its norm.
    max_iter : the most rounds. Reaching it is part of the rule, and gives no warning.
    """

    def __init__(
        self, lam: float = 1e-3, tau: float = 0.8, tol: float = 0.05, max_iter: int = 30
    ) -> None:
        super().__init__(lam, tol, max_iter)
        self.tau = tau

    def check_parameters(self) -> None:
        super().check_parameters()
        require_positive("tau", self.tau, 0.8)
        if self.tau > 1:
            raise UsageError(f"tau must be a fraction up to 1, not {self.tau!r}. Try tau=0.8.")

    def _fit(self, atoms: np.ndarray) -> None:
        self.atoms_ = atoms
        self.solver_ = RobustRidgeSolver(atoms, self.lam, self.tau, self.tol, self.max_iter)

    def _costs(self, queries: np.ndarray) -> np.ndarray:
        codes, weights = self.solver_.solve(queries)
        squares = weights**2
        # The square is expanded, as in `ClassResiduals`, so that no class's image is rebuilt.
        correlations = (squares * queries) @ self.atoms_.T
        costs = np.empty((len(queries), len(self.classes_)))
        for classes, members in classes_by_size(self.bounds_):
            costs[:, classes] = -2 * (codes[:, members] * correlations[:, members]).sum(axis=2)
            for i, j in zip(*np.triu_indices(members.shape[1]), strict=True):
                first, second = members[:, i], members[:, j]
                overlaps = squares @ (self.atoms_[first] * self.atoms_[second]).T
                costs[:, classes] += (1 + (i != j)) * codes[:, first] * codes[:, second] * overlaps
        costs += (squares * queries**2).sum(axis=1, keepdims=True)
        return np.sqrt(np.maximum(costs, 0))
