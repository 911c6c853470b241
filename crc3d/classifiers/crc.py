"""Collaborative representation: CRC, with optional class elimination, and SumCRC."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from crc3d.classifiers.base import (
    CostClassifier,
    EliminatingClassifier,
    require_positive,
    require_proportion,
)
from crc3d.classifiers.solvers.ridge import (
    ATOMS_PER_DIMENSION,
    RidgeCosts,
    class_directions,
    summing_type,
)
from crc3d.classifiers.solvers.summing import Sums
from crc3d.errors import unknown

if TYPE_CHECKING:
    from crc3d.classifiers.solvers.elimination.loops import CoarseElimination, RidgeElimination

RULES = ("plain", "regularised")


class CRC(EliminatingClassifier):
    """Code a query y over all training samples X, and pick the class that rebuilds it best.

    The code a minimises ||y - X'a||^2 + mu ||a||^2 (Zhang, Yang and Feng, "Sparse representation
    or collaborative representation: which helps face recognition?", ICCV 2011).

    Parameters
    ----------
    mu : the weight of the ridge penalty, for samples of unit norm.
    elimination : the fraction of classes to remove, one at a time, before the decision.
    rule : the cost of class k in the decision. "plain" is ||y - X_k'a_k||, as in the 3DPD-CRC
        and H-CRC papers. "regularised" divides it by ||a_k||, as Zhang et al. do. Elimination
        always removes by the plain residual.
    step : the fraction of the remaining classes that each step removes, for large galleries.
        0 removes one class a step, as the paper does.
    """

    def __init__(
        self, mu: float = 0.01, elimination: float = 0.0, rule: str = "plain", step: float = 0.0
    ) -> None:
        self.mu = mu
        self.elimination = elimination
        self.rule = rule
        self.step = step

    def check_parameters(self) -> None:
        super().check_parameters()
        require_positive("mu", self.mu, 0.01)
        require_proportion("step", self.step)
        if self.rule not in RULES:
            raise unknown("rule", str(self.rule), RULES)

    def gram_size(self, atoms: int, dimensions: int) -> float:
        """A bound on the Gram matrix's side: with many atoms, the work is among the dimensions."""
        return min(atoms, ATOMS_PER_DIMENSION * dimensions)

    def _fit(self, atoms: np.ndarray) -> None:
        self.solvers_ = _Solvers(atoms, self.bounds_, float(self.mu), float(self.step))

    def _eliminate(self, queries: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        regularise = self.rule == "regularised"
        if stops[-1] == 0:
            costs = self.solvers_.coding(queries, regularise)
            return np.empty((len(queries), 0), np.int64), costs[None]
        solver = self.solvers_.coarse if self.step else self.solvers_.elimination
        return solver(queries, stops, regularise)


class _Solvers:
    """Prepares each solver on first use, since `cost_path` may ask for any.

    The elimination loops are imported late: they load numba, which plain CRC can do without.
    """

    def __init__(self, atoms: np.ndarray, bounds: np.ndarray, mu: float, step: float) -> None:
        self.problem = atoms, bounds, mu
        self.step = step

    @cached_property
    def coding(self) -> RidgeCosts:
        return RidgeCosts(*self.problem)

    @cached_property
    def coarse(self) -> CoarseElimination:
        from crc3d.classifiers.solvers.elimination.loops import CoarseElimination

        return CoarseElimination(self.coding, self.problem[2], self.step)

    @cached_property
    def elimination(self) -> RidgeElimination:
        from crc3d.classifiers.solvers.elimination.loops import RidgeElimination

        return RidgeElimination(*self.problem)


class SumCRC(CostClassifier):
    """Code the query as CRC does, and pick the class whose coefficients have the largest sum.

    The mean training sample is first taken from samples and queries, which are then scaled to
    unit norm again: what all faces share says nothing of the class. Class k's sum is linear in
    the query y, say w_k'y, and its cost is 1 - cos(w_k, y). Without that division by ||w_k||, a
    class with many samples would take the queries of those with few.

    Parameters
    ----------
    mu : the weight of the ridge penalty.
    nearest : the cost also has this many times the cosine distance to the class's nearest sample,
        before centring. A network has learned that distance from far more faces than are here.
    """

    def __init__(self, mu: float = 0.1, nearest: float = 0.0) -> None:
        self.mu = mu
        self.nearest = nearest

    def check_parameters(self) -> None:
        require_positive("mu", self.mu, 0.1)
        if self.nearest != 0:
            require_positive("nearest", self.nearest, 12)

    def gram_size(self, atoms: int, dimensions: int) -> float:
        """A bound on the Gram matrix's side: with many atoms, the work is among the dimensions."""
        return min(atoms, ATOMS_PER_DIMENSION * dimensions)

    def _working_type(self) -> type[np.floating]:
        return summing_type(len(self.order_) * self.n_features_in_, self.mu)

    def _fit(self, atoms: np.ndarray) -> None:
        mu, nearest = float(self.mu), float(self.nearest)
        mean, directions = class_directions(atoms, self.bounds_, mu)
        kept = atoms if nearest else np.empty(0)
        self.sums_ = Sums(mean, directions, kept, self.bounds_, nearest)

    def _costs(self, queries: np.ndarray) -> np.ndarray:
        return self.sums_.costs(queries)
