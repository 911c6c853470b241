"""What both forms of ridge elimination share: orthogonal classes, and the decision at a step."""

from typing import NamedTuple

import numpy as np

from crc3d.classifiers.solvers.residuals import class_sums
from crc3d.runtime.compilation import kernel

# Rounding errors are estimated from the sizes of the terms, then multiplied by this.
ROUNDING = 8 * float(np.finfo(np.float32).eps)
# The error allowed in the residuals that are returned.
KEPT_ERROR = 2e-4
# The residual of a removed class.
GONE = -1.0


class OrthogonalClasses:
    """The dictionary with each class turned onto its principal axes, the longest first.

    A rotation within a class changes neither its residual nor the norm of its code. With atoms
    of length s_i along unit vectors u_i, the squared residual of a class is a sum of squares:
    its squared distance from the query, plus the sum of (u_i'y - s_i a_i)^2.
    """

    def __init__(self, atoms: np.ndarray, bounds: np.ndarray) -> None:
        self.bounds = bounds
        self.atoms = np.empty(atoms.shape)
        for start, end in zip(bounds[:-1], bounds[1:], strict=True):
            members = atoms[start:end]
            axes = np.linalg.eigh(members @ members.T)[1][:, ::-1]
            np.matmul(axes.T.copy(), members, out=self.atoms[start:end])
        self.lengths = np.sqrt(np.einsum("nd,nd->n", self.atoms, self.atoms))

    def precision(self, mu: float) -> float:
        """The relative error to allow for. The float64 part counts only when mu is tiny."""
        return ROUNDING + float(np.finfo(np.float64).eps * self.lengths.max() ** 2 / mu)

    def project(self, queries: np.ndarray) -> Projections:
        """Of queries (n, dimensions)."""
        coordinates = queries @ self.atoms.T
        coordinates /= np.where(self.lengths > 0, self.lengths, 1)
        squares = np.einsum("qd,qd->q", queries, queries)[:, None]
        return Projections(coordinates, squares - class_sums(coordinates**2, self.bounds))

    def residuals(self, projections: Projections, q: int, code: np.ndarray) -> np.ndarray:
        """||y - X_k'a_k|| of shape (classes,), for query q and its code over the turned atoms."""
        misfits = class_sums((projections.coordinates[q] - self.lengths * code) ** 2, self.bounds)
        return np.sqrt(np.maximum(projections.distances[q] + misfits, 0))

    def kept(self, removed: np.ndarray) -> np.ndarray:
        """The indices of the atoms of all other classes."""
        left = np.ones(len(self.bounds) - 1, bool)
        left[removed] = False
        return np.flatnonzero(np.repeat(left, np.diff(self.bounds)))


class Projections(NamedTuple):
    """Each query's coordinates u_i'y, and its squared distance from each class."""

    coordinates: np.ndarray
    distances: np.ndarray


class Record(NamedTuple):
    """The results of a block of queries. `slots[t]` is the stop after t removals, or -1.

    `removed` is (queries, removals), `paths` holds the residuals (queries, stops, classes), and
    `errors` (queries, stops) estimates how far those may be off.
    """

    slots: np.ndarray
    removed: np.ndarray
    paths: np.ndarray
    errors: np.ndarray


@kernel
def worst_class(residuals: np.ndarray) -> tuple[int, float]:
    """The class with the highest residual, and its lead, which is NaN after a breakdown."""
    worst, highest, runner_up = 0, -np.inf, -np.inf
    for k in range(len(residuals)):
        residual = residuals[k]
        if not residual < np.inf:
            return 0, np.nan
        if residual > highest:
            worst, highest, runner_up = k, residual, highest
        elif residual > runner_up:
            runner_up = residual
    return worst, highest - runner_up
