"""Each oracle stacks the paper's objective into one least-squares problem."""

from itertools import product

import numpy as np
import pytest
from lasso_reference import face_like
from numpy.testing import assert_allclose
from scipy.optimize import nnls

from crc3d import CRC, DSRL2, NRC, RCR, KernelCRC, ProCRC, UsageError
from crc3d.classifiers.solvers.residuals import unit_rows

X, LABELS, QUERIES = face_like([3, 1, 4, 2], 30, 5)
MASKS = np.arange(4)[:, None] == LABELS


def costs(classifier):
    return classifier.fit(X, LABELS).costs(QUERIES)


def penalised_codes(atoms, queries, penalties):
    system = np.vstack([atoms.T, *penalties])
    targets = np.pad(queries.T, [(0, len(system) - queries.shape[1]), (0, 0)])
    return np.linalg.lstsq(system, targets, rcond=None)[0].T


def residuals(targets, codes, atoms=X):
    return np.linalg.norm(targets[:, None] - (codes[:, None] * MASKS) @ atoms, axis=2)


def test_dsrl2_minimises_its_objective():
    penalties = [0.1 * (X.T * i + X.T * j) for i, j in product(MASKS, MASKS)]
    codes = penalised_codes(X, QUERIES, penalties)
    assert_allclose(costs(DSRL2(gamma=0.01)), residuals(QUERIES, codes), atol=1e-6)


def test_dsrl2_is_unmoved_by_a_duplicate():
    twice = DSRL2().fit(np.vstack([X, X[0]]), [*LABELS, 0])
    assert_allclose(twice.costs(QUERIES), costs(DSRL2()), atol=1e-5)


def test_procrc_minimises_its_objective():
    codes = penalised_codes(X, QUERIES, [0.1 * np.eye(10), *(0.2 * X.T * ~m for m in MASKS)])
    assert_allclose(costs(ProCRC(mu=0.01, gamma=0.04)), residuals(codes @ X, codes))


def test_nrc_converges_to_non_negative_least_squares():
    codes = np.array([nnls(X.T, query)[0] for query in QUERIES])
    assert_allclose(costs(NRC(iterations=500)), residuals(QUERIES, codes), atol=1e-6)


def test_kernel_crc_is_regularised_crc_on_kernel_values():
    atoms, queries = (np.exp(-2 * ((r[:, None] - X) ** 2).sum(axis=2)) for r in (X, QUERIES))
    codes = penalised_codes(atoms, queries, [np.sqrt(0.01 / 700) * np.eye(10)])
    expected = residuals(queries, codes, atoms) / np.sqrt(codes**2 @ MASKS.T)
    assert_allclose(costs(KernelCRC(gamma=2)), expected, rtol=1e-6)


def test_rcr_minimises_its_objective():
    atoms, queries = ([unit_rows(half) for half in np.hsplit(r, 2)] for r in (X, QUERIES))
    joint = np.block([[atoms[0], 0 * atoms[1]], [0 * atoms[0], atoms[1]]])
    from_mean = np.kron(np.eye(2) - 0.5, np.eye(10))
    codes = penalised_codes(joint, np.hstack(queries), [0.1 * np.eye(20), 0.3 * from_mean])
    halves = list(map(residuals, queries, np.hsplit(codes, 2), atoms, strict=True))
    assert_allclose(costs(RCR(mu=0.01, tau=0.09, blocks=2)), np.hypot(*halves))


def test_rcr_with_one_block_is_crc():
    assert_allclose(costs(RCR(mu=0.01, blocks=1)), costs(CRC(mu=0.01)))


@pytest.mark.parametrize(
    ("method", "name", "value"),
    [(NRC, "iterations", 0), (RCR, "blocks", 2.5), (KernelCRC, "mu", -1), (DSRL2, "gamma", 0)],
)
def test_bad_parameters_are_named(method, name, value):
    with pytest.raises(UsageError, match=f"{name} must be"):
        costs(method(**{name: value}))
