import subprocess
import sys

import numpy as np
import pytest

from crc3d.errors import Crc3dError, UsageError
from crc3d.face.camera import Camera, rotation
from crc3d.face.landmarkers.dlib import bundled_landmarks
from crc3d.face.landmarks import MESH_IBUG, MESH_MIRRORED, Face
from crc3d.face.model import load_face_model
from crc3d.face.model_files import locate_face_model
from crc3d.storage.files import bundled


@pytest.mark.parametrize("pose", [(0, 0, 0), (-40, 0, 0), (20, 10, -15), (60, -5, 5)])
def test_a_projected_model_is_fitted_back_to_its_pose(model, pose):
    projected = Camera(rotation(*pose), 80, np.array([200, 150])).project(model.mean)[:, :2]
    landmarks = np.tile([200.0, 180.0], (68, 1))
    vertices = list(model.vertex_of.values())
    landmarks[list(model.vertex_of)] = projected[vertices]
    fit = model.fit(landmarks)
    assert (fit.yaw, fit.pitch, fit.roll) == pytest.approx(pose, abs=2.5)
    errors = fit.camera.project(fit.vertices)[vertices, :2] - projected[vertices]
    assert np.linalg.norm(errors, axis=1).mean() < 1.5


def seen(shape, pose):
    """The landmarks of a shape in head space, with depths that grow away from the camera."""
    camera = Camera(rotation(*pose), 80, np.array([200, 150]))
    return np.c_[camera.project(shape)[:, :2], -80 * shape @ camera.rotation[2]]


@pytest.fixture
def builtin():
    return load_face_model(locate_face_model("builtin"))


@pytest.mark.parametrize("pose", [(0, 0, 0), (20, 10, -15), (-85, -5, 5)])
@pytest.mark.parametrize("towards", [1, -1])
def test_depths_give_any_model_its_pose_up_to_the_profile(model, pose, towards):
    mesh = np.zeros((468, 3))
    mesh[np.take(MESH_IBUG, [*model.vertex_of])] = model.mean[[*model.vertex_of.values()]]
    points = seen(model.mean if model.dense else mesh, pose) * [1, 1, towards]
    for fit in model.fit(points), model.fit(points[MESH_IBUG]):
        np.testing.assert_allclose(fit.camera.rotation, rotation(*pose), atol=0.01)
        assert (fit.camera.scale, *fit.camera.centre) == pytest.approx((80, 200, 150), abs=1)


@pytest.mark.parametrize("axes", [2, 3])
def test_every_point_of_a_mesh_shapes_the_dense_model(builtin, axes):
    mesh = seen(builtin.mean, (10, 0, 0))[:, :axes]
    brow = np.setdiff1d(np.flatnonzero(builtin.mean[:, 1] > 0.35), MESH_IBUG)
    before = builtin.fit(mesh).vertices[brow, 1]
    mesh[brow, 1] -= 8
    assert (builtin.fit(mesh).vertices[brow, 1] - before).mean() > 0.02


def test_irises_and_flat_depths_are_left_out(builtin):
    mesh = seen(builtin.mean, (30, 0, 0))
    assert builtin.fit(np.r_[mesh, np.ones((10, 3))]).yaw == builtin.fit(mesh).yaw
    assert builtin.fit(mesh * [1, 1, 0.002]).yaw == builtin.fit(mesh[:, :2]).yaw


def test_a_profile_keeps_its_eye_distance(builtin):
    assert Face.of(seen(builtin.mean, (90, 0, 0))).eye_distance == pytest.approx(80, abs=1)


def test_the_built_in_model_is_symmetric_as_the_mesh_is(builtin):
    np.testing.assert_allclose(builtin.mean[MESH_MIRRORED] * [-1, 1, 1], builtin.mean, atol=1e-5)


@pytest.mark.parametrize("scale", [0.3, 40])
def test_the_fit_does_not_change_with_image_scale(model, photo, scale):
    fit, scaled = model.fit(photo[1]), model.fit(photo[1] * scale + 17)
    assert scaled.yaw == pytest.approx(fit.yaw, abs=0.01)
    assert scaled.camera.scale == pytest.approx(fit.camera.scale * scale, rel=1e-3)
    np.testing.assert_allclose(scaled.vertices, fit.vertices, atol=1e-3)


@pytest.mark.parametrize("landmarks", [np.full((68, 2), np.nan), np.ones((68, 2)), np.eye(5, 2)])
def test_unusable_landmarks_are_refused(model, landmarks):
    with pytest.raises(UsageError, match="landmarks"):
        model.fit(landmarks)


@pytest.fixture
def arrays():
    with np.load(bundled("face_model") / "shape.npz") as stored:
        return dict(stored)


@pytest.fixture
def eos_folder(tmp_path, arrays):
    """The built-in model, in eos's format."""
    models = pytest.importorskip("eos").morphablemodel
    shape = models.PcaModel(
        arrays["mean"].ravel(), arrays["modes"], arrays["variances"], arrays["triangles"].tolist()
    )
    models.save_model(models.MorphableModel(shape, models.PcaModel()), str(tmp_path / "shape.bin"))
    lines = [f"{at} = {vertex}" for at, vertex in enumerate(arrays["landmarks"], 1) if vertex >= 0]
    (tmp_path / "ibug_to_shape.txt").write_text("\n".join(["[landmark_mappings]", *lines, ""]))
    return tmp_path


def test_the_fit_is_that_of_eos_on_all_of_orl(eos_folder):
    models = [load_face_model(locate_face_model(name)) for name in ("builtin", str(eos_folder))]
    for landmarks in bundled_landmarks().values():
        ours, theirs = (model.fit(landmarks) for model in models)
        angles = [(fit.yaw, fit.pitch, fit.roll) for fit in (ours, theirs)]
        np.testing.assert_allclose(*angles, atol=1e-3)
        np.testing.assert_allclose(ours.vertices, theirs.vertices, atol=1e-5)
        pixels = [fit.camera.project(fit.vertices)[:, :2] for fit in (ours, theirs)]
        np.testing.assert_allclose(*pixels, atol=1e-3)


def test_the_built_in_model_needs_no_eos():
    program = (
        "import sys; sys.modules['eos'] = None\n"
        "from crc3d.face.model import load_face_model\n"
        "from crc3d.face.model_files import locate_face_model\n"
        "model = load_face_model(locate_face_model('builtin'))\n"
        "model.fit(model.mean[:, :2] * [1, -1])"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("shape.bin", "junk"),
        ("ibug_to_shape.txt", "[landmark_mappings]\n9 = 8\n31 = 30\n37 = 36\n46 = 999\n"),
    ],
)
def test_a_damaged_eos_model_is_reported(eos_folder, name, text):
    (eos_folder / name).write_text(text)
    with pytest.raises(Crc3dError, match="Cannot load the face model"):
        load_face_model(locate_face_model(str(eos_folder)))


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("modes", None, "lacks modes"),
        ("modes", np.transpose, r"'modes' must be .* \(1404, 40\)"),
        ("modes", lambda modes: modes * 5, "orthonormal"),
        ("mean", lambda mean: mean * np.nan, "finite"),
        ("triangles", lambda triangles: triangles + 1, "counted from 0"),
        ("landmarks", lambda landmarks: landmarks + 400, "its own vertices"),
    ],
)
def test_a_wrong_array_is_named(tmp_path, arrays, name, change, message):
    array = arrays.pop(name)
    np.savez(tmp_path / "mine.npz", **arrays, **({name: change(array)} if change else {}))
    with pytest.raises(Crc3dError, match=message):
        load_face_model(locate_face_model(str(tmp_path / "mine.npz")))


@pytest.mark.parametrize("kept", [0, 5000])
def test_a_truncated_file_is_reported(tmp_path, kept):
    (tmp_path / "cut.npz").write_bytes((bundled("face_model") / "shape.npz").read_bytes()[:kept])
    with pytest.raises(Crc3dError, match="not an .npz file"):
        load_face_model(locate_face_model(str(tmp_path)))
