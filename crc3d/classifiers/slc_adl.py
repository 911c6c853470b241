"""Analysis dictionary learning with a synthesis linear classifier."""

import numpy as np

from crc3d.classifiers.base import CostClassifier, require_count, require_positive
from crc3d.classifiers.solvers.residuals import class_sums, unit_rows
from crc3d.classifiers.solvers.ridge import RidgeCoder


class SLCADL(CostClassifier):
    """SLC-ADL (Wang, Guo, Guo, Li and Kong, Neurocomputing 238, 2017).

    Learns a dictionary W with unit-norm rows, sparse codes Z and a map R from the one-hot labels
    H, by alternating on ||Z - WX'||^2 + alpha ||Z - RH||^2. A query's code z is Wy, thresholded,
    and class k costs the distance from z to column k of R: the paper's first decision rule.

    The authors give each class m rows of W and keep m entries of a code. Those rows stay equal,
    so one row a class and one entry a code give the same labels, with gamma divided by m.

    Parameters
    ----------
    alpha : the weight of the classifier's term.
    beta : the ridge penalty on W.
    gamma : the ridge penalty on R.
    iterations : the number of rounds.
    """

    def __init__(
        self, alpha: float = 50.0, beta: float = 0.01, gamma: float = 1e-6, iterations: int = 5
    ) -> None:
        self.alpha = alpha
        self.beta = beta
        self.gamma = gamma
        self.iterations = iterations

    def check_parameters(self) -> None:
        require_positive("alpha", self.alpha, 50)
        require_positive("beta", self.beta, 0.01)
        require_positive("gamma", self.gamma, 1e-6)
        require_count("iterations", self.iterations, 5)

    def _fit(self, atoms: np.ndarray) -> None:
        sizes = np.diff(self.bounds_)
        # Regressing codes on the samples is ridge coding with features and samples swapped.
        regression = RidgeCoder(atoms.T, self.beta)
        codes = np.repeat(np.eye(len(sizes)), sizes, axis=1)
        for _ in range(self.iterations):
            self.dictionary_ = unit_rows(regression.codes(codes))
            self.targets_ = class_sums(codes, self.bounds_) / (sizes + self.gamma)
            blend = self.dictionary_ @ atoms.T + self.alpha * np.repeat(self.targets_, sizes, 1)
            codes = _largest_only(blend.T / (1 + self.alpha)).T

    def _costs(self, queries: np.ndarray) -> np.ndarray:
        codes = _largest_only(queries @ self.dictionary_.T)
        squares = (codes**2).sum(axis=1, keepdims=True) + (self.targets_**2).sum(axis=0)
        return np.sqrt(np.maximum(squares - 2 * codes @ self.targets_, 0))


def _largest_only(rows: np.ndarray) -> np.ndarray:
    """Zero all but the entry of largest magnitude in each row."""
    return np.where(np.arange(rows.shape[1]) == abs(rows).argmax(axis=1)[:, None], rows, 0)
