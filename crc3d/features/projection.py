"""The leading directions of a training dictionary."""

import numpy as np
from scipy.linalg import eigh

# Below one in this many, finding only the wanted directions is faster than finding all.
FEW_DIRECTIONS = 5


def leading_directions(rows: np.ndarray, count: int) -> np.ndarray:
    """Orthonormal columns, at most `count`, that keep the most of the rows' energy.

    The rows are not centred: the classifiers code the vectors themselves, mean face included.
    """
    few_rows = len(rows) < rows.shape[1]
    scatter = rows @ rows.T if few_rows else rows.T @ rows
    size = len(scatter)
    if size > FEW_DIRECTIONS * count:
        energies, vectors = eigh(scatter, subset_by_index=(size - count, size - 1))
    else:
        energies, vectors = (each[..., -count:] for each in np.linalg.eigh(scatter))
    kept = energies > energies[-1] * size * np.finfo(float).eps
    energies, vectors = energies[kept][::-1], vectors[:, kept][:, ::-1]
    return rows.T @ (vectors / np.sqrt(energies)) if few_rows else np.ascontiguousarray(vectors)
