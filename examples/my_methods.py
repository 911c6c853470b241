"""A classifier and a feature that live outside the package. See docs/extending.md."""

import numpy as np

from crc3d.classifiers.base import CostClassifier, require_positive


class NearestMean(CostClassifier):
    """The cost of a class is the Minkowski distance, of order p, to its mean sample."""

    def __init__(self, p: float = 2.0) -> None:
        self.p = p

    def check_parameters(self) -> None:
        require_positive("p", self.p, example=2)

    def _fit(self, atoms: np.ndarray) -> None:
        self.means_ = [rows.mean(axis=0) for rows in np.split(atoms, self.bounds_[1:-1])]

    def _costs(self, queries: np.ndarray) -> np.ndarray:
        distances = [np.linalg.norm(queries - mean, self.p, axis=1) for mean in self.means_]
        return np.stack(distances, axis=1)


class Gamma:
    """Grey levels raised to a power, which lifts the shadows."""

    def __init__(self, gamma: float) -> None:
        self.gamma = gamma

    def __call__(self, views: np.ndarray) -> np.ndarray:
        return (views.reshape(len(views), -1) / np.float32(255)) ** self.gamma
