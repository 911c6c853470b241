"""Precomputed features in place of images."""

import math
import zipfile
from pathlib import Path

import numpy as np

from crc3d.data.archives import DAMAGE
from crc3d.data.csv_tables import PATH_COLUMNS, SUBJECT_COLUMNS, find_table
from crc3d.data.samples import Samples, plain_name, require_finite, require_room, subject_names
from crc3d.errors import Crc3dError

LABEL_ARRAYS = (*SUBJECT_COLUMNS, "subjects", "labels", "y", "gnd")
# Row numbers follow the people, so as a feature they would give the answer away.
NOT_FEATURES = (*SUBJECT_COLUMNS, *PATH_COLUMNS, "id", "index", "unnamed:_0")


def read_vectors(path: Path) -> Samples:
    """Vectors from an .npz file (a matrix and labels) or a CSV file (numbers and a label)."""
    return _from_npz(path) if path.suffix.lower() == ".npz" else _from_csv(path)


def _from_npz(path: Path) -> Samples:
    arrays = _arrays(path)
    matrices = [n for n, a in arrays.items() if _is_matrix(a) and a.dtype.kind in "uif"]
    sides = arrays[matrices[0]].shape if len(matrices) == 1 else ()
    labels = [n for n, a in arrays.items() if a.squeeze().ndim == 1 and a.size in sides]
    labels = [name for name in labels if name.lower() in LABEL_ARRAYS] or labels
    if len(labels) != 1:
        listed = ", ".join(f"{name} {array.shape}" for name, array in arrays.items())
        raise Crc3dError(
            f"{path} needs one matrix with a row for each sample, and a vector named 'labels' "
            f"of as many. It holds: {listed or 'nothing'}."
        )
    subjects = subject_names(arrays[labels[0]], f"'{labels[0]}' in {path}")
    matrix = arrays[matrices[0]]
    rows = matrix if len(matrix) == len(subjects) else matrix.T
    require_finite(rows, f"'{matrices[0]}' in {path}", "Row" if rows is matrix else "Column")
    return Samples(list(np.ascontiguousarray(rows, dtype=np.float64)), subjects)


def _is_matrix(array: np.ndarray) -> bool:
    return array.ndim == 2 and min(array.shape) > 1


def _arrays(path: Path) -> dict[str, np.ndarray]:
    try:
        with zipfile.ZipFile(path) as archive:
            # NumPy stops where an array's header says, and so may never reach the checksum.
            if damaged := archive.testzip():
                raise ValueError(f"{damaged} fails its checksum")
            names = [name for name in archive.namelist() if name.endswith(".npy")]
            require_room(sum(_count(archive, name, path) for name in names), path)
        with np.load(path, allow_pickle=False) as stored:
            return {name.removesuffix(".npy"): stored[name] for name in names}
    except (OSError, ValueError, *DAMAGE) as error:
        raise Crc3dError(f"Cannot read {path}: {error}. Save it with numpy.savez.") from error


def _count(archive: zipfile.ZipFile, name: str, path: Path) -> int:
    """The number of values in a member, from its header alone."""
    npy = np.lib.format
    with archive.open(name) as member:
        is_first = npy.read_magic(member) == (1, 0)
        shape, _, kind = (npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0)(
            member
        )
    if kind.hasobject:
        raise Crc3dError(
            f"'{name.removesuffix('.npy')}' in {path} is pickled, and pickles are never loaded. "
            "Save it as numbers or text, as with labels.astype(str)."
        )
    return math.prod(shape)


def _from_csv(path: Path) -> Samples:
    table = find_table(path, SUBJECT_COLUMNS)
    label = table and table.column(SUBJECT_COLUMNS)
    if not (table and label):
        raise Crc3dError(
            f"{path} needs a header: 'path' and 'subject' for a list of images, "
            "or 'subject' and a name for each feature."
        )
    features = [name for name in table.columns if name and name not in NOT_FEATURES]
    items: list[np.ndarray] = []
    subjects = []
    for line, cells in table.rows():
        if not cells[label]:
            raise Crc3dError(f"Line {line} of {path} has no {label}. Fill it in.")
        items.append(np.array([table.number(line, name, cells[name]) for name in features]))
        subjects.append(plain_name(cells[label]))
        require_room(len(items) * len(features), path)
    if not (items and features):
        raise Crc3dError(f"{path} holds no features. Give a row of numbers for each sample.")
    return Samples(items, subjects)
