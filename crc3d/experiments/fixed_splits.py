"""Splits that the user sets: by filters on the photos' fields, or by a file of splits."""

import csv
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from crc3d.data.faces import FaceSet, Photo
from crc3d.errors import Crc3dError, UsageError, unknown
from crc3d.experiments.splits import Split

ROLE_FIELDS = ("role", "split", "set")
GALLERY_ROLES = ["gallery", "train", "training"]
PROBE_ROLES = ["probe", "test", "query"]
SPLIT_COLUMNS = ("theta", "repeat", "image", "role")
Filter = dict[str, Any]


def role_filters(faces: FaceSet) -> tuple[Filter, Filter] | None:
    """The gallery and probe filters that a manifest's role column stands for, if it has one."""
    for name in ROLE_FIELDS:
        roles = {_comparable(photo.fields.get(name, "")) for photo in faces.photos}
        if roles & {*GALLERY_ROLES} and roles & {*PROBE_ROLES}:
            return {name: GALLERY_ROLES}, {name: PROBE_ROLES}
    return None


def filtered_split(faces: FaceSet, gallery: Filter, probe: Filter) -> Split:
    """An empty filter takes what the other leaves. A gallery photo is never a probe."""
    probes = _matching(faces.photos, probe)
    train = _matching(faces.photos, gallery) if gallery else ~probes
    return _closed(faces, np.flatnonzero(train), np.flatnonzero(probes & ~train))


def field_values(photos: Sequence[Photo], name: str) -> list[str]:
    """Each photo's value of a field; `subject` is a field too."""
    fields = [{"subject": photo.subject} | photo.fields for photo in photos]
    names = sorted({key for known in fields for key in known})
    if name not in names:
        raise unknown("field", name, names)
    return [known.get(name, "") for known in fields]


def read_splits(path: Path, faces: FaceSet) -> dict[int, list[Split]]:
    """The splits of a `splits.csv`, by theta."""
    # The apostrophe keeps a spreadsheet from running a name such as "=a.png".
    index = {f"{mark}{p.name}": i for mark in ("'", "") for i, p in enumerate(faces.photos)}
    is_probe = dict.fromkeys(GALLERY_ROLES, False) | dict.fromkeys(PROBE_ROLES, True)
    sides: dict[tuple[int, int], tuple[set[int], set[int]]] = defaultdict(lambda: (set(), set()))
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            header = file.readline().casefold()
            delimiter = max(",;\t", key=header.count)
            names = [name.strip().strip('"') for name in header.split(delimiter)]
            for row in csv.DictReader(file, names, restval="", delimiter=delimiter):
                theta, repeat, image, role = (row[name].strip() for name in SPLIT_COLUMNS)
                if not (theta or repeat or image or role):
                    continue
                if image not in index:
                    raise Crc3dError(f"{path} names '{image}', which is not in the data set.")
                sides[int(theta), int(repeat)][is_probe[role.casefold()]].add(index[image])
    except (KeyError, ValueError, csv.Error) as error:
        raise Crc3dError(
            f"{path} is not a file of splits ({error}). It needs UTF-8 and the columns "
            f"{', '.join(SPLIT_COLUMNS)}, with the role gallery or probe."
        ) from error
    splits = defaultdict(list)
    for (theta_number, _), (train, test) in sorted(sides.items()):
        if train & test:
            name = faces.photos[min(train & test)].name
            raise Crc3dError(f"{path} has '{name}' in both the gallery and the probes of a split.")
        splits[theta_number].append(
            _closed(faces, *(np.array(sorted(s), int) for s in (train, test)))
        )
    if not splits:
        raise Crc3dError(f"{path} holds no split.")
    return dict(splits)


def _closed(faces: FaceSet, train: np.ndarray, test: np.ndarray) -> Split:
    """Classification is closed-set, so a probe of somebody outside the gallery has no answer."""
    test = test[np.isin(faces.labels[test], faces.labels[train])]
    if len(set(faces.labels[train])) < 2 or not len(test):
        raise UsageError("A split needs two people in its gallery, and another photo of one.")
    return Split(train, test)


def _matching(photos: Sequence[Photo], conditions: Filter) -> np.ndarray:
    matches = np.ones(len(photos), dtype=bool)
    for name, wanted in conditions.items():
        texts = field_values(photos, name)
        values = [_comparable(text) for text in texts]
        accepted = {_comparable(v) for v in (wanted if isinstance(wanted, list) else [wanted])}
        if accepted.isdisjoint(values):
            raise unknown(f"value of {name}", str(wanted), dict.fromkeys(texts))
        matches &= [value in accepted for value in values]
    return matches


def _comparable(value: Any) -> str:
    """So that 01 is 1, and Scarf is scarf."""
    text = str(value).strip().casefold()
    try:
        return repr(float(text) + 0)
    except ValueError:
        return text
