"""Trees of image files: finding them, and telling who is in each from its path."""

import os
import re
import unicodedata
from pathlib import Path

from crc3d.data.images import is_image
from crc3d.data.listing import Listing, Record, counted, some_of
from crc3d.data.patterns import Fields, fields_in, natural_key, without_extension
from crc3d.data.spec import Layout
from crc3d.errors import Crc3dError

# Files by their path relative to the copy, with forward slashes, in natural order.
Tree = dict[str, Path]

_SYSTEM_FOLDERS = {"__MACOSX", "@eaDir", "$RECYCLE.BIN"}
# In turn: Ada_Lovelace_0001 or ada (2); 02463d646; ada, ada2 or ada_3; subject01.happy; s1x2.
_FLAT_PATTERNS = (
    r"(?P<subject>[^/]+?)[-_. ]+\(?(?P<shot>\d+)\)?",
    r"(?P<subject>\d+)[a-z](?P<shot>\d+)",
    r"(?P<subject>[^/\d]+?)[-_. ]*(\(?(?P<shot>\d+)\)?)?",
    r"(?P<subject>[^-_. /]+)[-_. ][^/]+",
    r"(?P<subject>[^/]*[^/\d])(?P<shot>\d+)",
)


class UnnamedPeople(Crc3dError):
    """The images lie in one folder, and their names do not tell two people apart."""


def walk(root: Path) -> Tree:
    """All files under `root` but hidden ones. Links are followed, except in circles."""

    def files_in(folder: Path, prefix: str, above: frozenset[Path]) -> list[tuple[str, Path]]:
        real = folder.resolve()
        found: list[tuple[str, Path]] = []
        if real in above:
            return found
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.name.startswith(".") or entry.name in _SYSTEM_FOLDERS:
                    continue
                name = prefix + unicodedata.normalize("NFC", entry.name)
                if entry.is_dir():
                    found += files_in(folder / entry.name, f"{name}/", above | {real})
                else:
                    found.append((name, folder / entry.name))
        return found

    files = files_in(root, "", frozenset())
    return dict(sorted(files, key=lambda file: (natural_key(without_extension(file[0])), file[0])))


def images_of(tree: Tree) -> Tree:
    return {name: path for name, path in tree.items() if is_image(path)}


def matches_of(tree: Tree, layout: Layout) -> dict[str, Fields]:
    """The fields of each file that fits the layout."""
    return {
        name: fields | {key: text.format_map(fields) for key, text in layout.spell.items()}
        for name in tree
        if (fields := fields_in(name, layout.pattern)) is not None
    }


def by_layout(images: Tree, layout: Layout) -> Listing | None:
    records = [
        Record(name, fields.pop("subject"), images[name], fields=fields)
        for name, fields in matches_of(images, layout).items()
        if "subject" in fields
    ]
    return Listing(records, layout.name, layout) if records else None


def by_structure(images: Tree) -> Listing:
    """A folder for each person, or one folder with the person in each file's name."""
    inner = _unwrapped(images)
    nested = {name: path for name, path in inner.items() if "/" in name}
    if 2 * len(nested) >= len(inner):
        listing = _by_folder(nested)
    else:
        listing = _by_file_name({name: inner[name] for name in inner if name not in nested})
    used = {record.source for record in listing.records}
    if others := [name for name, path in images.items() if path not in used]:
        listing.notes.append(
            f"Left out, as belonging to no person: {counted(len(others))} ({some_of(others, 3)})."
        )
    return listing


def shot_in(name: str) -> Fields:
    """The number that ends a file's name, if there is one."""
    match = re.search(r"(\d+)\)?$", without_extension(name))
    return {"shot": match[1]} if match else {}


def _unwrapped(images: Tree) -> Tree:
    """Steps into a lone folder that holds most of the images, as archives have."""
    nested = [name for name in images if "/" in name]
    if len({name.partition("/")[0] for name in nested}) != 1 or 2 * len(nested) <= len(images):
        return images
    return _unwrapped({name.partition("/")[2]: images[name] for name in nested})


def _by_folder(images: Tree) -> Listing:
    if all(name.count("/") > 1 for name in images):
        example = next(iter(images))
        depth = example.count("/")
        raise Crc3dError(
            f"Cannot tell which folder of {example} is the person. Say so with "
            f"dataset.pattern='{{subject}}{'/*' * depth}' or dataset.pattern='{{subject}}/*'."
        )
    records = [
        Record(name, name.partition("/")[0], path, fields=shot_in(name))
        for name, path in images.items()
    ]
    return Listing(records, "folder")


def _by_file_name(images: Tree) -> Listing:
    for pattern in _FLAT_PATTERNS:
        listing = by_layout(images, Layout("flat folder", pattern))
        if listing is None or len(listing.records) < len(images):
            continue
        if len({record.subject for record in listing.records}) > 1:
            first = listing.records[0]
            listing.notes.append(f"People are named by file: {first.name} is {first.subject}.")
            return listing
    misfits = (name for name in images if fields_in(name, _FLAT_PATTERNS[0]) is None)
    example = next(misfits, next(iter(images)))
    raise UnnamedPeople(
        f"Cannot tell two or more people from file names such as {example}. Give each person a "
        "folder, or describe the names, as in dataset.pattern='{subject}_{shot}'."
    )
