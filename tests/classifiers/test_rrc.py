import numpy as np
import pytest
from lasso_reference import face_like
from scipy.special import expit

from crc3d import CRC, RRC, UsageError


def reference_costs(atoms, labels, query, rounds, lam=1e-3):
    def weigh(errors):
        delta = np.sort(errors**2)[round(0.8 * len(errors)) - 1]
        weights = expit(8 * (1 - errors**2 / delta))
        return np.where(weights < 1e-3 * weights.max(), 0, weights)

    weights = weigh(query - atoms.mean(axis=0))
    for _ in range(rounds):
        rows, target = atoms * weights, query * weights
        ridge = lam * np.linalg.norm(target) * np.eye(len(atoms))
        code = np.linalg.solve(rows @ rows.T + ridge, rows @ target)
        weights = weigh(query - code @ atoms)
    parts = [code[labels == k] @ atoms[labels == k] for k in np.unique(labels)]
    return np.linalg.norm(weights * (query - np.array(parts)), axis=1)


@pytest.mark.parametrize("rounds", [1, 4])
def test_matches_direct_solves(rounds):
    atoms, labels, queries = face_like([1, 3, 2, 3, 4], 100, 5)
    costs = RRC(tol=1e-10, max_iter=rounds).fit(atoms, labels).costs(queries)
    expected = [reference_costs(atoms, labels, query, rounds) for query in queries]
    np.testing.assert_allclose(costs, expected, atol=1e-7)


def test_sees_through_corrupt_pixels_that_defeat_crc():
    atoms, labels, _ = face_like([3] * 10, 200, 0)
    queries = atoms.copy()
    queries[:, :30] += np.random.default_rng(1).normal(0, 1, (30, 30))
    assert RRC().fit(atoms, labels).score(queries, labels) == 1
    assert CRC().fit(atoms, labels).score(queries, labels) < 0.7


@pytest.mark.filterwarnings("error")
def test_blank_and_mean_queries_have_finite_costs():
    atoms, labels, _ = face_like([2] * 64, 30, 0)
    queries = np.vstack([np.zeros(30), atoms.mean(axis=0), atoms[0]])
    assert np.isfinite(RRC().fit(atoms, labels).costs(queries)).all()


@pytest.mark.parametrize("tau", [0, 1.5, "most"])
def test_bad_tau_is_named(tau):
    with pytest.raises(UsageError, match="tau"):
        RRC(tau=tau).fit(np.eye(2), [0, 1])
