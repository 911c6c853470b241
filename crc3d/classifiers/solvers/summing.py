"""What `SumCRC` and `BandCRC` keep of their training: a direction a class, as plain arrays.

Nothing here loads scikit-learn or SciPy, so a gallery with a stored fit answers without them.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from crc3d.classifiers.solvers.residuals import class_minima, unit_rows

FEW_ROWS = 2
# A part of this size stays in the processor's cache from one row to the next.
CACHED_BYTES = 8 << 20


class Sums(NamedTuple):
    """`directions` is (classes, dimensions). `atoms` are kept only if `nearest` is above 0."""

    mean: np.ndarray
    directions: np.ndarray
    atoms: np.ndarray
    bounds: np.ndarray
    nearest: float

    def costs(self, queries: np.ndarray) -> np.ndarray:
        """(queries, classes), for queries of unit norm."""
        centred = np.subtract(queries, self.mean, dtype=self.mean.dtype)
        costs = 1 - _products(unit_rows(centred, out=centred), self.directions)
        if self.nearest:
            costs += self.nearest * class_minima(1 - queries @ self.atoms.T, self.bounds)
        return costs


class BandSums(NamedTuple):
    """`means` (2, dimensions) and `directions` (classes, 2, dimensions) are the whole vector's, and
    then the bands'. Band i is `edges[i]:edges[i + 1]`, and `distances[i]` is usual for it."""

    means: np.ndarray
    directions: np.ndarray
    edges: np.ndarray
    distances: np.ndarray
    tolerance: float

    def costs(self, queries: np.ndarray) -> np.ndarray:
        """(queries, classes), for queries of unit norm."""
        bands = [slice(*ends) for ends in pairwise(self.edges)]
        centred = np.empty((len(queries), *self.means.shape), self.means.dtype)
        whole, apart = centred.swapaxes(0, 1)
        whole[:] = queries
        distances, lengths = np.empty((2, len(queries), len(bands)))
        for at, band in enumerate(bands):
            rows, mean = unit_rows(whole[:, band], out=apart[:, band]), self.means[1, band]
            distances[:, at] = 1 - rows @ unit_rows(mean)
            rows -= mean
            lengths[:, at] = np.sqrt(np.vecdot(rows, rows))
        usual = (self.distances + 1e-9) / (distances.clip(0) + 1e-9)
        usual /= np.minimum(np.quantile(usual, 0.75, axis=1, keepdims=True), 1)
        weights = np.minimum(self.tolerance * usual, 1) ** 2
        whole -= self.means[0]
        length = np.sqrt(np.vecdot(whole, whole))[:, None]
        norms = np.stack(np.broadcast_arrays(length, len(bands) * lengths), axis=1)
        scales = (weights[:, None] / np.where(norms > 0, norms, 1)).astype(centred.dtype)
        for at, band in enumerate(bands):
            centred[:, :, band] *= scales[:, :, at, None]
        directions = self.directions.reshape(len(self.directions), -1)
        return -_products(centred.reshape(len(queries), -1), directions)


def _products(rows: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """rows @ directions.T. For the halves of one face, BLAS would first copy all the directions."""
    if len(rows) > FEW_ROWS:
        return (rows @ directions.T).astype(float)
    parts = np.array_split(directions, -(-directions.nbytes // CACHED_BYTES))
    return np.hstack([np.matvec(part, rows) for part in parts], dtype=float)
