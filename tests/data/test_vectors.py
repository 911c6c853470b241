import numpy as np
import pytest

from crc3d.data.vectors import read_vectors
from crc3d.errors import Crc3dError

MATRIX = np.array([[1.5, -2], [3, 4], [5, 6]])
NAMES = ["007", "NA", "007"]


@pytest.mark.parametrize("matrix", [MATRIX, MATRIX.T.astype(np.float32)])
def test_npz(tmp_path, matrix):
    np.savez(tmp_path / "a.npz", matrix, labels=NAMES, pose=[0, 1, 2])
    found = read_vectors(tmp_path / "a.npz")
    assert np.array_equal(found.items, MATRIX)
    assert found.subjects == NAMES


@pytest.mark.parametrize(
    "arrays, message",
    [
        ({"x": MATRIX, "y": np.array(NAMES, dtype=object)}, "'y' .* pickled"),
        ({"x": np.where(MATRIX == 4, np.nan, MATRIX), "y": NAMES}, "Row 2 .* NaN"),
        ({"x": MATRIX}, r"holds: x \(3, 2\)"),
    ],
)
def test_faults_in_npz(tmp_path, arrays, message):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(Crc3dError, match=message):
        read_vectors(tmp_path / "a.npz")


@pytest.mark.parametrize(
    "text",
    [
        "subject,a,b\n007,1.5,-2\nNA,3,4\n007,5,6\n",
        ";0;1;Label\r\n0;1,5;-2;007\r\n1;3;4;NA\r\n2;5;6;007\r\n",
    ],
)
def test_csv_leaves_row_numbers_out(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    found = read_vectors(tmp_path / "a.csv")
    assert np.array_equal(found.items, MATRIX)
    assert found.subjects == NAMES


@pytest.mark.parametrize(
    "text, message",
    [
        ("label,a\nx,1\nx,nan\n", "Line 3 .* 'nan' for a"),
        ("label,a,b\nx,1\n", "Line 2 .* '' for b"),
        ("1,2,3\n", "needs a header"),
        ("label,a\n", "no features"),
    ],
)
def test_faults_in_csv(tmp_path, text, message):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(Crc3dError, match=message):
        read_vectors(tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("old", "new"), [(b"(4, 900)", b"(4, 100)"), (b"PK\1\2-\3-", b"PK\1\2-\3m")]
)
def test_a_damaged_npz_is_named(tmp_path, old, new):
    path = tmp_path / "set.npz"
    np.savez(path, features=np.ones((4, 900)), labels=[1, 1, 2, 2])
    path.write_bytes(path.read_bytes().replace(old, new))
    with pytest.raises(Crc3dError, match="Cannot read"):
        read_vectors(path)
