import pytest

from crc3d.data.digests import file_digest
from crc3d.experiments.plugins import plugin_digest


@pytest.mark.parametrize("target", ["edited.Mine", "edited:Mine"])
def test_an_edit_to_a_users_module_changes_the_digest(tmp_path, monkeypatch, target):
    digests = set()
    for source in ("a = 1", "a = 2"):
        (tmp_path / "edited.py").write_text(source)
        monkeypatch.syspath_prepend(tmp_path)
        file_digest.cache_clear()
        digests.add(plugin_digest({"_target_": target}))
    assert len(digests) == 2
