"""Writing results. crc3d replaces only what it wrote itself, unedited, and is not reading.

A hidden ledger in each output folder holds the checksums of the files written there.
"""

import json
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from crc3d.errors import Crc3dError, UsageError
from crc3d.storage.digests import file_digest
from crc3d.storage.files import draft_in, files_under, move_files, write_text

LEDGER = ".crc3d-files.json"
LOCK = ".crc3d.lock"
# A folder with this file is no part of the folder above it.
ASIDE = ".crc3d-aside"
# Follows a file's checksums in the ledger, if it is to be read as data and is no result.
_DATA = "data"
_SUMMARY = b'{"kind":"crc3d summary"'
# How our files begin. Beside a summary, that tells them apart in a folder that has no ledger.
_BEGINNINGS: dict[str, bytes | tuple[bytes, ...]] = {
    ".json": _SUMMARY,
    ".md": b"## ",
    ".tex": rb"% Needs \usepackage{booktabs",
    ".csv": (b"table,row,column,", b"dataset,method,theta,", b"theta,repeat,role,image"),
    ".yaml": b"provenance:\n  crc3d:",
    ".png": b"\x89PNG",
}
_STORED_RUN = re.compile(r"[0-9a-f]{32}\.npz|\..*")

Ledger = dict[str, list[str]]


def require_replaceable(folder: Path, names: Iterable[str], inputs: Iterable[Path] = ()) -> None:
    """Raise unless the files can be written, and no loss would come of it."""
    try:
        existing = next(path for path in [folder, *folder.parents] if path.exists())
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise Crc3dError(
            f"Cannot write to {folder} ({error.strerror}). Name another place with output=."
        ) from error
    present = [name for name in names if os.path.lexists(folder / name)]
    read = {_identity(path) for path in inputs} if present else set()
    for name in present:
        if _identity(folder / name) in read - {None}:
            raise UsageError(
                f"{folder / name} is an input of this command, and would be replaced. "
                "Name another place with output=."
            )
    ledger = _read_ledger(folder)
    if foreign := [name for name in present if not _is_own(folder, name, ledger)]:
        them = "them" if len(foreign) > 1 else "it"
        raise UsageError(
            f"{', '.join(str(folder / name) for name in foreign)} would be replaced, but crc3d did "
            f"not write {them}, or you edited {them}. Move {them}, or name another place with "
            "output=."
        )


@contextmanager
def writing_results(folder: Path, are_photos: bool = False) -> Iterator[Path]:
    """Yield an empty folder. Its files then replace their namesakes in `folder`, as one set.

    Old and new never lie side by side, whoever else writes: a kill leaves some of one set.
    Files that `are_photos` stay visible to the readers of data sets.
    """
    from filelock import FileLock

    with draft_in(folder) as drafts:
        drafts.mkdir()
        yield drafts
        mark = [_DATA] * are_photos
        new = {f.as_posix(): [file_digest(drafts / f), *mark] for f in files_under(drafts)}
        with FileLock(folder / LOCK):
            require_replaceable(folder, new)
            # The ledger knows both sets for as long as a kill may leave either.
            old = {name: [file_digest(folder / name)] for name in new if (folder / name).exists()}
            _note(folder, {name: new[name] + old.get(name, []) for name in new})
            for name in old:
                (folder / name).unlink()
            move_files(drafts, folder)
            _note(folder, new)


def own_files(folder: Path) -> set[str]:
    """The names, directly in a folder, of the results that crc3d wrote there."""
    ledger = _read_ledger(folder)
    own = set()
    if ledger or _begins(folder / "table.json", _SUMMARY):
        results = (name for name in os.listdir(folder) if _DATA not in ledger.get(name, ()))
        own = {name for name in results if _is_own(folder, name, ledger)}
    if os.path.isdir(folder / "runs") and all(
        _STORED_RUN.fullmatch(name) or _is_own(folder, f"runs/{name}", ledger)
        for name in os.listdir(folder / "runs")
    ):
        own.add("runs")
    return own | {marker.parent.name for marker in folder.glob(f"*/{ASIDE}")}


def _is_own(folder: Path, name: str, ledger: Ledger) -> bool:
    path = folder / name
    if path.is_symlink() or not path.is_file():
        return False
    if name in ledger:
        return file_digest(path) in ledger[name]
    if path.suffix.lower() in (".html", ".htm"):
        return b"crc3d report</title>" in _start(path)
    stems = dict.fromkeys(["runs", "queries", "splits", "config"], "table") | {"fig4": "I"}
    summary = folder / f"{stems.get(path.stem, path.stem)}.json"
    return _begins(summary, _SUMMARY) and _begins(path, _BEGINNINGS.get(path.suffix, ()))


def _begins(path: Path, beginning: bytes | tuple[bytes, ...]) -> bool:
    return os.path.isfile(path) and _start(path).startswith(beginning)


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(2048)


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for every name of one file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _read_ledger(folder: Path) -> Ledger:
    try:
        return dict(json.loads((folder / LEDGER).read_bytes()))
    except OSError, ValueError, TypeError:
        return {}


def _note(folder: Path, entries: Ledger) -> None:
    ledger = sorted((_read_ledger(folder) | entries).items())
    lines = ",\n".join(f"{json.dumps(name)}: {json.dumps(digests)}" for name, digests in ledger)
    write_text(folder / LEDGER, f"{{\n{lines}\n}}\n")
