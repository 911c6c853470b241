import shutil
from dataclasses import replace

import numpy as np
import pytest
from gallery_photos import (
    BLANK,
    bytes_without_fit,
    enrolled,
    face,
    find_only_orl,
    person_folder,
    rewrite,
    save,
)
from PIL import Image

from crc3d import Crc3dError, Gallery, UsageError
from crc3d.gallery.enrolling import compact
from crc3d.gallery.store import Store
from crc3d.method.method import Method

NAMES = ["ada", "bob", "cy", "dee"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "people.gallery"


@pytest.fixture
def gallery(path):
    return enrolled(path, NAMES)


def test_a_reopened_gallery_gives_the_same_answers(gallery, path):
    answer = gallery.identify(face(1, 2), top=4)
    assert (answer.status, answer.label) == ("match", "bob")
    assert Gallery(path).identify(face(1, 2), top=4) == answer
    scores = [match.score for match in answer.matches]
    assert len(set(scores)) == len(scores) and scores[0] == answer.score >= answer.threshold


@pytest.mark.parametrize("method", ["frontal-crc", "pose-crc", "3dpd-crc", "h-crc"])
def test_the_ranking_is_that_of_the_experiments(path, method):
    gallery = enrolled(path, NAMES, method=method)
    training = [face(person, shot) for person in range(4) for shot in range(2)]
    queries = [face(person, 5) for person in range(8)]
    costs = Method(method).fit(training, np.repeat(NAMES, 2)).costs(queries)
    rankings = [[m.label for m in a.matches] for a in gallery.identify_all(queries, top=9, far=1)]
    assert rankings == np.array(NAMES)[costs.argsort(axis=1, kind="stable")].tolist()


@pytest.mark.parametrize("method", ["frontal-crc", "pose-crc"])
def test_half_precision_changes_no_answer(tmp_path, monkeypatch, method):
    half = enrolled(tmp_path / "half", NAMES, method=method)
    monkeypatch.setattr("crc3d.gallery.enrolling.compact", dict)
    full = enrolled(tmp_path / "full", NAMES, method=method)
    assert len(bytes_without_fit(half.path)) < 0.7 * len(bytes_without_fit(full.path))
    queries = [face(person, shot) for person in range(8) for shot in (4, 5)]
    for one, other in zip(half.identify_all(queries), full.identify_all(queries), strict=True):
        assert [m.label for m in one.matches] == [m.label for m in other.matches]
        assert one.label == other.label and one.score == pytest.approx(other.score, abs=1e-3)


def test_features_beyond_half_precision_are_kept_as_they_are():
    for scale in (1e-9, 1e9):
        assert compact({"vectors": np.full((1, 3), scale)})["vectors"][0, 0] == scale


def test_one_photo_of_one_person_is_a_gallery(path):
    gallery = enrolled(path, ["ada"], shots=[0])
    assert [gallery.identify(face(person, 0)).label for person in (0, 1)] == ["ada", None]


def test_paths_pil_images_and_arrays_are_the_same_photo(gallery, tmp_path):
    pixels = face(2, 3)
    file = save(tmp_path / "query.png", pixels)
    forms = [file, str(file), Image.open(file), Image.fromarray(pixels).convert("RGBA")]
    forms += [pixels, pixels / 255, pixels[..., None], np.dstack([pixels] * 3)]
    answers = list(gallery.identify_all(forms))
    assert [answer.image for answer in answers[:3]] == [str(file), str(file), None]
    assert [answer.score for answer in answers] == pytest.approx([answers[0].score] * 8, abs=1e-5)


@pytest.mark.parametrize("wrong", [np.zeros(9), np.zeros((4, 4, 2)), np.full((9, 9), np.nan), 3])
def test_what_is_no_image_is_refused(gallery, wrong):
    with pytest.raises(UsageError, match="image"):
        gallery.identify(wrong)


def test_queries_stream(gallery):
    def endless():
        while True:
            yield face(0, 0)

    assert next(gallery.identify_all(endless())).label == "ada"


def test_a_photo_enrolled_again_adds_nothing(gallery, path):
    before = path.read_bytes()
    again = gallery.enroll(face(0, 0), name="ada")
    assert (again.added, again.known) == ({}, 1) and path.read_bytes() == before
    assert gallery.enroll([face(0, 5), face(0, 5)], name="ada").added == {"ada": 1}


def test_one_photo_cannot_be_two_people(gallery):
    with pytest.raises(Crc3dError, match="'eve' in image 2 and 'ada' in the gallery"):
        gallery.enroll([face(9, 0), face(0, 0)], name="eve")
    assert list(gallery.people) == NAMES


def test_of_a_new_photo_under_two_names_the_first_can_be_kept(path, tmp_path):
    folders = [person_folder(tmp_path / name, 0) for name in ("ada", "bob")]
    with pytest.raises(Crc3dError, match="add duplicates=drop"):
        Gallery(path, "frontal-crc").enroll(folders)
    assert Gallery(path, "frontal-crc").enroll(folders, dataset=["duplicates=drop"]).added == {
        "ada": 2
    }


def test_faceless_photos_are_skipped_unless_they_are_all(path, monkeypatch):
    find_only_orl(monkeypatch)
    gallery = Gallery(path, "frontal-crc")
    with pytest.raises(Crc3dError, match="No face was found"):
        gallery.enroll(BLANK, name="ada")
    assert not path.exists()
    assert gallery.enroll([face(0, 0), BLANK], name="ada").faceless == ["image 2"]
    assert gallery.people == {"ada": 1}


def test_removing_a_person_leaves_the_bytes_of_a_gallery_that_never_held_them(path, tmp_path):
    gallery = enrolled(path, NAMES)
    gallery.identify(face(0, 0))
    gone = Store(path).existing().entries[-1]
    traces = [b'"dee"', gone.digest.encode(), gone.portrait]
    traces.append(gone.face.landmarks.astype(np.float32).tobytes())
    traces.append(gone.description["vectors"].tobytes())
    assert all(trace in path.read_bytes() for trace in traces)
    gallery.remove("dee")
    assert not any(trace in path.read_bytes() for trace in traces)
    never = enrolled(tmp_path / "never", NAMES[:3])
    assert path.read_bytes() == bytes_without_fit(never.path)
    assert gallery.identify(face(3, 0)) == never.identify(face(3, 0))


def test_an_unknown_name_removes_nobody(gallery):
    with pytest.raises(UsageError, match="Did you mean 'bob'"):
        gallery.remove("ada", "bobby")
    assert list(gallery.people) == NAMES


def test_an_emptied_gallery_keeps_its_method(path):
    enrolled(path, ["ada"], method="aligned-crc").remove("ada")
    with pytest.raises(Crc3dError, match="holds nobody"):
        Gallery(path).identify(face(0, 0))
    assert enrolled(path, ["bob"]).settings["method"]["name"] == "aligned-crc"


def test_an_open_gallery_sees_and_keeps_what_another_changed(gallery, path):
    assert gallery.identify(face(0, 0)).label == "ada"
    Gallery(path).remove("ada")
    Gallery(path).enroll(face(5, 0), name="fay")
    assert gallery.identify(face(0, 0)).label is None
    gallery.enroll(face(6, 0), name="gus")
    assert list(Gallery(path).people) == [*NAMES[1:], "fay", "gus"]


def test_later_settings_must_agree(gallery, path):
    Gallery(path, "Frontal-CRC", ["face_model=builtin"]).enroll(face(5, 0), name="fay")
    for options in [{"method": "aligned-crc"}, {"settings": ["classifier.mu=7"]}]:
        with pytest.raises(UsageError, match="made with method=frontal-crc"):
            Gallery(path, **options).enroll(face(6, 0), name="gus")
    assert "gus" not in gallery.people


@pytest.mark.parametrize(
    "word", ["method=crc", "method=h-crc,h2-crc", "theta=2", "classifier.mu=-1", "colour=red"]
)
def test_wrong_settings_make_no_gallery(path, word):
    with pytest.raises(UsageError):
        Gallery(path, "frontal-crc", [word]).enroll(face(0, 0), name="ada")
    assert not path.exists()


@pytest.mark.parametrize("word", ["method=aligned-crc", "classifier.mu=7"])
def test_uncalibrated_settings_need_a_threshold(path, word):
    gallery = enrolled(path, NAMES, settings=[word])
    with pytest.raises(UsageError, match="No threshold for strangers is calibrated"):
        gallery.identify(face(0, 0))
    assert gallery.identify(face(0, 0), far=1).label == "ada"
    assert gallery.identify(face(0, 0), threshold=1.01).status == "unknown"


def test_stale_descriptions_are_made_again_from_the_portraits(gallery, path):
    before = gallery.identify(face(1, 2))
    junk = {"vectors": np.ones((1, 3))}
    entries = [replace(entry, description=junk) for entry in Store(path).existing().entries]
    rewrite(path, describer_key="of another release", entries=entries)
    assert gallery.is_stale
    after = gallery.identify(face(1, 2))
    assert after.label == "bob" and after.score == pytest.approx(before.score, abs=0.01)
    gallery.enroll()
    assert not Gallery(path).is_stale and Gallery(path).identify(face(1, 2)) == after


def test_workers_enrol_what_one_process_does(tmp_path, monkeypatch):
    for person in range(3):
        person_folder(tmp_path / "faces" / f"p{person}", person)
    Gallery(tmp_path / "one", "frontal-crc").enroll(tmp_path / "faces")
    monkeypatch.setattr("crc3d.gallery.gallery.FEWEST_FOR_WORKERS", 1)
    monkeypatch.setattr("crc3d.runtime.workers.ITEMS_A_TASK", 2)
    Gallery(tmp_path / "two", "frontal-crc", jobs=2).enroll(tmp_path / "faces")
    one, two = (Gallery(tmp_path / name).identify(face(1, 5)) for name in ("one", "two"))
    assert one.label == two.label and one.score == pytest.approx(two.score, abs=1e-5)


def test_no_photo_enters_the_cache(gallery, tmp_path):
    folder = person_folder(tmp_path / "faces" / "eve", 4)
    gallery.enroll(shutil.make_archive(tmp_path / "faces", "zip", folder.parent))
    list(gallery.identify_all(folder))
    assert "eve" in gallery.people
    cache = tmp_path / "cache"
    assert {file.parent.name for file in cache.rglob("*") if file.is_file()} <= {"configs"}
