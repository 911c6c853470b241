"""A gallery's contents, made ready to answer queries."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Literal, NamedTuple

from crc3d.data.images import Box
from crc3d.errors import Crc3dError, UsageError
from crc3d.face.landmarks import Face
from crc3d.face.model import load_face_model
from crc3d.gallery.calibration import calibration_of, require_far, require_threshold, uncalibrated
from crc3d.gallery.contents import Contents
from crc3d.gallery.fit import Fit
from crc3d.gallery.recipe import Recipe
from crc3d.gallery.sources import Query, read_query
from crc3d.method.describing import Described
from crc3d.runtime.threads import map_in_threads
from crc3d.storage.cache import Arrays

Status = Literal["match", "unknown", "no_face", "unreadable"]
# Yaw, pitch and roll.
Angles = tuple[float, float, float]


@dataclass(frozen=True)
class Match:
    """An enrolled person, and their score for a face."""

    label: str
    score: float


@dataclass(frozen=True)
class IdentifiedFace:
    """The answer for one face. `box` is (left, top, right, bottom), and angles are in degrees.

    A face is `outscored`, and unknown, if another in its photo is the same person more surely.
    """

    box: Box
    yaw: float
    pitch: float
    roll: float
    status: Status
    label: str | None
    score: float
    threshold: float | None
    matches: list[Match]
    outscored: bool = False


@dataclass(frozen=True)
class Identification:
    """The answer for one image. `image` is its path, or None if it was given in memory.

    `label` is None unless the status is "match", which means that `score` reached `threshold`.
    `matches` are the best people, in order, also for an unknown face. `error` tells why an image
    is unreadable. Those fields are the main face's, which is the first of all the `faces`.
    """

    image: str | None
    status: Status
    label: str | None = None
    score: float | None = None
    threshold: float | None = None
    matches: list[Match] = field(default_factory=list)
    error: str | None = None
    faces: list[IdentifiedFace] = field(default_factory=list)


@dataclass(frozen=True)
class Request:
    """How many matches to give, and what a match must reach."""

    top: int
    far: float
    threshold: float | None

    def __post_init__(self) -> None:
        if not (isinstance(self.top, Integral) and self.top >= 1):
            raise UsageError(f"top must be a whole number from 1 up, not {self.top!r}.")
        require_threshold(self.threshold)
        require_far(self.far)


class _Seen(NamedTuple):
    """What one image shows, face by face, or why it cannot be read."""

    faces: list[Face]
    angles: list[Angles]
    descriptions: list[Arrays]
    error: str | None = None


class Identifier:
    """`contents` must be up to date with `recipe`, and hold somebody. `fit` is theirs, if known."""

    def __init__(
        self, contents: Contents, recipe: Recipe, fit: Fit | None = None, jobs: int | None = None
    ) -> None:
        self._recipe = recipe
        self._calibration = calibration_of(recipe)
        self._names = list(contents.people)
        self.fit = fit or Fit.of(contents, recipe)
        self._threads = jobs if jobs and jobs > 0 else sys.maxsize
        if self._calibration is None:  # Only the presets are known to be safe in threads.
            self._threads = 1
        self._last_thresholds: tuple[float, dict[str, float | None]] | None = None
        self._is_loaded = False

    def answer(
        self, block: Sequence[tuple[str | None, Query]], request: Request
    ) -> list[Identification]:
        """The block's faces meet the gallery in one matrix product."""
        thresholds, queries = self._thresholds(request), [query for _, query in block]
        # The first photo loads the models, which several threads would each do.
        seen = [self._seen(queries.pop(0))] if queries and not self._is_loaded else []
        if len(queries) == 1:
            seen.append(self._seen(queries[0], self._threads))
        else:
            seen += map_in_threads(self._seen, queries, self._threads)
        self._is_loaded |= any(each.faces for each in seen)
        ranked = iter(self._ranked([d for each in seen for d in each.descriptions], request.top))
        answers = []
        for (path, _), (faces, angles, _, error) in zip(block, seen, strict=True):
            posed = zip(faces, angles, strict=True)
            if decided := _named_once([_decided(*p, next(ranked), thresholds) for p in posed]):
                main = decided[0]
                verdict = main.status, main.label, main.score, main.threshold, main.matches
                answers.append(Identification(path, *verdict, faces=decided))
            else:
                answers.append(
                    Identification(path, "unreadable" if error else "no_face", error=error)
                )
        return answers

    def _seen(self, query: Query, threads: int = 1) -> _Seen:
        try:
            photo = read_query(query)
        except UsageError:
            raise
        except Crc3dError as error:
            return _Seen([], [], [], str(error))
        describer = self._recipe.describer
        assert describer.views.model is not None
        [faces], model = describer.all_faces([photo]), load_face_model(describer.views.model)
        fits = (model.fit(face.landmarks) for face in faces)
        angles = [(float(fit.yaw), float(fit.pitch), float(fit.roll)) for fit in fits]
        return _Seen(faces, angles, describer.describe_queries(photo, faces, threads))

    def _ranked(self, descriptions: list[Arrays], top: int) -> list[list[Match]]:
        if not descriptions:
            return []
        described, scorer = Described.join(range(len(descriptions)), descriptions), self.fit.scorer
        all_scores = scorer.scores(scorer.scoring.templates(described))
        return [
            [Match(self._names[person], float(scores[person])) for person in people]
            for people, scores in zip(self.fit.ranker.best(described, top), all_scores, strict=True)
        ]

    def _thresholds(self, request: Request) -> dict[str, float | None]:
        if request.threshold is not None or request.far == 1:
            return dict.fromkeys(self._names, request.threshold)
        if self._calibration is None:
            raise uncalibrated(self._recipe)
        if (last := self._last_thresholds) is None or last[0] != request.far:
            limits = self._calibration.thresholds(self.fit.scorer, request.far).tolist()
            last = self._last_thresholds = request.far, dict(zip(self._names, limits, strict=True))
        return last[1]


def _decided(
    face: Face, angles: Angles, matches: list[Match], thresholds: dict[str, float | None]
) -> IdentifiedFace:
    best = matches[0]
    threshold, place = thresholds[best.label], (face.box, *angles)
    if threshold is None or best.score >= threshold:
        return IdentifiedFace(*place, "match", best.label, best.score, threshold, matches)
    return IdentifiedFace(*place, "unknown", None, best.score, threshold, matches)


def _named_once(faces: list[IdentifiedFace]) -> list[IdentifiedFace]:
    """The highest score keeps a name. The others get no runner-up's, which would be a guess."""
    holders = {face.label: face for face in sorted(faces, key=lambda face: -face.score)[::-1]}
    return [
        face
        if face.label is None or holders[face.label] is face
        else replace(face, status="unknown", label=None, outscored=True)
        for face in faces
    ]
