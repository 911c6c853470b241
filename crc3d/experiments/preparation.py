"""Landmarks and descriptions of many photos: from the cache, or else computed and stored."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from crc3d.data.cache import ArrayCache, Arrays
from crc3d.data.digests import digest_of, source_digest
from crc3d.data.faces import Photo
from crc3d.experiments.describer import Described, Describer
from crc3d.experiments.settings import LandmarkSettings
from crc3d.experiments.workers import Workers

PHOTOS_A_TASK = 32
Landmarks = np.ndarray | None


@dataclass(frozen=True)
class Preparation:
    cache: ArrayCache
    workers: Workers

    def landmarks(self, photos: Sequence[Photo], settings: LandmarkSettings) -> list[Landmarks]:
        """Each photo's 68 points: its own, the bundled ones, or the detector's. None: no face."""
        from crc3d.face.landmarks import bundled_landmarks, predictor_path

        bundled = bundled_landmarks()
        found = [
            bundled.get(photo.digest) if photo.landmarks is None else photo.landmarks
            for photo in photos
        ]
        missing = [index for index, points in enumerate(found) if points is None]
        stage = digest_of(settings, source_digest("data/images.py", "face/landmarks.py"))
        detected = self._cached(
            "Finding faces",
            _detect,
            [(photos[index],) for index in missing],
            [digest_of(stage, photos[index].key) for index in missing],
            before=predictor_path,
        )
        for index, arrays in zip(missing, detected, strict=True):
            found[index] = arrays["points"]
        return [None if points is None or np.isnan(points).any() else points for points in found]

    def describe(
        self,
        describer: Describer,
        photos: Sequence[Photo],
        landmarks: Sequence[Landmarks],
        indices: Sequence[int],
        training: bool,
    ) -> Described:
        """Describe `photos[i]` for each i in `indices`, which rise."""
        training = training and describer.augments
        descriptions = self._cached(
            "Describing photos",
            describer.describe,
            [(photos[i], landmarks[i], training) for i in indices],
            [digest_of(describer.key, photos[i].key, landmarks[i], training) for i in indices],
        )
        return Described.join(indices, descriptions)

    def _cached(
        self,
        stage: str,
        function: Callable[..., Arrays],
        tasks: Sequence[tuple[Any, ...]],
        keys: Sequence[str],
        before: Callable[[], object] = lambda: None,
    ) -> list[Arrays]:
        """`before` runs first if there is work, so that workers do not race to a download."""
        entries = {key: entry for key in keys if (entry := self.cache.get(key)) is not None}
        pending = [(key, task) for key, task in zip(keys, tasks, strict=True) if key not in entries]
        if pending:
            before()
        batches = [(pending[i : i + PHOTOS_A_TASK],) for i in range(0, len(pending), PHOTOS_A_TASK)]
        for _, computed in self.workers.map(stage, partial(_store, self.cache, function), batches):
            entries.update(computed)
        return [entries[key] for key in keys]


def _store(
    cache: ArrayCache, function: Callable[..., Arrays], batch: list[tuple[str, tuple[Any, ...]]]
) -> dict[str, Arrays]:
    computed = {key: function(*task) for key, task in batch}
    for key, arrays in computed.items():
        cache.put(key, arrays)
    return computed


def _detect(photo: Photo) -> Arrays:
    from crc3d.face.landmarks import dlib_landmarks

    points = dlib_landmarks(photo.read(), photo.box)
    return {"points": np.full((68, 2), np.nan) if points is None else points}
