"""The steps of an exact active-set method for the lasso, for one query.

This is Goldfarb and Idnani's method (Mathematical Programming 27, 1983) on the lasso's dual. With
c = b - Ga, every active atom keeps c_i = lam sign(a_i). One coefficient at a time moves, the active
ones follow so that this stays true, and any that reaches zero leaves. An atom that depends on the
active ones pushes one of them out before it joins, so their Gram matrix is never singular.
"""

from typing import NamedTuple

import numpy as np
from numba import uintp

from crc3d.classifiers.solvers.lasso_factor import (
    delete_column,
    empty_factor,
    kernel,
    solve_lower,
    solve_upper,
)

KKT_TOLERANCE = 1e-10
PIVOT_FLOOR = 1e-15
SINGLE_EPSILON = 2.0**-23
TRIES_PER_SCAN = 16
SCANS_PER_ATOM = 100

# The rows of `ActiveSet.vectors`.
VALUES, SIGNS, COLUMN, DIRECTION = range(4)


class ActiveSet(NamedTuple):
    """The solver's memory for one thread. The number of active atoms is passed beside it."""

    factor: np.ndarray
    members: np.ndarray  # The active atoms, in the factor's order.
    vectors: np.ndarray  # By member: its coefficient, its sign, and two rows of scratch.
    closed: np.ndarray  # By atom: whether it is active or barred, and so cannot join.
    estimates: np.ndarray
    candidates: np.ndarray


def empty_active_set(atoms: int) -> ActiveSet:
    return ActiveSet(
        factor=empty_factor(atoms),
        members=np.zeros(atoms, np.uintp),
        vectors=np.zeros((4, atoms)),
        closed=np.zeros(atoms, np.bool_),
        estimates=np.zeros(atoms, np.float32),
        candidates=np.zeros(atoms, np.uintp),
    )


@kernel
def drop(state: ActiveSet, size: int, position: int) -> int:
    """Forget the member at `position`. Returns the new size."""
    members, vectors = state.members, state.vectors
    delete_column(state.factor, size, position, vectors[COLUMN])
    state.closed[members[position]] = False
    for i in range(position, size - 1):
        members[i] = members[i + 1]
        vectors[VALUES, i] = vectors[VALUES, i + 1]
        vectors[SIGNS, i] = vectors[SIGNS, i + 1]
    return size - 1


@kernel
def move(
    gram: np.ndarray, state: ActiveSet, size: int, atom: int, amount: float, joins: bool
) -> int:
    """Change the coefficient of an atom that is outside the factor. Returns the new size.

    If it `joins`, `amount` is its signed violation, and it moves from 0 until that is gone.
    Otherwise it moves by `amount`, and stays outside.
    """
    factor, members, vectors = state.factor, state.members, state.vectors
    column, direction = vectors[COLUMN], vectors[DIRECTION]
    sign, left, moved = (1.0 if amount > 0 else -1.0), abs(amount), 0.0
    for i in range(size):
        column[i] = gram[atom, members[i]]
    solve_lower(factor, size, column)
    while True:
        pivot = gram[atom, atom]
        for i in range(size):
            pivot -= column[i] * column[i]
        pivot = max(pivot, PIVOT_FLOOR * gram[atom, atom])
        rate = pivot if joins else 1.0
        solve_upper(factor, size, column, direction)

        step, blocker = left / rate, -1
        for i in range(size):
            room = max(vectors[SIGNS, i] * vectors[VALUES, i], 0.0)
            speed = vectors[SIGNS, i] * sign * direction[i]
            if step * speed > room:
                step, blocker = room / speed, i
        for i in range(size):
            vectors[VALUES, i] -= sign * step * direction[i]
        moved += step
        if blocker < 0:
            break
        left = max(left - step * rate, 0.0)
        size = drop(state, size, blocker)

    if joins:
        for i in range(size):
            factor[i, size] = column[i]
        factor[size, size] = 1 / np.sqrt(pivot)
        members[size] = atom
        vectors[VALUES, size], vectors[SIGNS, size] = sign * moved, sign
        state.closed[atom] = True
        size += 1
    return size


@kernel
def scan(
    rough_gram: np.ndarray, correlations: np.ndarray, state: ActiveSet, size: int, threshold: float
) -> int:
    """List the open atoms whose |c|, in float32, exceeds `threshold`. Returns their number."""
    estimates, members, values = state.estimates, state.members, state.vectors[VALUES]
    atoms = len(estimates)
    for j in range(atoms):
        estimates[j] = correlations[j]
    for i in range(size):
        value, row = np.float32(values[i]), members[i]
        for j in range(atoms):
            estimates[j] -= value * rough_gram[row, j]
    count = uintp(0)
    for j in range(atoms):
        estimate = abs(estimates[j])
        estimates[count], state.candidates[count] = estimate, j
        count += uintp((estimate > threshold) > state.closed[j])
    return int(np.intp(count))


@kernel
def optimise(
    gram: np.ndarray,
    rough_gram: np.ndarray,
    largest: float,
    correlations: np.ndarray,
    lam: float,
    state: ActiveSet,
    size: int,
) -> int:
    """Add violating atoms until none is left. Returns the new size, or -1 if that never ends.

    A scan of `rough_gram`, the Gram matrix in float32, only proposes atoms, with a margin for its
    worst rounding error. Each is judged in float64. `largest` is the largest entry of `gram`.
    """
    estimates, members, values = state.estimates, state.members, state.vectors[VALUES]
    peak = 0.0
    for j in range(len(correlations)):
        peak = max(peak, abs(correlations[j]))
    for _ in range(SCANS_PER_ATOM * len(correlations)):
        magnitude = peak
        for i in range(size):
            magnitude += largest * abs(values[i])
        margin = (size + 4) * SINGLE_EPSILON * magnitude
        count = scan(rough_gram, correlations, state, size, lam - margin)

        optimal = True
        for tried in range(count):
            if tried >= TRIES_PER_SCAN and not optimal:
                break
            best = 0
            for j in range(count):
                if estimates[j] > estimates[best]:
                    best = j
            estimates[best] = -1
            atom = int(np.intp(state.candidates[best]))
            slope = correlations[atom]
            for i in range(size):
                slope -= gram[atom, members[i]] * values[i]
            if abs(slope) - lam > KKT_TOLERANCE * magnitude:
                violation = slope - lam if slope > 0 else slope + lam
                size = move(gram, state, size, atom, violation, True)
                optimal = False
        if optimal:
            return size
    return -1
