"""A data set in memory: labelled photos, and what is known of each."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from crc3d.data.duplicates import Sketch
from crc3d.data.images import Box, pixel_digest, read_image
from crc3d.errors import Crc3dError, counted
from crc3d.storage.digests import digest_of

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Photo:
    """One labelled image. A file is decoded again when needed, so a set need not fit in memory.

    `shape` is the (rows, columns) of the box, or else of the image. Where `source` is a feature
    vector, it is (0, 0). `sketch` serves to find its re-encoded copies.
    """

    name: str
    subject: str
    source: Path | np.ndarray
    digest: str
    box: Box | None = None
    landmarks: np.ndarray | None = None
    fields: dict[str, str] = field(default_factory=dict)
    shape: tuple[int, int] = (0, 0)
    sketch: Sketch | None = None

    def read(self) -> np.ndarray:
        """The whole image, uint8 (rows, columns[, 3]), or the feature vector."""
        if not isinstance(self.source, Path):
            return self.source
        pixels = read_image(self.source)
        # Work on other pixels would be cached under this photo's key.
        if pixel_digest(pixels) != self.digest:
            raise Crc3dError(f"{self.source} changed while it was in use. Run the command again.")
        return pixels

    @cached_property
    def key(self) -> str:
        """Covers all that the work on this photo depends on."""
        return digest_of(self.digest, self.box, self.landmarks)


@dataclass(frozen=True, eq=False)
class FaceSet:
    """Labelled photos, as `crc3d.load` returns them.

    `origin` names this version of the data set for captions, and `notes` are faults found in it.
    A `stand_in` is too unlike the papers' version to be set against their figures. `files` are
    all that was given or read for the set. `given_labels` has each person's label, of shape (1,),
    where a program gave them. `loaded_as` is the name and the keys that `crc3d.load` was given.
    """

    photos: list[Photo]
    origin: str
    notes: list[str] = field(default_factory=list)
    stand_in: bool = False
    files: list[Path] = field(default_factory=list)
    given_labels: dict[str, np.ndarray] = field(default_factory=dict)
    loaded_as: tuple[str | None, dict[str, list[Any]]] = (None, {})

    def __len__(self) -> int:
        return len(self.photos)

    def __repr__(self) -> str:
        people = counted(len(self.subjects), "person")
        return f"<FaceSet: {counted(len(self), 'photo')} of {people}, {self.origin}>"

    @cached_property
    def images(self) -> np.ndarray | list[np.ndarray]:
        """The whole images, uint8 (photos, rows, columns[, 3]), or a list if their shapes differ.

        Feature vectors make a matrix, (photos, features).
        """
        images = [photo.read() for photo in self.photos]
        is_stack = len({image.shape for image in images}) == 1
        return np.stack(images) if is_stack else [image.copy() for image in images]

    @cached_property
    def labels(self) -> np.ndarray:
        """Each photo's person, (photos,): as text, or as the labels that were given in memory."""
        if self.given_labels.keys() >= set(self.subjects):
            return np.concatenate([self.given_labels[photo.subject] for photo in self.photos])
        return np.array([photo.subject for photo in self.photos])

    @property
    def names(self) -> list[str]:
        """Each photo's name: its path in the data set, or its place in an array."""
        return [photo.name for photo in self.photos]

    @property
    def boxes(self) -> list[Box | None]:
        """Each photo's face box, where the data set gives one."""
        return [photo.box for photo in self.photos]

    @property
    def fields(self) -> pd.DataFrame:
        """A row for each photo, and a column of text for each field, such as shot or pose."""
        import pandas as pd

        return pd.DataFrame([photo.fields for photo in self.photos])

    @property
    def holds_vectors(self) -> bool:
        """Whether each photo's source is a feature vector, and no image."""
        source = self.photos[0].source
        return isinstance(source, np.ndarray) and source.ndim == 1

    @cached_property
    def subjects(self) -> list[str]:
        """In order of first appearance."""
        return list(dict.fromkeys(photo.subject for photo in self.photos))

    @cached_property
    def codes(self) -> np.ndarray:
        """Each photo's index in `subjects`, (photos,): the same whatever the people are called."""
        index = {subject: position for position, subject in enumerate(self.subjects)}
        return np.array([index[photo.subject] for photo in self.photos])

    @cached_property
    def fingerprint(self) -> str:
        """Covers the photos, their order, and which of them show one person."""
        return digest_of([photo.key for photo in self.photos], self.codes)
