"""The oracles sum over pairs, in the space of the features."""

from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from sklearn.preprocessing import normalize

from crc3d import CLDA, LPP, MFA, OLPP, SODSP

LABELS = np.repeat(np.arange(4), [3, 6, 4, 5])
PAIRS = list(combinations(range(18), 2))
SAME = LABELS[:, None] == LABELS


@pytest.fixture
def samples(rng):
    return normalize(rng.normal(size=(18, 7)))


def spread(samples, weights):
    return sum(w * np.outer(*[samples[i] - samples[j]] * 2) for (i, j), w in weights.items())


def leading(matrix, count):
    values, vectors = np.linalg.eig(matrix)
    return vectors[:, np.argsort(-values.real)[:count]].real


def assert_same_directions(found, expected):
    cosines = (normalize(found, axis=0) * normalize(expected, axis=0)).sum(axis=0)
    np.testing.assert_allclose(abs(cosines), 1)


def lpp_matrices(samples):
    distances = pdist(samples)
    graph = np.exp(-(squareform(distances) ** 2) / (2 * distances.mean() ** 2)) * SAME
    centred = samples - samples.mean(axis=0)
    local = spread(samples, {pair: graph[pair] for pair in PAIRS})
    return local, centred.T @ np.diag(graph.sum(axis=1)) @ centred


def test_lpp_has_the_least_local_spread(samples):
    local, degree = lpp_matrices(samples)
    found = LPP().fit(samples, LABELS).projection_
    assert_same_directions(found, leading(-np.linalg.solve(degree, local), 3))
    np.testing.assert_allclose(found.T @ degree @ found, np.eye(3), atol=1e-9)


def test_olpp_follows_the_recursion_of_its_paper(samples):
    local, degree = lpp_matrices(samples)
    inverse = np.linalg.inv(degree)
    found = np.empty((7, 0))
    for _ in range(3):
        deflation = inverse @ found @ np.linalg.inv(found.T @ inverse @ found) @ found.T
        matrix = (np.eye(7) - deflation) @ inverse @ (degree - local)
        found = np.hstack([found, leading(matrix, 1)])
    assert_same_directions(OLPP().fit(samples, LABELS).projection_, found)


def test_olpp_is_clda_on_independent_samples(rng):
    samples, queries = rng.normal(size=(2, 18, 40))
    np.testing.assert_allclose(*[m().fit(samples, LABELS).costs(queries) for m in (OLPP, CLDA)])


def nearest_pairs(distances, allowed, count):
    links = set()
    for i in range(18):
        others = [j for j in np.argsort(distances[i]) if j != i and allowed[i, j]]
        links |= {(min(i, j), max(i, j)) for j in others[:count]}
    return links


def test_mfa_sets_margins_against_neighbours(samples):
    distances = squareform(pdist(samples))
    within = spread(samples, dict.fromkeys(nearest_pairs(distances, SAME, 3), 1))
    margins = set()
    for label in range(4):
        crossing = [(i, j) for i, j in PAIRS if (LABELS[i] == label) != (LABELS[j] == label)]
        margins.update(sorted(crossing, key=lambda pair: distances[pair])[:5])
    within += 0.3 * np.trace(within) / 7 * np.eye(7)
    expected = leading(np.linalg.solve(within, spread(samples, dict.fromkeys(margins, 1))), 3)
    found = MFA(neighbours=3, pairs=5, ridge=0.3).fit(samples, LABELS).projection_
    assert_same_directions(found, expected)


def test_sodsp_maximises_the_difference_of_scatters(samples):
    squares = pdist(samples, "sqeuclidean")
    near = nearest_pairs(squareform(squares), np.ones_like(SAME), 2)
    heat = dict(zip(PAIRS, np.exp(-squares / squares.mean()), strict=True))
    local = {p: h if SAME[p] else h * (1 - h) * (p in near) for p, h in heat.items()}
    distant = {pair: 1 - weight for pair, weight in local.items()}
    far, close = (spread(samples, w) / sum(w.values()) for w in (distant, local))
    found = SODSP(neighbours=2, kappa=3).fit(samples, LABELS).projection_
    assert_same_directions(found, leading(far - 3 * close, 3))
