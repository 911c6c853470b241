"""Nearest neighbour after a learned projection: Eigenfaces, Fisherfaces, CLDA and SDA-L2.

Sb and Sw are the scatter matrices between and within classes, n the samples and K the classes.
"""

import numpy as np
from scipy.linalg import solve

from crc3d.classifiers.base import CostClassifier, require_count, require_positive, require_share
from crc3d.classifiers.solvers.graph_embedding import (
    NULL,
    Span,
    eigenpairs,
    ratio_directions,
    squared_distances,
)
from crc3d.classifiers.solvers.residuals import atom_classes, class_minima, unit_rows


class ProjectionClassifier(CostClassifier):
    """A class costs ||W'(y - x)||^2, for its training sample x nearest to the query y under W.

    A subclass writes `_projection`. After `fit`, W is `projection_`: (features, dimensions).
    """

    def _projection(self, centred: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """W, from the centred atoms and the index of each one's class."""
        raise NotImplementedError

    def _fit(self, atoms: np.ndarray) -> None:
        self.mean_ = atoms.mean(axis=0)
        centred = atoms - self.mean_
        labels = atom_classes(self.bounds_)
        self.projection_ = self._projection(centred, labels)
        self.embedding_ = centred @ self.projection_

    def _costs(self, queries: np.ndarray) -> np.ndarray:
        embedded = (queries - self.mean_) @ self.projection_
        return class_minima(squared_distances(embedded, self.embedding_), self.bounds_)


class SubspaceClassifier(ProjectionClassifier):
    """A projection learned on principal components. A subclass writes `_directions`.

    Parameters
    ----------
    dimensions : the most directions to keep. None is one fewer than the classes.
    energy : the share of the variance that the principal components hold. 1 keeps them all.
    """

    def __init__(self, dimensions: int | None = None, energy: float = 1.0) -> None:
        self.dimensions = dimensions
        self.energy = energy

    def check_parameters(self) -> None:
        if self.dimensions is not None:
            require_count("dimensions", self.dimensions, 40)
        require_share("energy", self.energy, 0.95)

    def _directions(self, samples: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Columns, best first, over the leading columns of `samples`: (samples, components)."""
        raise NotImplementedError

    def _dimensions(self) -> int | None:
        return self.dimensions or max(len(self.classes_) - 1, 1)

    def _projection(self, centred: np.ndarray, labels: np.ndarray) -> np.ndarray:
        span = Span(centred, self.energy)
        if span.coordinates.size == 0:
            # All samples are alike, so every class costs the same.
            return np.empty((centred.shape[1], 0))
        return span.to_features(self._directions(span.coordinates, labels)[:, : self._dimensions()])


class Eigenfaces(SubspaceClassifier):
    """Nearest neighbour on the leading principal components, not whitened.

    Turk and Pentland, "Eigenfaces for recognition", J. Cognitive Neuroscience 3(1), 1991. With
    every component, the labels are those of `NearestNeighbour`.

    Parameters
    ----------
    dimensions : the most components to keep. None sets no limit.
    energy : the share of the variance that the components hold. 1 keeps them all.
    """

    def _dimensions(self) -> int | None:
        return self.dimensions

    def _directions(self, samples: np.ndarray, labels: np.ndarray) -> np.ndarray:
        return np.eye(samples.shape[1])


class Fisherfaces(SubspaceClassifier):
    """PCA to at most n - K components, then the unit directions of largest w'Sb w / w'Sw w.

    Belhumeur, Hespanha and Kriegman, "Eigenfaces vs. Fisherfaces", IEEE TPAMI 19(7), 1997. With
    one sample a class there is no Sw, and the directions are the principal components.

    Parameters
    ----------
    dimensions : the most directions to keep. None is K - 1.
    energy : the share of the variance that PCA keeps. With all n - K components Sw is nearly
        singular, and the directions fit noise.
    """

    def __init__(self, dimensions: int | None = None, energy: float = 0.9) -> None:
        super().__init__(dimensions, energy)

    def _directions(self, samples: np.ndarray, labels: np.ndarray) -> np.ndarray:
        freedom = len(samples) - len(self.classes_)
        if freedom == 0:
            return np.eye(samples.shape[1])
        return _fisher_directions(*_class_scatters(samples[:, :freedom], labels))


class CLDA(SubspaceClassifier):
    """Complete LDA: the null space of Sw by falling w'Sb w, then Fisher's directions in its range.

    Yang and Yang, "Why can LDA be performed in PCA transformed space?", Pattern Recognition
    36(2), 2003. Independent images give a null space of K - 1 dimensions, so the range counts
    only if `dimensions` is larger. The parameters are those of `SubspaceClassifier`.
    """

    def _directions(self, samples: np.ndarray, labels: np.ndarray) -> np.ndarray:
        between, total = _class_scatters(samples, labels)
        values, vectors = eigenpairs(total - between)
        is_null = values <= NULL * total[0, 0]
        null, rest = vectors[:, is_null], vectors[:, ~is_null]
        irregular = null @ eigenpairs(null.T @ between @ null)[1]
        if irregular.shape[1] >= (self._dimensions() or 0):
            return irregular
        regular = rest @ _fisher_directions(rest.T @ between @ rest, rest.T @ total @ rest)
        return np.hstack([irregular, regular])


class SDAL2(ProjectionClassifier):
    """Sparse discriminant analysis: W minimises ||T - XW||^2 + lam sum_i ||row i of W||.

    Shi, Yang, Guo and Lai, "Face recognition by sparse discriminant analysis via joint L2,1-norm
    minimization", Pattern Recognition 47(7), 2014. The penalty switches whole features off. X
    holds the centred samples and T the centred, normalised class indicators. Learning K - 1
    class scores in place of T would only rotate W.

    Parameters
    ----------
    lam : the weight of the penalty, for samples of unit norm.
    iterations : the rounds of reweighted least squares.
    """

    def __init__(self, lam: float = 0.01, iterations: int = 20) -> None:
        self.lam = lam
        self.iterations = iterations

    def check_parameters(self) -> None:
        require_positive("lam", self.lam, 0.01)
        require_count("iterations", self.iterations, 20)

    def _projection(self, centred: np.ndarray, labels: np.ndarray) -> np.ndarray:
        targets = _indicators(labels)
        targets -= targets.mean(axis=0)
        scales = np.ones(centred.shape[1])
        for _ in range(self.iterations):
            projection = scales[:, None] * _ridge(centred * scales, targets, self.lam)
            # The floor lets a feature that was switched off come back.
            scales = np.sqrt(2 * np.hypot(np.linalg.norm(projection, axis=1), 1e-6))
        return projection


def _indicators(labels: np.ndarray) -> np.ndarray:
    """One column of unit norm a class, of shape (samples, classes)."""
    sizes = np.bincount(labels)
    return (labels[:, None] == np.arange(len(sizes))) / np.sqrt(sizes)


def _class_scatters(samples: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sb, and Sb + Sw, which is diagonal for principal components."""
    means = _indicators(labels).T @ samples
    return means.T @ means, np.diag(np.square(samples).sum(axis=0))


def _fisher_directions(between: np.ndarray, total: np.ndarray) -> np.ndarray:
    # Dividing by Sb + Sw gives the same directions as by Sw, and holds where Sw is singular.
    values, vectors = ratio_directions(between, total)
    return unit_rows(vectors[:, values > NULL].T).T


def _ridge(design: np.ndarray, targets: np.ndarray, lam: float) -> np.ndarray:
    """argmin ||targets - design W||^2 + lam ||W||^2, through the smaller Gram matrix."""
    identity = np.eye(min(design.shape))
    if design.shape[0] < design.shape[1]:
        return design.T @ solve(design @ design.T + lam * identity, targets, assume_a="pos")
    return solve(design.T @ design + lam * identity, design.T @ targets, assume_a="pos")
