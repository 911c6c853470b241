"""Ridge elimination among the atoms: grow a Cholesky factor on those that are removed.

With H = (XX' + mu I)^-1 and the full code a0 = HXy, the code without the atoms R is
a0 - H[:, R] w, where H[R, R] w = a0[R]. Removing a class adds rows to the factor of H[R, R].
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve

from crc3d.classifiers.solvers.blas import (
    NO,
    RIGHT,
    TRANSPOSE,
    UPPER,
    blas_address,
    fortran,
    lapack_address,
)
from crc3d.classifiers.solvers.ridge import lost_in_rounding, ridge_factor
from crc3d.classifiers.solvers.ridge_elimination_steps import (
    GONE,
    KEPT_ERROR,
    ROUNDING,
    OrthogonalClasses,
    Record,
    kernel,
    record_step,
)

# Once this share of the classes is left, a fresh inverse is cheaper than a longer factor.
RESTART_SHARE = 0.3
SMALLEST_RESTART = 64
# Refinement ends when the removed atoms' coefficients are this small. Its decisions need a margin
# this many times larger than that and the rounding of the float64 inverse.
REFINED = 1e-12
REFINED_SAFETY = 1e4
MOST_REFINEMENTS = 5

_INVERSION = lapack_address("dpotrf"), lapack_address("dpotri")
_UPDATE = (*map(blas_address, ("strsm", "ssyrk", "sgemv", "strsv")), lapack_address("spotrf"))


class _Problem(NamedTuple):
    """One query on the atoms of the latest inverse. Classes removed before that are empty."""

    inverse: np.ndarray
    bounds: np.ndarray
    lengths: np.ndarray
    coordinates: np.ndarray
    full_code: np.ndarray
    distances: np.ndarray
    precision: float


class _State(NamedTuple):
    """`factor` is L, with LL' = H[R, R]; `order` is R; `forward` is L^-1 a0[R]."""

    factor: np.ndarray
    order: np.ndarray
    forward: np.ndarray
    residuals: np.ndarray


class AtomsForm:
    """Costs about 0.2 n^3 operations a query for n atoms, whatever their dimension."""

    def __init__(self, classes: OrthogonalClasses, mu: float) -> None:
        self.classes = classes
        self.mu = mu
        self.gram = classes.atoms @ classes.atoms.T
        self.inverse = self._invert(np.arange(len(self.gram)))
        self.rounded = self.inverse.astype(np.float32)

    def exact_code(self, query: np.ndarray, kept: np.ndarray) -> np.ndarray:
        """The float64 code of `query` over the atoms `kept`, from a fresh factorisation."""
        factor = ridge_factor(self.gram[np.ix_(kept, kept)], self.mu)
        return cho_solve((factor, True), (self.classes.atoms @ query)[kept], check_finite=False)

    def eliminate(
        self, queries: np.ndarray, records: Sequence[Record]
    ) -> Iterator[tuple[int, int]]:
        """Fill the records. Yield (query, step) at each close call that refinement leaves open."""
        classes = self.classes
        coordinates, distances = classes.project(queries)
        correlations = coordinates * classes.lengths
        codes = correlations @ self.inverse
        precision = classes.precision(self.mu)
        refined_error = REFINED_SAFETY * (REFINED + precision - ROUNDING)
        memory = np.empty(self.rounded.size, np.float32)
        phases = self._phases(len(records[0].removed))
        for q, record in enumerate(records):
            sizes = np.diff(classes.bounds)
            kept, exact, full_code = np.arange(len(self.gram)), self.inverse, codes[q]
            inverse = self.rounded
            for step, end in phases:
                if step:
                    sizes[record.removed[:step]] = 0
                    kept = np.flatnonzero(np.repeat(sizes, np.diff(classes.bounds)))
                    exact = self._invert(kept)
                    inverse, full_code = exact.astype(np.float32), exact @ correlations[q, kept]
                lengths = classes.lengths[kept].astype(np.float32)
                along, code = coordinates[q, kept].astype(np.float32), full_code.astype(np.float32)
                bounds = np.concatenate([[0], np.cumsum(sizes)])
                problem = _Problem(inverse, bounds, lengths, along, code, distances[q], precision)
                state = _State(
                    factor=memory[: inverse.size].reshape(inverse.shape),
                    order=np.empty(len(kept), np.int64),
                    forward=np.empty(len(kept), np.float32),
                    residuals=np.where(sizes > 0, 0, GONE),
                )
                work = np.empty((3 + sizes.max()) * len(kept), np.float32)
                while (step := _advance(_UPDATE, problem, state, work, record, step, end)) < end:
                    gone = state.residuals == GONE
                    refined = np.zeros(len(self.gram))
                    refined[kept] = _refined_code(exact, full_code, state, sizes[gone].sum())
                    residuals = np.where(gone, GONE, classes.residuals(queries[q], refined))
                    if not record_step(residuals, step, record) > refined_error:
                        yield q, step
                    step += 1

    def _phases(self, removals: int) -> list[tuple[int, int]]:
        """The ranges of steps that share an inverse."""
        total = len(self.classes.bounds) - 1
        starts = [0]
        left = round(RESTART_SHARE * total)
        while left >= max(1.5 * (total - removals), SMALLEST_RESTART * total / len(self.gram)):
            starts.append(total - left)
            left = round(RESTART_SHARE * left)
        return list(zip(starts, [*starts[1:], removals + 1], strict=True))

    def _invert(self, kept: np.ndarray) -> np.ndarray:
        inverse = np.empty((len(kept), len(kept)))
        status = np.zeros(1, np.intc)
        _invert_part(_INVERSION, self.gram, self.mu, kept, inverse, status)
        if status[0]:
            raise lost_in_rounding(self.mu)
        return inverse


def _refined_code(
    inverse: np.ndarray, full_code: np.ndarray, state: _State, gone: int
) -> np.ndarray:
    """The current code in float64, with the float32 factor as preconditioner; NaN if that fails."""
    if not gone:
        return full_code
    order, upper = state.order[:gone], np.ascontiguousarray(state.factor[:gone, :gone]).T
    code, weights = full_code.copy(), np.zeros(len(full_code))
    with np.errstate(all="ignore"):
        for _ in range(MOST_REFINEMENTS):
            left = code[order].astype(np.float32)
            weights[order] = cho_solve((upper, False), left, check_finite=False)
            code -= inverse @ weights
            if np.abs(code[order]).max() < REFINED:
                return code
    return np.full_like(code, np.nan)


@kernel
def _invert_part(
    routines: tuple,
    gram: np.ndarray,
    mu: float,
    kept: np.ndarray,
    inverse: np.ndarray,
    status: np.ndarray,
) -> None:
    potrf, potri = routines
    size = len(kept)
    for i in range(size):
        for j in range(i + 1):
            inverse[i, j] = gram[kept[i], kept[j]]
        inverse[i, i] += mu
    fortran(potrf, (UPPER, size, inverse, size, status))
    if status[0] == 0:
        fortran(potri, (UPPER, size, inverse, size, status))
    for i in range(size):
        for j in range(i):
            inverse[j, i] = inverse[i, j]


@kernel
def _advance(
    routines: tuple,
    problem: _Problem,
    state: _State,
    work: np.ndarray,
    record: Record,
    first: int,
    end: int,
) -> int:
    """Run the steps from `first` up to `end`. Return the first that is a close call, or `end`."""
    inverse, bounds, lengths, coordinates, full_code, distances, precision = problem
    factor, order, forward, residuals = state
    trsm, syrk, gemv, trsv, potrf = routines
    one, minus = np.float32(1), np.float32(-1)
    count = len(inverse)
    weights, scattered = work[:count], work[count : 2 * count]
    code, panel = work[2 * count : 3 * count], work[3 * count :]
    gone = 0
    for k in range(len(residuals)):
        if residuals[k] == GONE:
            gone += bounds[k + 1] - bounds[k]

    for step in range(first, end):
        if step and residuals[record.removed[step - 1]] != GONE:
            k = record.removed[step - 1]
            start, size = bounds[k], bounds[k + 1] - bounds[k]
            # OpenBLAS solves fastest with the class along the rows of a separate panel.
            for i in range(gone):
                source, target = inverse[order[i], start:], panel[i * size :]
                for j in range(size):
                    target[j] = source[j]
            fortran(trsm, (RIGHT, UPPER, NO, NO, size, gone, one, factor, count, panel, size))
            for j in range(size):
                order[gone + j] = start + j
                forward[gone + j] = full_code[start + j]
                row = factor[gone + j]
                for i in range(gone):
                    row[i] = panel[i * size + j]
                for i in range(j + 1):
                    row[gone + i] = inverse[start + j, start + i]
            corner, tail, status = factor[gone, gone:], forward[gone:], code.view(np.intc)
            fortran(syrk, (UPPER, NO, size, gone, minus, panel, size, one, corner, count))
            fortran(potrf, (UPPER, size, corner, count, status))
            if status[0]:
                tail[0] = np.nan
            fortran(gemv, (NO, size, gone, minus, panel, size, forward, 1, one, tail, 1))
            fortran(trsv, (UPPER, TRANSPOSE, NO, size, corner, count, tail, 1))
            gone += size
            residuals[k] = GONE

        for i in range(gone):
            weights[i] = forward[i]
        fortran(trsv, (UPPER, NO, NO, gone, factor, count, weights, 1))
        terms, growth = 0.0, 1.0
        for i in range(count):
            code[i], scattered[i] = full_code[i], 0
            terms += (full_code[i] * lengths[i]) ** 2
        for i in range(gone):
            atom = order[i]
            terms += (weights[i] * inverse[atom, atom] * lengths[atom]) ** 2
            if inverse[atom, atom] > growth * factor[i, i] ** 2:
                growth = inverse[atom, atom] / factor[i, i] ** 2
            scattered[atom] = weights[i]

        # H is symmetric and reading it is the cost, so take the rows of the smaller side.
        by_removed = 2 * gone < count
        for k in range(len(residuals)):
            start, size = bounds[k], bounds[k + 1] - bounds[k]
            if size and (residuals[k] == GONE) == by_removed:
                flag = NO if by_removed else TRANSPOSE
                x, y = (scattered[start:], code) if by_removed else (scattered, code[start:])
                fortran(gemv, (flag, count, size, minus, inverse[start], count, x, 1, one, y, 1))

        for k in range(len(residuals)):
            if residuals[k] != GONE:
                square = distances[k]
                for i in range(bounds[k], bounds[k + 1]):
                    square += (coordinates[i] - lengths[i] * code[i]) ** 2
                residuals[k] = np.sqrt(abs(square))
        # The terms that cancel in the code, magnified by the worst cancellation in the factor.
        error = precision * (1 + np.sqrt(terms * growth))
        margin = record_step(residuals, step, record)
        if not margin > 2 * error or (record.slots[step] >= 0 and error > KEPT_ERROR):
            return step
    return end
