"""Collaborative representation of a face band by band, with covered bands fading out."""

from itertools import pairwise

import numpy as np

from crc3d.classifiers.base import CostClassifier, require_count, require_positive
from crc3d.classifiers.solvers.residuals import unit_rows
from crc3d.classifiers.solvers.ridge import (
    ATOMS_PER_DIMENSION,
    class_directions,
    summing_type,
)
from crc3d.classifiers.solvers.summing import BandSums


class BandCRC(CostClassifier):
    """`SumCRC` on the whole vector, and on each of several equal slices of it.

    Features that run from the top of the face to the bottom make each slice a horizontal band. A
    covered band looks like no face: let t be the training bands' median cosine distance from their
    mean, over the query band's. The band has the weight min(1, tolerance x t)^2, both on its
    own and within the whole. A query that is unusual all over, as in another light, is not marked
    down: t is first divided by that of its more usual bands. The cost of a class is the
    negated sum of the whole's weighted cosine and the bands' mean one.

    Parameters
    ----------
    mu : the weight of the ridge penalty.
    bands : the number of slices.
    tolerance : how many times the usual distance a band may have before it fades.
    """

    def __init__(self, mu: float = 0.03, bands: int = 9, tolerance: float = 1.15) -> None:
        self.mu = mu
        self.bands = bands
        self.tolerance = tolerance

    def check_parameters(self) -> None:
        require_positive("mu", self.mu, 0.03)
        require_count("bands", self.bands, 9)
        require_positive("tolerance", self.tolerance, 1.15)

    def gram_size(self, atoms: int, dimensions: int) -> float:
        """A bound on the Gram matrix's side: with many atoms, the work is among the dimensions."""
        return min(atoms, ATOMS_PER_DIMENSION * dimensions)

    def _working_type(self) -> type[np.floating]:
        return summing_type(len(self.order_) * self.n_features_in_, self.mu)

    def _fit(self, atoms: np.ndarray) -> None:
        mu, dimensions = float(self.mu), atoms.shape[1]
        edges = np.linspace(0, dimensions, min(self.bands, dimensions) + 1).astype(int)
        means = np.empty((2, dimensions), atoms.dtype)
        directions = np.empty((len(self.classes_), 2, dimensions), atoms.dtype)
        means[0], directions[:, 0] = class_directions(atoms, self.bounds_, mu)
        distances = []
        for band in (slice(*ends) for ends in pairwise(edges)):
            rows = unit_rows(atoms[:, band])
            means[1, band], directions[:, 1, band] = class_directions(rows, self.bounds_, mu)
            distances.append(np.median(1 - rows @ unit_rows(means[1, band])))
        self.sums_ = BandSums(means, directions, edges, np.array(distances), self.tolerance)

    def _costs(self, queries: np.ndarray) -> np.ndarray:
        return self.sums_.costs(queries)
