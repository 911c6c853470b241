"""The contract that every classifier shares: a cost for each class, and the lowest wins."""

import math
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, gen_batches
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from crc3d.classifiers.solvers.residuals import unit_rows
from crc3d.errors import UsageError


def require_share(name: str, value: Any, example: float) -> None:
    """Raise `UsageError`, suggesting `example`, unless 0 < value <= 1."""
    if not (isinstance(value, Real) and 0 < float(value) <= 1):
        raise UsageError(
            f"{name} must be a fraction above 0 and up to 1, not {value!r}. Try {name}={example}."
        )


def require_count(name: str, value: Any, example: int) -> None:
    """Raise `UsageError`, suggesting `example`, unless the value is a whole number from 1 up."""
    if isinstance(value, bool) or not (isinstance(value, Integral) and int(value) >= 1):
        raise UsageError(
            f"{name} must be a whole number from 1 up, not {value!r}. Try {name}={example}."
        )


QUERY_BLOCK = 1024
# Rows are converted and scaled this many values at a time, which stay in the processor's cache.
SCALING_BLOCK = 2**16
# Input of these types is not copied whole. Any other is converted to the first.
KEPT_TYPES = [np.float64, np.float32, np.float16, np.uint8]


def require_positive(name: str, value: Any, example: float) -> None:
    """Raise `UsageError`, suggesting `example`, unless the value is finite and above 0."""
    if not (isinstance(value, Real) and 0 < float(value) < math.inf):
        raise UsageError(f"{name} must be a number above 0, not {value!r}. Try {name}={example}.")


def require_proportion(name: str, value: Any) -> None:
    """Raise `UsageError` unless 0 <= value < 1."""
    if not (isinstance(value, Real) and 0 <= float(value) < 1):
        raise UsageError(
            f"{name} must be a fraction from 0 to below 1, not {value!r}. Try {name}=0.9."
        )


def removal_count(proportion: float, classes: int) -> int:
    """floor(proportion x classes), safe from 0.29 * 100 being 28.999... in binary."""
    return min(math.floor(proportion * classes + 1e-9), classes - 1)


def decision_values(costs: np.ndarray) -> np.ndarray:
    """Costs (queries, classes) as scikit-learn's scores: negated, or (queries,) for two classes."""
    return costs[:, 0] - costs[:, 1] if costs.shape[1] == 2 else -costs


class CostClassifier(ClassifierMixin, BaseEstimator):
    """Base of all classifiers. Training samples and queries are scaled to unit norm.

    A subclass writes `_fit` and `_costs`, and `check_parameters` if it has any. `_fit` gets the
    atoms sorted by class: class k is rows `bounds_[k]:bounds_[k + 1]`, and atom i is row
    `order_[i]` of the training matrix.
    """

    def check_parameters(self) -> None:
        """Raise `UsageError` for a parameter out of range."""

    def gram_size(self, atoms: int, dimensions: int) -> float:
        """The side of the largest square matrix that a fit holds, for estimates of memory."""
        return atoms

    def _working_type(self) -> type[np.floating]:
        """The type of the rows that `_fit` and `_costs` get."""
        return np.float64

    def _fit(self, atoms: np.ndarray) -> None:
        raise NotImplementedError

    def _costs(self, queries: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from X, of shape (samples, features), and its labels."""
        self.check_parameters()
        samples, labels = validate_data(self, X, y, dtype=KEPT_TYPES, ensure_all_finite=False)
        with warnings.catch_warnings():
            # One photo a person is usual here, and no sign of a regression target.
            warnings.filterwarnings("ignore", "The number of unique classes")
            check_classification_targets(labels)
        self.classes_, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        self.order_ = np.argsort(codes, kind="stable")
        self.bounds_ = np.concatenate([[0], np.cumsum(sizes)])
        self._fit(_finite_unit_rows(samples, self.order_, self._working_type()))
        return self

    def costs(self, X: ArrayLike) -> np.ndarray:
        """The finite cost of each class for each query, of shape (queries, classes)."""
        return np.concatenate([self._costs(block) for block in self._query_blocks(X)])

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The class of lowest cost. Ties go to the first class."""
        best = self.costs(X).argmin(axis=1)
        return self.classes_[best]

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Negated costs; for two classes, as scikit-learn asks, the margin of the second."""
        return decision_values(self.costs(X))

    def _query_blocks(self, X: ArrayLike) -> _QueryBlocks:
        check_is_fitted(self)
        queries = validate_data(self, X, dtype=KEPT_TYPES, ensure_all_finite=False, reset=False)
        return _QueryBlocks(queries, self._working_type())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # scikit-learn's score check uses points in a plane, where one class spans everything.
        tags.classifier_tags.poor_score = True
        return tags


class EliminatingClassifier(CostClassifier):
    """A classifier inside the elimination loop of the 3DPD-CRC paper (Fig. 3).

    Code the query, remove the class with the largest residual (the first among equals), and
    repeat floor(elimination x classes) times. Then code once more: the cost of a remaining class
    is its residual. Removed classes cost more than all of those, the latest removed least.
    """

    elimination: float

    def _eliminate(self, queries: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Run the loop for `stops[-1]` removals; `stops` rises strictly.

        Returns the removed classes in order, of shape (queries, stops[-1]), and the residuals
        after each number of removals in `stops`, of shape (stops, queries, classes). The
        residuals of removed classes are ignored.
        """
        raise NotImplementedError

    def check_parameters(self) -> None:
        require_proportion("elimination", self.elimination)

    def cost_path(self, X: ArrayLike, proportions: Sequence[float]) -> np.ndarray:
        """`costs` at several proportions from one pass: (proportions, queries, classes)."""
        for proportion in proportions:
            require_proportion("elimination", proportion)
        paths = [self._cost_path(block, proportions) for block in self._query_blocks(X)]
        return np.concatenate(paths, axis=1)

    def removal_order(self, X: ArrayLike) -> np.ndarray:
        """The labels that each query removes, in order, of shape (queries, removals)."""
        blocks = self._query_blocks(X)
        stops = np.array([removal_count(self.elimination, len(self.classes_))])
        return self.classes_[np.concatenate([self._eliminate(b, stops)[0] for b in blocks])]

    def _costs(self, queries: np.ndarray) -> np.ndarray:
        return self._cost_path(queries, [self.elimination])[0]

    def _cost_path(self, queries: np.ndarray, proportions: Sequence[float]) -> np.ndarray:
        counts = [removal_count(proportion, len(self.classes_)) for proportion in proportions]
        stops, positions = np.unique(counts, return_inverse=True)
        removed, path = self._eliminate(queries, stops)
        for stop, costs in zip(stops, path, strict=True):
            gone = removed[:, :stop]
            np.put_along_axis(costs, gone, 0, axis=1)
            behind = costs.max(axis=1, keepdims=True) + np.arange(stop, 0, -1)
            np.put_along_axis(costs, gone, behind, axis=1)
        return path[positions]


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
        require_count("max_iter", self.max_iter, 1000)


@dataclass(frozen=True)
class _QueryBlocks:
    """The queries at unit norm. A block is made when it is reached, so only one is in memory."""

    queries: np.ndarray
    kind: type[np.floating]

    def __iter__(self) -> Iterator[np.ndarray]:
        for block in gen_batches(len(self.queries), QUERY_BLOCK):
            yield _finite_unit_rows(self.queries, np.arange(block.start, block.stop), self.kind)


def _finite_unit_rows(rows: np.ndarray, chosen: np.ndarray, kind: type[np.floating]) -> np.ndarray:
    """`rows[chosen]` in this type and at unit norm, with no other copy of that size."""
    scaled = np.empty((len(chosen), rows.shape[1]), kind)
    step = max(SCALING_BLOCK // rows.shape[1], 1)
    for start in range(0, len(chosen), step):
        part = rows[chosen[start : start + step]]
        if not np.isfinite(part).all():
            first = np.isfinite(rows).all(axis=1).argmin()
            raise UsageError(f"Row {first} of the features holds NaN or infinity. Fill or drop it.")
        unit_rows(part.astype(np.float64, copy=False), out=scaled[start : start + step])
    return scaled
