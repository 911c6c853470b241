"""Reading .npz files, and arrays stored under a key, one file an entry."""

import marshal
import zipfile
import zlib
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
        except OSError, ValueError, KeyError:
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


class PhotoCache(ArrayCache):
    """The same for many small entries that only crc3d reads, at a fifth of an .npz file's cost.

    A file is a CRC-32, and then the key and each array's name, type, shape and bytes, marshalled.
    """

    def get(self, key: str) -> Arrays | None:
        """The entry, read-only, or None if it is absent, damaged or another key's."""
        if self.folder is None:
            return None
        try:
            content = memoryview((self.folder / f"{key}.arrays").read_bytes())
            if content[:4] != _checksum(content[4:]):
                return None
            stored, parts = marshal.loads(content[4:])
            arrays = {n: np.frombuffer(raw, kind).reshape(shape) for n, kind, shape, raw in parts}
        except OSError, ValueError, EOFError:
            return None
        return arrays if stored == key else None

    def put(self, key: str, arrays: Arrays) -> bool:
        """Store an entry, and say if it was. A full or read-only folder is no error."""
        if self.folder is None:
            return False
        parts = [(name, a.dtype.str, a.shape, a.tobytes()) for name, a in arrays.items()]
        content = marshal.dumps((key, parts))
        try:
            with replacing(self.folder / f"{key}.arrays") as draft:
                draft.write_bytes(_checksum(content) + content)
        except OSError:
            return False
        return True


def _checksum(content: bytes | memoryview) -> bytes:
    return zlib.crc32(content).to_bytes(4)
