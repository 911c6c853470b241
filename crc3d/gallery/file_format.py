"""A gallery as bytes: an uncompressed .npz, whose `gallery` member is JSON. It holds no pickle.

Every later release must read formats 1 and 2 as they are laid out here. A change of layout takes a
new number, and a migration from the last. Members that start with `fit.` are no part of a format:
they only save time, and a reader may ignore them.
"""

import json
import math
import re
from pathlib import Path
from typing import IO, Any

import numpy as np

from crc3d.data.images import Box
from crc3d.errors import Crc3dError, UsageError
from crc3d.face.landmarks import LANDMARK_COUNT, Face
from crc3d.gallery.contents import POINT_TYPE, Contents, EnrolledPhoto
from crc3d.storage.cache import Arrays, read_npz

FORMAT = 2
HEADER = "gallery"
DESCRIPTION = "description."
FIT = "fit."
# A zip file names its first member here, so even the start of a gallery shows what it is.
SIGNATURE, SIGNATURE_OFFSET = f"{HEADER}.npy".encode(), 30
FORMAT_1_LANDMARKERS = {
    name: f"crc3d.face.landmarkers.{name}.{name.title()}" for name in ("dlib", "fan", "pts")
}
NAMES_DLIB = re.compile(r"\+*landmarks(\.detector)?=(['\"]?)dlib\2", re.IGNORECASE)


def dump(contents: Contents, file: IO[bytes], fit: Arrays | None = None) -> None:
    """Write the latest format. Each array joins the photos' parts, whose sizes the header has."""
    assert contents.is_whole
    entries = contents.entries
    names = list(entries[0].description) if entries else []
    header = {
        "format": FORMAT,
        "arguments": contents.arguments,
        "settings": contents.settings,
        "describer_key": contents.describer_key,
        "landmarker": contents.landmarker,
        "descriptions": names,
        "photos": [
            {
                "subject": entry.subject,
                "name": entry.name,
                "digest": entry.digest,
                "box": entry.box,
                "bytes": len(entry.portrait),
                "face_box": entry.face.box,
                "confidence": entry.face.confidence,
                "landmarks": entry.face.landmarks.shape,
                "rows": [len(entry.description[name]) for name in names],
            }
            for entry in entries
        ],
    }
    points = [entry.face.landmarks.ravel() for entry in entries]
    arrays = {
        HEADER: np.frombuffer(json.dumps(header).encode(), np.uint8),
        "portraits": np.frombuffer(b"".join(entry.portrait for entry in entries), np.uint8),
        "landmarks": np.concatenate([[], *points]).astype(POINT_TYPE),
    }
    for name in names:
        arrays[DESCRIPTION + name] = np.concatenate([entry.description[name] for entry in entries])
    arrays |= {FIT + name: array for name, array in (fit or {}).items()}
    np.savez(file, allow_pickle=False, **arrays)


def load(file: IO[bytes], path: Path, whole: bool = True) -> Contents:
    """Read a seekable file, or raise `Crc3dError`. `path` names it in messages.

    Unless `whole`, the portraits and descriptions are left unread.
    """
    start = file.read(SIGNATURE_OFFSET + len(SIGNATURE))
    if start[SIGNATURE_OFFSET:] != SIGNATURE:
        raise not_a_gallery(path)
    file.seek(0)
    try:
        # The fit is read apart, so that damage to it loses nobody.
        unread = (FIT,) if whole else (FIT, DESCRIPTION, "portraits")
        arrays = read_npz(file, lambda name: not name.startswith(unread))
        header = json.loads(arrays[HEADER].tobytes())
        if header["format"] > FORMAT:
            raise Crc3dError(
                f"{path} is a gallery of format {header['format']}, and this crc3d reads up "
                f"to format {FORMAT}. Upgrade crc3d."
            )
        if header["format"] == 1:
            header, arrays = _from_format_1(header, arrays)
        return _contents(header, arrays, whole)
    except (UsageError, ValueError, LookupError, TypeError, OSError) as error:
        raise Crc3dError(
            f"The gallery {path} is damaged. Restore a copy, or enrol into a new file."
        ) from error


def load_fit(file: IO[bytes]) -> Arrays:
    """The arrays that `dump` was given as `fit`, or none if any of them is damaged."""
    try:
        arrays = read_npz(file, lambda name: name.startswith(FIT))
        return {name.removeprefix(FIT): array for name, array in arrays.items()}
    except ValueError:
        return {}


def not_a_gallery(path: Path) -> Crc3dError:
    """The error for a file or folder of another kind."""
    return Crc3dError(f"{path} is not a crc3d gallery, and was left as it is. Name another file.")


def _from_format_1(header: dict[str, Any], arrays: Arrays) -> tuple[dict[str, Any], Arrays]:
    """Format 1 has 68 points in 2D a face, and as many rows in each of a photo's arrays.

    dlib was its default landmarker, so a gallery that named it follows the default like any other.
    """
    photos = header["photos"]
    faces = map(Face.of, arrays["landmarks"].reshape(len(photos), LANDMARK_COUNT, 2))
    photos = [
        photo
        | {"face_box": face.box, "confidence": face.confidence, "landmarks": (LANDMARK_COUNT, 2)}
        | {"rows": [photo["views"]] * len(header["descriptions"])}
        for photo, face in zip(photos, faces, strict=True)
    ]
    dropped = [word for word in header["words"] if NAMES_DLIB.fullmatch(word)]
    detector = dict(header["settings"]["landmarks"]).get("detector")
    changes = {
        "arguments": [word for word in header["words"] if word not in dropped],
        "dropped": dropped,
        "landmarker": FORMAT_1_LANDMARKERS.get(str(detector), ""),
        "photos": photos,
    }
    return header | changes, arrays | {"landmarks": arrays["landmarks"].ravel()}


def _contents(header: dict[str, Any], arrays: Arrays, whole: bool) -> Contents:
    photos = header["photos"]
    portraits = _parts(arrays["portraits"], [photo["bytes"] for photo in photos]) if whole else []
    points = _parts(arrays["landmarks"], [math.prod(photo["landmarks"]) for photo in photos])
    described = {
        name: _parts(arrays[DESCRIPTION + name], [photo["rows"][at] for photo in photos])
        for at, name in enumerate(header["descriptions"] if whole else [])
    }
    if photos and "vectors" not in header["descriptions"]:
        raise ValueError("The arrays do not describe faces.")
    entries = [
        EnrolledPhoto(
            str(photo["subject"]),
            str(photo["digest"]),
            photo["box"] and Box(*photo["box"]),
            portraits[index].tobytes() if whole else b"",
            Face(photo["face_box"], photo["confidence"], points[index].reshape(photo["landmarks"])),
            {name: parts[index] for name, parts in described.items()},
            str(photo.get("name", "")),
        )
        for index, photo in enumerate(photos)
    ]
    return Contents(
        [*map(str, header["arguments"])],
        dict(header["settings"]),
        str(header["describer_key"]),
        str(header["landmarker"]),
        entries,
        [*map(str, header.get("dropped", []))],
        whole,
    )


def _parts(joined: np.ndarray, lengths: list[int]) -> list[np.ndarray]:
    if sum(lengths) != len(joined):
        raise ValueError("The header does not match the arrays.")
    return np.split(joined, np.cumsum(lengths, dtype=int)[:-1])
