"""Arrays stored under a key, one file an entry."""

import contextlib
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from crc3d.data.files import replacing

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class ArrayCache:
    """An entry is whole or absent, so any number of processes may share the folder.

    With no folder, nothing is stored or found.
    """

    folder: Path | None

    def get(self, key: str) -> Arrays | None:
        """The entry, or None if it is absent, damaged (zip has checksums) or another key's."""
        if self.folder is None:
            return None
        try:
            with (self.folder / f"{key}.npz").open("rb") as file, np.load(file) as entry:
                arrays = dict(entry)
            names = str(arrays.pop("contents")).split()
        except (OSError, ValueError, EOFError, KeyError, RuntimeError, zipfile.BadZipFile):
            return None
        return arrays if names == [key, *arrays] else None

    def put(self, key: str, arrays: Arrays) -> None:
        """Store an entry. A full or read-only folder costs time later, and is no error."""
        if self.folder is None:
            return
        contents = np.array(" ".join([key, *arrays]))
        with (
            contextlib.suppress(OSError),
            replacing(self.folder / f"{key}.npz") as draft,
            draft.open("wb") as file,
        ):
            np.savez(file, allow_pickle=False, contents=contents, **arrays)
