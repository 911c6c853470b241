import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import cosine_distances
from sklearn.preprocessing import normalize

from crc3d import NearestNeighbour, SumCRC, UsageError


@pytest.mark.parametrize("dimensions", [6, 50])
def test_it_is_ridge_regression_on_class_indicators(rng, dimensions):
    labels = rng.permutation(np.repeat(range(4), [1, 2, 5, 9]))
    samples, queries = normalize(rng.random((17, dimensions))), rng.random((8, dimensions))
    mean = samples.mean(axis=0)
    ridge = Ridge(alpha=0.3, fit_intercept=False).fit(normalize(samples - mean), np.eye(4)[labels])
    expected = cosine_distances(normalize(queries) - mean, ridge.coef_)
    assert np.allclose(SumCRC(mu=0.3).fit(samples, labels).costs(queries), expected)


def test_nearest_adds_the_nearest_neighbours_cost(rng):
    samples, labels, queries = rng.random((12, 9)), np.arange(12) % 3, rng.random((5, 9))
    both, plain, nearest = (
        classifier.fit(samples, labels).costs(queries)
        for classifier in (SumCRC(nearest=4), SumCRC(), NearestNeighbour())
    )
    assert np.allclose(both, plain + 4 * nearest)


def test_people_with_one_photo_keep_their_queries_beside_those_with_many(orl):
    vectors, labels = orl[:, ::4, ::4].reshape(400, -1), np.arange(400) // 10
    first, few = np.arange(400) % 10 == 0, labels < 20
    asked = few & ~first
    even, uneven = (
        SumCRC().fit(vectors[train], labels[train]).score(vectors[asked], labels[asked])
        for train in (first, first | ~few)
    )
    assert uneven > even - 0.1


@pytest.mark.parametrize("parameters", [{"mu": 0}, {"nearest": -1}, {"nearest": "a"}])
def test_bad_parameters(parameters):
    with pytest.raises(UsageError, match=next(iter(parameters))):
        SumCRC(**parameters).fit(np.eye(2), [0, 1])
