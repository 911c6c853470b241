"""The variables of a .mat file of any version, in one form.

Numbers have MATLAB's shape. Text is a vector of strings, and a cell array is a vector of such
arrays. The fields of a struct are variables named `struct.field`.
"""

import math
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from crc3d.data.samples import require_room
from crc3d.errors import Crc3dError


def read_variables(path: Path) -> dict[str, np.ndarray]:
    from scipy.io.matlab import MatReadError, matfile_version

    try:
        with path.open("rb") as file:
            is_hdf5 = matfile_version(file)[0] == 2
        return dict(_hdf5_variables(path) if is_hdf5 else _classic_variables(path))
    except (OSError, ValueError, TypeError, LookupError, MatReadError, zlib.error) as error:
        raise Crc3dError(
            f"Cannot read {path} as a MATLAB file: {error}. Copy or save it again."
        ) from error


def _classic_variables(path: Path) -> Iterator[tuple[str, np.ndarray]]:
    from scipy.io import loadmat, whosmat

    require_room(sum(math.prod(shape) for _, shape, _ in whosmat(str(path))), path)
    for name, value in loadmat(str(path)).items():
        if not name.startswith("__"):
            yield from _classic_fields(name, value)


def _classic_fields(name: str, value: Any) -> Iterator[tuple[str, np.ndarray]]:
    if hasattr(value, "toarray"):
        yield name, value.toarray()
    elif value.dtype.names is None:
        yield name, _cells(list(value.ravel("F"))) if value.dtype == object else value
    elif type(value) is np.ndarray:  # Its subclasses are MATLAB objects, which only MATLAB reads.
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
