"""Ranking the enrolled people for a query, and scoring how surely it is one of them.

The method's costs give the ranking, but they only compare the people with each other: somebody
wins for a stranger too, and a lone person always does. So among n people, a person's score is

    similarity - rivalry (1 - 1 / n) (rivals - baseline).

Similarity is the cosine between the query's template and the mean of the person's. Rivals is the
query's mean similarity to the next people after the most similar one, and baseline is that of two
strangers. A shared studio, light or pose raises the similarity to everybody, and so cancels.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Self

import numpy as np

from crc3d.classifiers.solvers.residuals import unit_rows
from crc3d.config.specs import MethodSpec
from crc3d.face.landmarks import OUTER_EYE_CORNERS, Face, ibug_subset, usable_points
from crc3d.method.describing import Described, rank_within_class
from crc3d.method.fitted import SIDE_SPREAD, FittedMethod

RIVALS = 9
ENOUGH_IMPOSTORS = 1000
# So that one person with many photos does not stand for all strangers.
IMPOSTOR_PHOTOS_A_PERSON = 4
# Small faces look alike, and so do turned ones: in pixels between the outer eye corners, and in
# degrees by which the line between those leaves the image plane.
SMALL_FACE, TURNED_FACE = 32, 40
KINDS = ("usual", "small", "turned")


def kinds_of(faces: Sequence[Face]) -> np.ndarray:
    """Each face's place in `KINDS`, of shape (faces,). Points with no depth show no turn."""
    kinds = []
    for face in faces:
        left, right = ibug_subset(usable_points(face.landmarks))[OUTER_EYE_CORNERS]
        turn = np.degrees(np.arctan2(abs(right - left)[2:].sum(), np.hypot(*(right - left)[:2])))
        kinds.append(2 if turn > TURNED_FACE else int(face.eye_distance < SMALL_FACE))
    return np.array(kinds)


def photo_vectors(described: Described) -> np.ndarray:
    """The mean of each photo's views, (photos, dimensions); of halves, those at the middle turn."""
    weights = np.ones(len(described.owners), np.float32)
    if "poses" in described.arrays:
        turns = described.arrays["poses"][:, 0]
        described = described.rows(turns == np.sort(turns)[len(turns) // 2])
        weights = 1 / (1 + np.exp(-described.arrays["poses"][:, 1] / SIDE_SPREAD, dtype=np.float32))
    starts = np.unique(described.owners, return_index=True)[1]
    rows = unit_rows(described.vectors.astype(np.float32))
    rows *= weights[:, None]
    return unit_rows(np.add.reduceat(rows, starts))


@dataclass(frozen=True, eq=False)
class Whitening:
    """Takes away the mean face, and damps the directions in which all faces vary most.

    `damped` is (directions, dimensions); a row's squared length is the share that is taken away.
    """

    mean: np.ndarray
    damped: np.ndarray

    @classmethod
    def learn(cls, vectors: np.ndarray, directions: int) -> Self:
        """The leading directions of these (photos, dimensions) come to vary as the last of them."""
        centred = vectors - vectors.mean(axis=0)
        variances, mixes = (each[..., -directions:] for each in np.linalg.eigh(centred @ centred.T))
        shares = 1 - np.sqrt(variances[0] / variances)
        return cls(vectors.mean(axis=0), unit_rows(mixes.T @ centred) * np.sqrt(shares)[:, None])

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        centred = vectors - self.mean
        return unit_rows(centred - centred @ self.damped.T @ self.damped)


@dataclass(frozen=True, eq=False)
class Scoring:
    """A method's constants. With the defaults, a score is the plain cosine.

    The two lists hold the weight and any whitening of the method's own features, then its
    partner's.
    """

    weights: list[float] = field(default_factory=lambda: [1.0])
    whitenings: list[Whitening | None] = field(default_factory=lambda: [None])
    rivalry: float = 0.0
    baseline: float = 0.0

    def templates(self, described: Described) -> list[np.ndarray]:
        """For each weight, unit rows of shape (photos, dimensions)."""
        parts = map(photo_vectors, filter(None, (described, described.partner)))
        return [
            whiten(vectors) if whiten else vectors
            for whiten, vectors in zip(self.whitenings, parts, strict=False)
        ]


@dataclass(frozen=True, eq=False)
class Scorer:
    """Scores templates against `people`, whose `means` it holds for each part of a template.

    `shares` (people, KINDS) tells how a person's photos divide. `impostors` gives the
    `impostor_scores` when they are first needed.
    """

    scoring: Scoring
    people: np.ndarray
    photos_a_person: np.ndarray
    means: list[np.ndarray]
    shares: np.ndarray
    impostors: Callable[[Scorer], np.ndarray]

    @classmethod
    def of(
        cls, scoring: Scoring, templates: list[np.ndarray], labels: np.ndarray, kinds: np.ndarray
    ) -> Self:
        """`labels` and `kinds` are those of each enrolled photo."""
        people, places, counts = np.unique(labels, return_inverse=True, return_counts=True)
        photos = np.split(np.argsort(places, kind="stable"), counts.cumsum()[:-1])
        *means, shares = (
            np.array([rows[own].mean(axis=0) for own in photos])
            for rows in [*templates, np.eye(len(KINDS))[kinds]]
        )
        impostors = partial(cls._left_out, templates=templates, places=places)
        return cls(scoring, people, counts, [*map(unit_rows, means)], shares, impostors)

    @property
    def apart(self) -> np.ndarray:
        """Who is scored as if alone, for faces mostly of another kind than the gallery's.

        A blurred face leads sharp ones for every blurred stranger.
        """
        return self.shares.argmax(axis=1) != self.shares.sum(axis=0).argmax()

    def scores(self, templates: list[np.ndarray]) -> np.ndarray:
        """Of shape (queries, people)."""
        similarity = self._similarity(templates)
        return np.where(self.apart, similarity, similarity - self._discount(similarity))

    @cached_property
    def impostor_scores(self) -> np.ndarray:
        """The best scores of enrolled photos with their own person left out, of shape (photos,).

        They show how alike the faces are among which this gallery was photographed.
        """
        return self.impostors(self)

    def _left_out(self, templates: list[np.ndarray], places: np.ndarray) -> np.ndarray:
        order = np.arange(len(places))
        asked = order[rank_within_class(places, order) < IMPOSTOR_PHOTOS_A_PERSON]
        asked = asked[:: -(-len(asked) // ENOUGH_IMPOSTORS)]
        similarity = self._similarity([part[asked] for part in templates])
        is_other = places[asked, None] != np.arange(len(self.people))
        others = similarity[is_other].reshape(len(asked), -1)
        return (others - self._discount(others)).max(axis=1)

    def _similarity(self, templates: list[np.ndarray]) -> np.ndarray:
        parts = zip(self.scoring.weights, templates, self.means, strict=True)
        return np.sum([weight * (rows @ means.T) for weight, rows, means in parts], axis=0)

    def _discount(self, similarity: np.ndarray) -> np.ndarray | float:
        if (people := similarity.shape[1]) == 1:
            return 0.0
        rivals = np.sort(similarity, axis=1)[:, -1 - RIVALS : -1].mean(axis=1, keepdims=True)
        return self.scoring.rivalry * (1 - 1 / people) * (rivals - self.scoring.baseline)


@dataclass(frozen=True)
class Ranker:
    """The method itself, which a gallery of one person has no need of."""

    fitted: FittedMethod | None

    @classmethod
    def of(cls, method: MethodSpec, enrolled: Described, labels: np.ndarray) -> Self:
        """Fitted on `enrolled`. `labels[i]` is the person in photo i."""
        from crc3d.method.classifying import Classifier

        for spec, rows in [(method, enrolled), (method.partner, enrolled.partner)]:
            if spec and rows:
                # Halves have a dictionary for each turn.
                fits = len(spec.augment.yaws) if "poses" in rows.arrays else 1
                Classifier(spec).fits_at_once(len(rows.vectors) // fits, rows.vectors.shape[1])
        is_alone = len(np.unique(labels[enrolled.owners])) == 1
        return cls(None if is_alone else FittedMethod.fit(method, enrolled, labels))

    def best(self, queries: Described, top: int = 1) -> np.ndarray:
        """The best people's places among the sorted labels, of shape (query photos, top)."""
        if self.fitted is None:
            return np.zeros((len(np.unique(queries.owners)), 1), dtype=int)
        [costs] = self.fitted.costs(queries, self.fitted.method.proportions)
        return np.argsort(costs, axis=1, kind="stable")[:, :top]
