import numpy as np
import pytest
from scipy.linalg import null_space, orth, subspace_angles
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import MultiTaskLasso
from sklearn.preprocessing import normalize

from crc3d import CLDA, SDAL2, Fisherfaces

LABELS = np.repeat(np.arange(4), [3, 6, 4, 5])


def assert_same_directions(found, expected):
    np.testing.assert_allclose(abs((found * normalize(expected, axis=0)).sum(axis=0)), 1)


def test_fisherfaces_are_lda_after_pca(rng):
    samples = normalize(rng.normal(size=(18, 40)))
    pca = PCA(18 - 4).fit(samples)
    lda = LinearDiscriminantAnalysis().fit(pca.transform(samples), LABELS)
    found = Fisherfaces(energy=1).fit(samples, LABELS).projection_
    assert_same_directions(found, pca.components_.T @ lda.scalings_)


def test_clda_is_lda_when_samples_outnumber_features(rng):
    samples = normalize(rng.normal(size=(18, 6)))
    lda = LinearDiscriminantAnalysis().fit(samples, LABELS)
    assert_same_directions(CLDA().fit(samples, LABELS).projection_, lda.scalings_)


def test_clda_takes_the_null_space_first(rng):
    samples = normalize(rng.normal(size=(18, 40)))
    span = orth((samples - samples.mean(axis=0)).T, rcond=1e-10)
    within = samples - np.array([samples[k == LABELS].mean(axis=0) for k in LABELS])
    null = span @ null_space(within @ span, rcond=1e-10)
    found = CLDA(dimensions=6).fit(samples, LABELS).projection_
    assert found.shape == (40, 6)
    assert subspace_angles(found[:, :3], null).max() < 1e-7
    np.testing.assert_allclose(null.T @ found[:, 3:], 0, atol=1e-9)


@pytest.mark.parametrize("features", [10, 40])
def test_sda_converges_to_the_multi_task_lasso(rng, features):
    samples = normalize(rng.normal(size=(18, features)))
    targets = normalize(np.eye(4)[LABELS], axis=0)
    lasso = MultiTaskLasso(alpha=0.5 / (2 * 18), tol=1e-12).fit(samples, targets)
    found = SDAL2(lam=0.5, iterations=500).fit(samples, LABELS).projection_
    assert (lasso.coef_ == 0).all(axis=0).any()
    np.testing.assert_allclose(found, lasso.coef_.T, atol=2e-3)
