import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from literal_elimination import literal_elimination, ridge_coder

from crc3d import CRC, SRC
from crc3d.classifiers.base import removal_count
from crc3d.classifiers.solvers.residuals import unit_rows


@st.composite
def problems(draw):
    """Classes of unequal size in any order, with fewer or many more atoms than dimensions."""
    sizes = draw(st.lists(st.integers(1, 6), min_size=2, max_size=12))
    dimensions = draw(st.integers(4, 40))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    labels = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    rows = unit_rows(1 + rng.normal(size=(len(labels) + 2, dimensions)))
    return rows[2:], labels, rows[:2]


proportions = st.floats(0, 0.99)


@given(problems(), proportions, st.sampled_from([1e-3, 1e-2, 1.0]))
def test_crc_removes_and_decides_as_the_literal_loop(problem, proportion, mu):
    atoms, labels, queries = problem
    model = CRC(mu, proportion).fit(atoms, labels)
    removals = removal_count(proportion, len(model.classes_))
    answers = zip(queries, model.removal_order(queries), model.predict(queries), strict=True)
    for query, order, label in answers:
        expected = literal_elimination(atoms, labels, query, removals, ridge_coder(atoms, mu))
        assert list(order) == list(expected.removed)
        assert label == expected.labels[removals]


@pytest.mark.parametrize("kind", [CRC, SRC])
@given(problems(), proportions, proportions)
def test_removals_extend_one_another_and_rank_last(kind, problem, one, other):
    atoms, labels, queries = problem
    few, many = (kind(elimination=p).fit(atoms, labels) for p in sorted([one, other]))
    start, order = few.removal_order(queries), many.removal_order(queries)
    assert order.shape[1] == removal_count(many.elimination, len(many.classes_))
    np.testing.assert_array_equal(order[:, : start.shape[1]], start)
    worst_first = many.costs(queries).argsort(axis=1)[:, ::-1]
    np.testing.assert_array_equal(worst_first[:, : order.shape[1]], order)


@pytest.mark.parametrize("kind", [CRC, SRC])
@given(problems(), proportions, st.integers(-20, 20))
def test_the_brightness_of_a_query_changes_no_removal(kind, problem, proportion, exponent):
    atoms, labels, queries = problem
    model = kind(elimination=proportion).fit(atoms, labels)
    scaled = queries * 2.0**exponent
    np.testing.assert_array_equal(model.removal_order(scaled), model.removal_order(queries))
