"""CRC without elimination against scikit-learn's Ridge, followed by class residuals in NumPy."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.linear_model import Ridge

from benchmarks import vectors
from benchmarks.measuring import Bench, require_same
from benchmarks.tables import Row, speedup
from crc3d.classifiers.crc import CRC
from crc3d.classifiers.solvers.residuals import unit_rows

MU = 0.01


def rows(bench: Bench) -> Iterator[Row]:
    problems = [vectors.orl(4)]
    if not bench.quick:
        problems += [vectors.blended(200, 4, 3)]
        problems += [vectors.orl_with_views(), vectors.feret_size_with_views()]
    for problem in problems:
        ours, costs = bench.best(partial(_crc_costs, problem), enough=2)
        theirs, expected = bench.best(partial(_ridge_costs, problem), enough=2)
        require_same(np.allclose(costs, expected, rtol=0, atol=1e-7), "the class residuals")
        work = f"CRC, fit and predict, {problem.size}, {len(problem.queries):,} queries"
        yield speedup(bench, work, ours, "Ridge, then NumPy", theirs, 2)


def _crc_costs(problem: vectors.Problem) -> np.ndarray:
    return CRC(MU).fit(problem.samples, problem.labels).costs(problem.queries)


def _ridge_costs(problem: vectors.Problem) -> np.ndarray:
    """All queries in one solve, and one matrix product a class, into one reused array."""
    atoms = unit_rows(problem.samples.astype(float))
    queries = unit_rows(problem.queries.astype(float))
    ridge = Ridge(MU, fit_intercept=False, copy_X=False, solver="cholesky")
    codes = ridge.fit(atoms.T, queries.T).coef_
    ends = np.cumsum(np.bincount(problem.labels))
    errors, squares = np.empty_like(queries), []
    for members in map(slice, [0, *ends[:-1]], ends, strict=True):
        np.matmul(codes[:, members], atoms[members], out=errors)
        errors -= queries
        squares.append(np.vecdot(errors, errors))
    return np.sqrt(squares).T
