"""A linear support vector machine, one class against the rest."""

import warnings

import numpy as np
from sklearn.svm import LinearSVC

from crc3d.classifiers.base import CostClassifier, require_positive


class SVM(CostClassifier):
    """scikit-learn's `LinearSVC` on samples of unit norm. A class costs minus its decision value.

    Parameters
    ----------
    C : the weight of the squared hinge loss against the penalty ||w||^2 / 2.
    """

    def __init__(self, C: float = 1.0) -> None:
        self.C = C

    def check_parameters(self) -> None:
        require_positive("C", self.C, 1.0)

    def _fit(self, atoms: np.ndarray) -> None:
        classes = len(self.classes_)
        if classes == 1:
            self.coef_, self.intercept_ = np.zeros((1, atoms.shape[1])), np.zeros(1)
            return
        # The weights lie in the span of the samples, which is far smaller than an image.
        basis, coordinates = np.linalg.qr(atoms.T)
        labels = np.repeat(np.arange(classes), np.diff(self.bounds_))
        with warnings.catch_warnings():
            # One photo a person is usual here, and no sign of a regression target.
            warnings.filterwarnings("ignore", "The number of unique classes")
            machine = LinearSVC(C=self.C, random_state=0).fit(coordinates.T, labels)
        # Two classes share one machine, whose value is the difference of their costs.
        shares = np.array([-0.5, 0.5]) if classes == 2 else np.ones(classes)
        self.coef_ = shares[:, None] * (machine.coef_ @ basis.T)
        self.intercept_ = shares * machine.intercept_

    def _costs(self, queries: np.ndarray) -> np.ndarray:
        return -(queries @ self.coef_.T + self.intercept_)
