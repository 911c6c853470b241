"""Ridge elimination among the dimensions: downdate a small matrix, and solve it by iteration.

The code is a = Xv, where (X'X + mu I) v = y. In coordinates that make the full matrix the
identity, removing class k subtracts Z_k'Z_k, and what is left stays well conditioned. Conjugate
gradients start from the last solution and stop once the worst class is clear of the others.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numba import uintp
from scipy.linalg import cho_solve

from crc3d.classifiers.solvers.elimination.kernels import (
    NO,
    PADDING,
    UPPER,
    add_packed,
    blas_address,
    fortran,
    packed_length,
    packed_product,
    padded,
)
from crc3d.classifiers.solvers.elimination.steps import (
    GONE,
    KEPT_ERROR,
    OrthogonalClasses,
    Projections,
    Record,
    worst_class,
)
from crc3d.classifiers.solvers.residuals import class_sums
from crc3d.classifiers.solvers.ridge import RidgeCoder, lost_in_rounding, ridge_factor
from crc3d.runtime.compilation import aligned_zeros, entry_point, kernel

# Two axes of each class are evaluated at every look. The others are bounded until they matter.
LEADING_AXES = 2
# The first look at a step comes when the error is this share of the recent steps' leads.
FIRST_LOOK = 0.6
MOST_ITERATIONS = 1000
DOWNDATE_CACHE_BYTES = 1 << 28

_SYRK = blas_address("ssyrk")
# The entries of `_State.estimates`.
LOWEST_EIGENVALUE, USUAL_LEAD = 0, 1


class _Dictionary(NamedTuple):
    """`rows` is Z, and `scaled` has each row times its atom's length. Of a class's scaled rows,
    `leading` holds the first two and `reach` is the spectral norm of the others.

    `downdates[k]` is -Z_k'Z_k, packed. `longest` is the greatest length of an atom.
    """

    bounds: np.ndarray
    rows: np.ndarray
    scaled: np.ndarray
    leading: np.ndarray
    reach: np.ndarray
    downdates: np.ndarray
    longest: float
    precision: float


class _State(NamedTuple):
    """`tails[k]` is the norm of class k's misfit beyond its leading axes at `anchors[k]`.

    A residual lies between `floors[k]` and `ceilings[k]`; `heads[k]` is its square less the tail's.
    """

    matrix: np.ndarray
    square: np.ndarray
    vectors: np.ndarray
    heads: np.ndarray
    tails: np.ndarray
    anchors: np.ndarray
    floors: np.ndarray
    ceilings: np.ndarray
    estimates: np.ndarray


class _Block(NamedTuple):
    """The queries. `solutions` (queries, stops, d) is filled as they go."""

    targets: np.ndarray
    coordinates: np.ndarray
    distances: np.ndarray
    first_tails: np.ndarray
    solutions: np.ndarray


class DimensionsForm:
    """Costs some tens of d^2 operations a step for d dimensions, whatever the class size."""

    def __init__(self, classes: OrthogonalClasses, mu: float) -> None:
        self.classes = classes
        self.mu = mu
        atoms, bounds = classes.atoms, classes.bounds
        count, size = len(bounds) - 1, padded(len(atoms.T))
        self.scatter = atoms.T @ atoms
        values, vectors = np.linalg.eigh(self.scatter)
        if values[0] + mu <= 0:
            raise lost_in_rounding(mu)
        self.whitener = np.zeros((len(values), size))
        self.whitener[:, : len(values)] = vectors / np.sqrt(values + mu)
        rows, scaled = aligned_zeros((2, len(atoms), size))
        rows[:] = self.scaled = atoms @ self.whitener
        self.scaled *= classes.lengths[:, None]
        scaled[:] = self.scaled

        cached = min(count, DOWNDATE_CACHE_BYTES // (4 * packed_length(size)))
        downdates = aligned_zeros((cached, packed_length(size)))
        leading, reach = aligned_zeros((count, LEADING_AXES, size)), np.zeros(count)
        square = aligned_zeros((size, size))
        for k in range(count):
            members = slice(bounds[k], bounds[k + 1])
            if k < cached:
                _subtract_class(_SYRK, rows[members], square, downdates[k])
            head, tail = np.split(scaled[members], [LEADING_AXES])
            leading[k, : len(head)] = head
            reach[k] = np.sqrt(np.linalg.eigvalsh(tail @ tail.T).max(initial=0))
        longest = float(classes.lengths.max())
        self.dictionary = _Dictionary(
            bounds, rows, scaled, leading, reach, downdates, longest, classes.precision(mu)
        )

    def exact_code(self, query: np.ndarray, kept: np.ndarray) -> np.ndarray:
        """The float64 code of `query` over the atoms `kept`, from a fresh factorisation."""
        atoms = self.classes.atoms
        if 2 * len(kept) < len(atoms):
            return RidgeCoder(atoms[kept], self.mu).codes(query[None])[0]
        gone = np.delete(atoms, kept, axis=0)
        factor = ridge_factor(self.scatter - gone.T @ gone, self.mu)
        return (atoms @ cho_solve((factor, True), query, check_finite=False))[kept]

    def eliminate(
        self, queries: np.ndarray, projections: Projections, record: Record
    ) -> Iterator[tuple[int, int]]:
        """Fill the record. Yield (query, step) at each close call, for the caller to settle."""
        bounds, (count, _, size) = self.classes.bounds, self.dictionary.leading.shape
        targets = (queries @ self.whitener).astype(np.float32)

        def squared_misfits(solutions: np.ndarray) -> np.ndarray:
            # In float64, so that a query's result does not depend on its place in the block.
            misfits = solutions @ self.scaled.T
            misfits -= projections.coordinates
            return np.square(misfits, out=misfits)

        in_tail = np.arange(bounds[-1]) - np.repeat(bounds[:-1], np.diff(bounds)) >= LEADING_AXES
        tails = np.sqrt(class_sums(squared_misfits(targets) * in_tail, bounds))
        solutions = np.zeros((*record.errors.shape, size), np.float32)
        block = _Block(targets, *projections, tails, solutions)
        state = _State(
            matrix=aligned_zeros(packed_length(size)),
            square=aligned_zeros((size, size)),
            vectors=aligned_zeros((6, size)),
            heads=np.empty(count),
            tails=np.empty(count),
            anchors=aligned_zeros((count, size)),
            floors=np.empty(count),
            ceilings=np.empty(count),
            estimates=np.empty(2),
        )
        given, at = (_SYRK, self.dictionary, state, block, record), 0
        while (at := _advance(*given, at)) < len(queries) * len(record.slots):
            yield divmod(at, len(record.slots))
            at += 1
        # One product for all the queries reads the dictionary once.
        for slot in range(solutions.shape[1]):
            misfits = class_sums(squared_misfits(solutions[:, slot]), bounds)
            record.paths[:, slot] = np.sqrt(abs(projections.distances + misfits))


@entry_point
def _subtract_class(syrk: int, rows: np.ndarray, square: np.ndarray, packed: np.ndarray) -> None:
    count, size = rows.shape
    minus, zero = np.float32(-1), np.float32(0)
    fortran(syrk, (UPPER, NO, size, count, minus, rows, size, zero, square, size))
    add_packed(square, packed)


@kernel
def _look(
    dictionary: _Dictionary, state: _State, block: _Block, q: int, enough: float
) -> tuple[int, float]:
    """The worst class at the current solution, and its lead, or at least `enough` of that."""
    bounds, solution, coordinates = dictionary.bounds, state.vectors[0], block.coordinates[q]
    heads, floors, ceilings, anchors = state.heads, state.floors, state.ceilings, state.anchors
    for k in range(len(heads)):
        if ceilings[k] == GONE:
            continue
        along_first = along_second = moved = np.float32(0)
        for i in range(uintp(len(solution))):
            along_first += dictionary.leading[k, 0, i] * solution[i]
            along_second += dictionary.leading[k, 1, i] * solution[i]
            moved += (solution[i] - anchors[k, i]) * (solution[i] - anchors[k, i])
        first = coordinates[bounds[k]] - along_first
        second = coordinates[bounds[k] + 1] - along_second if bounds[k + 1] > bounds[k] + 1 else 0
        heads[k] = block.distances[q, k] + first * first + second * second
        play = dictionary.reach[k] * math.sqrt(moved)
        most, least = state.tails[k] + play, state.tails[k] - play
        ceilings[k] = math.sqrt(abs(heads[k] + most * most))
        floors[k] = math.sqrt(abs(heads[k] + (least * least if least > 0 else 0)))

    # Evaluate the two highest until their order is known. The others keep their bounds.
    while True:
        worst, lead = worst_class(ceilings)
        k, ceiling = worst, ceilings[worst]
        if not lead - (ceiling - floors[worst]) <= enough:
            return worst, lead - (ceiling - floors[worst])
        if floors[worst] == ceiling:
            ceilings[worst] = GONE
            k, _ = worst_class(ceilings)
            ceilings[worst] = ceiling
            if floors[k] == ceilings[k] or ceilings[k] == GONE:
                return worst, lead
        tail = 0.0
        for atom in range(bounds[k] + LEADING_AXES, bounds[k + 1]):
            along = np.float32(0)
            for i in range(uintp(len(solution))):
                along += dictionary.scaled[atom, i] * solution[i]
            tail += (coordinates[atom] - along) * (coordinates[atom] - along)
        for i in range(uintp(len(solution))):
            anchors[k, i] = solution[i]
        state.tails[k] = math.sqrt(tail)
        floors[k] = ceilings[k] = math.sqrt(abs(heads[k] + tail))


@entry_point
def _advance(
    syrk: int, dictionary: _Dictionary, state: _State, block: _Block, record: Record, first: int
) -> int:
    """Run on from `first`, which counts all queries' steps. Return a close call's, or the end."""
    matrix, vectors, estimates = state.matrix, state.vectors, state.estimates
    solution, misfit, direction, product = vectors[0], vectors[1], vectors[2], vectors[3]
    diagonal, scales = vectors[4], vectors[5]
    size, steps = uintp(len(solution)), len(record.slots)
    for at in range(first, len(block.targets) * steps):
        q, step = at // steps, at % steps
        if step:
            k = record.removed[q, step - 1]
            state.ceilings[k] = GONE
            if k < len(dictionary.downdates):
                for i in range(uintp(len(matrix))):
                    matrix[i] += dictionary.downdates[k, i]
            else:
                rows = dictionary.rows[dictionary.bounds[k] : dictionary.bounds[k + 1]]
                _subtract_class(syrk, rows, state.square, matrix)
        else:
            for i in range(uintp(len(matrix))):
                matrix[i] = 0
            for i in range(size):
                solution[i] = block.targets[q, i]
            for k in range(len(state.tails)):
                state.ceilings[k], state.tails[k] = 0, block.first_tails[q, k]
                for i in range(size):
                    state.anchors[k, i] = solution[i]
            estimates[LOWEST_EIGENVALUE], estimates[USUAL_LEAD] = 1, 0
        offset = 0
        for row in range(len(solution)):
            if not step:
                matrix[offset + row] = 0.5
            diagonal[row] = 2 * matrix[offset + row]
            offset += (row // PADDING + 1) * PADDING
        packed_product(matrix, solution, product)
        for i in range(size):
            misfit[i] = block.targets[q, i] - product[i]
            direction[i] = 0
            scales[i] = np.float32(1) / diagonal[i]

        slot, is_settled, previous = record.slots[step], False, np.float32(1)
        wanted = 0.9 * KEPT_ERROR + (FIRST_LOOK * estimates[USUAL_LEAD] if slot < 0 else 0)
        error = rounding = np.nan
        for _ in range(MOST_ITERATIONS):
            energy = noise = np.float32(0)
            for i in range(size):
                product[i] = misfit[i] * scales[i]
                energy += misfit[i] * product[i]
                noise += solution[i] * solution[i] * scales[i]
            lowest = estimates[LOWEST_EIGENVALUE]
            error = dictionary.longest * math.sqrt(energy / lowest)
            # Rounding the matrix leaves a misfit of its own, in proportion to the solution.
            rounding = dictionary.precision * (1 + math.sqrt(noise / lowest) / 4)
            if not error > wanted:
                if step == steps - 1:
                    break
                record.removed[q, step], lead = _look(
                    dictionary, state, block, q, 2 * (error + rounding)
                )
                if lead > 2 * (error + rounding):
                    is_settled = True
                    estimates[USUAL_LEAD] += (lead - estimates[USUAL_LEAD]) / 4
                    break
                if not error > rounding / 4:
                    break
                wanted = lead / 2.2 if lead / 2.2 > error / 4 else error / 4
                wanted = wanted if wanted < error else error

            ratio, previous = energy / previous, energy
            for i in range(size):
                direction[i] = product[i] + ratio * direction[i]
            packed_product(matrix, direction, product)
            curvature = norm = np.float32(0)
            for i in range(size):
                curvature += direction[i] * product[i]
                norm += direction[i] * direction[i] * diagonal[i]
            length = energy / curvature
            for i in range(size):
                solution[i] += length * direction[i]
                misfit[i] -= length * product[i]
            if curvature < lowest * norm:
                estimates[LOWEST_EIGENVALUE] = curvature / norm
        if slot >= 0:
            record.errors[q, slot] = error + rounding
            for i in range(size):
                block.solutions[q, slot, i] = solution[i]
        if not is_settled and step < steps - 1:
            return at
    return len(block.targets) * steps
