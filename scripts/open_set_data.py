"""The face sets of the open-set scripts, described as a gallery describes its photos."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np

from crc3d.config.compose import dataset_spec
from crc3d.config.specs import MethodSpec
from crc3d.data.faces import FaceSet, Photo
from crc3d.data.loading import load_faces
from crc3d.data.spec import Subset
from crc3d.gallery.contents import Contents, EnrolledPhoto
from crc3d.gallery.enrolling import compact, empty_contents
from crc3d.gallery.matcher import KINDS, Scorer, Scoring, kinds_of
from crc3d.gallery.recipe import Recipe
from crc3d.method.describing import Described, Describer
from crc3d.runtime.workers import Workers
from crc3d.storage.cache import ArrayCache
from crc3d.storage.files import cache_folder

# LFW's people with one photo, in sorted order. The first thousand made the face model and the
# whitenings, and they fill large galleries.
LEARNED_FROM = slice(1000)
THRESHOLD_STRANGERS, TEST_STRANGERS = slice(1000, 1500), slice(1500, 2000)
# Pointing04's series to tune on, and the other.
TUNING_SERIES, TEST_SERIES = "1", "2"
WIDEST_QUERY = 60
MOST_STRANGERS = 500


@dataclass(frozen=True, eq=False)
class Draw:
    """Photos by index. Only `genuine`, the enrolled people's other photos, has faceless ones."""

    enrolled: np.ndarray
    genuine: np.ndarray
    strangers: np.ndarray


@dataclass(frozen=True, eq=False)
class Population:
    """`people` has the photos of each person with several, `singles` those of the others."""

    labels: np.ndarray
    has_face: np.ndarray
    kinds: np.ndarray
    series: np.ndarray
    angles: np.ndarray
    people: list[np.ndarray]
    singles: np.ndarray
    described: Described

    def with_faces(self, photos: np.ndarray) -> np.ndarray:
        return photos[self.has_face[photos]]

    def for_tuning(self) -> Self:
        """Without the test data."""
        people = [photos[self.series[photos] != TEST_SERIES] for photos in self.people]
        return replace(self, people=people, singles=self.singles[: TEST_STRANGERS.start])

    def draw(
        self, photos_a_person: Sequence[int], seed: int, strangers: slice, kind: str | None = None
    ) -> Draw:
        """A gallery of as many people as there are counts, from faces of one `kind` if given.

        Where too few have several photos, LFW's first singles fill it. A set with no singles takes
        its other people as strangers.
        """
        rng = np.random.default_rng([seed, len(photos_a_person), sum(photos_a_person)])
        people = [rng.permutation(self.people[i]) for i in rng.permutation(len(self.people))]
        chosen = list(zip(people, photos_a_person, strict=False))
        allowed = self.kinds == KINDS.index(kind) if kind else np.ones(len(self.kinds), dtype=bool)
        enrolled = np.concatenate([photos[allowed[photos]][:count] for photos, count in chosen])
        fillers = rng.permutation(self.with_faces(self.singles[LEARNED_FROM]))
        others = self.singles[strangers]
        if not len(others):
            others = rng.permutation(np.concatenate(people[len(chosen) :]))[:MOST_STRANGERS]
        return Draw(
            self.with_faces(np.append(enrolled, fillers[: len(photos_a_person) - len(chosen)])),
            np.setdiff1d(np.concatenate([photos for photos, _ in chosen]), enrolled),
            np.sort(self.with_faces(others)),
        )

    def draw_frontal(self, seed: int, series: str) -> Draw:
        """Half of Pointing04's people by one frontal photo, and turned queries of this series."""
        people = np.random.default_rng(seed).permutation(len(self.people))
        is_known = np.isin(self.labels, people[: (len(people) + 1) // 2])
        enrolled = is_known & (self.series == TUNING_SERIES) & (self.angles == 0)
        asked = ~enrolled & (self.series == series) & (self.angles <= WIDEST_QUERY)
        masks = enrolled & self.has_face, asked & is_known, asked & ~is_known & self.has_face
        return Draw(*map(np.flatnonzero, masks))


class Scored:
    """A population with each photo's template, which no draw changes."""

    def __init__(self, faces: Population, scoring: Scoring) -> None:
        self.faces, self._scoring = faces, scoring
        self._templates = scoring.templates(faces.described)
        self._rows = np.cumsum(faces.has_face) - 1

    def templates(self, photos: np.ndarray) -> list[np.ndarray]:
        return [part[self._rows[photos]] for part in self._templates]

    def scorer(self, photos: np.ndarray) -> Scorer:
        labels, kinds = self.faces.labels[photos], self.faces.kinds[photos]
        return Scorer.of(self._scoring, self.templates(photos), labels, kinds)

    def pair_scores(self, photos: np.ndarray) -> np.ndarray:
        """As `crc3d.verify` scores each two of the photos, of shape (photos, photos)."""
        parts = zip(self._scoring.weights, self.templates(photos), strict=True)
        return np.sum([weight * (rows @ rows.T) for weight, rows in parts], axis=0)

    def highest(self, scorer: Scorer, photos: np.ndarray) -> np.ndarray:
        """Each photo's highest score, among the people who share the gallery's threshold."""
        return scorer.scores(self.templates(photos))[:, ~scorer.apart].max(axis=1)


@cache
def faces_of(name: str) -> FaceSet:
    """Without the set's face boxes, which a user's photos do not have."""
    spec = dataset_spec(name)
    if name == "LFW":
        # A duplicate stays, so that the people with one photo keep their places.
        spec = replace(spec, subset=Subset(), keep_duplicates=True)
    faces = load_faces(spec)
    return replace(faces, photos=[replace(photo, box=None) for photo in faces.photos])


def population(
    name: str, method: MethodSpec, jobs: int | None, wanted_singles: slice = slice(None)
) -> Population:
    """The other singles are not described, and count as faceless."""
    faces, describer = faces_of(name), _caching(method, jobs)
    in_order = sorted(range(len(faces.subjects)), key=faces.subjects.__getitem__)
    groups = [np.flatnonzero(faces.codes == person) for person in in_order]
    people = [photos for photos in groups if len(photos) > 1]
    singles = np.array([photos[0] for photos in groups if len(photos) == 1], dtype=int)
    wanted = np.sort(np.concatenate([*people, singles[wanted_singles]]))
    main_faces = describer.main_faces([faces.photos[i] for i in wanted])
    found = wanted[[face is not None for face in main_faces]].tolist()
    has_face = np.isin(np.arange(len(faces.photos)), found)
    seen = [face for face in main_faces if face is not None]
    descriptions = describer.describe_each([faces.photos[i] for i in found], seen, True)
    described = Described.join(found, [*map(compact, descriptions)])
    kinds = np.full(len(has_face), -1)
    kinds[found] = kinds_of(seen)
    series = np.array([photo.fields.get("series", "") for photo in faces.photos])
    angles = np.array([abs(float(photo.fields.get("pan", 0))) for photo in faces.photos])
    return Population(faces.codes, has_face, kinds, series, angles, people, singles, described)


def contents_of(photos: Sequence[Photo], recipe: Recipe, jobs: int | None) -> Contents:
    """A gallery of these photos' main faces, with no portraits."""
    describer = _caching(recipe.method, jobs)
    found = {p: face for p, face in zip(photos, describer.main_faces(photos), strict=True) if face}
    described = describer.describe_each([*found], [*found.values()], True)
    return empty_contents(recipe).with_entries(
        [
            EnrolledPhoto(photo.subject, photo.digest, None, b"", face, compact(description))
            for (photo, face), description in zip(found.items(), described, strict=True)
        ]
    )


def _caching(method: MethodSpec, jobs: int | None) -> Describer:
    stored = ArrayCache(cache_folder() / "photos")
    return replace(Describer.of(method), workers=Workers(jobs), cache=stored)
