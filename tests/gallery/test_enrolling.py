"""Enrolling never guesses, a gallery can change its method, and photos go singly."""

import json
import os
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest
from gallery_photos import (
    FORMAT_1,
    FORMAT_2,
    bytes_without_fit,
    enrolled,
    face,
    person_folder,
    save,
)
from PIL import Image

from crc3d import Crc3dError, Gallery, UsageError
from crc3d.data.images import pixel_digest
from crc3d.errors import MissingModel
from crc3d.face.landmarkers.mesh import Mesh, bundled_faces
from crc3d.features.dlib_embedding import WEIGHTS
from crc3d.gallery.store import Store
from crc3d.storage.downloads import find_in_data_folders

METHOD = "method=pose-crc"
FLO, FRIEND, OTHER = 1, 5, 9
SLOT = 300


@pytest.fixture
def gallery(tmp_path):
    return Gallery(tmp_path / "g", "pose-crc")


@pytest.fixture
def group(monkeypatch):
    """Makes a row of ORL's faces, each (person, shot, zoom). The landmarker finds them in order."""
    found = {}

    def find(self, image, box=None):
        faces = found[pixel_digest(image)]
        return [each for each in faces if not box or box[0] <= each.box[0] < box[2]]

    def compose(*members):
        canvas, faces = Image.new("L", (SLOT * len(members), 400), 60), []
        for place, (person, shot, zoom) in enumerate(members):
            pixels, corner = face(person, shot), np.array([SLOT * place + 10, 20])
            size = round(92 * zoom), round(112 * zoom)
            canvas.paste(Image.fromarray(pixels).resize(size), tuple(corner))
            faces.append(bundled_faces()[pixel_digest(pixels)].moved(-corner / zoom, zoom))
        found[pixel_digest(np.array(canvas))] = faces
        return np.array(canvas)

    monkeypatch.setattr(Mesh, "prepare", lambda self: None)
    monkeypatch.setattr(Mesh, "__call__", find)
    return compose


@pytest.fixture
def no_network(monkeypatch):
    def fail(*arguments):
        raise Crc3dError("There is no connection.")

    monkeypatch.setattr("crc3d.storage.downloads.Download._supplied", lambda *arguments: None)
    monkeypatch.setattr("crc3d.storage.downloads.Download.fetch", fail)


def last_place(path):
    """Where in its row the face that was enrolled last stood."""
    return Store(path).existing().entries[-1].box[0] // SLOT


@pytest.mark.parametrize("is_enrolled", [False, True])
@pytest.mark.parametrize("friend_zoom", [1, 3])
def test_the_face_that_matches_the_other_photos_is_taken(gallery, group, is_enrolled, friend_zoom):
    own = [face(FLO, 0), face(FLO, 1)]
    party = group((FRIEND, 0, friend_zoom), (FLO, 2, 0.75), (OTHER, 0, 0.75))
    if is_enrolled:
        gallery.enroll(own, name="flo")
    gallery.enroll([*own, party], name="flo")
    assert gallery.people == {"flo": 3} and last_place(gallery.path) == 1
    assert gallery.enroll(party, name="flo").known == 1


@pytest.mark.parametrize("members", [(FRIEND, OTHER), (FLO, FLO)])
def test_a_photo_where_no_one_face_matches_is_named_and_skipped(crc3d, tmp_path, group, members):
    folder = person_folder(tmp_path / "team/flo", FLO)
    save(folder / "party.png", group(*((person, 2, 1) for person in members)))
    done = crc3d("enroll", "g", "team", METHOD)
    assert "unclear which face is meant: team/flo/party.png" in done.stderr
    assert "Enrolled 2 photos of 1 person (flo); 1 skipped" in done.stdout


def test_a_group_photo_alone_enrols_nobody_until_a_box_settles_it(gallery, group, tmp_path):
    photo = save(tmp_path / "party.png", group((FRIEND, 0, 2), (FLO, 2, 1)))
    with pytest.raises(Crc3dError, match="(?s)Nothing was enrolled.*party.png.*crop it"):
        gallery.enroll(photo, name="flo")
    assert not gallery.path.exists()
    rows = f"path,subject,left,top,right,bottom\nparty.png,flo,{SLOT},0,{SLOT + 120},150\n"
    (tmp_path / "list.csv").write_text(rows)
    assert gallery.enroll(tmp_path / "list.csv").added == {"flo": 1}
    assert gallery.identify(face(FLO, 2)).label == "flo"


def test_a_tiny_face_does_not_block_a_portrait_and_the_choice_is_told(gallery, group):
    portrait, party = group((OTHER, 0, 0.5), (FLO, 0, 2)), group((FRIEND, 0, 1), (FLO, 2, 1))
    done = gallery.enroll([party, portrait], name="flo")
    assert done.notes == ["Took the face that is far larger than the rest: image 2"]
    assert [entry.box[0] // SLOT for entry in Store(gallery.path).existing().entries] == [1, 1]


def test_a_group_photo_can_serve_each_person_in_it(gallery, group, tmp_path):
    for person, name in [(FLO, "flo"), (FRIEND, "fred")]:
        folder = person_folder(tmp_path / "team" / name, person, [0, 1, 3])
        save(folder / "party.png", group((FRIEND, 4, 1), (FLO, 2, 1)))
    assert gallery.enroll(tmp_path / "team").added == {"flo": 4, "fred": 4}
    assert len({photo.id for photo in gallery.photos}) == 8


def test_uncalibrated_settings_choose_no_face_by_its_score(tmp_path, group):
    gallery = Gallery(tmp_path / "g", "aligned-crc")
    done = gallery.enroll([face(FLO, 0), group((FRIEND, 0, 1), (FLO, 2, 1))], name="flo")
    assert done.crowded == ["image 2"]


def test_a_misfiled_photo_is_named_and_skipped_unless_allowed(crc3d, tmp_path):
    for person, name in enumerate(["ada", "bob", "cy"]):
        person_folder(tmp_path / "team" / name, person, range(4))
    save(tmp_path / "team/ada/9.png", face(1, 5))
    for _ in ("among the photos given", "among those enrolled"):
        done = crc3d("enroll", "g", "team", METHOD)
        assert "Skipped, as it shows 'bob': team/ada/9.png" in done.stderr
        assert Gallery(tmp_path / "g").people == {"ada": 4, "bob": 4, "cy": 4}
    assert "--allow-lookalikes" in done.stderr
    assert "Enrolled 1 photo" in crc3d("enroll", "g", "team", "--allow-lookalikes").stdout


def test_an_enrolled_person_does_not_come_in_again_under_a_new_name(tmp_path):
    gallery = enrolled(tmp_path / "g", ["ada", "bob"], range(4), method="pose-crc")
    with pytest.raises(Crc3dError, match="it shows 'bob': image 1"):
        gallery.enroll([face(1, 4), face(1, 5)], name="robert")
    assert list(gallery.people) == ["ada", "bob"]


@pytest.mark.parametrize("spelling", ["ada ", " ada", "ada\xa0", "Ada", "ADA "])
def test_another_spelling_is_the_enrolled_person(crc3d, tmp_path, spelling):
    gallery = enrolled(tmp_path / "g", ["ada"])
    done = crc3d("enroll", "g", save(tmp_path / "new.png", face(0, 5)), "--name", spelling)
    assert gallery.people == {"ada": 3}
    assert ("was taken as the enrolled 'ada'" in done.stderr) == (not spelling.islower())


def test_new_names_that_differ_only_in_case_are_refused(gallery, tmp_path):
    folders = person_folder(tmp_path / "a/Ada", 0), person_folder(tmp_path / "b/ada", 1)
    with pytest.raises(UsageError, match="differ only in case"):
        gallery.enroll(folders)


@pytest.mark.posix
@pytest.mark.parametrize("kill", ["SIGTERM", "SIGHUP"])
def test_a_plain_kill_leaves_no_unpacked_photo(tmp_path, kill):
    team = shutil.make_archive(tmp_path / "team", "zip", person_folder(tmp_path / "ada", 0))
    (scratch := tmp_path / "scratch").mkdir()
    code = f"""
import glob, os, signal, sys, crc3d
signal.signal(signal.{kill}, signal.SIG_DFL)
def progress(*_):
    assert glob.glob(os.environ["TMPDIR"] + "/**/*.png", recursive=True)
    os.kill(os.getpid(), signal.{kill})
crc3d.Gallery(sys.argv[1], "frontal-crc", progress=progress).enroll(sys.argv[2])
"""
    command = [sys.executable, "-c", code, tmp_path / "g", team]
    done = subprocess.run(command, env=os.environ | {"TMPDIR": str(scratch)})
    assert done.returncode == -getattr(signal, kill) and not list(scratch.iterdir())


def test_enrolling_leaves_the_signals_as_they_were(gallery):
    before = signal.getsignal(signal.SIGTERM)
    gallery.enroll(face(0, 0), name="ada")
    assert signal.getsignal(signal.SIGTERM) == before


def test_photos_are_listed_and_removed_singly(crc3d, tmp_path):
    for person, name in enumerate(["ada", "bob"]):
        person_folder(tmp_path / "team" / name, person, range(3))
    crc3d("enroll", "g", "team", METHOD)
    rows = [*map(json.loads, crc3d("people", "g", "--photos", "--json").stdout.splitlines())]
    assert (rows[3]["label"], rows[3]["image"]) == ("bob", "team/bob/0.png")
    assert crc3d("people", "g", "--photos").stdout.split()[:3] == [*rows[0].values()]
    for wrong, cause in [("0.png", rows[3]["id"]), ("9.png", "no such photo"), ("", "no such")]:
        done = crc3d("remove", "g", "--photo", "ada/1.png", "--photo", wrong)
        assert done.returncode == 2 and cause in done.stderr
    assert crc3d("remove", "g").returncode == 2
    assert "holds 5 photos of 2 people" in crc3d("remove", "g", "bob", "--photo", "0.png").stdout
    Gallery(tmp_path / "g").remove_photos(rows[0]["id"], "./team/bob/2.png")
    for gone in ("ada/0", "bob/0", "bob/2"):
        (tmp_path / f"team/{gone}.png").unlink()
    crc3d("enroll", "never", "team", METHOD)
    assert (tmp_path / "g").read_bytes() == bytes_without_fit(tmp_path / "never")


def test_without_the_default_network_the_advice_leads_to_a_gallery(crc3d, tmp_path, no_network):
    person_folder(tmp_path / "ada", 0)
    done = crc3d("enroll", "g", "ada")
    assert done.returncode == 1 and not (tmp_path / "g").exists()
    assert all(word in done.stderr for word in (WEIGHTS.name, "CRC3D_DATA", METHOD))
    assert crc3d("enroll", "g", "ada", METHOD).returncode == 0
    before = (tmp_path / "g").read_bytes()
    with pytest.raises(MissingModel):
        Gallery(tmp_path / "g", "deep-crc").enroll(convert=True)
    assert (tmp_path / "g").read_bytes() == before


@pytest.mark.parametrize("stored", [FORMAT_1, FORMAT_2])
@pytest.mark.parametrize("method", ["pose-crc", "deep-crc"])
def test_the_advised_conversion_loses_nothing(crc3d, tmp_path, stored, method):
    if method == "deep-crc" and not find_in_data_folders(WEIGHTS.name):
        pytest.skip("dlib's network is not in CRC3D_DATA")
    path = shutil.copy(stored, tmp_path / "g")
    advice = crc3d("enroll", "g", f"method={method}").stderr.partition("crc3d enroll GALLERY ")[2]
    done = crc3d("enroll", "g", *advice.split()[:2])
    assert f"from method=frontal-crc to method={method}" in done.stderr
    old, new = Store(stored).existing(), Store(path).existing()
    assert new.photos == old.photos and new.arguments == [f"method={method}"]
    assert [entry.portrait for entry in new.entries] == [entry.portrait for entry in old.entries]
    fresh = enrolled(tmp_path / "fresh", ["s1"], method=method)
    fresh.enroll(face(1, 0), name="s2")
    converted, expected = (each.identify(face(0, 2)) for each in (Gallery(path), fresh))
    assert converted.label == "s1" and converted.score == pytest.approx(expected.score, abs=0.01)


def test_converting_keeps_the_keys_unless_it_names_a_method(tmp_path):
    path = enrolled(tmp_path / "g", ["ada"], settings=["classifier.mu=7"]).path
    Gallery(path, settings=["classifier.mu=8"]).enroll(convert=True)
    assert Store(path).existing().arguments == ["method=frontal-crc", "classifier.mu=8"]
    gallery = Gallery(path, "pose-crc")
    gallery.enroll(face(1, 0), name="bob", convert=True)
    assert gallery.is_calibrated and gallery.people == {"ada": 2, "bob": 1}
    with pytest.raises(UsageError, match="Say what to convert"):
        Gallery(path).enroll(convert=True)
