import numpy as np
import pytest
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from crc3d import SVM, UsageError


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("features", [6, 60])
def test_matches_a_machine_trained_on_all_features(rng, classes, features):
    samples, queries = normalize(rng.normal(size=(2 * 17, features))).reshape(2, 17, features)
    labels = np.arange(17) % classes
    expected = LinearSVC(C=3, tol=1e-8).fit(samples, labels).decision_function(queries)
    found = SVM(C=3).fit(samples, labels).decision_function(queries)
    np.testing.assert_allclose(found, expected, atol=2e-3)


@pytest.mark.filterwarnings("error")
def test_one_sample_a_class_needs_no_warning(rng):
    samples, labels = rng.normal(size=(30, 50)), np.arange(30)
    assert SVM().fit(samples, labels).score(samples, labels) == 1


def test_refuses_a_weight_of_zero():
    with pytest.raises(UsageError, match="C must be"):
        SVM(C=0).fit(np.eye(2), [0, 1])
