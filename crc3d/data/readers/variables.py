"""The named arrays of a .mat file of any version, or of a NumPy file, in one form.

Numbers keep their shape. Text is a vector of strings, and a cell array is a vector of such
arrays. The fields of a struct are variables named `struct.field`. A variable that cannot be
read, such as a pickle or a MATLAB object, is empty.
"""

import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np

from crc3d.data.readers.samples import Variables, require_room
from crc3d.errors import Crc3dError
from crc3d.storage.archives import DAMAGE
from crc3d.storage.cache import read_npz


def read_variables(path: Path) -> Variables:
    """The variables of a .mat or .npz file, or the one of a .npy file, named as the file is."""
    if path.suffix.lower() == ".mat":
        return _matlab_variables(path)
    try:
        return _npz_variables(path) if path.suffix.lower() == ".npz" else _npy_variable(path)
    except (OSError, ValueError, SyntaxError, TokenError, *DAMAGE) as error:
        raise Crc3dError(
            f"Cannot read {path}: {error}. Save it with numpy.save or numpy.savez."
        ) from error


def _npy_variable(path: Path) -> Variables:
    with path.open("rb") as file:
        count = _count(file)
    require_room(count, path)
    # Mapped, since the files beside a .npy file are opened only to look for its labels.
    return {path.stem: np.load(path, mmap_mode="r") if count else np.empty(0)}


def _npz_variables(path: Path) -> Variables:
    with zipfile.ZipFile(path) as archive:
        counts = {}
        for name in archive.namelist():
            if name.endswith(".npy"):
                with archive.open(name) as member:
                    counts[name] = _count(member)
    require_room(sum(counts.values()), path)
    arrays = read_npz(path, lambda name: counts[f"{name}.npy"] > 0)
    return {name.removesuffix(".npy"): np.empty(0) for name in counts} | arrays


def _count(file: IO[bytes]) -> int:
    """The number of values in an array, from its header alone. A pickle has none."""
    npy = np.lib.format
    is_first = npy.read_magic(file) == (1, 0)
    shape, _, kind = (npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0)(file)
    return 0 if kind.hasobject else math.prod(shape)


def _matlab_variables(path: Path) -> Variables:
    # SciPy takes long to import, and most data sets do without it.
    from scipy.io.matlab import MatReadError, matfile_version

    try:
        with path.open("rb") as file:
            if (version := matfile_version(file)[0]) == 2:
                return dict(_hdf5_variables(path))
            return dict(_classic_variables(file, version, path))
    except (OSError, ValueError, TypeError, LookupError, MatReadError, zlib.error) as error:
        raise Crc3dError(
            f"Cannot read {path} as a MATLAB file: {error}. Copy or save it again."
        ) from error


def _classic_variables(
    file: IO[bytes], version: int, path: Path
) -> Iterator[tuple[str, np.ndarray]]:
    from scipy.io.matlab import MatlabOpaque, loadmat, varmats_from_mat, whosmat

    # One at a time: whosmat fails on a MATLAB object, and loadmat gives all objects one name.
    pieces = [piece for name, piece in varmats_from_mat(file) if name] if version else [file]
    count = 0
    for piece in pieces:
        with suppress(TypeError):
            count += sum(math.prod(shape) for _, shape, _ in whosmat(piece))
    require_room(count, path)
    for piece in pieces:
        for name, value in loadmat(piece).items():
            if isinstance(value, MatlabOpaque) and name == "None":
                yield value.item(0)[0].decode("latin-1"), np.empty(0)
            elif not name.startswith("__"):
                yield from _classic_fields(name, value)


def _classic_fields(name: str, value: Any) -> Iterator[tuple[str, np.ndarray]]:
    if hasattr(value, "toarray"):
        yield name, value.toarray()
    elif type(value) is not np.ndarray:  # Its subclasses are objects, which only MATLAB reads.
        yield name, np.empty(0)
    elif value.dtype.names is None:
        yield name, _cells(list(value.ravel("F"))) if value.dtype == object else value
    else:
        for field in value.dtype.names:
            if value.size == 1:
                yield from _classic_fields(f"{name}.{field}", value[field].item())
            else:
                yield f"{name}.{field}", _cells(list(value[field].ravel("F")))


def _hdf5_variables(path: Path) -> Iterator[tuple[str, np.ndarray]]:
    import h5py

    with h5py.File(path, "r") as file:
        nodes: dict[str, Any] = {}
        file.visititems(nodes.__setitem__)
        arrays = {name: node for name, node in nodes.items() if isinstance(node, h5py.Dataset)}
        require_room(sum(node.size or 0 for node in arrays.values()), path)
        for name, node in arrays.items():
            # What cells point to lies under #refs#.
            if not name.startswith("#") and "MATLAB_sparse" not in node.parent.attrs:
                yield name.replace("/", "."), _hdf5_array(node)


def _hdf5_array(node: Any) -> np.ndarray:
    if not hasattr(node, "dtype") or {"MATLAB_empty", "MATLAB_object_decode"} & set(node.attrs):
        return np.empty(0)
    # HDF5 lists MATLAB's axes in reverse.
    values = np.atleast_2d(node[()]).T
    if values.dtype == object:
        return _cells([_hdf5_array(node.file[link]) for link in values.ravel("F")])
    if node.attrs.get("MATLAB_class") in (b"char", "char"):
        return np.array([row.astype("<u2").tobytes().decode("utf-16-le") for row in values])
    return values


def _cells(contents: list[Any]) -> np.ndarray:
    return np.fromiter(map(np.asarray, contents), dtype=object, count=len(contents))
