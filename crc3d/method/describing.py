"""The work on one photo, which no split changes: its faces, its views and their features."""

from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, fields, replace
from functools import cached_property, partial
from operator import call
from pathlib import Path
from typing import Any, Self

import numpy as np

from crc3d.config.plugins import instantiate, plugin_digest
from crc3d.config.specs import PIXELS, MethodSpec, Plugin
from crc3d.data.faces import Photo
from crc3d.data.images import to_grey
from crc3d.data.spec import DatasetSpec
from crc3d.errors import UsageError
from crc3d.face.frame import Frame
from crc3d.face.landmarks import Face, detect, faces_from_arrays, faces_to_arrays, known_faces
from crc3d.face.model_files import locate_face_model
from crc3d.face.views import AugmentSpec, Views
from crc3d.runtime.threads import map_in_threads
from crc3d.runtime.workers import Workers
from crc3d.storage.cache import ArrayCache, Arrays
from crc3d.storage.code import code_digest
from crc3d.storage.digests import digest_of, file_digest

# For photos of no stated size: the side of an aligned view, and the longer side of a raw one.
FRAME_SIDE = 64
RAW_SIDE = 56
# In a photo's description, this starts the names of the arrays of a fused method.
PARTNER = "partner."


def needs_images(method: MethodSpec) -> bool:
    """Whether the method does anything before its classifier, which vectors would bypass."""
    is_plain = method.features["_target_"] == PIXELS and not method.histogram
    return method.augment != AugmentSpec() or not is_plain


def with_frame(method: MethodSpec, photos: Sequence[Photo] = ()) -> MethodSpec:
    """The method, with the size of its views settled by the photos where it names none."""
    size = np.array([FRAME_SIDE, FRAME_SIDE])
    if not method.uses_3d and photos and any(photos[0].shape):
        usual = np.median([photo.shape for photo in photos], axis=0)
        size = np.maximum(np.rint(usual * min(1, RAW_SIDE / usual.max())), 1)
    height, width = method.frame.height or int(size[0]), method.frame.width or int(size[1])
    partner = method.partner and with_frame(method.partner, photos)
    return replace(method, frame=replace(method.frame, height=height, width=width), partner=partner)


def rank_within_class(labels: np.ndarray, priority: np.ndarray) -> np.ndarray:
    """Each item's place, from 0, among the items of its class, by rising priority."""
    order = np.lexsort((priority, labels))
    ranks = np.empty(len(labels), dtype=int)
    ranks[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return ranks


@dataclass(frozen=True, eq=False)
class Described:
    """The arrays of many photos, joined. Row i is a view of photo `owners[i]`; owners rise.

    `partner` has the rows of the method that this one is fused with.
    """

    arrays: Arrays
    owners: np.ndarray
    partner: Described | None = None

    @classmethod
    def join(cls, photos: Sequence[int], descriptions: Sequence[Arrays]) -> Self:
        """From the description of each of these photos."""
        arrays = {
            name: np.concatenate([description[name] for description in descriptions])
            for name in descriptions[0]
            if not name.startswith(PARTNER)
        }
        partners = [
            {k.removeprefix(PARTNER): rows for k, rows in each.items() if k.startswith(PARTNER)}
            for each in descriptions
        ]
        views = [len(description["vectors"]) for description in descriptions]
        return cls(
            arrays, np.repeat(photos, views), cls.join(photos, partners) if partners[0] else None
        )

    @property
    def vectors(self) -> np.ndarray:
        """The features, of shape (views, dimensions)."""
        return self.arrays["vectors"]

    @property
    def nbytes(self) -> int:
        """The size of the features, with the partner's."""
        return self.vectors.nbytes + (self.partner.nbytes if self.partner else 0)

    def pooled(self) -> Self:
        """One row a photo: the mean of its views."""
        photos, starts, counts = np.unique(self.owners, return_index=True, return_counts=True)
        if len(photos) == len(self.owners):
            return self
        means = {
            name: _sums(rows, starts, counts) / np.float32(counts[:, None])
            for name, rows in self.arrays.items()
        }
        return type(self)(means, photos)

    def of(self, photos: np.ndarray) -> Self:
        """The rows of these photos."""
        own = self.rows(np.isin(self.owners, photos))
        return replace(own, partner=self.partner and self.partner.of(photos))

    def rows(self, chosen: np.ndarray) -> Self:
        """The rows that a mask of shape (views,) chooses, with no partner."""
        return type(self)({name: a[chosen] for name, a in self.arrays.items()}, self.owners[chosen])


@dataclass(frozen=True, eq=False)
class DescribedSet:
    """Photos as one method sees them, in training and as queries.

    `faceless` marks the photos where no face was found. Such a query cannot be aligned, so it
    meets `unaligned` views of the training photos.
    """

    training: Described
    queries: Described
    faceless: np.ndarray
    unaligned: Described | None = None
    # Where queries are other versions of the photos, photo i as a query has this index plus i.
    first_query: int = 0

    @classmethod
    def of(cls, rows: Described) -> Self:
        """From the rows of photos that all have a face."""
        return cls(rows, rows, np.zeros(rows.owners[-1] + 1, dtype=bool))


@dataclass(frozen=True)
class Describer:
    """Turns photos into rows of features, through a cache and on several cores."""

    landmarks: Plugin | None
    views: Views
    features: Plugin
    histogram: Plugin
    partner: Describer | None = None
    workers: Workers = Workers(1)
    cache: ArrayCache = ArrayCache(None)

    @classmethod
    def of(cls, method: MethodSpec, dataset: DatasetSpec | None = None) -> Self:
        """`dataset` tells where a face usually lies in a photo that has no landmarks."""
        model = locate_face_model(method.face_model) if method.uses_3d else None
        frame, usual, dataset = Frame(*astuple(method.frame)), None, dataset or _ANY_PHOTOS
        if method.augment.inset and model:
            size = dataset.height or frame.height, dataset.width or frame.width
            usual = Frame(*size, dataset.eye_span, dataset.eye_row)
        views = Views(frame, method.augment, model, usual)
        partner = cls.of(method.partner, dataset) if method.partner else None
        landmarks = method.landmarks if model else None
        return cls(landmarks, views, method.features, method.histogram, partner)

    @cached_property
    def key(self) -> str:
        """Covers all that a description depends on, apart from the photo and its face."""
        return digest_of(self._own_key, self.partner and self.partner.key)

    @cached_property
    def _own_key(self) -> str:
        model = self.views.model.digest if self.views.model else None
        plugins = [plugin_digest(config) for config in (self.features, self.histogram) if config]
        return digest_of(replace(self.views, model=None), model, plugins, code_digest(__name__))

    @cached_property
    def faces_key(self) -> str:
        """Covers all that a photo's faces depend on, apart from the photo and the noise."""
        if self.landmarks is None:
            return ""
        files = [file_digest(Path(f)) for f in getattr(self._landmarker, "files", ())]
        return digest_of(plugin_digest(self._detector), files, code_digest(detect.__module__))

    def prepare(self, photos: Sequence[Photo] = ()) -> None:
        """Fetch the models that these photos need, so that workers do not race to a download."""
        for each in filter(None, (self, self.partner)):
            _prepare(each._extractor)
        if self.landmarks and any(known_faces(each, self._landmarker) is None for each in photos):
            _prepare(self._landmarker)

    def all_faces(self, photos: Sequence[Photo]) -> list[list[Face]]:
        """Each photo's faces, the main one first: its own points, or else the landmarker's."""
        if self.landmarks is None:
            return [[] for _ in photos]
        found = [known_faces(photo, self._landmarker) for photo in photos]
        unknown = [photo for photo, faces in zip(photos, found, strict=True) if faces is None]
        tasks = [(digest_of(self.faces_key, photo.key), (photo,)) for photo in unknown]
        prepare = partial(_prepare, self._landmarker)
        detected = iter(self._cached("Finding faces", self._find, tasks, prepare))
        noise = self.landmarks.get("noise", 0)
        return [
            [
                face.with_noise(noise, int(photo.key, 16)) if noise else face
                for face in (faces_from_arrays(next(detected)) if faces is None else faces)
            ]
            for photo, faces in zip(photos, found, strict=True)
        ]

    def main_faces(self, photos: Sequence[Photo]) -> list[Face | None]:
        """The largest and most central face of each photo, or None."""
        return [faces[0] if faces else None for faces in self.all_faces(photos)]

    def describe(self, photo: Photo, face: Face | None, training: bool) -> Arrays:
        """One photo's `vectors`, a row a view, with any histograms as `keys` and `poses`."""
        own = self._describe(photo, face, training)
        return (
            _with_partner(own, self.partner.describe(photo, face, training))
            if self.partner
            else own
        )

    def describe_queries(self, photo: Photo, faces: Sequence[Face], threads: int) -> list[Arrays]:
        """`describe` for each face of one photo. The faces, and a partner, share the threads."""
        parts = [self, self.partner] if self.partner else [self]
        tasks = [partial(part._describe, photo, face, False) for face in faces for part in parts]
        done = map_in_threads(call, tasks, threads)
        return (
            list(map(_with_partner, done[::2], done[1::2], strict=True)) if self.partner else done
        )

    def _describe(self, photo: Photo, face: Face | None, training: bool) -> Arrays:
        content = photo.read()
        if content.ndim == 1:
            return {"vectors": content[None]}
        extractor = self._extractor
        image = content if getattr(extractor, "colour", False) else to_grey(content)
        views, poses = self.views(image, photo.box, face, training)
        arrays = {"vectors": np.asarray(extractor(views))}
        if poses is not None:
            arrays["poses"] = poses
        if self.histogram:
            arrays["keys"] = instantiate(self.histogram)(np.array([*map(to_grey, views)]))
        for rows in arrays.values():
            if rows.ndim != 2 or len(rows) != len(views):
                raise UsageError(
                    f"A feature must turn views of shape {views.shape} into one row each, "
                    f"not into shape {rows.shape}."
                )
        return arrays

    def describe_each(
        self, photos: Sequence[Photo], faces: Sequence[Face | None], training: bool
    ) -> list[Arrays]:
        """`describe` for each photo and its face."""
        own_training = training and self.views.augments
        # A query is not turned, so it is the same to a method that has no fan.
        unturned = replace(self.views, augment=replace(self.views.augment, yaws=[]))
        alike = replace(self, views=unturned) if self.views.augments and not training else self
        keys = [
            digest_of(alike._own_key, photo.key, face and face.landmarks, own_training)
            for photo, face in zip(photos, faces, strict=True)
        ]
        own = self._cached(
            "Rendering views" if own_training else "Describing photos",
            partial(self._describe, training=own_training),
            list(zip(keys, zip(photos, faces, strict=True), strict=True)),
            self.prepare,
        )
        if self.partner is None:
            return own
        partner = replace(self.partner, workers=self.workers, cache=self.cache)
        return list(
            map(_with_partner, own, partner.describe_each(photos, faces, training), strict=True)
        )

    def describe_set(
        self, photos: Sequence[Photo], trained: Sequence[int], asked: Sequence[int]
    ) -> DescribedSet:
        """Describe the photos at these indices, which rise and may overlap."""
        used = sorted({*trained, *asked})
        faces = dict(zip(used, self.main_faces([photos[i] for i in used]), strict=True))
        faceless = np.zeros(len(photos), dtype=bool)
        faceless[[i for i in used if self.landmarks and faces[i] is None]] = True
        if trained and any(each and each.views.augments for each in (self, self.partner)):
            training = queries = self._rows(photos, faces, trained, True)
            if asked:
                queries = self._rows(photos, faces, asked, False)
        else:
            training = queries = self._rows(photos, faces, used, False)
        needs_unaligned = trained and faceless[list(asked)].any() and not self.views.assumes_face
        unaligned = self.describe_unaligned(photos, trained) if needs_unaligned else None
        return DescribedSet(training, queries, faceless, unaligned)

    def describe_unaligned(self, photos: Sequence[Photo], trained: Sequence[int]) -> Described:
        """Training views that keep each photo's own box, to meet queries that have no face."""
        faces = dict(zip(trained, self.main_faces([photos[i] for i in trained]), strict=True))
        unaligned = replace(self, views=replace(self.views, unaligned=True))
        return unaligned._rows(photos, faces, trained, True)

    def _rows(
        self,
        photos: Sequence[Photo],
        faces: dict[int, Face | None],
        indices: Sequence[int],
        training: bool,
    ) -> Described:
        chosen = [photos[i] for i in indices], [faces[i] for i in indices]
        return Described.join(indices, self.describe_each(*chosen, training))

    def __getstate__(self) -> dict[str, Any]:
        # A worker makes its own plug-ins, which may hold a model that cannot be pickled.
        return {key.name: getattr(self, key.name) for key in fields(self)} | {"workers": Workers(1)}

    @cached_property
    def _extractor(self) -> Any:
        return instantiate(self.features)

    @property
    def _detector(self) -> Plugin:
        return {key: value for key, value in (self.landmarks or {}).items() if key != "noise"}

    @cached_property
    def _landmarker(self) -> Any:
        return instantiate(self._detector)

    def _find(self, photo: Photo) -> Arrays:
        return faces_to_arrays(detect(photo, self._landmarker))

    def _cached(
        self,
        stage: str,
        function: Callable[..., Arrays],
        tasks: Sequence[tuple[str, tuple[Any, ...]]],
        before: Callable[[], object],
    ) -> list[Arrays]:
        """Each key's entry, made from its arguments if need be. `before` precedes any work."""
        entries = {key: entry for key, _ in tasks if (entry := self.cache.get(key)) is not None}
        if pending := [(key, task) for key, task in dict(tasks).items() if key not in entries]:
            before()
            computed = self.workers.each(stage, partial(_stored, self.cache, function), pending)
            entries |= zip((key for key, _ in pending), computed, strict=True)
        return [entries[key] for key, _ in tasks]


_ANY_PHOTOS = DatasetSpec(height=None, width=None)


def _sums(rows: np.ndarray, starts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    if (counts == counts[0]).all():  # Several times as fast.
        return rows.reshape(len(counts), counts[0], -1).sum(axis=1, dtype=np.float32)
    return np.add.reduceat(rows, starts, dtype=np.float32)


def _with_partner(own: Arrays, partners: Arrays) -> Arrays:
    return own | {PARTNER + name: rows for name, rows in partners.items()}


def _prepare(plugin: Any) -> None:
    if hasattr(plugin, "prepare"):
        plugin.prepare()


def _stored(
    cache: ArrayCache, function: Callable[..., Arrays], item: tuple[str, tuple[Any, ...]]
) -> Arrays:
    arrays = function(*item[1])
    cache.put(item[0], arrays)
    return arrays
