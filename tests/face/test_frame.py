import pytest

from crc3d.errors import UsageError
from crc3d.face.frame import Frame


@pytest.mark.parametrize("values", [(0, 9, 0.5, 0.5), (9, 9, 0, 0.5), (9, 9, 0.5, float("nan"))])
def test_an_impossible_frame_is_refused(values):
    with pytest.raises(UsageError):
        Frame(*values)
