"""Figures of one run at one proportion, all from its stored scores.

A genuine score is a query's for its own person. An impostor score is that of any query, a
stranger's too, for anybody else in the gallery. A score at or above the threshold is accepted.
"""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from crc3d.experiments.results import Run

_TIMES = {"time": "Time (s)", "time.fit": "Fit (s)", "time.query": "Query (ms)"}


def columns_of(metrics: Iterable[str]) -> list[str]:
    """The columns of runs.csv that these metrics fill."""
    return [column for name in metrics for column in (_TIMES if name == "time" else [name])]


def heading(column: str) -> str:
    """The name of a column in a table, with its unit unless that is per cent."""
    name, _, value = column.partition("@")
    if name in ("tar", "dir"):
        return f"{name.upper()} at {100 * float(value):g}% FAR"
    return {"accuracy": "Accuracy", "eer": "EER", "rank": f"Rank {value}", **_TIMES}[name]


def lower_is_better(column: str) -> bool:
    """True of errors and times."""
    return column == "eer" or column in _TIMES


def measure(run: Run, column: str) -> float:
    """Per cent, or a time. NaN where `shortage` gives a reason."""
    name, _, value = column.partition("@")
    if shortage(run, column):
        return math.nan
    if name in ("accuracy", "rank"):
        return 100 * float(np.mean(run.ranks <= int(value or 1)))
    if name in _TIMES:
        fit, classify = run.seconds.tolist()
        queries = len(run.queries) + len(run.stranger_queries)
        return {"time": fit + classify, "time.fit": fit, "time.query": 1000 * classify / queries}[
            name
        ]
    false_accepts, rates = open_set_curve(run) if name == "dir" else roc(run)
    if name == "eer":
        # Where the curve, with its points joined by lines, meets the falling diagonal.
        return 100 * float(np.interp(1, false_accepts + rates, false_accepts))
    return 100 * float(rates[false_accepts <= float(value) + 1e-12].max())


def shortage(run: Run, column: str) -> str:
    """Why the run has no such figure, if it has none: a rate must allow one false accept."""
    name, _, value = column.partition("@")
    count = len(run.stranger_queries) if name == "dir" else int(run.impostors)
    if name not in ("tar", "dir") or count * float(value) >= 1 - 1e-9:
        return ""
    kind = "strangers' queries" if name == "dir" else "impostor scores"
    needed = math.ceil(1 / float(value) - 1e-9)
    return f"{heading(column)} needs {needed:,} {kind} a split, and there are {count:,}."


def roc(run: Run) -> tuple[np.ndarray, np.ndarray]:
    """The corners of the exact ROC curve: rising false-accept and true-accept rates, as shares."""
    # Negated, so that the thresholds fall.
    _, first, counts = np.unique(-run.true_scores, return_index=True, return_counts=True)
    accepted = np.cumsum(counts) / len(run.true_scores)
    false_accepts = np.column_stack([run.impostors_above[first], run.impostors_from[first]])
    rates = np.column_stack([np.r_[0, accepted[:-1]], accepted])
    return np.r_[0, false_accepts.ravel() / run.impostors, 1], np.r_[0, rates.ravel(), 1]


def open_set_curve(run: Run) -> tuple[np.ndarray, np.ndarray]:
    """The shares of strangers accepted, and of other queries accepted as the right person.

    Each point is the lowest threshold that accepts no more strangers. With none, it is empty.
    """
    strangers = np.sort(run.stranger_scores)
    if not len(strangers):
        return np.empty(0), np.empty(0)
    right = np.sort(run.true_scores[run.ranks == 1])
    thresholds = np.append(np.unique(strangers)[::-1], -np.inf)
    accepted = len(strangers) - np.searchsorted(strangers, thresholds, side="right")
    identified = len(right) - np.searchsorted(right, thresholds, side="right")
    return accepted / len(strangers), identified / len(run.ranks)
