import numpy as np
import pytest

from crc3d.data.sidecars import read_pts
from crc3d.errors import Crc3dError


def pts(tmp_path, lines):
    path = tmp_path / "a.pts"
    path.write_bytes("\r\n".join(["\ufeffversion: 1", "n_points:  68", "{", *lines, "}"]).encode())
    return path


def test_points_become_zero_based(tmp_path):
    points = read_pts(pts(tmp_path, [f"{n + 1} 2.5" for n in range(68)]))
    assert np.array_equal(points, [[n, 1.5] for n in range(68)])


@pytest.mark.parametrize(
    "lines, message",
    [(["1 2"] * 5, "has 5 landmarks"), (["1 2", "1 nan"], "Line 5"), (["1 2 3"], "Line 4")],
)
def test_faults_are_named(tmp_path, lines, message):
    with pytest.raises(Crc3dError, match=message):
        read_pts(pts(tmp_path, lines))
