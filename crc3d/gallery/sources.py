"""From what a user hands to `enroll` to labelled photos."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from crc3d.data.archives import is_archive, unpacked
from crc3d.data.faces import Photo
from crc3d.data.files import bundled
from crc3d.data.folders import UnnamedPeople, images_of, walk
from crc3d.data.forms import list_copy
from crc3d.data.images import as_pixels, is_image
from crc3d.data.listing import Listing, Record, counted, some_of
from crc3d.data.loading import load_faces, read_photos
from crc3d.data.selection import complete_fields, take_subset, without_duplicates
from crc3d.data.spec import DatasetSpec
from crc3d.errors import UsageError
from crc3d.experiments.compose import compose_variants
from crc3d.experiments.config_groups import group_choices
from crc3d.gallery.contents import plain_name

Source = str | os.PathLike[str] | Image.Image | np.ndarray
# What cameras and screenshot tools put before a number. None of them is a person.
_CAMERA_PREFIX = re.compile(
    r"(?i)(img|imgp|image|dsc[fn]?|pxl|p|pic|photo|frame|face|scan)([-_ \d].*)?"
    r"|(screen ?shot|whatsapp).*|(19|20)\d\d-?\d\d-?\d\d.*"
)


def each_source(sources: Source | Iterable[Source]) -> Iterable[Source]:
    """One source counts as a list of one. A stack of images is a list only if it has 4 axes."""
    is_stack = isinstance(sources, np.ndarray) and sources.ndim == 4
    is_one = isinstance(sources, str | os.PathLike | Image.Image | np.ndarray) and not is_stack
    for source in sources if isinstance(sources, Iterable) and not is_one else [sources]:
        if not isinstance(source, str | os.PathLike | Image.Image | np.ndarray):
            raise UsageError(f"Give a path, a PIL image or an array, not {type(source).__name__}.")
        yield source


def labelled_photos(
    sources: Iterable[Source], name: str | None, words: Sequence[str], scratch: Path
) -> tuple[list[Photo], list[str]]:
    """The photos, and notes on how they were read. `words` are the loader's keys.

    Archives are unpacked under `scratch`, which must last for as long as the photos are read.
    """
    own = _spec(str(bundled("")), words)
    photos, notes = [], []
    for number, source in enumerate(sources, 1):
        if isinstance(source, Image.Image | np.ndarray):
            photos += read_photos(_one_photo(f"image {number}", as_pixels(source), name))
        elif (path := Path(source).expanduser()).exists() and str(source):
            listing = _listing(path, name, own, scratch)
            photos += [_named_in_full(photo, path) for photo in read_photos(listing)]
            notes += listing.notes
        elif str(source).casefold() in set(group_choices("dataset")) - {"custom"}:
            faces = load_faces(_spec(str(source), words))
            photos += faces.photos
            notes += faces.notes
        else:
            raise UsageError(f"There is no file or folder {source}.")
    if any(isinstance(photo.source, np.ndarray) and photo.source.ndim == 1 for photo in photos):
        raise UsageError("A gallery needs images, not feature vectors.")
    if "duplicates=drop" in words:
        photos, dropped = without_duplicates(photos, keep=False)
        notes += [note.partition("; duplicates=keep")[0] + "." for note in dropped]
    return [replace(photo, subject=name or plain_name(photo.subject)) for photo in photos], notes


def _spec(dataset: str, words: Sequence[str]) -> DatasetSpec:
    first, *others = compose_variants(dataset, ["method=crc", *words])
    if others:
        raise UsageError("Give each dataset key one value.")
    return first.settings.dataset


def _one_photo(title: str, source: Path | np.ndarray, name: str | None) -> Listing:
    if name is None:
        raise UsageError(f"Say who is in {title} with --name NAME (in Python, name=NAME).")
    return Listing([Record(title, name, source)], "photo")


def _listing(path: Path, name: str | None, spec: DatasetSpec, scratch: Path) -> Listing:
    if is_image(path):
        return _one_photo(str(path), path, name)
    folder = unpacked(path, scratch) if is_archive(path) else path
    if name is not None and folder.is_dir() and (images := images_of(walk(folder))):
        listing = Listing([Record(title, name, file) for title, file in images.items()], "person")
    else:
        try:
            listing = list_copy([path], spec, scratch)
            if listing.kind == "flat folder" and not _names_people(listing, path):
                listing = _one_person(folder, path)
        except UnnamedPeople:
            if not (folder.is_dir() and images_of(walk(folder))):
                raise
            listing = _one_person(folder, path)
    complete_fields(listing.records, listing.layout.derive + spec.derive)
    listing.records, lacking = take_subset(listing.records, spec.subset)
    if not listing.records:
        raise UsageError(f"{path} lacks {lacking[0] if lacking else 'images'}.")
    return listing


def _names_people(listing: Listing, path: Path) -> bool:
    """Whether the file names of one folder are those of people. A wrong guess would be silent."""
    sizes = Counter(record.subject for record in listing.records)
    home = Path(str(listing.records[0].source)).absolute().parent.name.casefold()
    if any(_CAMERA_PREFIX.fullmatch(name) or name.casefold() == home for name in sizes):
        return False
    if 2 * sum(size > 1 for size in sizes.values()) > len(sizes):
        return True
    raise UsageError(
        f"Cannot tell whether {path} holds one person or several ({some_of([*sizes], 3)}). Add "
        "--name NAME for one, or dataset.pattern='{subject}' to name each photo by its file."
    )


def _one_person(folder: Path, given: Path) -> Listing:
    """The folder that holds the photos names the person."""
    images = images_of(walk(folder))
    [(home, _)] = Counter(file.parent for file in images.values()).most_common(1)
    if home == folder and is_archive(given):
        name = re.sub(r"(?i)(\.tar)?\.\w+$", "", given.name)
    else:
        name = Path(os.path.normpath(home.absolute())).name
    records = [Record(title, name, file) for title, file in images.items() if file.parent == home]
    notes = [f"{given} was read as one person, '{name}'."]
    if others := [title for title, file in images.items() if file.parent != home]:
        notes.append(f"Left out, as in another folder: {counted(len(others))} ({some_of(others)}).")
    return Listing(records, "person", notes=notes)


def _named_in_full(photo: Photo, given: Path) -> Photo:
    """Messages name a photo so that the user can find it."""
    in_folder = given.is_dir() or is_archive(given)
    return replace(photo, name=str(given / photo.name)) if in_folder else photo
