import numpy as np
import pytest
from lasso_reference import face_like
from numpy.testing import assert_allclose

from crc3d import SLCADL
from crc3d.classifiers.solvers.residuals import unit_rows


def top(columns, count):
    return columns * ((-abs(columns)).argsort(axis=0).argsort(axis=0) < count)


@pytest.mark.parametrize("dimensions", [8, 30])
def test_one_row_a_class_matches_the_authors_six(dimensions):
    atoms, labels, queries = face_like([3, 1, 4, 2], dimensions, 9)
    codes = hot = np.repeat(np.eye(4)[labels].T, 6, axis=0)
    for _ in range(5):
        rows = unit_rows(codes @ atoms @ np.linalg.inv(atoms.T @ atoms + 0.01 * np.eye(dimensions)))
        synthesis = codes @ hot.T @ np.linalg.inv(hot @ hot.T + 0.06 * np.eye(24))
        codes = top((rows @ atoms.T + 50 * synthesis @ hot) / 51, 6)
    targets = synthesis @ np.repeat(np.eye(4), 6, axis=0)
    expected = np.linalg.norm(top(rows @ queries.T, 6).T[:, None] - targets.T, axis=2)
    assert_allclose(SLCADL(gamma=0.01).fit(atoms, labels).costs(queries) * 6**0.5, expected)
