"""Views, features and a classifier as one scikit-learn estimator over photos."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from crc3d.config.arguments import keys_from
from crc3d.config.compose import method_spec
from crc3d.config.specs import NOTHING_TO_HOLD_OUT, MethodSpec
from crc3d.data.faces import Photo
from crc3d.data.loading import as_photos
from crc3d.errors import UsageError
from crc3d.method.describing import (
    Described,
    DescribedSet,
    Describer,
    needs_images,
    rank_within_class,
    with_frame,
)
from crc3d.method.fitted import FittedMethod
from crc3d.runtime.workers import Workers
from crc3d.storage.cache import PhotoCache
from crc3d.storage.files import cache_folder

MOST_FOLDS = 5


class Method(ClassifierMixin, BaseEstimator):
    """Fit it on labelled photos, and it says who is in others.

    Photos are a stack of shape (n, rows, columns) or (n, rows, columns, 3), or a list of arrays,
    PIL images or paths. A method with no views or features of its own also takes vectors of shape
    (n, dimensions). Landmarks and features are cached, so a search over parameters repeats neither.

    Parameters
    ----------
    method : a preset's name, such as "3dpd-crc"; a scikit-learn classifier; or its class's name,
        as in "sklearn.svm.LinearSVC" or "mine.py:MyClassifier".
    jobs : the cores to use on many photos; None means all.
    **keys : any of the method's keys, with `__` for the dot, as in `classifier__mu=0.1`,
        `augment="fan"` or `pca=100`. With `tune={"pca": [50, 100]}`, a fit chooses among the
        values on its own photos, and `best_params_` has the choice.
    """

    def __init__(self, method: Any = "3dpd-crc", *, jobs: int | None = 1, **keys: Any) -> None:
        self.method = method
        self.jobs = jobs
        self._keys = keys

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The arguments given, and with `deep` the parameters of an estimator among them."""
        return super().get_params(deep) | self._keys

    def set_params(self, **parameters: Any) -> Self:
        """Set arguments, or any of the method's keys. `fit` checks them."""
        own = {k: v for k, v in parameters.items() if k.partition("__")[0] in ("method", "jobs")}
        self._keys = self._keys | {k: v for k, v in parameters.items() if k not in own}
        return super().set_params(**own)

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Learn from n photos and their labels, of shape (n,)."""
        photos, labels = as_photos(X), np.asarray(y)
        if labels.shape != (len(photos),):
            raise UsageError(f"{len(photos)} photos need as many labels, not shape {labels.shape}.")
        spec = self.method if isinstance(self.method, MethodSpec) else self._spec()
        if len(spec.proportions) > 1 and not spec.chooses_proportion:
            raise UsageError("Give elimination one value, or 'cv'.")
        self._photos, spec = photos, with_frame(spec, photos)
        _require_images(spec, photos)
        cache = PhotoCache(cache_folder() / "photos")
        self.describer_ = replace(Describer.of(spec), workers=Workers(self.jobs), cache=cache)
        everyone = list(range(len(photos)))
        described = self.describer_.describe_set(photos, everyone, everyone * spec.is_tuned)
        self.fit_described(described, labels, np.array(everyone), spec)
        self._classifier(faceless=False)
        return self

    def fit_described(
        self,
        described: DescribedSet,
        labels: np.ndarray,
        train: np.ndarray,
        spec: MethodSpec | None = None,
    ) -> Self:
        """Learn from the photos at the indices `train`. `labels[i]` is the person in photo i."""
        self.spec_ = spec or self.method
        self._described, self._train = described, train
        self.classes_, codes = np.unique(labels[train], return_inverse=True)
        self._codes = np.full(len(labels), -1)
        self._codes[train] = codes
        self._classifiers: dict[bool, FittedMethod] = {}
        self.best_params_: dict[str, Any] = {}
        if self.spec_.is_tuned:
            self.best_params_, proportion = self._tuned()
            self.spec_ = replace(self.spec_.with_values(self.best_params_), elimination=proportion)
        self.proportions_ = self.spec_.proportions
        return self

    def costs(self, X: Any) -> np.ndarray:
        """The cost of each of `classes_` for each photo, of shape (n, classes). The lowest wins."""
        check_is_fitted(self, "describer_")
        photos, trained = as_photos(X), list(range(len(self._photos)))
        if any(photos[0].shape) != any(self._photos[0].shape):
            raise UsageError("Give images or vectors, as to fit. For one photo, pass [photo].")
        asked = list(range(len(trained), len(trained) + len(photos)))
        described = self.describer_.describe_set([*self._photos, *photos], [], asked)
        is_needed = described.faceless.any() and not self.describer_.views.assumes_face
        if is_needed and self._described.unaligned is None:
            unaligned = self.describer_.describe_unaligned(self._photos, trained)
            self._described = replace(self._described, unaligned=unaligned)
        return self.costs_described(described, np.array(asked))[0]

    def costs_described(self, described: DescribedSet, asked: np.ndarray) -> np.ndarray:
        """Costs for the photos at the indices `asked`, of shape (proportions, asked, classes)."""
        costs = np.empty((len(self.proportions_), len(asked), len(self.classes_)))
        unaligned = described.faceless[asked] & (self._described.unaligned is not None)
        for faceless in (False, True):
            if (served := unaligned == faceless).any():
                queries = described.queries.of(asked[served])
                costs[:, served] = self._classifier(faceless).costs(queries, self.proportions_)
        return costs

    def predict(self, X: Any) -> np.ndarray:
        """The person in each photo, of shape (n,)."""
        best = self.costs(X).argmin(axis=1)
        return self.classes_[best]

    def decision_function(self, X: Any) -> np.ndarray:
        """Negated costs (n, classes); for two people, as scikit-learn asks, the second's lead."""
        costs = self.costs(X)
        return costs[:, 0] - costs[:, 1] if costs.shape[1] == 2 else -costs

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = tags.input_tags.string = True
        return tags

    def _spec(self) -> MethodSpec:
        return method_spec(keys_from([], {"method": self.method, **self._keys}))

    def _classifier(self, faceless: bool) -> FittedMethod:
        """Each is fitted when a query first needs it."""
        if faceless not in self._classifiers:
            rows: Described | None = self._described.training
            rows = self._described.unaligned if faceless else rows
            assert rows is not None
            self._classifiers[faceless] = FittedMethod.fit(
                self.spec_, rows.of(self._train), self._codes
            )
        return self._classifiers[faceless]

    def _tuned(self) -> tuple[dict[str, Any], float]:
        """The best values and proportion, with one training photo a person held out in turn.

        A photo's views leave with it. Of equally good values the first wins, and of equally good
        proportions the largest.
        """
        train, codes, spec = self._train, self._codes[self._train], self.spec_
        positions = rank_within_class(codes, train)
        spare = np.bincount(codes)[codes] > 1
        if not spare.any():
            raise UsageError(NOTHING_TO_HOLD_OUT)
        right = np.zeros((len(spec.candidates), len(spec.proportions)), dtype=int)
        for fold in range(min(positions.max() + 1, MOST_FOLDS)):
            held_out = spare & (positions == fold)
            for at, values in enumerate(spec.candidates):
                method = Method(spec.with_values(values))
                method.fit_described(self._described, self._codes, train[~held_out])
                costs = method.costs_described(self._described, train[held_out])
                right[at] += (costs.argmin(axis=2) == codes[held_out]).sum(axis=1)
        at, from_end = divmod(int(right[:, ::-1].argmax()), right.shape[1])
        return spec.candidates[at], spec.proportions[-1 - from_end]


def _require_images(spec: MethodSpec, photos: Sequence[Photo]) -> None:
    if needs_images(spec) and not any(photos[0].shape):
        raise UsageError(f"{spec.title} needs images, of shape (n, rows, columns), not vectors.")
