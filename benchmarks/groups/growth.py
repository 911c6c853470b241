"""Time and peak memory at the usual size and at ten times it, each in a process of its own."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

import crc3d
from benchmarks import photos, vectors
from benchmarks.measuring import Bench
from benchmarks.processes import command, isolated
from benchmarks.tables import Row, duration, memory, times

THETA = 4
ELIMINATING = partial(crc3d.CRC, elimination=0.9)
# The classifier, the queries it is asked, and its arithmetic for n atoms of d dimensions.
CLASSIFIERS: dict[str, tuple[Callable[[], Any], int, str]] = {
    "CRC()": (crc3d.CRC, 600, "n²d up to n = d, then nd²"),
    "SumCRC()": (crc3d.SumCRC, 600, "the same"),
    "CRC(elimination=0.9)": (ELIMINATING, 2, "n³ a query, then nd²"),
    "CRC(elimination=0.9, step=0.3)": (partial(ELIMINATING, step=0.3), 2, "the same"),
    "CRC(elimination=0.9, step=0.9)": (partial(ELIMINATING, step=0.9), 2, "the same"),
    "HCRC()": (crc3d.HCRC, 100, "n²d, and (n/10)³ a query"),
    "SRC()": (crc3d.SRC, 100, "n²d"),
}
STREAMED_A_PERSON = 20
Cost = tuple[float, int]


def rows(bench: Bench) -> Iterator[Row]:
    sets = photos.usual_and_tenfold(bench)
    words = ["method=crc", f"theta={THETA}", "repeats=1"]
    runs = [command(bench, "run", s.folder, *words, f"output={bench.folder()}") for s in sets]
    work = f"`crc3d run FOLDER {' '.join(words)}`, {photos.SHOTS} photos a person"
    yield _row(sets, work, [(run.seconds, run.peak) for run in runs], "n², as queries grow too")

    problems = [vectors.blended(people.number, THETA, 3) for people in sets]
    for name, (classifier, count, order) in CLASSIFIERS.items():
        costs = [_cost(bench, classifier, problem, count) for problem in problems]
        yield _row(sets, f"`{name}`, fit and {count} queries", costs, order)

    few, many = (STREAMED_A_PERSON * people.number for people in sets)
    costs = [_cost(bench, crc3d.CRC, problems[0], count) for count in (few, many)]
    yield _row(
        sets, f"`CRC()` on {problems[0].size}, {few:,} and {many:,} queries", costs, "queries"
    )


def _cost(
    bench: Bench, classifier: Callable[[], Any], problem: vectors.Problem, count: int
) -> Cost:
    queries = np.resize(problem.queries, (count, problem.queries.shape[1]))
    return isolated(bench, partial(_classify, bench, classifier, problem._replace(queries=queries)))


def _classify(bench: Bench, classifier: Callable[[], Any], problem: vectors.Problem) -> float:
    samples, labels, queries, _ = problem
    classifier().fit(samples[: 3 * THETA], labels[: 3 * THETA]).predict(queries[:1])  # compiles
    return bench.once(lambda: classifier().fit(samples, labels).predict(queries))[0]


def _row(sets: Sequence[photos.People], work: str, costs: Sequence[Cost], order: str) -> Row:
    (usual, usual_peak), (tenfold, tenfold_peak) = costs
    cells = {
        "Work": work,
        "Usual": f"{duration(usual)}, {memory(usual_peak)}",
        "Tenfold": f"{duration(tenfold)}, {memory(tenfold_peak)}",
        "Time grows": times(tenfold / usual),
        "Arithmetic grows as": order,
    }
    return Row(f"Growth from {sets[0].number:,} to {sets[1].number:,} people", cells)
