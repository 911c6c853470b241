"""Ridge elimination among the atoms: a Cholesky factorisation whose pivots are the removed atoms.

With H = (XX' + mu I)^-1, the code is a = HXy. Without atom j, the inverse is H - cc' and the code
is a - c a_j / c_j, where c is column j of H over the root of H_jj.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numba import uintp
from scipy.linalg import cho_solve
from scipy.linalg.lapack import dpotri

from crc3d.classifiers.solvers.elimination.kernels import NO, UPPER, blas_address, fortran
from crc3d.classifiers.solvers.elimination.steps import (
    GONE,
    OrthogonalClasses,
    Projections,
    Record,
    worst_class,
)
from crc3d.classifiers.solvers.ridge import ridge_factor
from crc3d.runtime.compilation import entry_point, kernel, padded_zeros

_ROUTINES = blas_address("sgemv"), blas_address("ssyrk")
# The entries of `_State.counts`, and of `_State.sums`.
LEFT, PENDING = TERMS, GROWTH = 0, 1


class _Dictionary(NamedTuple):
    """`reach` is the most that a unit of rounding in H moves a residual."""

    inverse: np.ndarray
    bounds: np.ndarray
    lengths: np.ndarray
    reach: float
    precision: float


class _State(NamedTuple):
    """The atoms that are left hold the first places, so that BLAS works on one block.

    The inverse is the lower triangle of `matrix`, less cc' for each pending row c of `panel`.
    """

    matrix: np.ndarray
    panel: np.ndarray
    atoms: np.ndarray  # by place
    places: np.ndarray  # by atom
    code: np.ndarray  # by place
    residuals: np.ndarray
    counts: np.ndarray
    sums: np.ndarray


class AtomsForm:
    """Costs n^3 / 3 operations a query for n atoms, whatever their dimension."""

    def __init__(self, classes: OrthogonalClasses, mu: float) -> None:
        self.classes = classes
        self.mu = mu
        self.gram = classes.atoms @ classes.atoms.T
        lower = np.tril(dpotri(ridge_factor(self.gram.copy(), mu), lower=1, overwrite_c=1)[0])
        self.inverse = lower + np.tril(lower, -1).T
        self.dictionary = _Dictionary(
            np.ascontiguousarray(self.inverse, np.float32),
            classes.bounds,
            classes.lengths,
            float((classes.lengths * np.sqrt(self.inverse.diagonal())).max()),
            classes.precision(mu),
        )

    def exact_code(self, query: np.ndarray, kept: np.ndarray) -> np.ndarray:
        """The float64 code of `query` over the atoms `kept`, from a fresh factorisation."""
        factor = ridge_factor(self.gram[kept].take(kept, axis=1), self.mu)
        return cho_solve((factor, True), (self.classes.atoms @ query)[kept], check_finite=False)

    def eliminate(
        self, queries: np.ndarray, projections: Projections, record: Record
    ) -> Iterator[tuple[int, int]]:
        """Fill the record. Yield (query, step) at each close call, for the caller to settle."""
        codes = (projections.coordinates * self.classes.lengths) @ self.inverse
        count = len(self.gram)
        state = _State(
            matrix=padded_zeros(count, count, np.float32),
            # A longer panel makes the matrix's updates more efficient, and each pivot slower.
            panel=padded_zeros(math.isqrt(2 * count), count, np.float32),
            atoms=np.empty(count, np.int64),
            places=np.empty(count, np.int64),
            code=np.empty(count),
            residuals=np.empty(len(self.classes.bounds) - 1),
            counts=np.zeros(2, np.int64),
            sums=np.zeros(2),
        )
        given, at = (_ROUTINES, self.dictionary, state, projections, codes, record), 0
        while (at := _advance(*given, at)) < len(queries) * len(record.slots):
            yield divmod(at, len(record.slots))
            at += 1


@entry_point
def _advance(
    routines: tuple[int, int],
    dictionary: _Dictionary,
    state: _State,
    projections: Projections,
    codes: np.ndarray,
    record: Record,
    first: int,
) -> int:
    """Run on from `first`, which counts all queries' steps. Return a close call's, or the end."""
    residuals, atoms, code, steps = state.residuals, state.atoms, state.code, len(record.slots)
    for at in range(first, len(codes) * steps):
        q, step = at // steps, at % steps
        if step:
            k = record.removed[q, step - 1]
            residuals[k] = GONE
            for atom in range(dictionary.bounds[k], dictionary.bounds[k + 1]):
                _remove(routines, dictionary, state, atom)
        else:
            for k in range(len(residuals)):
                residuals[k] = 0
            for i in range(len(atoms)):
                atoms[i], state.places[i], code[i] = i, i, codes[q, i]
                for j in range(uintp(i + 1)):
                    state.matrix[i, j] = dictionary.inverse[i, j]
            state.counts[LEFT], state.counts[PENDING] = len(atoms), 0
            state.sums[TERMS], state.sums[GROWTH] = 0, 1

        for k in range(len(residuals)):
            if residuals[k] != GONE:
                square = projections.distances[q, k]
                for i in range(uintp(dictionary.bounds[k]), uintp(dictionary.bounds[k + 1])):
                    rebuilt = dictionary.lengths[i] * code[uintp(state.places[i])]
                    misfit = projections.coordinates[q, i] - rebuilt
                    square += misfit * misfit
                residuals[k] = math.sqrt(abs(square))
        # The terms that cancel in the code, magnified by the worst cancellation in a pivot.
        terms = math.sqrt(state.sums[TERMS] * state.sums[GROWTH])
        error = dictionary.precision * (0.25 + dictionary.reach * terms)
        slot = record.slots[step]
        if slot >= 0:
            record.errors[q, slot] = error
            for k in range(len(residuals)):
                record.paths[q, slot, k] = residuals[k]
        if step < steps - 1:
            record.removed[q, step], lead = worst_class(residuals)
            if not lead > 2 * error:
                return at
    return len(codes) * steps


@kernel
def _remove(routines: tuple[int, int], dictionary: _Dictionary, state: _State, atom: int) -> None:
    """Pivot on one atom. The last of those that are left takes its place."""
    gemv, syrk = routines
    matrix, panel, code = state.matrix, state.panel, state.code
    one, minus, stride = np.float32(1), np.float32(-1), matrix.shape[1]
    place, last, pending = state.places[atom], state.counts[LEFT] - 1, state.counts[PENDING]
    column, own, moved = panel[pending], uintp(place), uintp(last)

    for i in range(own):
        column[i], matrix[own, i] = matrix[own, i], matrix[moved, i]
    for i in range(own, moved + uintp(1)):
        column[i] = matrix[i, own]
    for i in range(own + uintp(1), moved):
        matrix[i, own] = matrix[moved, i]
    matrix[own, own] = matrix[moved, moved]
    earlier = panel[0, place:]
    fortran(gemv, (NO, last + 1, pending, minus, panel, stride, earlier, stride, one, column, 1))
    pivot, coefficient = column[own], code[own]
    for row in range(pending + 1):
        panel[row, own] = panel[row, moved]
    state.atoms[own], code[own] = state.atoms[moved], code[moved]
    state.places[state.atoms[own]] = place

    # The root of a pivot that rounding made negative is NaN, and so is every later residual.
    scale = np.float32(1) / np.float32(math.sqrt(pivot))
    weight = coefficient * scale
    for i in range(moved):
        column[i] *= scale
        code[i] -= weight * column[i]
    growth = dictionary.inverse[atom, atom] / pivot
    state.sums[TERMS] += weight * weight * growth
    state.sums[GROWTH] = growth if growth > state.sums[GROWTH] else state.sums[GROWTH]
    pending += 1
    if pending == len(panel):
        fortran(syrk, (UPPER, NO, last, pending, minus, panel, stride, one, matrix, stride))
        pending = 0
    state.counts[LEFT], state.counts[PENDING] = last, pending
