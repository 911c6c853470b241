import numpy as np
import pytest
from lasso_reference import face_like, reference_lasso

from crc3d.classifiers.solvers.lasso import eliminate_lasso, lasso_codes
from crc3d.classifiers.solvers.residuals import unit_rows
from crc3d.errors import Crc3dError


def solve(atoms, queries, lam):
    return lasso_codes(atoms @ atoms.T, queries @ atoms.T, lam)


def assert_optimal(atoms, queries, lam):
    """The KKT conditions at the documented tolerance, from the atoms themselves."""
    codes = solve(atoms, queries, lam)
    slopes = (queries - codes @ atoms) @ atoms.T
    errors = np.where(codes == 0, abs(slopes) - lam, abs(slopes - lam * np.sign(codes)))
    tolerances = 1e-10 * (lam + (atoms**2).sum(axis=1).max() * abs(codes).sum(axis=1))
    np.testing.assert_array_less(errors.max(axis=1), tolerances)
    return codes


def with_variations(atoms, rng):
    """ESRC's dictionary: each atom, and its difference from the mean of its class."""
    classes = atoms.reshape(-1, 3, atoms.shape[1])
    variations = (classes - classes.mean(axis=1, keepdims=True)).reshape(atoms.shape)
    return np.vstack([atoms, unit_rows(variations)])


def near_copies(noise):
    return lambda atoms, rng: np.vstack([atoms, atoms + noise * rng.standard_normal(atoms.shape)])


DICTIONARIES = {
    "plain": lambda atoms, rng: atoms,
    "duplicates": lambda atoms, rng: np.vstack([atoms, atoms, atoms[:5]]),
    "opposites": lambda atoms, rng: np.vstack([atoms, -atoms]),
    "midpoints": lambda atoms, rng: np.vstack([atoms, (atoms[1:] + atoms[:-1]) / 2]),
    "zero atoms": lambda atoms, rng: atoms * (np.arange(len(atoms)) % 3 > 0)[:, None],
    "uneven norms": lambda atoms, rng: atoms * 10 ** rng.uniform(-3, 3, (len(atoms), 1)),
    "rank one": lambda atoms, rng: atoms[:, :1] * atoms[0],
    "one atom": lambda atoms, rng: atoms[:1],
    "variations": with_variations,
    "copies within 1e-5": near_copies(1e-5),
    "copies within 1e-8": near_copies(1e-8),
    "copies within 1e-11": near_copies(1e-11),
}


@pytest.mark.parametrize("lam", [1e-8, 1e-3, 0.1])
@pytest.mark.parametrize("dimensions", [3, 25, 150])
@pytest.mark.parametrize("kind", DICTIONARIES)
def test_codes_meet_the_kkt_conditions(kind, dimensions, lam):
    atoms, _, queries = face_like([3] * 20, dimensions, queries=10)
    atoms = DICTIONARIES[kind](atoms, np.random.default_rng(1))
    codes = assert_optimal(atoms, np.vstack([queries, -queries[:2], atoms[:3]]), lam)
    assert np.count_nonzero(codes, axis=1).max() <= dimensions


@pytest.mark.parametrize("seed", range(20))
def test_exact_ties_do_not_cycle(seed):
    rng = np.random.default_rng(seed)
    atoms, queries = np.split(rng.integers(-1, 2, (70, 2 + seed // 2)).astype(float), [40])
    for lam in (0.01, 0.5, 1):
        assert_optimal(atoms, queries, lam)


@pytest.mark.parametrize("lam", [1e-4, 1e-2])
@pytest.mark.parametrize("dimensions", [20, 200])
def test_codes_match_an_independent_solver(dimensions, lam):
    atoms, _, queries = face_like([3] * 25, dimensions, queries=6)
    expected = np.array([reference_lasso(atoms, query, lam) for query in queries])
    codes = solve(atoms, queries, lam)
    np.testing.assert_allclose(codes, expected, atol=1e-8)
    np.testing.assert_array_equal(codes != 0, expected != 0)


def test_orthonormal_atoms_give_soft_thresholding():
    codes = lasso_codes(np.eye(5, dtype=int), [[3, -2, 1, 0, -1], [0, 0, 0, 0, 0]], 1)
    np.testing.assert_array_equal(codes, [[2, -1, 0, 0, 0], [0, 0, 0, 0, 0]])


def test_a_violation_too_small_for_float32_is_found():
    gram = np.array([[1, 0.9], [0.9, 1]])
    expected = np.array([1, 2e-10])
    codes = lasso_codes(gram, [gram @ expected + 1e-3], 1e-3)
    np.testing.assert_allclose(codes[0], expected, rtol=1e-3)


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_codes_do_not_depend_on_the_unit(scale):
    atoms, _, queries = face_like([3] * 10, 20, queries=4)
    scaled = solve(scale * atoms, scale * queries, 1e-3 * scale**2)
    np.testing.assert_allclose(scaled, solve(atoms, queries, 1e-3), atol=1e-9)


@pytest.mark.parametrize("dimensions", [40, 400])
def test_warm_starts_do_not_drift_over_many_removals(dimensions):
    atoms, labels, queries = face_like([2] * 150, dimensions, queries=3)
    bounds, stops = np.arange(0, 301, 2), np.array([135])
    removed, residuals = eliminate_lasso(atoms, atoms @ atoms.T, bounds, queries, 1e-3, stops)
    for query, gone, warm in zip(queries, removed, residuals[0], strict=True):
        kept = atoms[~np.isin(labels, gone)]
        parts = (solve(kept, query[None], 1e-3).T * kept).reshape(15, 2, -1).sum(axis=1)
        cold = np.linalg.norm(query - parts, axis=1)
        np.testing.assert_allclose(np.delete(warm, gone), cold, atol=1e-11, rtol=0)


def test_divergence_is_an_error_and_not_a_code():
    with pytest.raises(Crc3dError, match="did not converge"):
        lasso_codes(np.zeros((2, 2)), [[1, 0]], 0.1)


def test_no_queries_give_no_codes():
    assert lasso_codes(np.eye(3), np.empty((0, 3)), 0.1).shape == (0, 3)
