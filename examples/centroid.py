"""A scikit-learn classifier that knows nothing of crc3d. See docs/tutorial.md."""

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin


class Centroid(ClassifierMixin, BaseEstimator):
    """The nearest class mean, by the Minkowski distance of order p."""

    def __init__(self, p: float = 2) -> None:
        self.p = p

    def fit(self, X: np.ndarray, y: np.ndarray) -> Centroid:
        self.classes_ = np.unique(y)
        self.means_ = [X[y == label].mean(axis=0) for label in self.classes_]
        return self

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        return -np.column_stack([np.linalg.norm(X - mean, self.p, axis=1) for mean in self.means_])

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[self.decision_function(X).argmax(axis=1)]
