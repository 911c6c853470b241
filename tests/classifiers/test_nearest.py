import numpy as np
from scipy.spatial.distance import cdist

from crc3d import NearestNeighbour


def test_a_class_costs_its_least_cosine_distance(rng):
    samples, queries = rng.normal(size=(9, 6)), rng.normal(size=(5, 6))
    labels = np.array(list("cabcaccac"))
    distances = cdist(queries, samples, "cosine")
    expected = np.column_stack([distances[:, labels == name].min(axis=1) for name in "abc"])
    np.testing.assert_allclose(NearestNeighbour().fit(samples, labels).costs(queries), expected)
