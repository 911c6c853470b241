"""Reading .npz files, and arrays stored under a key, one file an entry."""

import zipfile
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np

from crc3d.storage.files import replacing

Arrays = dict[str, np.ndarray]


def read_npz(file: Path | IO[bytes], wanted: Callable[[str], bool] = bool) -> Arrays:
    """The arrays of an .npz file by name, checksums verified. Only the `wanted` are opened.

    A pickle or any damage raises ValueError. A path that cannot be opened raises OSError.
    """
    arrays = {}
    with file.open("rb") if isinstance(file, Path) else nullcontext(file) as stream:
        try:
            with zipfile.ZipFile(stream) as archive:
                for name in archive.namelist():
                    if name.endswith(".npy") and wanted(name[:-4]):
                        with archive.open(name) as member:
                            arrays[name[:-4]] = np.lib.format.read_array(member, allow_pickle=False)
                            # NumPy stops where a header says, and zip checks a member at its end.
                            while member.read(1 << 20):
                                pass
        except Exception as error:  # Damage can raise any decompressor's or parser's own error.
            raise ValueError(str(error) or "it is damaged") from error
    return arrays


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
            arrays = read_npz(self.folder / f"{key}.npz")
            names = str(arrays.pop("contents")).split()
        except (OSError, ValueError, KeyError):
            return None
        return arrays if names == [key, *arrays] else None

    def put(self, key: str, arrays: Arrays) -> bool:
        """Store an entry, and say if it was. A full or read-only folder is no error."""
        if self.folder is None:
            return False
        contents = np.array(" ".join([key, *arrays]))
        try:
            with replacing(self.folder / f"{key}.npz") as draft, draft.open("wb") as file:
                np.savez(file, allow_pickle=False, contents=contents, **arrays)
        except OSError:
            return False
        return True
