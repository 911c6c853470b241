import pytest

from crc3d.data import orl
from crc3d.errors import Crc3dError


def test_every_file_is_a_whole_pgm():
    files = orl.orl_files()
    assert len(files) == 400
    assert {len(content) for content in files.values()} == {len(b"P5\n92 112\n255\n") + 92 * 112}


def test_unrepaired_files_fail_the_checksum(monkeypatch):
    monkeypatch.setattr(orl, "_restore", lambda content, line_ends: content)
    with pytest.raises(Crc3dError, match="checksum"):
        orl.orl_files()
