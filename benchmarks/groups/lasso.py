"""SRC against SPAMS, which is under the GPL and so is no dependency of the package.

SPAMS gets the Gram matrix from NumPy's BLAS, which is newer than its own, and our class residuals.
With elimination it pays only for its calls, and is credited with a perfect speed-up over the cores.
"""

from collections.abc import Iterator
from importlib.util import find_spec

import numpy as np
from literal_elimination import literal_elimination
from threadpoolctl import threadpool_limits

from benchmarks import vectors
from benchmarks.groups.elimination import PROPORTIONS
from benchmarks.measuring import Bench, Unavailable, require_same
from benchmarks.tables import Row, speedup
from crc3d.classifiers.base import removal_count
from crc3d.classifiers.solvers.lasso import lasso_codes
from crc3d.classifiers.solvers.residuals import gram_residuals, unit_rows
from crc3d.classifiers.sparse import SRC

LAM = 1e-3


def rows(bench: Bench) -> Iterator[Row]:
    if find_spec("spams") is None:
        raise Unavailable("SPAMS is missing. Install the `bench` extra.")
    problems = [vectors.orl(4), *([] if bench.quick else [vectors.blended(200, 3, 4)])]
    for problem, sample in zip(problems, bench.sized((20, 4), (2,)), strict=True):
        model = SRC(LAM, max(PROPORTIONS)).fit(problem.samples, problem.labels)
        model.predict(problem.queries[:1])  # compiles the kernels
        yield _compare_plain(bench, problem, model)
        yield _compare_elimination(bench, problem, model, sample)


def _spams_codes(
    gram: np.ndarray, correlations: np.ndarray, queries: np.ndarray, threads: int
) -> np.ndarray:
    import spams

    codes = spams.lasso(queries.T, Q=gram.T, q=correlations.T, lambda1=LAM, numThreads=threads)
    return codes.toarray().T


def _compare_plain(bench: Bench, problem: vectors.Problem, model: SRC) -> Row:
    def with_spams() -> tuple[np.ndarray, np.ndarray]:
        atoms, queries = (unit_rows(x.astype(float)) for x in (problem.samples, problem.queries))
        gram, correlations = atoms @ atoms.T, queries @ atoms.T
        codes = _spams_codes(gram, correlations, queries, bench.cores)
        return codes, gram_residuals(gram, correlations, codes, model.bounds_).argmin(axis=1)

    def objective(codes: np.ndarray) -> np.ndarray:
        errors = queries - codes @ model.atoms_
        return 0.5 * (errors**2).sum(axis=1) + LAM * abs(codes).sum(axis=1)

    ours, labels = bench.best(
        lambda: SRC(LAM).fit(problem.samples, problem.labels).predict(problem.queries)
    )
    theirs, (their_codes, their_labels) = bench.best(with_spams)
    queries = unit_rows(problem.queries.astype(float))
    codes = lasso_codes(model.gram_, queries @ model.atoms_.T, LAM)
    require_same(np.allclose(objective(codes), objective(their_codes), 1e-7, 0), "the objective")
    require_same(np.array_equal(labels, their_labels), "the labels")
    work = f"SRC, fit and predict, {problem.size}, {len(queries):,} queries"
    return speedup(bench, work, ours, "SPAMS", theirs, 1)


def _compare_elimination(bench: Bench, problem: vectors.Problem, model: SRC, sample: int) -> Row:
    timed = problem.queries[:240]
    ours, _ = bench.best(lambda: model.cost_path(timed, PROPORTIONS))
    removals, calls = removal_count(model.elimination, len(model.classes_)), []

    def code(query: np.ndarray, kept: np.ndarray) -> np.ndarray:
        gram, correlations = model.gram_[np.ix_(kept, kept)], (model.atoms_ @ query)[None, kept]
        seconds, codes = bench.once(lambda: _spams_codes(gram, correlations, query[None], 1))
        calls.append(seconds)
        return codes[0]

    with threadpool_limits(1):
        orders = [
            literal_elimination(model.atoms_, problem.labels, query, removals, code).removed
            for query in unit_rows(timed[:sample].astype(float))
        ]
    require_same(np.array_equal(model.removal_order(timed[:sample]), orders), "the removals")
    work, theirs = f"SRC elimination, {problem.size}, a query", sum(calls) / sample / bench.cores
    return speedup(bench, work, ours / len(timed), "SPAMS at each step", theirs, 5)
