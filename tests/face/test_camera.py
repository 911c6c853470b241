import numpy as np
import pytest

from crc3d.face.camera import DISTANCE, Camera, angles, rotation


def test_angles_undo_rotation():
    assert angles(rotation(35, -12, 20)) == pytest.approx((35, -12, 20))


def test_signs_are_as_documented():
    def pixel(point, **pose):
        return Camera(rotation(**pose), 10, np.zeros(2)).project(np.array([point]))[0]

    assert pixel([0, 0, 1], yaw=10)[0] > 0
    assert pixel([0, 0, 1], pitch=10)[1] > 0
    assert pixel([1, 0, 0], roll=10)[1] < 0


def test_projection_is_the_papers_perspective():
    points = np.random.default_rng(0).normal(size=(9, 3))
    turn = rotation(25, 10, -5)
    x, y, z = (points @ turn.T * [1, 1, -1] + [0, 0, DISTANCE]).T
    f = 40 * DISTANCE
    expected = np.column_stack([20 + f * x / z, 30 - f * y / z, 1 / z])
    np.testing.assert_allclose(Camera(turn, 40, np.array([20, 30])).project(points), expected)
