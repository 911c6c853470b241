"""Class residuals and linear codes for solvers that hold G = XX' and b = Xy, but no images."""

import numpy as np
from scipy.linalg import cho_solve

from crc3d.classifiers.solvers.residuals import class_sums, classes_by_size
from crc3d.classifiers.solvers.ridge import ridge_factor


def ridge_inverse(gram: np.ndarray, mu: float) -> np.ndarray:
    """(gram + mu I)^-1. For many queries one product with it beats two triangular solves."""
    return cho_solve((ridge_factor(gram.copy(), mu), True), np.eye(len(gram)), check_finite=False)


def within_classes(gram: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """`gram` with every entry between two different classes set to 0."""
    owners = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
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
