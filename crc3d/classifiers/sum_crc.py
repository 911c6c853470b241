"""Collaborative representation that decides by each class's summed coefficients."""

import numpy as np

from crc3d.classifiers.base import CostClassifier, require_positive, unit_rows
from crc3d.classifiers.solvers.ridge import RidgeCoder


class SumCRC(CostClassifier):
    """Code the query as CRC does, and pick the class whose coefficients have the largest sum.

    The mean training sample is first taken from samples and queries, which are then scaled to
    unit norm again: what all faces share says nothing of the class. Class k's sum is linear in
    the query y, say w_k'y, and its cost is 1 - cos(w_k, y). Without that division by ||w_k||, a
    class with many samples would take the queries of those with few.

    Parameters
    ----------
    mu : the weight of the ridge penalty.
    """

    def __init__(self, mu: float = 0.1) -> None:
        self.mu = mu

    def check_parameters(self) -> None:
        require_positive("mu", self.mu, 0.1)

    def _fit(self, atoms: np.ndarray) -> None:
        self.mean_ = atoms.mean(axis=0)
        atoms -= self.mean_
        coder = RidgeCoder(unit_rows(atoms), float(self.mu))
        self.directions_ = unit_rows(coder.summing_directions(self.bounds_))

    def _costs(self, queries: np.ndarray) -> np.ndarray:
        return 1 - unit_rows(queries - self.mean_) @ self.directions_.T
