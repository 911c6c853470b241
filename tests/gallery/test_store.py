import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from gallery_photos import FORMAT_1, FORMAT_2, enrolled, face

from crc3d import Crc3dError, Gallery
from crc3d.gallery.store import Store
from crc3d.storage.digests import digest_of

PRELUDE = """
import os, signal, sys
from crc3d import Gallery
from crc3d.data.orl import orl_images
gallery = Gallery(sys.argv[1], "frontal-crc")
"""


@pytest.fixture
def path(tmp_path):
    return enrolled(tmp_path / "store" / "people.gallery", ["ada", "bob"]).path


def python(code, *arguments):
    command = [sys.executable, "-B", "-c", PRELUDE + code, *map(str, arguments)]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(command, text=True, **pipes)


def drafts(path):
    return list(path.parent.glob("*.part"))


@pytest.mark.posix
def test_the_file_is_private_and_keeps_a_mode_that_its_owner_set(path):
    assert path.stat().st_mode & 0o777 == 0o600
    path.chmod(0o640)
    Gallery(path).remove("bob")
    assert path.stat().st_mode & 0o777 == 0o640


def test_a_link_to_a_gallery_stays_a_link(path, tmp_path):
    link = tmp_path / "link"
    link.symlink_to(path)
    Gallery(link).remove("bob")
    assert link.is_symlink() and Gallery(path).people == {"ada": 2}


@pytest.mark.posix
def test_a_kill_while_writing_loses_nothing(path):
    before = path.read_bytes()
    code = """
os.fsync = lambda file: os.kill(os.getpid(), signal.SIGKILL)
gallery.enroll(orl_images()[50], name="fay")
"""
    writer = python(code, path)
    writer.communicate()
    assert writer.returncode == -signal.SIGKILL and drafts(path)
    assert path.read_bytes() == before
    Gallery(path).remove("bob")
    assert Gallery(path).people == {"ada": 2} and not drafts(path)


@pytest.mark.posix
def test_a_disk_that_fills_up_loses_nothing(path):
    before = path.read_bytes()
    code = """
gallery.identify(orl_images()[0])
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, (os.path.getsize(sys.argv[1]) // 4,) * 2)
try:
    gallery.enroll(orl_images()[50], name="fay")
finally:
    print(*gallery.people)
"""
    people, error = python(code, path).communicate()
    assert "Cannot write the gallery" in error and people == "ada bob\n"
    assert path.read_bytes() == before and not drafts(path)


def test_two_writers_at_once_lose_nothing(tmp_path):
    path = tmp_path / "new.gallery"
    code = """
Gallery(sys.argv[1] + sys.argv[2], "frontal-crc").enroll(orl_images()[0], name="warm-up")
print(flush=True)
input()
for person in range(int(sys.argv[2]), 20, 2):
    gallery.enroll(orl_images()[10 * person], name=str(person))
"""
    writers = [python(code, path, first) for first in (0, 1)]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        print(file=writer.stdin, flush=True)
    assert [writer.communicate()[1] for writer in writers] == ["", ""]
    assert sorted(map(int, Gallery(path).people)) == list(range(20))


@pytest.mark.parametrize("content", [b"", b"my notes", b"PK\x03\x04" + bytes(99)])
def test_another_file_is_never_overwritten(tmp_path, content):
    gallery = Gallery(tmp_path / "file")
    gallery.path.write_bytes(content)
    with pytest.raises(Crc3dError, match="not a crc3d gallery"):
        gallery.enroll(face(0, 0), name="ada")
    assert gallery.path.read_bytes() == content


@pytest.mark.parametrize("stored", [FORMAT_1, FORMAT_2])
def test_damage_anywhere_is_an_error_or_harmless(tmp_path, rng, stored):
    whole, path = stored.read_bytes(), tmp_path / "damaged"

    def held(path):
        entries = Store(path).existing().entries
        return digest_of(
            [(e.subject, e.portrait, e.face.landmarks, e.description) for e in entries]
        )

    expected, refused = held(stored), 0
    places = [*range(200), *rng.integers(len(whole), size=100), *range(-300, 0)]
    for place in places:
        damaged = bytearray(whole)
        damaged[place] ^= 1 << rng.integers(8)
        path.write_bytes(damaged)
        try:
            assert held(path) == expected
        except Crc3dError:
            refused += 1
    assert refused > len(places) / 2
    path.write_bytes(whole[: len(whole) // 2])
    with pytest.raises(Crc3dError, match="is damaged"):
        Gallery(path)


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    np.savez(tmp_path / "g", gallery=np.frombuffer(json.dumps({"format": 3}).encode(), np.uint8))
    with pytest.raises(Crc3dError, match="format 3.*Upgrade"):
        Gallery(tmp_path / "g.npz")


def test_a_pickle_is_not_loaded(path, tmp_path):
    marker = tmp_path / "ran"

    class Payload:
        def __reduce__(self):
            return Path.touch, (marker,)

    with np.load(path) as arrays:
        np.savez(tmp_path / "g", **{**arrays, "landmarks": np.array([Payload()])})
    with pytest.raises(Crc3dError, match="is damaged"):
        Gallery(tmp_path / "g.npz")
    assert not marker.exists()
