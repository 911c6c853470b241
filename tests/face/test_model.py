import shutil

import numpy as np
import pytest

from crc3d.data.files import bundled
from crc3d.errors import Crc3dError, UsageError
from crc3d.face.camera import Camera, rotation
from crc3d.face.model import load_face_model
from crc3d.face.model_files import locate_face_model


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


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("shape.bin", "junk"),
        ("ibug_to_shape.txt", "[landmark_mappings]\n9 = 8\n31 = 30\n37 = 36\n46 = 999\n"),
    ],
)
def test_a_damaged_model_is_reported(tmp_path, name, text):
    folder = shutil.copytree(bundled("face_model"), tmp_path / "model")
    (folder / name).write_text(text)
    with pytest.raises(Crc3dError, match="Cannot load the face model"):
        load_face_model(locate_face_model(str(folder)))
