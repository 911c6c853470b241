"""Class elimination for ridge codes, by low-rank updates of one shared inverse."""

import numpy as np

from crc3d.classifiers.solvers.residuals import ClassResiduals, class_sums


class RidgeElimination:
    def __init__(self, atoms: np.ndarray, bounds: np.ndarray, mu: float) -> None:
        self.atoms, self.bounds = atoms, bounds
        self.few_atoms = atoms.shape[0] <= atoms.shape[1]
        gram = atoms @ atoms.T if self.few_atoms else atoms.T @ atoms
        self.inverse = np.linalg.inv(gram + mu * np.eye(len(gram)))
        self.residuals = ClassResiduals(atoms, bounds)

    def run(self, queries: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, ...]:
        """The removed classes, and the residuals and code norms at each stop."""
        removed = np.empty((len(queries), stops[-1]), np.int64)
        path = np.zeros((2, len(stops), len(queries), len(self.bounds) - 1))
        for q, query in enumerate(queries):
            inverse, b = self.inverse.copy(), self.atoms @ query
            for step in range(stops[-1] + 1):
                code = inverse @ b if self.few_atoms else self.atoms @ (inverse @ query)
                residuals = self.residuals(query[None], code[None], b[None])[0]
                path[0, stops == step, q] = residuals
                path[1, stops == step, q] = np.sqrt(class_sums(code**2, self.bounds))
                if step == stops[-1]:
                    break
                residuals[removed[q, :step]] = -1
                removed[q, step] = k = residuals.argmax()
                rows = slice(self.bounds[k], self.bounds[k + 1])
                if self.few_atoms:
                    side, core = inverse[rows], inverse[rows, rows]
                else:
                    side = self.atoms[rows] @ inverse
                    core = side @ self.atoms[rows].T - np.eye(len(side))
                inverse -= side.T @ np.linalg.solve(core, side)
        return removed, path[0], path[1]
