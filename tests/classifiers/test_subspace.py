import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize

from crc3d import (
    CLDA,
    LPP,
    MFA,
    OLPP,
    SDAL2,
    SODSP,
    Eigenfaces,
    Fisherfaces,
    NearestNeighbour,
    UsageError,
)

METHODS = [Eigenfaces, Fisherfaces, CLDA, SDAL2, LPP, OLPP, MFA, SODSP]


@pytest.mark.parametrize("features", [8, 40])
@pytest.mark.parametrize(
    ("setting", "components"), [({"dimensions": 4}, 4), ({"energy": 0.8}, 0.8)]
)
def test_eigenfaces_match_scikit_learn(rng, features, setting, components):
    samples, queries = normalize(rng.normal(size=(30, features))).reshape(2, 15, features)
    pca = PCA(components, svd_solver="full").fit(samples)
    expected = cdist(pca.transform(queries), pca.transform(samples), "sqeuclidean")
    found = Eigenfaces(**setting).fit(samples, np.arange(15)).costs(queries)
    np.testing.assert_allclose(found, expected, atol=1e-10)


def test_all_eigenfaces_rank_as_nearest_neighbour(rng):
    samples, queries = rng.normal(size=(2, 15, 40))
    labels = np.arange(15) % 4
    ranks = [
        m().fit(samples, labels).costs(queries).argsort() for m in (Eigenfaces, NearestNeighbour)
    ]
    np.testing.assert_array_equal(*ranks)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("sizes", [[1, 1, 1, 1, 1], [1, 6, 2, 1, 4]])
@pytest.mark.parametrize("copies", [1, 2])
def test_single_unequal_and_duplicated_samples(rng, method, sizes, copies):
    people = rng.normal(size=(5, 60))
    labels = np.repeat(np.arange(5), sizes)
    samples = people[labels] + 0.1 * rng.normal(size=(len(labels), 60))
    model = method().fit(np.tile(samples, (copies, 1)), np.tile(labels, copies))
    np.testing.assert_array_equal(model.predict(people), np.arange(5))


@pytest.mark.parametrize("method", METHODS)
def test_identical_samples_tie(rng, method):
    costs = method().fit(np.ones((6, 9)), np.arange(6) % 3).costs(rng.normal(size=(4, 9)))
    np.testing.assert_allclose(costs - costs[:, :1], 0, atol=1e-12)


@pytest.mark.parametrize("method", METHODS)
def test_the_order_of_samples_makes_no_difference(rng, method):
    samples, queries = rng.random((2, 18, 50))
    labels, order = np.arange(18) % 6, rng.permutation(18)
    expected = method().fit(samples, labels).costs(queries)
    found = method().fit(samples[order], 5 - labels[order]).costs(queries)[:, ::-1]
    np.testing.assert_allclose(found, expected, atol=1e-8)


@pytest.mark.parametrize(
    ("method", "name", "value"),
    [
        (Eigenfaces, "dimensions", 0),
        (LPP, "dimensions", 2.5),
        (Fisherfaces, "energy", 95),
        (MFA, "pairs", 0),
        (MFA, "ridge", 0),
        (SODSP, "kappa", -1),
        (SDAL2, "iterations", 0),
    ],
)
def test_refuses_parameters_out_of_range(method, name, value):
    with pytest.raises(UsageError, match=f"Try {name}="):
        method(**{name: value}).fit(np.eye(2), [0, 1])
