"""Subspaces that keep neighbours together: LPP, OLPP, MFA and SODSP.

F holds the training samples in their principal components, one a row. For a graph A, D is the
diagonal matrix of its row sums and L(A) = D - A.
"""

import numpy as np

from crc3d.classifiers.base import require_count, require_positive
from crc3d.classifiers.solvers.graph_embedding import (
    NO_SCATTER,
    eigenpairs,
    neighbour_graph,
    orthogonal_ratio_directions,
    ratio_directions,
    scatter,
    squared_distances,
)
from crc3d.classifiers.solvers.residuals import unit_rows
from crc3d.classifiers.subspace import SubspaceClassifier


class LPP(SubspaceClassifier):
    """Locality preserving projections: minimise w'F'L(A)Fw subject to w'F'DFw = 1.

    He, Yan, Hu, Niyogi and Zhang, "Face recognition using Laplacianfaces", IEEE TPAMI 27(3),
    2005. A links the samples of one class, each to itself too, by exp(-d^2 / 2t^2), where t is
    the mean distance d of two samples. Directions keep the constraint's scale: K - 1 of them can
    tie, and rescaling those would make the labels depend on the basis that LAPACK returns. The
    parameters are those of `SubspaceClassifier`.
    """

    def _directions(self, samples: np.ndarray, labels: np.ndarray) -> np.ndarray:
        return ratio_directions(*_locality_ratio(samples, labels))[1]


class OLPP(SubspaceClassifier):
    """`LPP` with each direction of unit norm and orthogonal to the earlier ones.

    Cai, He, Han and Zhang, "Orthogonal Laplacianfaces for face recognition", IEEE TIP 15(11),
    2006. On independent images, at the defaults, it spans the same space as `CLDA`. The
    parameters are those of `SubspaceClassifier`.
    """

    def _directions(self, samples: np.ndarray, labels: np.ndarray) -> np.ndarray:
        count = self._dimensions() or samples.shape[1]
        return orthogonal_ratio_directions(*_locality_ratio(samples, labels), count)


class MFA(SubspaceClassifier):
    """Marginal Fisher analysis: unit directions of largest w'F'L(B)Fw / w'(F'L(A)F + rI)w.

    Yan, Xu, Zhang, Zhang, Yang and Lin, "Graph embedding and extensions", IEEE TPAMI 29(1), 2007.
    The ridge r takes the place of their PCA to n - K components.

    Parameters
    ----------
    dimensions, energy : see `SubspaceClassifier`.
    neighbours : A links each sample to this many nearest of its own class.
    pairs : B links, for each class, this many closest pairs of a member and an outsider.
    ridge : r, as a multiple of the mean eigenvalue of F'L(A)F.
    """

    def __init__(
        self,
        dimensions: int | None = None,
        energy: float = 1.0,
        neighbours: int = 5,
        pairs: int = 20,
        ridge: float = 1.0,
    ) -> None:
        super().__init__(dimensions, energy)
        self.neighbours = neighbours
        self.pairs = pairs
        self.ridge = ridge

    def check_parameters(self) -> None:
        super().check_parameters()
        require_count("neighbours", self.neighbours, 5)
        require_count("pairs", self.pairs, 20)
        require_positive("ridge", self.ridge, 1.0)

    def _directions(self, samples: np.ndarray, labels: np.ndarray) -> np.ndarray:
        distances = squared_distances(samples, samples)
        same = labels[:, None] == labels
        within = scatter(samples, neighbour_graph(distances, same, self.neighbours))
        margin = scatter(samples, _margin_graph(distances, labels, self.pairs))
        # With one sample a class the ridge stands alone, and its size makes no difference.
        mean_eigenvalue = max(within.diagonal().mean(), 1e-8 * np.square(samples).mean())
        within += self.ridge * mean_eigenvalue * np.eye(len(within))
        return unit_rows(ratio_directions(margin, within)[1].T).T


class SODSP(SubspaceClassifier):
    """Orthonormal directions of largest w'(SN - kappa SL)w: non-local less local scatter.

    A stand-in for Chen and Xu, "Supervised orthogonal discriminant subspace projects learning for
    face recognition", Neural Networks 50, 2014: the outline is theirs, the weights are not. Let
    h = exp(-d^2 / mean d^2) for samples at distance d. A is h within a class, h(1 - h) between
    neighbours of different classes, and 0 elsewhere. SL is F'L(A)F over the sum of A, and SN the
    same for 1 - A.

    Parameters
    ----------
    dimensions, energy : see `SubspaceClassifier`.
    neighbours : how many nearest samples count as neighbours. None is the mean class size less 1.
    kappa : the weight of the local scatter.
    """

    def __init__(
        self,
        dimensions: int | None = None,
        energy: float = 1.0,
        neighbours: int | None = None,
        kappa: float = 2.0,
    ) -> None:
        super().__init__(dimensions, energy)
        self.neighbours = neighbours
        self.kappa = kappa

    def check_parameters(self) -> None:
        super().check_parameters()
        if self.neighbours is not None:
            require_count("neighbours", self.neighbours, 2)
        require_positive("kappa", self.kappa, 2.0)

    def _directions(self, samples: np.ndarray, labels: np.ndarray) -> np.ndarray:
        distances = squared_distances(samples, samples)
        others = ~np.eye(len(samples), dtype=bool)
        heat = np.exp(-distances / distances[others].mean())
        count = self.neighbours or len(samples) // len(self.classes_) - 1
        near = neighbour_graph(distances, others, count)
        local = np.where(labels[:, None] == labels, heat, near * heat * (1 - heat)) * others
        graph = _unit_sum((1 - local) * others) - self.kappa * _unit_sum(local)
        return eigenpairs(scatter(samples, graph))[1]


def _locality_ratio(samples: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """F'AF and F'DF. Their ratio is largest where that of F'L(A)F and F'DF is least."""
    distances = squared_distances(samples, samples)
    width = np.sqrt(distances[~np.eye(len(samples), dtype=bool)]).mean()
    graph = np.exp(-distances / (2 * width**2)) * (labels[:, None] == labels)
    return samples.T @ (graph @ samples), (samples.T * graph.sum(axis=1)) @ samples


def _margin_graph(distances: np.ndarray, labels: np.ndarray, pairs: int) -> np.ndarray:
    links = np.zeros(distances.shape, dtype=bool)
    for label in np.unique(labels):
        inside, outside = np.flatnonzero(labels == label), np.flatnonzero(labels != label)
        block = distances[np.ix_(inside, outside)]
        rows, columns = np.unravel_index(block.argsort(None, "stable")[:pairs], block.shape)
        links[inside[rows], outside[columns]] = True
    return links | links.T


def _unit_sum(graph: np.ndarray) -> np.ndarray:
    return graph / max(graph.sum(), NO_SCATTER)
