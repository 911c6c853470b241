"""Comparing two methods on the same splits."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from crc3d.errors import UsageError


@dataclass(frozen=True)
class Difference:
    """A mean difference and its confidence interval, in the units of the scores.

    `wins` and `losses` count splits. A single split gives no `interval`.
    """

    mean: float
    interval: tuple[float, float] | None
    wins: int
    losses: int

    @property
    def excludes_zero(self) -> bool:
        return self.interval is not None and not self.interval[0] <= 0 <= self.interval[1]


def paired_difference(
    first: ArrayLike, second: ArrayLike, train_size: float, test_size: float, level: float = 0.95
) -> Difference:
    """`first` less `second`, where each holds one score for each of the same J splits.

    Splits of one data set overlap, so their differences are correlated and s^2 / J understates
    the variance of the mean. The corrected resampled t interval uses (1 / J + test / train) s^2,
    with J - 1 degrees of freedom (Nadeau and Bengio, "Inference for the generalization error",
    Machine Learning 52, 2003).
    """
    first, second = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
    if first.ndim != 1 or first.shape != second.shape or not first.size:
        raise UsageError("A paired comparison needs one score a split from each of two methods.")
    if not (train_size > 0 and test_size > 0 and 0 < level < 1):
        raise UsageError("The sizes must be above 0, and the level between 0 and 1.")
    gaps = first - second
    mean, splits, interval = float(gaps.mean()), len(gaps), None
    if splits > 1:
        error = np.sqrt((1 / splits + test_size / train_size) * gaps.var(ddof=1))
        margin = float(stdtrit(splits - 1, (1 + level) / 2) * error)
        interval = mean - margin, mean + margin
    return Difference(mean, interval, int((gaps > 0).sum()), int((gaps < 0).sum()))
