"""The dual augmented Lagrangian method for the lasso (Yang et al., IEEE TIP 22(8), 2013).

The dual is max y'v - (lam / 2) ||v||^2 subject to X'v = z and |z| <= 1. The code a is the
multiplier of X'v = z. Only X'v is needed, so an iteration is one product with an n x n matrix.
"""

import numpy as np

from crc3d.classifiers.solvers.batch import Rows, iterate, row_dots, warn_unfinished, working_dtype

# The penalty beta sets the speed, not the solution. It is best near the size of a coefficient. One
# value for all queries, where the authors take 0.1 mean|y|, lets them share the matrix.
PENALTY = 0.02


class DalmSolver:
    """Stops when an iteration changes the code by at most `tol` of its norm."""

    def __init__(self, gram: np.ndarray, lam: float, tol: float, max_iter: int) -> None:
        self.lam, self.tol, self.max_iter = lam, tol, max_iter
        values, vectors = np.linalg.eigh(gram)
        values = np.maximum(values, 0)
        shifted = values + lam / PENALTY
        self.inverse = (vectors / shifted) @ vectors.T
        self.smoother = ((vectors * (values / shifted)) @ vectors.T).astype(
            working_dtype(tol, len(gram))
        )

    def codes(self, correlations: np.ndarray) -> np.ndarray:
        offsets = (correlations @ self.inverse / PENALTY).astype(self.smoother.dtype)
        state = np.zeros_like(offsets), np.zeros_like(offsets), offsets
        (scaled,), unfinished = iterate(self._step, state, self.max_iter)
        warn_unfinished("DALM", unfinished, self.max_iter)
        return PENALTY * scaled.astype(np.float64)

    def _step(
        self, scaled: np.ndarray, dual: np.ndarray, offsets: np.ndarray
    ) -> tuple[Rows, np.ndarray]:
        """`scaled` is a / beta, and `dual` is X'v."""
        boxed = np.clip(dual + scaled, -1, 1)
        dual = (boxed - scaled) @ self.smoother
        dual += offsets
        change = np.subtract(dual, boxed, out=boxed)
        scaled += change
        done = row_dots(change, change) <= self.tol**2 * row_dots(scaled, scaled)
        return (scaled, dual, offsets), done
