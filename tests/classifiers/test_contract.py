import pytest
from sklearn.utils.estimator_checks import check_estimator

import crc3d
from crc3d.classifiers.base import CostClassifier

EXPORTED = [getattr(crc3d, name) for name in crc3d.__all__]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("classifier", [c for c in EXPORTED if issubclass(c, CostClassifier)])
def test_scikit_learn_accepts_it(classifier):
    check_estimator(classifier())
