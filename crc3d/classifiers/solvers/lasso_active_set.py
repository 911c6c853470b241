"""The steps of an exact active-set method for the lasso, for one query.

This is Goldfarb and Idnani's method for quadratic programs, applied to the lasso's dual. With
c = b - Ga, every active atom keeps c_i = lam sign(a_i). One coefficient at a time moves, the active
ones follow so that this stays true, and any that reaches zero leaves. An atom that depends on the
active ones pushes one of them out before it joins, so their Gram matrix is never singular.
"""

import math
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from crc3d.classifiers.solvers.lasso_factor import delete_column, solve_lower, solve_upper
from crc3d.runtime.compilation import OPTIONS, kernel, padded_zeros

# A hundredth of what `lasso_codes` promises, which leaves room for rounding in the active atoms.
KKT_TOLERANCE = 1e-12
# A pivot below this share of the atom's squared norm is rounding error.
PIVOT_FLOOR = 1e-15
FLOAT32_ROUNDOFF = 2.0**-24
TRIES_PER_SCAN = 16
MAX_SCANS_PER_ATOM = 100
MAX_CODE_NORM = 1e30

# The rows of `ActiveSet.vectors`.
VALUES, SIGNS, COLUMN, DIRECTION = range(4)


class Problem(NamedTuple):
    """What all queries share."""

    gram: np.ndarray
    rough_gram: np.ndarray  # In float32, with padded rows.
    largest: float  # max|G|
    lam: float


class ActiveSet(NamedTuple):
    """The solver's memory for one thread. The number of active atoms is passed beside it."""

    factor: np.ndarray
    members: np.ndarray  # The active atoms, in the factor's order.
    vectors: np.ndarray  # By member: its coefficient, its sign, and two rows of scratch.
    closed: np.ndarray  # By atom: whether it is active or barred, and so cannot join.
    candidates: np.ndarray  # The atoms that the last scan proposed,
    estimates: np.ndarray  # and their |c|.


def lasso_problem(gram: np.ndarray, lam: float) -> Problem:
    """Prepare a float64 Gram matrix (atoms, atoms) for `optimise`, with its float32 twin."""
    rough_gram = padded_zeros(len(gram), len(gram), np.float32)
    rough_gram[:, : len(gram)] = gram
    return Problem(gram, rough_gram, float(gram.diagonal().max()), float(lam))


def empty_active_set(atoms: int) -> ActiveSet:
    """Memory for codes of up to `atoms` coefficients, with none active."""
    return ActiveSet(
        factor=padded_zeros(atoms + 4, atoms),
        members=padded_zeros(1, atoms, np.uintp)[0],
        vectors=padded_zeros(4, atoms),
        closed=np.zeros(atoms, np.bool_),
        candidates=np.zeros(atoms, np.intp),
        estimates=padded_zeros(1, atoms, np.float32)[0],
    )


@kernel
def optimise(
    problem: Problem, correlations: np.ndarray, state: ActiveSet, size: int, start: int, stop: int
) -> int:
    """Bar atoms `start:stop`, then add violating atoms until none is left.

    Returns the new size, or -1 if it cycles or diverges. To begin a query, clear `state.closed`
    and pass a size of 0. A scan in float32 proposes atoms, with a margin for its worst rounding
    error, and each is then judged in float64.
    """
    gram, lam, members, estimates = problem.gram, problem.lam, state.members, state.estimates
    values, column = state.vectors[VALUES], state.vectors[COLUMN]
    for atom in range(start, stop):
        if state.closed[atom]:
            size = _move(gram, state, size, atom, 0.0)
        state.closed[atom] = True

    for _ in range(MAX_SCANS_PER_ATOM * len(correlations)):
        l1 = 0.0
        for i in range(size):
            l1 += abs(values[i])
        if not l1 < MAX_CODE_NORM:
            break
        # Where |c| is near lam, no partial sum exceeds lam + max|G| ||a||_1 by much.
        margin = (size / 4 + 10) * FLOAT32_ROUNDOFF * (lam + problem.largest * l1)
        count = _scan(problem.rough_gram, correlations, state, size, lam - margin)

        optimal = True
        for tried in range(count):
            if tried >= TRIES_PER_SCAN and not optimal:
                break
            best, top = 0, estimates[0]
            for j in range(count):
                if estimates[j] > top:
                    best, top = j, estimates[j]
            atom, estimates[best] = state.candidates[best], -1
            slope, l1 = correlations[atom], 0.0
            for i in range(size):
                column[i] = gram[atom, members[i]]
                slope -= column[i] * values[i]
                l1 += abs(values[i])
            if abs(slope) - lam > KKT_TOLERANCE * (lam + problem.largest * l1):
                solve_lower(state.factor, size, column)
                violation = slope - lam if slope > 0 else slope + lam
                size = _move(gram, state, size, atom, violation)
                optimal = False
        if optimal:
            return size
    return -1


# The bound on the rounding error of its sums depends on their order.
@register_jitable(**OPTIONS | {"fastmath": {"contract"}})
def _scan(
    rough_gram: np.ndarray, correlations: np.ndarray, state: ActiveSet, size: int, threshold: float
) -> int:
    """List the open atoms whose |c|, in float32, exceeds `threshold`. Returns their number."""
    estimates, members, values = state.estimates, state.members, state.vectors[VALUES]
    for j in range(len(correlations)):
        estimates[j] = correlations[j]
    # Several rows a pass save most of the loads and stores of the estimates.
    for i in range(size, size + 3):
        members[i], values[i] = members[0], 0
    for i in range(0, size, 4):
        a, b, c, d = members[i], members[i + 1], members[i + 2], members[i + 3]
        va, vb = np.float32(values[i]), np.float32(values[i + 1])
        vc, vd = np.float32(values[i + 2]), np.float32(values[i + 3])
        for j in range((len(correlations) + 7) & -8):
            first = va * rough_gram[a, j] + vb * rough_gram[b, j]
            estimates[j] -= first + vc * rough_gram[c, j] + vd * rough_gram[d, j]
    count = 0
    for j in range(len(correlations)):
        estimate = abs(estimates[j])
        estimates[count], state.candidates[count] = estimate, j
        count += (estimate > threshold) > state.closed[j]
    return count


@kernel
def _move(gram: np.ndarray, state: ActiveSet, size: int, atom: int, violation: float) -> int:
    """Let an open atom join, or make an active one leave. Returns the new size.

    A joining coefficient grows until its signed `violation` is gone; row COLUMN must hold the
    column that it would add to the factor. A leaving coefficient shrinks to zero.
    """
    factor, members, vectors = state.factor, state.members, state.vectors
    column, direction = vectors[COLUMN], vectors[DIRECTION]
    joins, amount, dropped = not state.closed[atom], violation, -1
    if not joins:
        for i in range(size):
            column[i] = 0
            if members[i] == atom:
                dropped = i
        for i in range(dropped):
            column[i] = factor[i, dropped]
        column[dropped] = 1 / factor[dropped, dropped]
        amount = -vectors[VALUES, dropped]
    sign, left, moved = (1.0 if amount > 0 else -1.0), abs(amount), 0.0

    while True:
        if dropped >= 0:
            delete_column(factor, size, dropped, column)
            state.closed[members[dropped]] = False
            size -= 1
            for i in range(dropped, size):
                members[i] = members[i + 1]
                vectors[VALUES, i] = vectors[VALUES, i + 1]
                vectors[SIGNS, i] = vectors[SIGNS, i + 1]

        # The pivot is the atom's squared distance from the span of the active ones.
        pivot, floor = gram[atom, atom], PIVOT_FLOOR * gram[atom, atom]
        for i in range(size):
            pivot -= column[i] * column[i]
        pivot = floor if pivot < floor else pivot
        rate = pivot if joins else 1.0
        solve_upper(factor, size, column, direction)

        step, dropped = (left / rate if left > 0 else 0.0), -1
        for i in range(size):
            room = abs(vectors[VALUES, i])
            speed = vectors[SIGNS, i] * sign * direction[i]
            if step * speed > room:
                step, dropped = room / speed, i
        for i in range(size):
            value = vectors[VALUES, i] - sign * step * direction[i]
            # When two reach zero together, rounding may carry one past it.
            vectors[VALUES, i] = value if value * vectors[SIGNS, i] > 0 else 0.0
        left, moved = left - step * rate, moved + step
        if dropped < 0:
            break

    if not joins:
        return size
    for i in range(size):
        factor[i, size] = column[i]
    factor[size, size] = 1 / math.sqrt(pivot)
    members[size], state.closed[atom] = atom, True
    vectors[VALUES, size], vectors[SIGNS, size] = sign * moved, sign
    return size + 1
