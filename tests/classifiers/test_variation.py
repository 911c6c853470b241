from itertools import combinations

import numpy as np
import pytest
from lasso_reference import face_like, reference_lasso
from numpy.testing import assert_allclose

from crc3d import ESRC, SRC, TPTSR, TwoStepLSRC
from crc3d.classifiers.solvers.residuals import unit_rows

X, LABELS, QUERIES = face_like([3, 1, 4, 2, 3, 3], 40, 6)


def test_esrc_matches_a_reference_lasso_on_the_extended_dictionary():
    means = np.array([X[k == LABELS].mean(axis=0) for k in LABELS])
    variation = unit_rows(X - means)
    for query, row in zip(QUERIES, ESRC(lam=0.01).fit(X, LABELS).costs(QUERIES), strict=True):
        code, shared = np.split(reference_lasso(np.vstack([X, variation]), query, 0.01), 2)
        parts = np.array([(code * (k == LABELS)) @ X for k in range(6)])
        assert_allclose(row, np.linalg.norm(query - shared @ variation - parts, axis=1), atol=1e-6)


def test_two_step_matches_ridge_on_explicit_pair_differences():
    atoms = X.copy()
    atoms[1] = atoms[0]
    pairs = [(i, j) for i, j in combinations(range(16), 2) if LABELS[i] == LABELS[j]]
    variation = unit_rows(np.array([atoms[i] - atoms[j] for i, j in pairs]))

    def fit(samples, query):
        both = np.vstack([samples, variation])
        code = np.linalg.solve(both @ both.T + 0.01 * np.eye(len(both)), both @ query)
        return code[: len(samples), None] * samples, query - code[len(samples) :] @ variation

    costs = TwoStepLSRC(keep=0.25).fit(atoms, LABELS).costs(QUERIES)
    for query, row in zip(QUERIES, costs, strict=True):
        parts, target = fit(atoms, query)
        kept = np.linalg.norm(target - parts, axis=1).argsort()[:4]
        parts, target = fit(atoms[kept], query)
        owners = LABELS[kept]
        for k in owners:
            assert row[k] == pytest.approx(np.linalg.norm(target - parts[owners == k].sum(axis=0)))
        assert np.delete(row, owners).min() > row[owners].max()


@pytest.mark.parametrize(
    ("extended", "plain"), [(ESRC(lam=0.01), SRC(lam=0.01)), (TwoStepLSRC(), TPTSR())]
)
def test_one_sample_a_class_leaves_no_variation(extended, plain):
    labels = np.arange(16)
    assert_allclose(extended.fit(X, labels).costs(QUERIES), plain.fit(X, labels).costs(QUERIES))
