"""A fitted method: its classifiers, and how their costs combine over halves and a partner."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

import numpy as np

from crc3d.config.specs import MethodSpec
from crc3d.method.describing import Described

# In degrees. A training half that the photo turns further away than this is left out.
FARTHEST_YAW = 25
# A query is best met at MEETING_YAW plus this share of its own yaw, give or take the spread.
MEETING_YAW, MEETING_SHARE, TURN_SPREAD = 15, 0.6, 20
# The width of the logistic by which a query's far half fades out.
SIDE_SPREAD = 12


class Costing(Protocol):
    """A fitted classifier."""

    def costs(self, queries: Described, proportions: Sequence[float]) -> np.ndarray:
        """Of shape (proportions, query photos, classes)."""


@dataclass(frozen=True)
class FittedMethod:
    """`classifiers` has one for each turn of the method's halves, or else one in all."""

    method: MethodSpec
    classifiers: Sequence[Costing]
    partner: FittedMethod | None = None

    @classmethod
    def fit(cls, method: MethodSpec, training: Described, labels: np.ndarray) -> Self:
        """`labels[i]` is the class of photo i."""
        # scikit-learn takes most of a second to load, and a gallery's stored fit does not need it.
        from crc3d.method.classifying import Classifier

        parts: Any = [training]
        if "poses" in training.arrays:
            turns, yaws = training.arrays["poses"].T
            shown = yaws > -FARTHEST_YAW
            parts = (_halves(training, (turns == turn) & shown) for turn in _turns(method))
        classifiers = [Classifier(method).fit(part, labels) for part in parts]
        if method.partner and training.partner:
            return cls(method, classifiers, cls.fit(method.partner, training.partner, labels))
        return cls(method, classifiers)

    def costs(self, queries: Described, proportions: Sequence[float]) -> np.ndarray:
        """Of shape (proportions, query photos, classes)."""
        own = self._by_pose if "poses" in queries.arrays else self.classifiers[0].costs
        costs = own(queries, proportions)
        if self.partner and queries.partner:
            partners = self.partner.costs(queries.partner, self.partner.method.proportions[:1])
            costs = costs + self.method.fuse.weight * partners
        return costs

    def _by_pose(self, queries: Described, proportions: Sequence[float]) -> np.ndarray:
        """A mean over each photo's views: most for the half shown, at a turn near its own."""
        turns, yaws = queries.arrays["poses"].T
        nearness = np.exp(
            -0.5 * ((MEETING_YAW + MEETING_SHARE * abs(yaws) - turns) / TURN_SPREAD) ** 2
        )
        weights = nearness / (1 + np.exp(-yaws / SIDE_SPREAD))
        _, photos = np.unique(queries.owners, return_inverse=True)
        weights /= np.bincount(photos, weights)[photos]
        total: Any = 0
        for turn, classifier in zip(_turns(self.method), self.classifiers, strict=True):
            rows = turns == turn
            halves = replace(_halves(queries, rows), owners=np.arange(rows.sum()))
            costs = classifier.costs(halves, proportions) * weights[rows, None]
            total = total + costs[:, ::2] + costs[:, 1::2]
        return total


def _turns(method: MethodSpec) -> list[float]:
    return list(dict.fromkeys(method.augment.yaws))


def _halves(described: Described, chosen: np.ndarray) -> Described:
    rows = described.rows(chosen)
    return replace(rows, arrays={name: a for name, a in rows.arrays.items() if name != "poses"})
