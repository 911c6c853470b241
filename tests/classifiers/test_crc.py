import pickle
import subprocess
import sys

import numpy as np
import pytest
from literal_elimination import literal_elimination, ridge_coder
from sklearn.linear_model import Ridge
from sklearn.utils.estimator_checks import check_estimator
from threadpoolctl import threadpool_limits

from crc3d.classifiers.base import removal_count
from crc3d.classifiers.crc import CRC
from crc3d.classifiers.solvers.elimination.loops import RidgeElimination
from crc3d.classifiers.solvers.residuals import unit_rows
from crc3d.errors import UsageError

PROPORTIONS = [tenth / 10 for tenth in range(10)]
UNEQUAL = [1, 9, 2, 30, 1, 5, 17, 3, 3, 12, 40, 6, 2, 8, 21]
# For about 150 atoms: the dimensions form, the atoms form with dependent atoms, and without.
both_forms = pytest.mark.parametrize("dimensions", [20, 70, 250])


def faces(sizes, dimensions, seed=0, queries=6):
    """Like faces: one dominant direction, a falling spectrum, and close views of each person."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    spectrum = 0.3 / np.arange(1, dimensions + 1)
    people = rng.normal(size=(len(sizes), dimensions))
    axes = np.linalg.qr(rng.normal(size=(dimensions, dimensions)))[0]

    def photos(who, spread):
        variation = people[who] + spread * rng.normal(size=(len(who), dimensions))
        return unit_rows(axes[-1] + variation * spectrum @ axes)

    return photos(labels, 0.2), labels, photos(rng.integers(len(sizes), size=queries), 0.8)


def assert_literal(atoms, labels, queries, mu=0.01, proportions=PROPORTIONS):
    model = CRC(mu, max(proportions)).fit(atoms, labels)
    stops = [removal_count(p, len(model.classes_)) for p in proportions]
    orders, path = model.removal_order(queries), model.cost_path(queries, proportions)
    coder = ridge_coder(atoms, mu)
    for q, query in enumerate(queries):
        expected = literal_elimination(atoms, labels, query, stops[-1], coder)
        np.testing.assert_array_equal(orders[q], expected.removed)
        decisions = model.classes_[path[:, q].argmin(axis=1)]
        np.testing.assert_array_equal(decisions, expected.labels[stops])
        left = np.isfinite(expected.residuals[stops])
        np.testing.assert_allclose(
            path[:, q][left], expected.residuals[stops][left], rtol=1e-3, atol=1e-4
        )


@pytest.fixture
def settled(monkeypatch):
    """The steps that were solved afresh in float64."""
    steps, exact = [], RidgeElimination._exact

    def spy(self, queries, projections, q, removed):
        steps.append(len(removed))
        return exact(self, queries, projections, q, removed)

    monkeypatch.setattr(RidgeElimination, "_exact", spy)
    return steps


@both_forms
@pytest.mark.parametrize("rule", ["plain", "regularised"])
def test_costs_follow_the_definition(dimensions, rule):
    atoms, labels, queries = faces(UNEQUAL, dimensions)
    codes = Ridge(alpha=0.05, fit_intercept=False).fit(atoms.T, queries.T).coef_
    costs = CRC(0.05, rule=rule).fit(3 * atoms, labels).costs(7 * queries)
    for k in range(len(UNEQUAL)):
        part = codes[:, labels == k]
        expected = np.linalg.norm(queries - part @ atoms[labels == k], axis=1)
        if rule == "regularised":
            expected /= np.linalg.norm(part, axis=1)
        np.testing.assert_allclose(costs[:, k], expected, rtol=1e-7)


@both_forms
@pytest.mark.parametrize("sizes", [[8] * 20, UNEQUAL], ids=["equal", "unequal"])
@pytest.mark.parametrize("mu", [10, 0.01, 1e-5, 1e-8])
def test_elimination_is_the_literal_loop(dimensions, sizes, mu):
    assert_literal(*faces(sizes, dimensions), mu)


@pytest.mark.parametrize("dimensions", [60, 400])
def test_many_classes_rarely_need_a_fresh_solve(dimensions, settled):
    assert_literal(*faces([6] * 50, dimensions, queries=4))
    assert len(settled) < 0.03 * 2 * 4 * 46


@both_forms
def test_elimination_down_to_one_class(dimensions):
    assert_literal(*faces(UNEQUAL, dimensions), proportions=[0.5, 0.99])


@both_forms
def test_near_ties_are_settled_in_float64(dimensions, settled):
    atoms, labels, queries = faces([8] * 10, dimensions)
    twins = unit_rows(atoms + 1e-9 * np.random.default_rng(1).normal(size=atoms.shape))
    assert_literal(np.vstack([atoms, twins]), np.concatenate([labels, labels + 10]), queries)
    assert settled


@both_forms
def test_duplicate_and_zero_atoms(dimensions):
    atoms, labels, queries = faces([5] * 15, dimensions)
    atoms[np.flatnonzero(labels == 3)[0]] = 0
    assert_literal(np.vstack([atoms, atoms]), np.tile(labels, 2), queries)


@both_forms
def test_queries_that_are_training_samples(dimensions):
    atoms, labels, _ = faces(UNEQUAL, dimensions)
    assert_literal(atoms, labels, atoms[:6])


@both_forms
def test_zero_query_removes_classes_in_order(dimensions):
    atoms, labels, queries = faces(UNEQUAL, dimensions)
    queries[2] = 0
    assert_literal(atoms, labels, queries)
    costs = CRC(elimination=0.5, rule="regularised").fit(atoms, labels).costs(queries[2:3])
    assert np.isfinite(costs).all()
    assert costs.argmin() == 7


@pytest.mark.parametrize("twins", [False, True])
def test_a_query_starts_afresh_after_the_one_before(twins):
    atoms, labels, queries = faces(UNEQUAL + [4] * 25, 250, queries=27)
    if twins:
        copies = unit_rows(atoms + 1e-9 * np.random.default_rng(1).normal(size=atoms.shape))
        few = labels < 3
        atoms, labels = np.vstack([atoms, copies[few]]), np.concatenate([labels, labels[few] + 40])
    with threadpool_limits(1):
        assert_literal(atoms, labels, queries)


def test_downdates_that_do_not_fit_the_cache(monkeypatch):
    monkeypatch.setattr(
        "crc3d.classifiers.solvers.elimination.dimensions.DOWNDATE_CACHE_BYTES", 10_000
    )
    assert_literal(*faces(UNEQUAL, 20))


@both_forms
def test_regularised_rule_changes_only_the_decision(dimensions):
    atoms, labels, queries = faces(UNEQUAL, dimensions)
    model = CRC(elimination=0.6, rule="regularised").fit(atoms, labels)
    orders = CRC(elimination=0.6).fit(atoms, labels).removal_order(queries)
    np.testing.assert_array_equal(model.removal_order(queries), orders)
    for query, order, costs in zip(queries, orders, model.costs(queries), strict=True):
        kept = ~np.isin(labels, order)
        rest = CRC(rule="regularised").fit(atoms[kept], labels[kept])
        np.testing.assert_allclose(costs[rest.classes_], rest.costs(query[None])[0], rtol=1e-7)


@both_forms
def test_answers_survive_pickling_and_any_thread_count(dimensions):
    atoms, labels, queries = faces(UNEQUAL, dimensions, queries=40)
    model = CRC(elimination=0.9).fit(atoms, labels)
    with threadpool_limits(3):
        orders = model.removal_order(queries)
    with threadpool_limits(1):
        copy = pickle.loads(pickle.dumps(model))
        np.testing.assert_array_equal(copy.removal_order(queries), orders)


@pytest.mark.parametrize("model", [CRC(), CRC(rule="regularised"), CRC(elimination=0.5)], ids=str)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learn_contract(model):
    check_estimator(model)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"mu": 0}, "mu must be a number above 0"),
        ({"mu": -1}, "mu must be a number above 0"),
        ({"mu": np.nan}, "mu must be a number above 0"),
        ({"mu": "abc"}, "mu must be a number above 0"),
        ({"elimination": 90}, "elimination must be a fraction"),
        ({"rule": "regularized"}, "Did you mean 'regularised'"),
    ],
)
def test_bad_parameters(parameters, message):
    with pytest.raises(UsageError, match=message):
        CRC(**parameters).fit(np.eye(2), [0, 1])


@pytest.mark.parametrize("elimination", [0, 0.5])
def test_mu_too_small_for_dependent_atoms(elimination):
    atoms = np.tile(np.eye(1, 9), (4, 1))
    with pytest.raises(UsageError, match="lost in rounding"):
        CRC(1e-30, elimination).fit(atoms, [0, 0, 1, 1]).predict(atoms)


def test_plain_crc_does_not_load_numba():
    program = (
        "import sys; from crc3d.classifiers.crc import CRC;"
        "CRC().fit([[1, 0], [0, 1]], [0, 1]).predict([[1, 0]]);"
        "sys.exit('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


@both_forms
@pytest.mark.parametrize("rule", ["plain", "regularised"])
def test_a_step_of_one_class_is_the_exact_loop(dimensions, rule):
    atoms, labels, queries = faces(UNEQUAL, dimensions)
    exact, coarse = (CRC(0.01, 0.9, rule, step).fit(atoms, labels) for step in (0, 0.01))
    np.testing.assert_array_equal(coarse.removal_order(queries), exact.removal_order(queries))
    paths = [model.cost_path(queries, PROPORTIONS) for model in (coarse, exact)]
    np.testing.assert_allclose(*paths, rtol=1e-3, atol=1e-3)


@both_forms
def test_a_step_of_half_keeps_the_better_half_and_codes_again(dimensions):
    atoms, labels, queries = faces(UNEQUAL, dimensions)
    model = CRC(elimination=0.9, step=0.5).fit(atoms, labels)
    for query, label in zip(queries[:, None], model.predict(queries), strict=True):
        left = np.arange(15)
        for count in (8, 4, 2, 1):
            kept = np.isin(labels, left)
            costs = CRC().fit(atoms[kept], labels[kept]).costs(query)[0]
            left = np.sort(left[np.argsort(costs)[:count]])
        assert [label] == left.tolist()
    alone = [model.cost_path(queries, [proportion])[0] for proportion in PROPORTIONS]
    np.testing.assert_allclose(model.cost_path(queries, PROPORTIONS), alone)
