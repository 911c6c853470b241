"""Trees as users arrange them: who the people are, what the split is, and what is left out."""

import os
import re
import shlex
import shutil
from collections import Counter

import pytest
from PIL import Image

from crc3d.data.loading import find_copy
from crc3d.data.readers.forms import list_copy
from crc3d.data.spec import DatasetSpec
from crc3d.errors import Crc3dError

PEOPLE = ("ann", "bob", "val")


@pytest.fixture
def tree(tmp_path, orl):
    """Writes two photos of each person for each template."""

    def write(*templates, people=PEOPLE):
        for part, template in enumerate(templates):
            for index, person in enumerate(people):
                for shot in (2 * part + 1, 2 * part + 2):
                    name = template.format(p=person, n=shot, i=10 * index + shot)
                    path = tmp_path / "faces" / name
                    path.parent.mkdir(parents=True, exist_ok=True)
                    Image.fromarray(orl[10 * index + shot - 1]).save(path, "PNG")
        return tmp_path / "faces"

    return write


def listed(path, **keys):
    return list_copy([path], DatasetSpec(**keys))


def parts(listing):
    return Counter((record.subject, record.fields.get("split")) for record in listing.records)


def each(*roles, people=PEOPLE, photos=2):
    return {(person, role): photos for person in people for role in roles}


def choices(message):
    found = re.findall(r"(dataset\.pattern=.+?)  (\d+) people, (\d+) photos", str(message))
    return [(shlex.split(word)[0], int(people), int(photos)) for word, people, photos in found]


@pytest.mark.parametrize(
    "templates",
    [
        "train/{p}_{n}.png test/{p}_{n}.png",
        "train/{p}/{n}.png test/{p}/{n}.png",
        "{p}/train/{n}.png {p}/test/{n}.png",
        "gallery/{p}/{n}.png probe/{p}_{n}.png",
        "all/Training/{p}/{n}.png all/Testing/{p}/{n}.png",
        "train_set/{p}{n}.png test_set/{p}{n}.png",
        "train/train/{p}/{n}.png test/{p}/{n}.png",
        "train/faces/{p}/{n}.png test/{p}/{n}.png",
        "data/train/{p}/{n}.png test/{p}/{n}.png",
        "lab_train/{p}/{n}.png lab_test/{p}/{n}.png",
        "train/images/{p}_{n}.png test/images/{p}_{n}.png",
        "train/{p}_train_{n}.png test/{p}_test_{n}.png",
        "{p}_train_{n}.png {p}_test_{n}.png",
        "train-{p}-{n}.png test-{p}-{n}.png",
        "{p}/train{n}.png {p}/test{n}.png",
        "{p}_train/{n}.png {p}_test/{n}.png",
    ],
)
def test_a_stated_split_is_of_the_real_people(tree, templates):
    assert parts(listed(tree(*templates.split()))) == each("train", "test")


def test_three_parts_in_an_archive_and_with_a_pattern(tree, tmp_path):
    root = tree("train/{p}/{n}.png", "val/{p}/{n}.png", "test/{p}/{n}.png")
    archive = shutil.make_archive(tmp_path / "all", "zip", tmp_path, "faces")
    for listing in (listed(tmp_path / archive), listed(root, pattern="{subject}/*")):
        assert parts(listing) == each("train", "validation", "test")


def test_one_gallery_photo_named_for_each_person(tree):
    people = ("s1", "s2", "s10")
    listing = listed(tree("gallery/{p}.png", "probe/{p}_{n}.png", people=people))
    assert parts(listing) == each("train", people=people, photos=1) | each("test", people=people)


def test_an_archive_for_each_part(tree, tmp_path):
    root = tree("train/{p}/{n}.png", "test/{p}/{n}.png")
    for part in ("train", "test"):
        shutil.make_archive(tmp_path / "zips" / part, "zip", root / part)
    assert parts(listed(tmp_path / "zips")) == each("train", "test")


def test_a_manifest_for_each_part(tree):
    root = tree("{i}.png", "{i}.png")
    for part, shots in (("train", (1, 2)), ("test", (3, 4))):
        rows = [f"{10 * i + n}.png,{p}" for i, p in enumerate(PEOPLE) for n in shots]
        (root / f"{part}.csv").write_text("\n".join(["path,subject", *rows]))
    listing = listed(root)
    assert (parts(listing), listing.notes) == (each("train", "test"), [])


@pytest.mark.parametrize("train", ["train/{p}/{n}.png", "train/{p}_{n}.png"])
@pytest.mark.parametrize("test", ["test/{i}.png", "test/x{i}.png", "test/IMG_{i}.png"])
def test_an_unnamed_test_folder_is_counted(tree, train, test):
    listing = listed(tree(train, test))
    assert parts(listing) == each(None)
    assert "no person: 6 images (test/" in listing.notes[-1]


@pytest.mark.parametrize(
    "templates",
    [
        "session1/{p}/{n}.png session2/{p}/{n}.png",
        "{p}/2023/{n}.png {p}/2024/{n}.png",
        "frontal/{p}_{n}.png profile/{p}_{n}.png",
        "-15/{p}{n}.png 0/{p}{n}.png",
        "{p}/left_{n}.png {p}/right_{n}.png",
        "{p}/a{n}.png {p}/b{n}.png",
    ],
)
def test_sessions_and_poses_are_not_people(tree, templates):
    assert parts(listed(tree(*templates.split()))) == each(None, photos=4)


@pytest.mark.parametrize(
    "templates",
    [
        "lab/{p}/{n}.png home/{p}/{n}.png",
        "{p}/lab/{n}.png {p}/home/{n}.png",
        "{p}/{n}.png more/{p}/{n}.png",
        "lab/{p}_{n}.png home/{p}_{n}.png",
        "train/{p}/lab/{n}.png test/{p}/home/{n}.png",
        "left_{p}_{n}.png right_{p}_{n}.png",
        "{p}_1_{n}.png {p}_2_{n}.png",
    ],
)
def test_doubt_stops_and_the_first_choice_is_right(tree, templates):
    root = tree(*templates.split())
    with pytest.raises(Crc3dError) as doubt:
        listed(root)
    for word, people, photos in reversed(choices(doubt.value)):
        records = listed(root, pattern=word.partition("=")[2]).records
        assert (len({record.subject for record in records}), len(records)) == (people, photos)
    assert Counter(record.subject for record in records) == dict.fromkeys(PEOPLE, 4)


def test_advice_works_on_the_command_line(tree, crc3d):
    root = tree("lab/{p}/{n}.png", "home/{p}/{n}.png")
    quick = ("run", root, "method=crc", "repeats=2")
    done = crc3d(*quick, choices(crc3d(*quick).stderr)[0][0])
    assert done.returncode == 0
    assert "3 people" in " ".join(done.stdout.split())


def test_a_folder_of_everyone_is_no_person(tree):
    people = ("01", "02", "03")
    listing = listed(tree("Person{p}/person{p}{n}.png", "Front/personne{p}{n}.png", people=people))
    assert {record.subject for record in listing.records} == {f"Person{p}" for p in people}
    assert "6 images (Front/" in listing.notes[0]


def test_what_a_found_manifest_passes_over_is_counted(tree):
    root = tree("{p}/{n}.png")
    (root / "quality.csv").write_text("path,score\nann/1.png,3\n")
    assert parts(listed(root)) == each(None)
    (root / "labels.txt").write_text("ann/1.png;A\nbob/1.png;B\n")
    assert parts(listed(root)) == each(None, people="AB", photos=1)
    (root / "labels.txt").unlink()
    (root / "labels.csv").write_text("path,subject\nann/1.png,A\nbob/1.png,B\n")
    (root / "more.npz").touch()
    unlisted, unread = listed(root).notes
    assert "not listed in labels.csv: 4 images (ann/2.png" in unlisted
    assert "more.npz" in unread


def test_results_among_the_faces_change_nothing(tree, crc3d):
    root = tree("{p}/{n}.png", "{p}/{n}.png")
    before = listed(root)
    assert crc3d("run", root, "method=crc", "repeats=2", f"output={root}").returncode == 0
    after = listed(root)
    assert (parts(after), after.notes, after.files) == (parts(before), before.notes, before.files)


def test_names_in_another_encoding_stay_distinct(tree, tmp_path):
    try:
        root = tree("{p}/{n}.png", people=[os.fsdecode(name) for name in (b"Zo\xeb", b"Zo\xe9")])
    except OSError, UnicodeError:
        pytest.skip("This file system takes only Unicode names.")
    for path in (root, tmp_path / shutil.make_archive(tmp_path / "all", "tar", root)):
        assert parts(listed(path)) == each(None, people=("Zo%EB", "Zo%E9"))


@pytest.mark.parametrize("name", ["colorferet.tar", "ColorFERET.TAR.BZ2", "feret.zip"])
def test_a_stored_name_is_found_as_any_archive(tmp_path, monkeypatch, name):
    monkeypatch.setenv("CRC3D_DATA", str(tmp_path))
    (tmp_path / name).touch()
    assert find_copy(DatasetSpec(stored_as=["feret", "colorferet"])) == [tmp_path / name]
