"""Nearest neighbour by cosine distance."""

import numpy as np

from crc3d.classifiers.base import CostClassifier


def class_minima(values: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """The least of the last axis, one entry an atom, within each class."""
    return np.minimum.reduceat(values, bounds[:-1], axis=-1)


class NearestNeighbour(CostClassifier):
    """The cost of a class is 1 - cos(y, x), for its training sample x nearest to the query y."""

    def _fit(self, atoms: np.ndarray) -> None:
        self.atoms_ = atoms

    def _costs(self, queries: np.ndarray) -> np.ndarray:
        return class_minima(1 - queries @ self.atoms_.T, self.bounds_)
