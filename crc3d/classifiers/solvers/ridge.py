"""Ridge coding: the code a of a query y minimises ||y - X'a||^2 + mu ||a||^2, atoms in X's rows."""

from typing import Any

import numpy as np
from scipy.linalg import LinAlgError, cho_factor, cho_solve
from scipy.linalg.blas import get_blas_funcs
from scipy.linalg.lapack import dposv

from crc3d.classifiers.solvers.residuals import ClassResiduals, class_sums, regularised, unit_rows
from crc3d.errors import UsageError

# With more atoms a dimension than this, elimination is faster among the dimensions.
ATOMS_PER_DIMENSION = 3.5
# Single precision is twice as fast. It pays from this many values in a dictionary, and from this
# ridge up it moves a cosine by about 1e-5.
SINGLE_PRECISION_VALUES, SINGLE_PRECISION_MU = 2**19, 0.01


def lost_in_rounding(mu: float) -> UsageError:
    """The error for a ridge too small to keep dependent atoms solvable in float64."""
    return UsageError(f"mu={mu:g} is lost in rounding on these samples. Try mu=0.01.")


def ridge_factor(gram: np.ndarray, mu: float) -> np.ndarray:
    """The Cholesky factor of gram + mu I, in the lower triangle.

    It reads only the upper triangle of `gram`, and overwrites it.
    """
    gram[np.diag_indices_from(gram)] += mu
    try:
        # The transpose is the same matrix in LAPACK's order, which saves a copy.
        return cho_factor(gram.T, lower=True, overwrite_a=True, check_finite=False)[0]
    except LinAlgError:
        raise lost_in_rounding(mu) from None


class RidgeCoder:
    """Codes any number of queries from one factorisation, of the smaller of XX' and X'X.

    Coding uses SciPy's BLAS, as the factorisation must. NumPy has a BLAS of its own, whose threads
    spin for a while after each call and take cores from SciPy's. So `scipy_only` makes the Gram
    matrix there too. That holds the GIL, and does not suit a caller that works in threads.
    """

    def __init__(self, atoms: np.ndarray, mu: float, scipy_only: bool = False) -> None:
        self.atoms = np.ascontiguousarray(atoms)
        self.few_atoms = atoms.shape[0] <= atoms.shape[1]
        if scipy_only:
            gram = self._blas("syrk")(1.0, self.atoms.T, trans=self.few_atoms, lower=True).T
        else:
            gram = atoms @ atoms.T if self.few_atoms else atoms.T @ atoms
        self.factor = ridge_factor(gram, mu)

    def correlations(self, rows: np.ndarray) -> np.ndarray:
        """rows @ atoms.T, stored atom by atom, so that a class's part is one run of memory."""
        return self._blas("gemm")(1.0, rows.T, self.atoms.T, trans_a=True)

    def codes(self, queries: np.ndarray, correlations: np.ndarray | None = None) -> np.ndarray:
        """Codes of shape (queries, atoms). Pass the queries' `correlations` if at hand."""
        if not self.few_atoms:
            return self._blas("gemm")(1.0, self._solve(queries), self.atoms.T)
        return self._solve(self.correlations(queries) if correlations is None else correlations)

    def summing_directions(self, bounds: np.ndarray) -> np.ndarray:
        """(classes, dimensions): a query's product with row k is the sum of class k's code."""
        if self.few_atoms:
            members = np.eye(len(bounds) - 1, dtype=self.atoms.dtype).repeat(np.diff(bounds), 1)
            return self._blas("gemm")(1.0, self.atoms.T, self._solve(members), trans_b=True).T
        return self._solve(np.add.reduceat(self.atoms, bounds[:-1]))

    def _solve(self, rows: np.ndarray) -> np.ndarray:
        half = self._blas("trsm")(1.0, self.factor, rows, side=1, lower=True, trans_a=True)
        return self._blas("trsm")(1.0, self.factor, half, side=1, lower=True, overwrite_b=True)

    def _blas(self, name: str) -> Any:
        return get_blas_funcs(name, dtype=self.atoms.dtype)


def summing_type(values: int, mu: float) -> type[np.floating]:
    """For `class_directions` of this many values: float32 where it pays and the ridge allows it."""
    is_rough = values >= SINGLE_PRECISION_VALUES and mu >= SINGLE_PRECISION_MU
    return np.float32 if is_rough else np.float64


def class_directions(
    atoms: np.ndarray, bounds: np.ndarray, mu: float
) -> tuple[np.ndarray, np.ndarray]:
    """The atoms' mean, and the unit `summing_directions` of the atoms less that, at unit norm."""
    mean = atoms.mean(axis=0, dtype=float).astype(atoms.dtype)
    centred = atoms - mean
    coder = RidgeCoder(unit_rows(centred, out=centred), mu, scipy_only=True)
    return mean, unit_rows(coder.summing_directions(bounds))


class RidgeCosts:
    """CRC's cost of every class, from one coding of each query."""

    def __init__(self, atoms: np.ndarray, bounds: np.ndarray, mu: float) -> None:
        self.coder = RidgeCoder(atoms, mu, scipy_only=True)
        self.residuals = ClassResiduals(atoms, bounds)

    def __call__(self, queries: np.ndarray, regularise: bool) -> np.ndarray:
        """Residuals (queries, classes), each divided by the norm of its code if `regularise`."""
        correlations = self.coder.correlations(queries)
        codes = self.coder.codes(queries, correlations)
        residuals = self.residuals(queries, codes, correlations)
        if not regularise:
            return residuals
        return regularised(residuals, np.sqrt(class_sums(codes**2, self.residuals.bounds)))


def ridge_inverse(gram: np.ndarray, mu: float) -> np.ndarray:
    """(gram + mu I)^-1. For many queries one product with it beats two triangular solves."""
    return cho_solve((ridge_factor(gram.copy(), mu), True), np.eye(len(gram)), check_finite=False)


def selected_codes(
    gram: np.ndarray, correlations: np.ndarray, selection: np.ndarray, mu: float
) -> np.ndarray:
    """Each query's ridge code on its selected atoms, and 0 elsewhere: (queries, atoms).

    `gram` is XX', and a row of `correlations` is Xy. The boolean `selection` is shaped like
    `correlations`, and marks at least one atom for each query.
    """
    entries, codes = gram.ravel(), np.zeros(correlations.shape)
    for code, query, selected in zip(codes, correlations, selection, strict=True):
        atoms = selected.nonzero()[0]
        system = entries.take(atoms[:, None] * len(gram) + atoms)
        system.ravel()[:: len(atoms) + 1] += mu
        # The transpose is the same matrix in LAPACK's order, which saves a copy.
        _, code[atoms], failed = dposv(system.T, query[atoms], lower=True, overwrite_a=True)
        if failed:
            raise lost_in_rounding(mu)
    return codes


def absent_last(costs: np.ndarray, selection: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """`costs`, with the classes that have no selected atom put behind all others."""
    present = np.logical_or.reduceat(selection, bounds[:-1], axis=1)
    return np.where(present, costs, costs.max(axis=1, keepdims=True) + 1)


def lowest_share(errors: np.ndarray, share: float) -> np.ndarray:
    """Mark the round(share x columns) lowest entries of each row, and at least one."""
    count = max(1, round(share * errors.shape[1]))
    marks = np.zeros(errors.shape, dtype=bool)
    np.put_along_axis(marks, np.argpartition(errors, count - 1, axis=1)[:, :count], True, axis=1)
    return marks
