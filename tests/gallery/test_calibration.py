import json

import numpy as np
import pytest
from gallery_photos import enrolled, face, person_folder, save
from PIL import Image

from crc3d import Gallery, UsageError
from crc3d.classifiers.solvers.residuals import unit_rows
from crc3d.data.images import pixel_digest
from crc3d.face.landmarkers.dlib import bundled_landmarks
from crc3d.face.landmarkers.mesh import bundled_faces
from crc3d.face.landmarks import Face
from crc3d.features.dlib_embedding import WEIGHTS
from crc3d.gallery.calibration import FARS, FILE_NAME, PEOPLE, PHOTOS, Calibration
from crc3d.gallery.matcher import KINDS, Scorer, Scoring, Whitening, kinds_of
from crc3d.storage.downloads import find_in_data_folders
from crc3d.storage.files import bundled

STORED = json.loads(bundled(FILE_NAME).read_bytes())


@pytest.mark.parametrize("method", ["frontal-crc", "pose-crc", "deep-crc"])
def test_the_calibration_is_that_of_todays_method(tmp_path, method):
    """If this fails, run scripts/calibrate_gallery.py."""
    assert Gallery(tmp_path / "g", method).is_calibrated
    if method == "deep-crc" and not find_in_data_folders(WEIGHTS.name):
        pytest.skip("dlib's network is not in CRC3D_DATA")
    gallery = enrolled(tmp_path / "g", "abc", method=method)
    answers = gallery.identify_all(face(p, 2) for p in range(6))
    scores = [max(match.score for match in answer.matches) for answer in answers]
    assert scores == pytest.approx(STORED[method]["witness"], abs=2e-3)


@pytest.mark.parametrize("people", [1, 5, 20])
def test_people_are_found_and_strangers_from_their_studio_are_not(tmp_path, people):
    for person in range(people):
        person_folder(tmp_path / "faces" / f"p{person}", person, range(4))
    gallery = Gallery(tmp_path / "g", "frontal-crc")
    gallery.enroll(tmp_path / "faces")
    own = [(person, shot) for person in range(people) for shot in range(4, 10)]
    answers = gallery.identify_all(face(*photo) for photo in own)
    assert np.mean([a.label == f"p{p}" for a, (p, _) in zip(answers, own, strict=True)]) >= (
        0.5 if people == 1 else 0.9
    )
    strangers = gallery.identify_all(face(p, shot) for p in range(20, 40) for shot in range(5))
    assert np.mean([answer.status == "match" for answer in strangers]) <= 0.02


def test_a_lower_rate_asks_for_a_higher_score(tmp_path):
    gallery = enrolled(tmp_path / "g", "abc")
    thresholds = [gallery.identify(face(9, 0), far=far).threshold for far in (0.001, 0.02, 0.5)]
    assert thresholds[0] > thresholds[1] > thresholds[2]
    assert gallery.identify(face(9, 0), far=1).status == "match"
    for far in (0, 0.7, 2, float("nan")):
        with pytest.raises(UsageError, match="far must be"):
            gallery.identify(face(9, 0), far=far)


@pytest.mark.parametrize("method", STORED)
@pytest.mark.parametrize(
    "setting", ["landmarks=dlib", "landmarks=pts", "landmarks.noise=0.1", "face_model=surrey"]
)
def test_another_fit_borrows_no_thresholds(tmp_path, method, setting):
    assert not Gallery(tmp_path / "g", method, [setting]).is_calibrated


def test_another_fusion_borrows_no_thresholds(tmp_path):
    for setting in ("fuse.weight=0.1", "fuse.method=frontal-crc"):
        assert not Gallery(tmp_path / "g", "deep-crc", [setting]).is_calibrated


def test_small_and_turned_faces_must_score_higher():
    points = bundled_faces()[pixel_digest(face(0, 0))].landmarks
    cos, sin = np.cos(np.radians(60)), np.sin(np.radians(60))
    turned = points @ [[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]]
    kinds = kinds_of([*map(Face.of, [points, points / 2, turned, points[:, :2]])])
    assert [KINDS[kind] for kind in kinds] == ["usual", "small", "turned", "usual"]
    for method in STORED.values():
        calibration = Calibration(Scoring(), np.array(method["tables"]), None)
        usual, small, turned, mixed = (
            calibration.thresholds(
                Scorer.of(Scoring(), [np.eye(2)], np.zeros(2), np.array(k)), 0.01
            )
            for k in ([0, 0], [1, 1], [2, 2], [0, 2])
        )
        assert usual < small and usual < mixed < turned


def test_a_gallery_of_look_alikes_raises_its_own_threshold(rng):
    tables = np.full((len(KINDS), len(FARS), len(PEOPLE), len(PHOTOS)), 0.6)
    calibration = Calibration(Scoring(), tables, np.full((len(FARS), 2, 2), 3.0))

    def measured(likeness):
        vectors = unit_rows(likeness + rng.standard_normal((260, 100)))
        scorer = Scorer.of(Scoring(), [vectors[:60]], np.arange(60), np.zeros(60, int))
        [threshold] = set(calibration.thresholds(scorer, 0.01))
        return threshold, scorer.scores([vectors[60:]]).max(axis=1)

    assert measured(0)[0] == pytest.approx(0.6)
    threshold, strangers = measured(2)
    assert strangers.min() > 0.6 and np.mean(strangers >= threshold) <= 0.02


def test_whitening_evens_out_the_leading_directions(rng):
    vectors = 5 + rng.standard_normal((300, 6)) * [9, 5, 2, 1, 1, 1]
    whitening = Whitening.learn(vectors, 3)
    spreads = whitening(vectors).std(axis=0)
    assert spreads[:2] == pytest.approx([spreads[2]] * 2, rel=0.15) and spreads[3] < spreads[2]


def test_one_blurred_person_does_not_draw_blurred_strangers(tmp_path):
    def blurred(folder, person, shots):
        for shot in shots:
            small = Image.fromarray(face(person, shot)).reduce(4)
            path = save(tmp_path / folder / f"{person}-{shot}.png", np.asarray(small))
            points = (bundled_landmarks()[pixel_digest(face(person, shot))] + 0.5) / 4 + 0.5
            lines = "".join(f"{x} {y}\n" for x, y in points)
            path.with_suffix(".pts").write_text(f"version: 1\nn_points: 68\n{{\n{lines}}}\n")
        return tmp_path / folder

    gallery = enrolled(tmp_path / "g", "abcd", range(4))
    gallery.enroll(blurred("e", 4, range(4)))
    alone = Gallery(tmp_path / "alone", "frontal-crc")
    alone.enroll(tmp_path / "e")
    asked = blurred("asked", 4, range(4, 7))
    for among, single in zip(gallery.identify_all(asked), alone.identify_all(asked), strict=True):
        assert among.matches[0].label == "e"
        assert (among.score, among.threshold) == pytest.approx((single.score, single.threshold))
    for person in range(10, 40):
        strangers = blurred("strangers", person, [0])
    assert sum(answer.label == "e" for answer in gallery.identify_all(strangers)) <= 1
