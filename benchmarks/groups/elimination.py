"""CRC's class elimination against the literal loop of the paper's Fig. 3.

Ours is charged for its fit, shared among the queries of an experiment. The literal loop gets its
Gram matrix free.
"""

from collections.abc import Iterator

import numpy as np
from literal_elimination import literal_elimination, ridge_coder

from benchmarks import vectors
from benchmarks.measuring import Bench, require_same
from benchmarks.tables import Row, speedup
from crc3d.classifiers.base import removal_count
from crc3d.classifiers.crc import CRC
from crc3d.classifiers.solvers.residuals import unit_rows

MU = 0.01
PROPORTIONS = [tenth / 10 for tenth in range(1, 10)]


def rows(bench: Bench) -> Iterator[Row]:
    orl = vectors.orl_with_views(bench.sized(40, 10))
    yield _compare(bench, "ORL", orl, timed=320, literal=bench.sized(10, 1), target=70)
    if not bench.quick:
        feret = vectors.feret_size_with_views()
        yield _compare(bench, "FERET's size", feret, timed=128, literal=1, target=85)


def _compare(
    bench: Bench, name: str, problem: vectors.Problem, timed: int, literal: int, target: float
) -> Row:
    """`timed` queries go to ours, and the first `literal` of them to the loop."""
    atoms, labels = unit_rows(problem.samples.astype(float)), problem.labels
    queries = unit_rows(problem.queries[:timed].astype(float))
    CRC(MU, 0.5).fit(atoms[::11], labels[::11]).predict(queries[:1])  # compiles the kernels

    def prepared() -> CRC:
        model = CRC(MU, max(PROPORTIONS)).fit(atoms, labels)
        model.predict(queries[:1])  # the shared inverse is made on first use
        return model

    fit, model = bench.best(prepared)
    ours, path = bench.best(lambda: model.cost_path(queries, PROPORTIONS))
    stops = [removal_count(proportion, len(model.classes_)) for proportion in PROPORTIONS]
    sample, coder = queries[:literal], ridge_coder(atoms, MU)
    theirs, loops = bench.best(
        lambda: [literal_elimination(atoms, labels, query, stops[-1], coder) for query in sample]
    )

    orders = [loop.removed for loop in loops]
    require_same(np.array_equal(model.removal_order(sample), orders), "the removals")
    decisions = [loop.labels[stops] for loop in loops]
    require_same(np.array_equal(path[:, :literal].argmin(axis=2).T, decisions), "the labels")
    each = ours / len(queries) + fit / len(problem.queries)
    work = f"CRC elimination, {name}, {problem.size}, a query"
    return speedup(bench, work, each, "the literal loop", theirs / literal, target)
