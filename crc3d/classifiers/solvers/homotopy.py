"""The homotopy method for the lasso (Osborne, Presnell and Turlach, IMA J. Numer. Anal., 2000).

The solution is piecewise linear in the penalty. This follows it from max|b|, where the code is
zero, down to lam. At each breakpoint one atom joins the active set or leaves it.
"""

import math

import numpy as np

from crc3d.classifiers.solvers.batch import working_dtype
from crc3d.classifiers.solvers.lasso_factor import delete_column, solve_lower, solve_upper
from crc3d.runtime.compilation import entry_point, kernel, padded_zeros
from crc3d.runtime.threads import map_query_blocks

# An atom this close to the span of the active ones, in squared distance, cannot join them.
PIVOT_FLOOR = 1e-11
OPEN, ACTIVE, DEPENDENT = range(3)


class HomotopySolver:
    """Stops where the path reaches lam (1 + `tol`). `max_iter` counts breakpoints."""

    def __init__(self, gram: np.ndarray, lam: float, tol: float, max_iter: int) -> None:
        self.gram, self.end, self.max_iter = gram, float(lam * (1 + tol)), int(max_iter)
        self.rough_gram = gram.astype(working_dtype(tol, len(gram)))

    def codes(self, correlations: np.ndarray) -> tuple[np.ndarray, int]:
        """Codes from the correlations Xy, both (queries, atoms), and how many are unfinished."""
        codes, unfinished = zip(*map_query_blocks(self._block, correlations), strict=True)
        return np.concatenate(codes), sum(unfinished)

    def _block(self, correlations: np.ndarray) -> tuple[np.ndarray, int]:
        atoms = len(self.gram)
        memory = (
            padded_zeros(atoms + 4, atoms),
            padded_zeros(5, atoms),
            np.zeros(atoms + 4, np.uintp),
            np.zeros(atoms, np.uint8),
            np.zeros(atoms, self.rough_gram.dtype),
            np.zeros(atoms + 4, self.rough_gram.dtype),
            np.zeros(atoms),
        )
        codes = np.zeros(correlations.shape)
        finished = sum(
            _follow(self.gram, self.rough_gram, slopes, self.end, self.max_iter, memory, code)
            for slopes, code in zip(correlations.copy(), codes, strict=True)
        )
        return codes, len(codes) - finished


@entry_point
def _follow(
    gram: np.ndarray,
    rough_gram: np.ndarray,
    slopes: np.ndarray,
    end: float,
    max_iter: int,
    memory: tuple[np.ndarray, ...],
    code: np.ndarray,
) -> bool:
    """Fill `code`, which comes as zeros, and keep `slopes` at b - Ga. Returns whether it ended."""
    factor, vectors, members, status, rates, weights, urgency = memory
    # `half` solves R'half = signs, so that a direction costs one triangular solve.
    signs, half, direction, column = vectors[0], vectors[1], vectors[2], vectors[3]
    size, level = 0, 0.0
    for j in range(len(slopes)):
        status[j], level = OPEN, max(level, abs(slopes[j]))
    for _ in range(max_iter):
        if level <= end:
            return True
        solve_upper(factor, size, half, direction)
        _combine_rows(rough_gram, members, direction, size, weights, rates)

        step, leaving = level - end, -1
        joining = _next_to_join(slopes, rates, status, level, urgency)
        if urgency[joining] * step > 1:
            step = 1 / urgency[joining]
        else:
            joining = -1
        for i in range(size):
            room, speed = abs(code[members[i]]), -signs[i] * direction[i]
            if step * speed > room:
                step, leaving = room / speed, i
        for i in range(size):
            code[members[i]] += step * direction[i]
        for j in range(len(slopes)):
            slopes[j] -= step * rates[j]
        level -= step

        if leaving >= 0:
            code[members[leaving]], status[members[leaving]] = 0, OPEN
            delete_column(factor, size, leaving, half)
            size -= 1
            for i in range(leaving, size):
                members[i], signs[i] = members[i + 1], signs[i + 1]
            for j in range(len(slopes)):
                status[j] = ACTIVE if status[j] == ACTIVE else OPEN
        elif joining >= 0:
            for i in range(size):
                column[i] = gram[joining, members[i]]
            solve_lower(factor, size, column)
            sign = 1.0 if slopes[joining] > 0 else -1.0
            pivot, known = gram[joining, joining], 0.0
            for i in range(size):
                pivot -= column[i] * column[i]
                known += column[i] * half[i]
            status[joining] = DEPENDENT
            if pivot > PIVOT_FLOOR:
                for i in range(size):
                    factor[i, size] = column[i]
                factor[size, size] = 1 / math.sqrt(pivot)
                half[size] = (sign - known) * factor[size, size]
                members[size], signs[size], status[joining] = joining, sign, ACTIVE
                size += 1
        else:
            return True
    return False


@kernel
def _combine_rows(
    gram: np.ndarray,
    members: np.ndarray,
    direction: np.ndarray,
    size: int,
    weights: np.ndarray,
    rates: np.ndarray,
) -> None:
    """rates = G d, in the precision of `gram`. Four rows a pass save loads and stores."""
    for i in range(size + 3):
        weights[i] = direction[i] if i < size else 0
    for j in range(len(rates)):
        rates[j] = 0
    for i in range(0, size, 4):
        a, b, c, d = members[i], members[i + 1], members[i + 2], members[i + 3]
        wa, wb, wc, wd = weights[i], weights[i + 1], weights[i + 2], weights[i + 3]
        for j in range(len(rates)):
            rates[j] += wa * gram[a, j] + wb * gram[b, j] + wc * gram[c, j] + wd * gram[d, j]


@kernel
def _next_to_join(
    slopes: np.ndarray, rates: np.ndarray, status: np.ndarray, level: float, urgency: np.ndarray
) -> int:
    """The open atom whose |slope| first meets the falling level. `urgency` is 1 / that step."""
    least = 1e-14 * level
    for j in range(len(slopes)):
        rising = (1 - rates[j]) / max(level - slopes[j], least)
        falling = (1 + rates[j]) / max(level + slopes[j], least)
        urgency[j] = max(rising, falling) * (status[j] == OPEN)
    first, top = 0, urgency[0]
    for j in range(len(slopes)):
        if urgency[j] > top:
            first, top = j, urgency[j]
    return first
