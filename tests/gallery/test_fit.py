import shutil
import subprocess
import sys

import numpy as np
import pytest
from gallery_photos import face, person_folder
from threadpoolctl import threadpool_limits

from crc3d import Crc3dError, Gallery
from crc3d.features.dlib_embedding import WEIGHTS
from crc3d.gallery import file_format, fit
from crc3d.gallery.store import Store
from crc3d.storage.downloads import find_in_data_folders

QUERIES = [face(person, 5) for person in (0, 3, 9, 20, 30)]


@pytest.fixture(autouse=True)
def fits(monkeypatch):
    """It grows by one with each fit."""
    made, real = [], fit.Fit.of
    monkeypatch.setattr(fit.Fit, "of", lambda *given: made.append(1) or real(*given))
    return made


def made(tmp_path, method="frontal-crc", people=12, settings=()):
    for person in range(people):
        person_folder(tmp_path / f"{people}/p{person:02}", person, range(1 + person % 2))
    gallery = Gallery(tmp_path / f"{people}.gallery", method, settings)
    gallery.enroll(tmp_path / str(people))
    return gallery


def answers(gallery, **options):
    gallery = gallery if isinstance(gallery, Gallery) else Gallery(gallery)
    return list(gallery.identify_all(QUERIES, top=12, **options))


@pytest.mark.parametrize(
    ("method", "settings"),
    [("frontal-crc", []), ("frontal-crc", ["pca=10"]), ("pose-crc", []), ("deep-crc", [])],
)
def test_a_stored_fit_answers_as_a_new_one(tmp_path, fits, method, settings):
    if method == "deep-crc" and not find_in_data_folders(WEIGHTS.name):
        pytest.skip("dlib's network is not in CRC3D_DATA")
    gallery, far = made(tmp_path, method, settings=settings), 1 if settings else 0.01
    copy = shutil.copy(gallery.path, tmp_path / "copy")
    assert answers(copy, far=far) == answers(gallery, far=far) and len(fits) == 1


def test_a_stored_fit_answers_without_scikit_learn_or_the_descriptions(tmp_path):
    gallery = made(tmp_path, people=3)
    expected, whole = answers(gallery), bytearray(gallery.path.read_bytes())
    whole[whole.index(Store(gallery.path).existing().entries[0].portrait) + 20] ^= 1
    gallery.path.write_bytes(whole)
    assert answers(gallery.path) == expected
    program = (
        "import sys, crc3d; print(crc3d.Gallery(sys.argv[1]).identify(sys.argv[2]).label, "
        "'sklearn' in sys.modules)"
    )
    photo = next((tmp_path / "3/p01").iterdir())
    printed = subprocess.check_output([sys.executable, "-c", program, gallery.path, photo])
    assert printed.split() == [b"p01", b"False"]
    # A change reads everything, and so cannot pass the damage on.
    with pytest.raises(Crc3dError, match="is damaged"):
        gallery.remove("p02")


def test_threads_change_no_answer(tmp_path):
    path = made(tmp_path).path
    with threadpool_limits(3):
        assert answers(Gallery(path, jobs=3)) == answers(Gallery(path, jobs=1))


@pytest.mark.skipif(not find_in_data_folders(WEIGHTS.name), reason="needs dlib's network")
def test_a_group_photo_shares_threads_with_a_fused_method(tmp_path):
    path, group = made(tmp_path, "deep-crc").path, np.hstack([face(0, 0), face(3, 0), face(5, 0)])
    with threadpool_limits(3):
        gallery = Gallery(path, jobs=3)
        # The first photo loads the models, on one thread.
        first, second = (gallery.identify(group, far=1) for _ in range(2))
    assert {each.label for each in second.faces} == {"p00", "p03", "p05"}
    for alone, shared in zip(first.faces, second.faces, strict=True):
        assert (shared.label, shared.score) == (alone.label, pytest.approx(alone.score))


def test_each_false_accept_rate_has_its_own_threshold(tmp_path):
    gallery = made(tmp_path)
    loose, strict, again = (answers(gallery, far=far)[0].threshold for far in (0.1, 0.01, 0.1))
    assert again == loose < strict


def test_another_classifier_is_fitted_on_opening(tmp_path):
    gallery = made(tmp_path, settings=["classifier=crc"])
    assert answers(gallery.path, far=1)[0].label == "p00" and not Store(gallery.path).read_fit()


def test_remove_leaves_nothing_of_a_person_in_the_fit(tmp_path):
    path = made(tmp_path).path
    trace = Store(path).read_fit()["means.0"][-1].tobytes()
    assert trace in path.read_bytes()
    Store(path).remove(["p11"])
    assert not Store(path).read_fit()
    assert answers(path) == answers(made(tmp_path, people=11))
    assert len(Store(path).read_fit()["people"]) == 11 and trace not in path.read_bytes()


@pytest.mark.parametrize("fault", ["damaged", "incomplete", "other code", "other photos"])
def test_a_fit_that_cannot_be_used_is_made_again_once(tmp_path, fits, monkeypatch, fault):
    gallery = made(tmp_path)
    expected, store = answers(gallery), Store(gallery.path)
    arrays = store.read_fit()
    if fault == "damaged":
        whole = bytearray(gallery.path.read_bytes())
        whole[whole.rindex(arrays["method.0/directions"][0].tobytes())] ^= 1
        gallery.path.write_bytes(whole)
    elif fault == "other code":
        monkeypatch.setattr(fit, "code_digest", lambda name: "edited")
    elif fault == "incomplete":
        del arrays["method.0/mean"]
        store.write(store.existing(), arrays)
    else:
        store.write(store.existing(), Store(made(tmp_path, people=13).path).read_fit())
    fits.clear()
    assert answers(gallery.path) == answers(gallery.path) == expected and len(fits) == 1


@pytest.mark.posix
@pytest.mark.parametrize("obstacle", ["read-only", "full disk", "locked"])
def test_a_fit_that_cannot_be_stored_still_answers(tmp_path, monkeypatch, obstacle):
    path = made(tmp_path).path
    store = Store(path)
    store.remove(["p11"])
    before = path.read_bytes()

    def full(*given):
        raise OSError(28, "No space left on device")

    if obstacle == "read-only":
        path.chmod(0o400)
    if obstacle == "full disk":
        monkeypatch.setattr(file_format, "dump", full)
    with (store if obstacle == "locked" else Store(tmp_path / "other")).locked():
        assert answers(path)[0].label == "p00"
    assert path.read_bytes() == before and not list(tmp_path.glob(".*.part"))


def test_a_late_fit_does_not_bring_a_removed_person_back(tmp_path):
    store = Store(made(tmp_path).path)
    contents = store.existing()
    Store(store.path).remove(["p11"])
    store.add_fit(contents, {"late": np.zeros(1)})
    assert "p11" not in store.existing().people and not store.read_fit()


def test_one_more_photo_leaves_the_fit_to_the_next_query(tmp_path, fits):
    gallery = made(tmp_path)
    gallery.enroll(face(20, 4), name="new")
    assert len(fits) == 1 and answers(gallery.path)[3].matches[0].label == "new"
