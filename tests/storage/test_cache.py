import io

import numpy as np
import pytest

from crc3d.storage.cache import ArrayCache, PhotoCache, read_npz
from crc3d.storage.files import replacing

ENTRY = {"a": np.arange(6).reshape(2, 3), "b": np.array([0.5]), "none": np.empty((0, 4))}
both_caches = pytest.mark.parametrize("kind", [ArrayCache, PhotoCache])


@both_caches
def test_a_damaged_entry_is_absent_or_right(tmp_path, kind):
    cache = kind(tmp_path)
    cache.put("key", ENTRY)
    np.testing.assert_equal(cache.get("key"), ENTRY)
    [file] = tmp_path.iterdir()
    whole = file.read_bytes()
    for offset in range(0, len(whole), 3):
        flipped = whole[:offset] + bytes([whole[offset] ^ 0x55]) + whole[offset + 1 :]
        for damaged in (flipped, whole[:offset]):
            file.write_bytes(damaged)
            if (entry := cache.get("key")) is not None:
                np.testing.assert_equal(entry, ENTRY)


@both_caches
def test_an_entry_under_another_name_is_absent(tmp_path, kind):
    cache = kind(tmp_path)
    cache.put("one", ENTRY)
    [file] = tmp_path.iterdir()
    file.rename(file.with_stem("two"))
    assert cache.get("two") is None


@both_caches
def test_a_folder_that_cannot_be_written_stores_nothing(tmp_path, kind):
    (tmp_path / "file").touch()
    cache = kind(tmp_path / "file" / "cache")
    cache.put("key", ENTRY)
    assert cache.get("key") is None


def test_an_interrupted_write_keeps_the_old_file(tmp_path):
    target = tmp_path / "table.md"
    target.write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(target) as draft:
        draft.write_text("ne")
        raise KeyboardInterrupt
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("table.md", "old")]


def test_no_flipped_bit_in_the_header_of_a_large_array_passes(tmp_path, rng):
    """Such a header can ask for fewer bytes than there are, or for another type."""
    cache, entry = ArrayCache(tmp_path), {"vectors": rng.random((3, 2576))}
    cache.put("key", entry)
    whole = (tmp_path / "key.npz").read_bytes()
    start = whole.rindex(b"{'descr'")
    for offset in range(start, whole.index(b"}", start)):
        for bit in (1, 2, 16):
            flipped = whole[:offset] + bytes([whole[offset] ^ bit]) + whole[offset + 1 :]
            (tmp_path / "key.npz").write_bytes(flipped)
            assert cache.get("key") is None


def test_an_npz_is_read_whole_or_not_at_all(tmp_path):
    path = tmp_path / "arrays.npz"
    np.savez_compressed(path, **ENTRY)
    whole = path.read_bytes()
    for file in (path, io.BytesIO(whole)):
        np.testing.assert_equal(read_npz(file), ENTRY)
    with pytest.raises(ValueError, match="zip"):
        read_npz(io.BytesIO(whole[:-30]))
    np.savez(path, pickled=np.array([{}]))
    with pytest.raises(ValueError, match="pickle"):
        read_npz(path)
