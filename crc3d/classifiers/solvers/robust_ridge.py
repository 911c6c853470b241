"""Ridge coding with reweighted pixels: RRC's L2 form (Yang et al., IEEE TIP 22(5), 2013).

Each round solves min ||w * (y - X'a)||^2 + lam ||w * y|| ||a||^2 by conjugate gradients, from the
last round's code. They run in the basis that whitens the unweighted problem, which is the same as
preconditioning with its inverse and costs no product.
"""

import math

import numpy as np

from crc3d.classifiers.solvers.batch import Rows, iterate, quotient, row_dots, working_dtype

STEEPNESS = 8
MIN_WEIGHT = 1e-3
MAX_CG_STEPS = 200


def pixel_weights(errors: np.ndarray, tau: float) -> np.ndarray:
    """1 / (1 + exp(8 (e^2 / delta - 1))), where a share `tau` of each row has e^2 <= delta."""
    squares = errors**2
    rank = max(math.ceil(tau * squares.shape[1] - 1e-9), 1) - 1
    delta = np.maximum(np.partition(squares, rank, axis=1)[:, rank, None], 1e-20)
    # The cap prevents overflow, and lies far below MIN_WEIGHT.
    weights = 1 / (1 + np.exp(STEEPNESS * np.minimum(squares / delta - 1, 4)))
    return weights * (weights >= MIN_WEIGHT * weights.max(axis=1, keepdims=True))


class RobustRidgeSolver:
    """Stops when a round changes the weights by at most `tol` of their norm.

    A round ends when its whitened gradient is at most `tol` of the weighted residual's norm.
    """

    def __init__(
        self, atoms: np.ndarray, lam: float, tau: float, tol: float, max_iter: int
    ) -> None:
        self.lam, self.tau, self.tol, self.max_iter = float(lam), tau, float(tol), max_iter
        dtype = working_dtype(tol, len(atoms))
        values, vectors = np.linalg.eigh(atoms @ atoms.T)
        scales = 1 / (np.maximum(values, 0) + lam)
        self.basis = (vectors * np.sqrt(scales)).T
        self.whitened = (self.basis @ atoms).astype(dtype)
        self.scales, self.mean = scales.astype(dtype), atoms.mean(axis=0).astype(dtype)

    def solve(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The codes, of shape (queries, atoms), and the final weights, shaped like `queries`."""
        queries = queries.astype(self.whitened.dtype)
        codes = queries @ self.whitened.T
        weights = pixel_weights(queries - self.mean, self.tau)
        state = codes, weights, queries - codes @ self.whitened, queries
        (codes, weights), _ = iterate(self._round, state, self.max_iter, outputs=2)
        return codes @ self.basis, weights.astype(np.float64)

    def _round(
        self, codes: np.ndarray, weights: np.ndarray, errors: np.ndarray, queries: np.ndarray
    ) -> tuple[Rows, np.ndarray]:
        squares = weights**2
        ridge = self.lam * np.sqrt(row_dots(squares, queries**2)) * self.scales
        residual = (squares * errors) @ self.whitened.T - ridge * codes
        state = codes, errors, residual, residual.copy(), squares, ridge
        (codes, errors), _ = iterate(self._cg_step, state, MAX_CG_STEPS, outputs=2)
        updated = pixel_weights(errors, self.tau)
        change = updated - weights
        done = row_dots(change, change) <= self.tol**2 * row_dots(weights, weights)
        return (codes, updated, errors, queries), done

    def _cg_step(self, *state: np.ndarray) -> tuple[Rows, np.ndarray]:
        codes, errors, residual, direction, squares, ridge = state
        size = row_dots(residual, residual)
        pixels = direction @ self.whitened
        image = (squares * pixels) @ self.whitened.T + ridge * direction
        length = quotient(size, row_dots(direction, image))
        codes += length * direction
        errors -= length * pixels
        residual -= length * image
        left = row_dots(residual, residual)
        direction *= quotient(left, size)
        direction += residual
        return state, left <= self.tol**2 * row_dots(squares * errors, errors)
