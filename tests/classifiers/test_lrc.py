import numpy as np
from lasso_reference import face_like
from numpy.testing import assert_allclose

from crc3d import LRC


def test_cost_is_the_least_squares_residual_even_with_a_duplicate():
    atoms, labels, queries = face_like([3, 1, 4], 30, 6)
    atoms[1] = atoms[0]
    spans = [atoms[labels == k] for k in range(3)]
    expected = [np.linalg.norm(queries - queries @ np.linalg.pinv(x) @ x, axis=1) for x in spans]
    assert_allclose(LRC().fit(atoms, labels).costs(queries).T, expected)
