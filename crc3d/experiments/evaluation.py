"""Computing one run from described photos."""

import json
import math
import sys
import time
import warnings
from typing import Any

import numpy as np

from crc3d.config.specs import MethodSpec
from crc3d.method.describing import DescribedSet
from crc3d.method.method import Method
from crc3d.storage.cache import Arrays

COSTS_A_BLOCK = 4_000_000
# A block's features are copied several times, which is quick while they fit the processor's cache.
FEATURE_BYTES_A_BLOCK = 16 << 20
# How many people's scores a run keeps for each query, apart from the true person's.
CANDIDATES = 10


def evaluate(
    spec: MethodSpec,
    described: DescribedSet,
    codes: np.ndarray,
    split: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> Arrays:
    """The arrays of a `Run`. `codes[i]` is the person in photo i.

    `split` holds the indices of the training photos, the queries and the strangers' queries.
    """
    train, test, strangers = split
    asked = np.union1d(test, strangers)
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always", UserWarning)
        method, fit_seconds = _timed_fit(spec, described, codes, train, asked[:1])
        count = len(asked) * len(method.proportions_) * len(method.classes_)
        queries = described.queries
        size = queries.nbytes * np.isin(queries.owners, asked + described.first_query).mean()
        parts = math.ceil(max(count / COSTS_A_BLOCK, size / FEATURE_BYTES_A_BLOCK))
        blocks = np.array_split(asked, min(parts, len(asked)))
        answers, others, seconds = [], [], 0.0
        for block in blocks:
            start = time.perf_counter()
            costs = method.costs_described(described, block + described.first_query)
            seconds += time.perf_counter() - start
            answer, impostors = _answers(costs, method.classes_, codes[block])
            answers.append(answer)
            others.append(impostors)
    known = np.isin(asked, test)
    joined = {name: np.concatenate([each[name] for each in answers], axis=1) for name in answers[0]}
    return {name: array[:, known] for name, array in joined.items()} | {
        "proportions": np.array(method.proportions_),
        "queries": test,
        "faceless": described.faceless[test + described.first_query],
        "warnings": np.array(sorted({str(warning.message) for warning in raised}), str),
        "choices": np.array(json.dumps(method.best_params_, default=str)),
        "seconds": np.array([fit_seconds, seconds]),
        "impostors": np.array(sum(each.shape[1] for each in others)),
        "impostors_from": _count_impostors(others, joined["true_scores"][:, known], "left"),
        "impostors_above": _count_impostors(others, joined["true_scores"][:, known], "right"),
        "stranger_queries": asked[~known],
        "stranger_predictions": joined["predictions"][:, ~known],
        "stranger_scores": joined["scores"][:, ~known, 0],
    }


def rank_of(costs: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The place, from 1, of each query's true column. Among equal costs the first class leads."""
    true_costs = costs[:, np.arange(len(truth)), truth][..., None]
    earlier = np.arange(costs.shape[2]) < truth[:, None]
    return 1 + ((costs < true_costs) | ((costs == true_costs) & earlier)).sum(axis=2)


def _timed_fit(
    spec: MethodSpec, described: DescribedSet, codes: np.ndarray, train: np.ndarray, one: np.ndarray
) -> tuple[Method, float]:
    """A fit includes one query, since solvers prepare on first use.

    A fit that had to import or compile code is repeated, so that its time is the method's own.
    """
    for _ in range(2):
        loaded, start = _loaded_code(), time.perf_counter()
        method = Method(spec).fit_described(described, codes, train)
        method.costs_described(described, one + described.first_query)
        seconds = time.perf_counter() - start
        if _loaded_code() == loaded:
            break
    return method, seconds


def _loaded_code() -> tuple[int, int]:
    compilation = sys.modules.get("crc3d.runtime.compilation")
    return len(sys.modules), len(getattr(compilation, "LOADED", ()))


def _answers(
    costs: np.ndarray, people: np.ndarray, truths: np.ndarray
) -> tuple[Arrays, np.ndarray]:
    """Each query's arrays, and the sorted impostor scores, of shape (proportions, pairs)."""
    is_own = truths[:, None] == people
    truth, scores = is_own.argmax(axis=1), -costs.astype(np.float32)
    best = np.argsort(costs, axis=2, kind="stable")[..., :CANDIDATES]
    candidates = people[best].astype(np.int32)
    return {
        "predictions": candidates[..., 0],
        "ranks": rank_of(costs, truth).astype(np.int32),
        "true_scores": scores[:, np.arange(len(truth)), truth],
        "candidates": candidates,
        "scores": np.take_along_axis(scores, best, axis=2),
    }, np.sort(scores[:, ~is_own], axis=1)


def _count_impostors(blocks: list[np.ndarray], genuine: np.ndarray, side: Any) -> np.ndarray:
    """How many impostor scores reach, or with the side "right" pass, each genuine score."""
    return np.array(
        [
            sum(len(each[at]) - np.searchsorted(each[at], scores, side) for each in blocks)
            for at, scores in enumerate(genuine)
        ]
    )
