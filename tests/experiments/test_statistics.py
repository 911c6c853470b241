import pytest
from scipy.stats import ttest_rel

from crc3d.errors import UsageError
from crc3d.experiments.statistics import paired_difference


def test_a_worked_example():
    # Differences 1, 2 and 3 have s² = 1, and t(0.975, 2) = 4.3027.
    gap = paired_difference([81, 72, 93], [80, 70, 90], train_size=30, test_size=20)
    assert gap.interval == pytest.approx((2 - 4.3027, 2 + 4.3027), abs=1e-4)
    assert (gap.mean, gap.wins, gap.losses, gap.excludes_zero) == (2, 3, 0, False)


def test_without_overlap_it_is_the_paired_t_interval(rng):
    first, second = rng.normal([[0], [3]], size=(2, 10))
    gap = paired_difference(first, second, train_size=1e12, test_size=1, level=0.9)
    assert gap.interval == pytest.approx(tuple(ttest_rel(first, second).confidence_interval(0.9)))
    assert gap.excludes_zero


def test_one_split_or_equal_scores_show_no_difference():
    single = paired_difference([90], [80], 80, 320)
    assert (single.mean, single.interval, single.excludes_zero) == (10, None, False)
    assert not paired_difference([90, 80], [90, 80], 80, 320).excludes_zero


@pytest.mark.parametrize("call", [([1, 2], [1], 1, 1), ([], [], 1, 1), ([1], [2], 0, 1)])
def test_bad_input_is_refused(call):
    with pytest.raises(UsageError):
        paired_difference(*call)
