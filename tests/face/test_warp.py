import numpy as np
from scipy.ndimage import center_of_mass

from crc3d.face.camera import framing
from crc3d.face.frame import Frame
from crc3d.face.warp import INNER_FACE, Warp

FRAME = Frame(150, 150, 0.5, 0.4)


def test_a_landmark_moves_its_share_of_the_way_to_the_mean_face(model, photo):
    landmarks = photo[1].copy()
    landmarks[48:60, 0] += 6  # a crooked mouth
    fit, warp = model.fit(landmarks), Warp(model, FRAME)
    position = [i for i in sorted(model.vertex_of) if i in INNER_FACE].index(57)
    start = warp.frontal_landmarks(fit, landmarks)[position]
    goal = framing(FRAME, np.eye(3)).project(model.mean[[model.vertex_of[57]]])[0, :2]
    assert np.linalg.norm(start - goal) > 3
    rows, columns = np.indices((150, 150))
    spot = (255 * np.exp(-((columns - start[0]) ** 2 + (rows - start[1]) ** 2) / 3)).astype("u1")
    assert np.array_equal(warp(spot, fit, landmarks, 0), spot)
    assert np.allclose(center_of_mass(warp(spot, fit, landmarks, 1))[::-1], goal, atol=1)


def test_colours_are_bent_alike(model, photo, rng):
    view = rng.integers(0, 256, (150, 150, 3), dtype=np.uint8)
    bend = Warp(model, FRAME), model.fit(photo[1]), photo[1], 0.5
    assert np.array_equal(bend[0](view, *bend[1:])[..., 1], bend[0](view[..., 1], *bend[1:]))
