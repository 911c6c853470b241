"""What is learned from described photos: the projection, the classifier and its proportion."""

import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import psutil
from sklearn.base import is_regressor
from sklearn.utils.validation import has_fit_parameter

from crc3d.classifiers.base import CostClassifier, EliminatingClassifier
from crc3d.classifiers.solvers.residuals import unit_rows
from crc3d.config.plugins import instantiate
from crc3d.config.specs import MethodSpec
from crc3d.errors import Crc3dError, UsageError
from crc3d.features.projection import leading_directions
from crc3d.method.describing import Described
from crc3d.storage.cache import Arrays

GIB = 2**30


class Classifier:
    """Fits on rows of features, and gives each query a cost for each class; the lowest wins."""

    def __init__(self, method: MethodSpec) -> None:
        self.method = method
        shape = (method.frame.height, method.frame.width)
        estimator = instantiate(method.classifier, image_shape=shape)
        self.estimator: Any = (
            estimator if isinstance(estimator, CostClassifier) else _Foreign(estimator)
        )
        self.estimator.check_parameters()
        if method.histogram and not has_fit_parameter(self.estimator, "keys"):
            raise UsageError("This classifier does not prune by histograms. Use histogram=none.")
        if any(method.proportions) and not isinstance(estimator, EliminatingClassifier):
            raise UsageError(f"{method.label} has no class elimination. Use elimination=0.")
        self.directions: np.ndarray | None = None

    def fit(self, training: Described, labels: np.ndarray) -> Self:
        """`labels[i]` is the class of photo i."""
        vectors = training.vectors
        if self.method.pca and self.method.pca < vectors.shape[1]:
            vectors = unit_rows(vectors.astype(np.float64))
            self.directions = leading_directions(vectors, self.method.pca)
        self.estimator.fit(self._projected(vectors), labels[training.owners], **_extras(training))
        return self

    def costs(self, queries: Described, proportions: Sequence[float]) -> np.ndarray:
        """Of shape (proportions, query photos, classes)."""
        queries = queries.pooled()
        vectors = self._projected(queries.vectors)
        if isinstance(self.estimator, EliminatingClassifier):
            return self.estimator.cost_path(vectors, proportions)
        return self.estimator.costs(vectors, **_extras(queries))[None]

    def fits_at_once(self, atoms: int, dimensions: int) -> int:
        """How many fits of this size the computer's memory holds. Raises if not even one."""
        side = self.estimator.gram_size(atoms, min(self.method.pca or dimensions, dimensions))
        # About three float64 copies each of the dictionary and of its Gram matrix.
        needed, memory = 3 * 8 * (atoms * dimensions + side**2), psutil.virtual_memory().total
        if needed > memory:
            raise Crc3dError(
                f"{self.method.label} on {atoms} atoms of {dimensions} values needs about "
                f"{needed / GIB:.0f} GiB, and this computer has {memory / GIB:.0f}. "
                "Use a smaller theta, frame.height and frame.width, or fewer views."
            )
        return int(memory // needed)

    def _projected(self, vectors: np.ndarray) -> np.ndarray:
        return vectors if self.directions is None else vectors @ self.directions


class _Foreign:
    """Any scikit-learn classifier, behind the contract of ours. It gets the same unit rows."""

    def __init__(self, estimator: Any) -> None:
        self.estimator, self.name = estimator, type(estimator).__name__

    def check_parameters(self) -> None:
        estimator = self.estimator
        is_estimator = hasattr(estimator, "fit") and hasattr(estimator, "predict")
        if not is_estimator or (hasattr(estimator, "__sklearn_tags__") and _regresses(estimator)):
            raise UsageError(f"{self.name} is no classifier, with fit(X, y) and predict(X).")
        # Else a run would depend on whether it came from the cache.
        held = estimator.get_params() if hasattr(estimator, "get_params") else {}
        if unseeded := [k for k, v in held.items() if k.endswith("random_state") and v is None]:
            estimator.set_params(**dict.fromkeys(unseeded, 0))

    def gram_size(self, atoms: int, dimensions: int) -> float:
        return 0

    def fit(self, vectors: np.ndarray, labels: np.ndarray) -> None:
        self.classes_ = np.unique(labels)
        self._call("fit", vectors, labels)

    def costs(self, vectors: np.ndarray) -> np.ndarray:
        """Negated scores. Where those disagree with `predict`, its answer comes first."""
        predicted = np.ravel(self._call("predict", vectors))
        if len(predicted) != len(vectors) or not np.isin(predicted, self.classes_).all():
            raise Crc3dError(f"{self.name}.predict must give one training label for each row.")
        best = np.searchsorted(self.classes_, predicted)
        costs = -self._scores(vectors, best)
        differs = np.flatnonzero(costs.argmin(axis=1) != best)
        costs[differs, best[differs]] = np.nextafter(costs[differs].min(axis=1), -np.inf)
        return costs

    def _scores(self, vectors: np.ndarray, best: np.ndarray) -> np.ndarray:
        shape = len(vectors), len(self.classes_)
        # Its own order of the classes, if it keeps one.
        order = np.argsort(getattr(self.estimator, "classes_", self.classes_))
        is_pairwise = getattr(self.estimator, "decision_function_shape", "") == "ovo"
        for name in ["decision_function", "predict_proba"][is_pairwise:]:
            if hasattr(self.estimator, name):
                scores = np.asarray(self._call(name, vectors), dtype=np.float64)
                scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
                if scores.shape == shape:
                    largest = float(np.finfo(np.float32).max)
                    return np.nan_to_num(scores[:, order], nan=-largest).clip(-largest, largest)
        return (np.arange(shape[1]) == best[:, None]).astype(np.float64)

    def _call(self, name: str, vectors: np.ndarray, *labels: np.ndarray) -> Any:
        try:
            with warnings.catch_warnings():
                # One photo a person is usual here, and no sign of a regression target.
                warnings.filterwarnings("ignore", "The number of unique classes")
                return getattr(self.estimator, name)(unit_rows(vectors.astype(np.float64)), *labels)
        except OSError as error:  # The command line would take it for its own, and shorten it.
            raise RuntimeError(f"{self.name}.{name} failed: {error}") from error


def _regresses(estimator: Any) -> bool:
    try:
        return is_regressor(estimator)
    except AttributeError:  # A mixin without BaseEstimator has no tags.
        return False


def _extras(described: Described) -> Arrays:
    return {name: rows for name, rows in described.arrays.items() if name != "vectors"}
