"""Unit rows, and sums, minima and residuals by class for a batch of codes. No image is rebuilt.

||y - X_k'a_k||^2 = y'y - 2 a_k'b_k + a_k'G_k a_k, where b = Xy and G_k = X_k X_k'.
"""

from collections.abc import Iterator

import numpy as np

# Stands for the infinite cost of a class with no coefficient. Adding ranks to it is still exact.
UNUSED_CLASS_COST = 1e12
# Classes are taken a few at a time, so that their codes stay in the processor's cache.
CODES_A_BLOCK = 2**15


def unit_rows(rows: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """Scale each row to unit norm. A zero row stays zero."""
    norms = np.sqrt(np.einsum("...i,...i->...", rows, rows))[..., None]
    return np.divide(rows, np.where(norms > 0, norms, 1), out=out)


def atom_classes(bounds: np.ndarray) -> np.ndarray:
    """The index of each atom's class, of shape (atoms,)."""
    return np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))


def classes_by_size(bounds: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each class size: those classes, and their atoms' indices of shape (classes, size)."""
    sizes = np.diff(bounds)
    for size in np.unique(sizes):
        classes = np.flatnonzero(sizes == size)
        yield classes, bounds[classes, None] + np.arange(size)


def class_sums(values: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Sum the last axis, one entry an atom, within each class. No class may be empty."""
    return np.add.reduceat(values, bounds[:-1], axis=-1)


def regularised(residuals: np.ndarray, code_norms: np.ndarray) -> np.ndarray:
    """The rule of Zhang, Yang and Feng (2011): each residual over the norm of its class's code."""
    unused = code_norms * UNUSED_CLASS_COST <= abs(residuals)
    return np.where(unused, UNUSED_CLASS_COST, residuals / np.where(unused, 1, code_norms))


class ClassResiduals:
    """||y - X_k'a_k|| for every query and class, where class k is `atoms[bounds[k]:bounds[k + 1]]`.

    Atoms and queries may have any norm. A residual near zero is good to about 1e-8.
    """

    def __init__(self, atoms: np.ndarray, bounds: np.ndarray) -> None:
        self.atoms = atoms
        self.bounds = bounds
        self.groups = []
        for classes, members in classes_by_size(bounds):
            blocks = [atoms[bounds[k] : bounds[k + 1]] for k in classes]
            self.groups.append((classes, members, np.stack([x @ x.T for x in blocks])))

    def __call__(
        self, queries: np.ndarray, codes: np.ndarray, correlations: np.ndarray
    ) -> np.ndarray:
        """Residuals (queries, classes), from codes and queries @ atoms.T, both (queries, atoms)."""
        squares = np.empty((len(queries), len(self.bounds) - 1))
        for classes, members, grams in self.groups:
            step = max(CODES_A_BLOCK // max(members.shape[1] * len(queries), 1), 1)
            for start in range(0, len(classes), step):
                block = slice(start, start + step)
                parts = codes.T[members[block]]
                terms = grams[block] @ parts - 2 * correlations.T[members[block]]
                squares[:, classes[block]] = np.einsum("kmq,kmq->qk", terms, parts)
        squares += np.einsum("qd,qd->q", queries, queries)[:, None]
        return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)


def class_minima(values: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """The least of the last axis, one entry an atom, within each class."""
    return np.minimum.reduceat(values, bounds[:-1], axis=-1)


def within_classes(gram: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """`gram` with every entry between two different classes set to 0."""
    owners = atom_classes(bounds)
    return np.where(owners[:, None] == owners, gram, 0)


def gram_residuals(
    gram: np.ndarray,
    correlations: np.ndarray,
    codes: np.ndarray,
    bounds: np.ndarray,
    energies: np.ndarray | float = 1.0,
) -> np.ndarray:
    """||y - X_k'a_k|| of shape (queries, classes). `energies` is y'y, one value or one a query."""
    squares = np.reshape(energies, (-1, 1)) - 2 * class_sums(codes * correlations, bounds)
    for classes, members in classes_by_size(bounds):
        blocks, parts = gram[members[:, :, None], members[:, None, :]], codes.T[members]
        squares[:, classes] += np.einsum("kmq,kmq->qk", blocks @ parts, parts)
    return np.sqrt(np.maximum(squares, 0))
