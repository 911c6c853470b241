"""From a data set's settings to its photos."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from crc3d.data.boxes import BoxReader, box_reader
from crc3d.data.copies import MissingData, find_copy, how_to_get, obtain_copy
from crc3d.data.faces import FaceSet, Photo
from crc3d.data.folders import shot_in
from crc3d.data.forms import list_copy, with_pattern
from crc3d.data.images import pixel_digest, read_image
from crc3d.data.listing import Listing, Record
from crc3d.data.orl import FILE_NAMES, orl_images
from crc3d.data.patterns import without_extension
from crc3d.data.selection import complete_fields, take_subset, without_duplicates
from crc3d.data.sidecars import read_pts
from crc3d.data.spec import DatasetSpec

__all__ = ["MissingData", "is_present", "landmarks_beside", "load_faces", "read_photos"]

# Each thread holds one decoded image, which may be very large.
_THREADS = 4


def load_faces(spec: DatasetSpec, keep_duplicates: bool = False) -> FaceSet:
    """The subset of the set's copy, less its duplicates. Only the subset's files are decoded."""
    listing, lacking = _list_subset(spec)
    photos, duplicates = without_duplicates(read_photos(listing), keep_duplicates)
    gaps = [f"This copy lacks {'; '.join(lacking)}."] if lacking else []
    too_small = max(photo.shape[0] for photo in photos) < spec.least_rows
    return FaceSet(
        photos,
        "the original images" if _is_packaged(spec) else _origin(photos, listing.kind),
        listing.notes + gaps + duplicates,
        stand_in=spec.stand_in or too_small or bool(lacking),
    )


def read_photos(listing: Listing) -> list[Photo]:
    """Decodes each image once, for its digest and size. An unreadable one is an error."""
    with ThreadPoolExecutor(_THREADS) as pool:
        return list(pool.map(partial(_photo, box_of=box_reader(listing)), listing.records))


def is_present(spec: DatasetSpec) -> bool:
    """Whether `load_faces` has a copy to read without a download."""
    if _is_packaged(spec):
        return True
    if not find_copy(spec):
        return False
    if spec.subset.complete:
        try:
            _list_subset(spec)
        except MissingData:
            return False
    return True


def _is_packaged(spec: DatasetSpec) -> bool:
    return spec.packaged and spec.path is None


def _list_subset(spec: DatasetSpec) -> tuple[Listing, list[str]]:
    listing = _list_orl(spec) if _is_packaged(spec) else list_copy(obtain_copy(spec), spec)
    complete_fields(listing.records, listing.layout.derive + spec.derive)
    listing.records, lacking = take_subset(listing.records, spec.subset)
    if not listing.records or (lacking and spec.subset.complete):
        raise MissingData(
            f"The copy of {spec.name} lacks {lacking[0] if lacking else 'images'}. "
            f"{how_to_get(spec)}"
        )
    return listing, lacking


def _list_orl(spec: DatasetSpec) -> Listing:
    records = [
        Record(name, name.split("/")[0], image, fields=shot_in(name))
        for name, image in zip(FILE_NAMES, orl_images(), strict=True)
    ]
    return with_pattern(Listing(records, "original"), spec.pattern)


def _photo(record: Record, box_of: BoxReader) -> Photo:
    source = record.source
    landmarks = landmarks_beside(source) if isinstance(source, Path) else None
    image = read_image(source) if isinstance(source, Path) else source
    box = box_of(record, image.shape[:2])
    if box is not None:
        shape = round(box.bottom - box.top), round(box.right - box.left)
    else:
        shape = (0, 0) if image.ndim == 1 else (image.shape[0], image.shape[1])
    digest = pixel_digest(image)
    return Photo(record.name, record.subject, source, digest, box, landmarks, record.fields, shape)


def landmarks_beside(image: Path) -> np.ndarray | None:
    stems = (without_extension(image.name), image.stem, image.name)
    names = dict.fromkeys(stem + suffix for stem in stems for suffix in (".pts", ".PTS"))
    found = next(filter(Path.is_file, map(image.with_name, names)), None)
    return read_pts(found) if found else None


def _origin(photos: list[Photo], kind: str) -> str:
    shapes = {photo.shape for photo in photos}
    if shapes == {(0, 0)}:
        return f"the feature vectors of {kind}"
    if len(shapes) > 1 or any(photo.box for photo in photos):
        return f"the {kind} copy"
    rows, columns = shapes.pop()
    return f"the {rows}x{columns} {kind} copy"
