"""The elimination loop of the 3DPD-CRC paper (Fig. 3) for ridge codes, exact or coarse."""

from functools import partial

import numpy as np

from crc3d.classifiers.solvers.elimination.atoms import AtomsForm
from crc3d.classifiers.solvers.elimination.dimensions import DimensionsForm
from crc3d.classifiers.solvers.elimination.steps import (
    GONE,
    KEPT_ERROR,
    OrthogonalClasses,
    Projections,
    Record,
)
from crc3d.classifiers.solvers.residuals import class_sums, regularised
from crc3d.classifiers.solvers.ridge import (
    ATOMS_PER_DIMENSION,
    RidgeCoder,
    RidgeCosts,
    selected_codes,
)
from crc3d.runtime.threads import map_query_blocks

# Bounds the (queries, atoms) arrays of one block.
CODES_A_BLOCK = 4_000_000


class RidgeElimination:
    """The exact loop, one class a step: fast steps in float32, and close calls in float64.

    The atoms are sorted by class: class k is `bounds[k]:bounds[k + 1]`.
    """

    def __init__(self, atoms: np.ndarray, bounds: np.ndarray, mu: float) -> None:
        self.classes = OrthogonalClasses(atoms, bounds)
        many_atoms = atoms.shape[0] > ATOMS_PER_DIMENSION * atoms.shape[1]
        self.form = DimensionsForm(self.classes, mu) if many_atoms else AtomsForm(self.classes, mu)

    def __call__(
        self, queries: np.ndarray, stops: np.ndarray, regularise: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """The removed classes (queries, stops[-1]) and the costs (stops, queries, classes)."""
        blocks = map_query_blocks(partial(self._block, stops=stops, regularise=regularise), queries)
        removed, paths = (np.concatenate(parts) for parts in zip(*blocks, strict=True))
        return removed, paths.transpose(1, 0, 2)

    def _block(
        self, queries: np.ndarray, stops: np.ndarray, regularise: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        slots = np.full(stops[-1] + 1, -1)
        slots[stops] = np.arange(len(stops))
        removed = np.empty((len(queries), stops[-1]), np.int64)
        paths = np.empty((len(queries), len(stops), len(self.classes.bounds) - 1))
        record = Record(slots, removed, paths, np.empty(paths.shape[:2]))
        projections = self.classes.project(queries)
        exact = partial(self._exact, queries, projections)
        with np.errstate(all="ignore"):  # A breakdown is a close call, and is solved afresh.
            for q, step in self.form.eliminate(queries, projections, record):
                removed[q, step] = exact(q, removed[q, :step])[0].argmax()
        for slot, stop in enumerate(stops):
            np.put_along_axis(paths[:, slot], removed[:, :stop], np.inf, axis=1)
        best = np.sort(paths, axis=2)[..., :2]
        is_clear = (best[..., 1:] > best[..., :1] + 2 * record.errors[..., None]).all(axis=2)
        is_clear &= (record.errors < KEPT_ERROR) & ~np.isnan(paths).any(axis=2)
        # The float32 error estimates do not cover a division by a small norm.
        for q, slot in np.argwhere(~is_clear | regularise).tolist():
            residuals, norms = exact(q, removed[q, : stops[slot]])
            paths[q, slot] = regularised(residuals, norms) if regularise else residuals
        return removed, paths

    def _exact(
        self, queries: np.ndarray, projections: Projections, q: int, removed: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each class's residual and code norm without the `removed` ones, afresh in float64."""
        code, kept = np.zeros(len(self.classes.atoms)), self.classes.kept(removed)
        # A zero query is a close call at every step, and has no code to solve for.
        if queries[q].any():
            code[kept] = self.form.exact_code(queries[q], kept)
        residuals = self.classes.residuals(projections, q, code)
        residuals[removed] = GONE
        return residuals, np.sqrt(class_sums(code**2, self.classes.bounds))


class CoarseElimination:
    """Drops the share `step` of the remaining classes, the worst first, before each new coding.

    It needs about log(classes) solves a query, where the exact loop needs one a class.
    """

    def __init__(self, first: RidgeCosts, mu: float, step: float) -> None:
        self.first, self.mu, self.step = first, mu, step
        self.atoms, self.bounds = first.residuals.atoms, first.residuals.bounds
        self.gram = self.atoms @ self.atoms.T if len(self.atoms) <= self.atoms.shape[1] else None

    def __call__(
        self, queries: np.ndarray, stops: np.ndarray, regularise: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """The removed classes (queries, stops[-1]) and the costs (stops, queries, classes)."""
        work = partial(self._block, stops=stops, regularise=regularise)
        parts = np.array_split(queries, -(-len(queries) * len(self.atoms) // CODES_A_BLOCK))
        blocks = [block for part in parts if len(part) for block in map_query_blocks(work, part)]
        removed, paths = zip(*blocks, strict=True)
        return np.concatenate(removed), np.concatenate(paths, axis=1)

    def _block(
        self, queries: np.ndarray, stops: np.ndarray, regularise: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        classes = len(self.bounds) - 1
        code = partial(self._coded, queries, queries @ self.atoms.T)
        removed = np.empty((len(queries), 0), np.int64)
        latest, path = code(removed), []
        for stop in stops:
            while True:
                worst_first = np.argsort(-latest[0], axis=1, kind="stable")
                count = max(1, int(self.step * (classes - removed.shape[1])))
                if removed.shape[1] + count > stop:
                    break
                removed = np.hstack([removed, worst_first[:, :count]])
                latest = code(removed)
            # A stop inside a step is a side branch, so that it changes no later stop's costs.
            at_stop = np.hstack([removed, worst_first[:, : stop - removed.shape[1]]])
            residuals, norms = latest if stop == removed.shape[1] else code(at_stop)
            residuals = np.maximum(residuals, 0)
            path.append(regularised(residuals, norms) if regularise else residuals)
        return at_stop, np.array(path)

    def _coded(
        self, queries: np.ndarray, correlations: np.ndarray, removed: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each class's residual, which is -1 once it is removed, and the norm of its code."""
        left = np.ones((len(queries), len(self.bounds) - 1), dtype=bool)
        np.put_along_axis(left, removed, False, axis=1)
        kept = np.repeat(left, np.diff(self.bounds), axis=1)
        if not removed.size:
            codes = self.first.coder.codes(queries, correlations)
        elif self.gram is not None:
            codes = selected_codes(self.gram, correlations, kept, self.mu)
        else:
            codes = np.zeros(kept.shape)
            for code, query, own in zip(codes, queries, kept, strict=True):
                code[own] = RidgeCoder(self.atoms[own], self.mu).codes(query[None])[0]
        residuals = self.first.residuals(queries, codes, correlations)
        return np.where(left, residuals, -1), np.sqrt(class_sums(codes**2, self.bounds))
