import numpy as np
import pytest
from sklearn.exceptions import NotFittedError

from crc3d.classifiers import base
from crc3d.classifiers.base import CostClassifier, EliminatingClassifier, removal_count
from crc3d.classifiers.solvers.residuals import unit_rows
from crc3d.errors import UsageError


class Nearest(CostClassifier):
    def _fit(self, atoms):
        self.atoms_ = atoms

    def _costs(self, queries):
        return np.minimum.reduceat(1 - queries @ self.atoms_.T, self.bounds_[:-1], axis=1)


class DropFarthest(Nearest, EliminatingClassifier):
    _costs = EliminatingClassifier._costs

    def __init__(self, elimination=0.5):
        self.elimination = elimination

    def _eliminate(self, queries, stops):
        costs = Nearest._costs(self, queries)
        removed = np.argsort(-costs, axis=1)[:, : stops[-1]]
        path = np.tile(costs, (len(stops), 1, 1))
        for stop, residuals in zip(stops, path, strict=True):
            np.put_along_axis(residuals, removed[:, :stop], np.nan, axis=1)
        return removed, path


def test_unit_rows_leave_zero_rows():
    np.testing.assert_allclose(unit_rows(np.array([[3.0, 4], [0, 0]])), [[0.6, 0.8], [0, 0]])


@pytest.mark.parametrize(
    ("proportion", "classes", "count"),
    [(0, 40, 0), (0.29, 100, 29), (0.9, 194, 174), (1 - 1e-12, 5, 4), (0.9, 1, 0)],
)
def test_removal_count(proportion, classes, count):
    assert removal_count(proportion, classes) == count


def test_fit_sorts_and_scales_the_atoms():
    model = Nearest().fit(np.diag([2, 3, 4]), ["b", "a", "b"])
    np.testing.assert_array_equal(model.atoms_, np.eye(3)[[1, 0, 2]])
    assert model.order_.tolist() == [1, 0, 2]
    assert model.bounds_.tolist() == [0, 1, 3]


def test_ties_go_to_the_first_class():
    model = Nearest().fit(np.eye(2), ["b", "a"])
    assert model.predict([[1, 1], [5, 1]]).tolist() == ["a", "b"]
    assert np.sign(model.decision_function([[1, 5], [5, 1]])).tolist() == [-1, 1]


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_row_that_is_not_finite_is_named(value):
    rows = [[1, 0], [value, 1]]
    with pytest.raises(UsageError, match="Row 1"):
        Nearest().fit(rows, [0, 1])
    with pytest.raises(UsageError, match="Row 1"):
        Nearest().fit(np.eye(2), [0, 1]).predict(rows)


def test_predict_needs_a_fit():
    with pytest.raises(NotFittedError):
        Nearest().predict(np.eye(2))


def test_removed_classes_rank_behind_the_rest_latest_first():
    model = DropFarthest().fit(np.eye(4), list("abcd"))
    query = [[2, 4, 1, 3]]
    assert model.removal_order(query).tolist() == [["c", "a"]]
    assert np.isfinite(model.costs(query)).all()
    assert model.classes_[model.costs(query)[0].argsort()].tolist() == list("bdac")


def test_cost_path_takes_proportions_in_any_order_and_queries_in_blocks(monkeypatch):
    queries, proportions = np.random.default_rng(0).random((7, 4)), [0.75, 0, 0.3, 0.25]
    expected = [DropFarthest(p).fit(np.eye(4), range(4)).costs(queries) for p in proportions]
    monkeypatch.setattr(base, "QUERY_BLOCK", 3)
    path = DropFarthest().fit(np.eye(4), range(4)).cost_path(queries, proportions)
    np.testing.assert_allclose(path, expected)


@pytest.mark.parametrize("proportion", [-0.1, 1, np.nan, "cv"])
def test_bad_proportions(proportion):
    with pytest.raises(UsageError, match="fraction"):
        DropFarthest(proportion).fit(np.eye(2), [0, 1])
    with pytest.raises(UsageError, match="fraction"):
        DropFarthest().fit(np.eye(2), [0, 1]).cost_path(np.eye(2), [proportion])


@pytest.mark.parametrize("kind", [np.uint8, np.float32, np.int64])
def test_any_type_is_scaled_in_float64_block_by_block(kind, monkeypatch):
    rows = np.random.default_rng(0).integers(1, 256, (9, 4))
    monkeypatch.setattr(base, "QUERY_BLOCK", 4)
    monkeypatch.setattr(base, "SCALING_BLOCK", 12)
    model = Nearest().fit(rows.astype(kind), range(9, 0, -1))
    np.testing.assert_array_equal(model.atoms_, unit_rows(rows[::-1].astype(float)))
    np.testing.assert_array_equal(model.predict(rows.astype(kind)), range(9, 0, -1))


def test_a_faulty_query_in_a_later_block_is_named_by_its_own_row(monkeypatch):
    queries = np.ones((7, 4))
    queries[5, 1] = np.nan
    monkeypatch.setattr(base, "QUERY_BLOCK", 3)
    with pytest.raises(UsageError, match="Row 5 "):
        Nearest().fit(np.eye(4), range(4)).predict(queries)
