"""The work on one photo, which no split changes: its views, and their features."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from crc3d.data.cache import Arrays
from crc3d.data.digests import digest_of, source_digest
from crc3d.data.faces import Photo
from crc3d.data.images import Box, to_grey
from crc3d.experiments.plugins import instantiate, plugin_digest
from crc3d.experiments.settings import AugmentSettings, Settings
from crc3d.face.crop import resized_crop
from crc3d.face.frame import Frame
from crc3d.face.model_files import ModelFiles, locate_face_model

SOURCES = ("face/*.py", "features/*.py", "experiments/describer.py")


@dataclass(frozen=True)
class Describer:
    frame: Frame
    augment: AugmentSettings
    features: dict[str, Any]
    histogram: dict[str, Any]
    model: ModelFiles | None
    # Keep each photo's own box in place of the frame, to match queries that have no landmarks.
    unaligned: bool = False

    @classmethod
    def from_settings(cls, settings: Settings) -> Self:
        model = locate_face_model(settings.face_model) if settings.uses_3d else None
        frame = Frame(*astuple(settings.frame))
        return cls(frame, settings.augment, settings.features, settings.histogram, model)

    @cached_property
    def key(self) -> str:
        model = self.model.digest if self.model else None
        features = [plugin_digest(config) for config in (self.features, self.histogram) if config]
        return digest_of(
            self.frame, self.augment, self.unaligned, features, model, source_digest(*SOURCES)
        )

    @property
    def views_a_photo(self) -> int:
        """In training. A query has one."""
        return 1 + 2 * len(self.augment.yaws)

    @property
    def augments(self) -> bool:
        return self.views_a_photo > 1

    def describe(self, photo: Photo, landmarks: np.ndarray | None, training: bool) -> Arrays:
        """Arrays with one row a view."""
        content = photo.read()
        if content.ndim == 1:
            return {"vectors": content[None]}
        extractor = instantiate(self.features)
        image = content if getattr(extractor, "colour", False) else to_grey(content)
        views = self.views(image, photo, landmarks, training)
        arrays = {"vectors": extractor(views)}
        if self.histogram:
            arrays["keys"] = instantiate(self.histogram)(np.array([*map(to_grey, views)]))
        return arrays

    def views(
        self, image: np.ndarray, photo: Photo, landmarks: np.ndarray | None, training: bool
    ) -> np.ndarray:
        turns = [side * yaw for yaw in self.augment.yaws for side in (-1, 1)] if training else []
        if self.model is None or landmarks is None or (self.unaligned and not turns):
            return self._as_it_is(image, photo)
        # numba and eos take a second to load, and a finished command needs neither.
        from crc3d.face.head import Head
        from crc3d.face.model import load_face_model

        head = Head(image, landmarks, load_face_model(self.model))
        if self.unaligned:
            box = photo.box or Box(0, 0, image.shape[1], image.shape[0])
            turned = head.turned_in_box(self.frame, turns, box)
            return np.concatenate([self._as_it_is(image, photo), turned])
        render = head.posed if self.augment.pose == "frontal" else head.turned
        return render(self.frame, [0.0, *turns])

    def _as_it_is(self, image: np.ndarray, photo: Photo) -> np.ndarray:
        return resized_crop(image, photo.box, self.frame.height, self.frame.width)[None]


@dataclass(frozen=True, eq=False)
class Described:
    """The arrays of many photos, joined. Row i is a view of photo `owners[i]`; owners rise."""

    arrays: Arrays
    owners: np.ndarray

    @classmethod
    def join(cls, photos: Sequence[int], descriptions: Sequence[Arrays]) -> Self:
        arrays = {
            name: np.concatenate([description[name] for description in descriptions])
            for name in descriptions[0]
        }
        views = [len(description["vectors"]) for description in descriptions]
        return cls(arrays, np.repeat(photos, views))

    @property
    def vectors(self) -> np.ndarray:
        return self.arrays["vectors"]

    def of(self, photos: np.ndarray) -> Self:
        """The rows of these photos."""
        rows = np.flatnonzero(np.isin(self.owners, photos))
        return type(self)({name: a[rows] for name, a in self.arrays.items()}, self.owners[rows])
