import numpy as np
import pytest
from lasso_reference import face_like
from numpy.testing import assert_allclose

from crc3d import CFFR, CRC, SFRC, TPTSR, UsageError

X, LABELS, QUERIES = face_like([3, 1, 4, 2, 3, 3], 30, 8)


def costs(classifier, atoms=X, labels=LABELS, queries=QUERIES):
    return classifier.fit(atoms, labels).costs(queries)


def assert_is_crc_on(kept, query, row):
    present = np.unique(LABELS[kept])
    assert_allclose(row[present], costs(CRC(), X[kept], LABELS[kept], [query])[0])
    assert np.delete(row, present).min() > row[present].max()


@pytest.mark.parametrize("method", [TPTSR, CFFR])
def test_keeping_everything_is_crc(method):
    assert_allclose(costs(method(keep=1)), costs(CRC()))


def test_tptsr_is_crc_on_the_samples_that_contribute_most():
    for query, row in zip(QUERIES, costs(TPTSR(keep=0.25)), strict=True):
        code = np.linalg.solve(X @ X.T + 0.01 * np.eye(16), X @ query)
        errors = np.linalg.norm(query - code[:, None] * X, axis=1)
        assert_is_crc_on(errors.argsort()[:4], query, row)


def test_cffr_is_crc_on_the_best_classes():
    for query, first, row in zip(QUERIES, costs(CRC()), costs(CFFR(keep=0.5)), strict=True):
        assert_is_crc_on(np.isin(LABELS, first.argsort()[:3]), query, row)


@pytest.mark.parametrize(
    ("shape", "left", "right"),
    [((5, 6), [0, 1, 2, 2, 1, 0], [5, 4, 3, 3, 4, 5]), ((6, 5), [0, 1, 2, 1, 0], [4, 3, 2, 3, 4])],
)
def test_sfrc_blends_cffr_on_original_and_symmetrical_faces(shape, left, right):
    images = X.reshape(-1, *shape)
    virtual = np.vstack([images[..., left], images[..., right]]).reshape(32, -1)
    branches = np.array([costs(CFFR(keep=0.5)), costs(CFFR(keep=0.5), virtual, [*LABELS] * 2)])
    branches[branches == branches.max(axis=2, keepdims=True)] = 1
    assert_allclose(
        costs(SFRC(keep=0.5, image_shape=shape)), 0.75 * branches[0] + 0.25 * branches[1]
    )


@pytest.mark.parametrize(
    ("classifier", "message"),
    [
        (TPTSR(keep=0), "keep must be"),
        (CFFR(keep=10), "keep must be"),
        (SFRC(weight="high"), "weight must be"),
        (SFRC(image_shape=(4, 4)), "has 30 values"),
    ],
)
def test_bad_parameters_are_named(classifier, message):
    with pytest.raises(UsageError, match=message):
        classifier.fit(X, LABELS)
