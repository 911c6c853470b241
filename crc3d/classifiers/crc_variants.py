"""Relatives of CRC that change its penalty, its constraint or its space."""

import numpy as np
from scipy.linalg import cho_solve
from sklearn.metrics.pairwise import rbf_kernel

from crc3d.classifiers.base import CostClassifier, require_count, require_positive
from crc3d.classifiers.solvers.residuals import (
    ClassResiduals,
    gram_residuals,
    unit_rows,
    within_classes,
)
from crc3d.classifiers.solvers.ridge import RidgeCosts, ridge_factor, ridge_inverse

# DSRL2 has no ridge of its own. This one keeps a class with duplicate images solvable.
DUPLICATE_RIDGE = 1e-8


class DSRL2(CostClassifier):
    """Discriminative representation by l2 regularisation (Xu et al., IEEE TNNLS 28(10), 2017).

    The code minimises ||y - X'a||^2 + gamma sum_ij ||X_i'a_i + X_j'a_j||^2, over all ordered
    pairs of classes. The cost is the plain residual.

    Parameters
    ----------
    gamma : the weight of the penalty.
    """

    def __init__(self, gamma: float = 1e-3) -> None:
        self.gamma = gamma

    def check_parameters(self) -> None:
        require_positive("gamma", self.gamma, 0.001)

    def _fit(self, atoms: np.ndarray) -> None:
        self.atoms_, self.gram_ = atoms, atoms @ atoms.T
        penalty = self.gram_ + len(self.classes_) * within_classes(self.gram_, self.bounds_)
        # With so small a ridge, an explicit inverse would lose half the digits.
        self.factor_ = ridge_factor(self.gram_ + 2 * self.gamma * penalty, DUPLICATE_RIDGE)

    def _costs(self, queries: np.ndarray) -> np.ndarray:
        correlations = queries @ self.atoms_.T
        codes = cho_solve((self.factor_, True), correlations.T, check_finite=False).T
        return gram_residuals(self.gram_, correlations, codes, self.bounds_)


class ProCRC(CostClassifier):
    """Probabilistic CRC (Cai, Zhang, Zuo and Feng, CVPR 2016).

    The code minimises ||y - X'a||^2 + mu ||a||^2 + gamma sum_k ||X'a - X_k'a_k||^2. Class k costs
    ||X'a - X_k'a_k||: its distance from the whole reconstruction, not from the query.

    Parameters
    ----------
    mu : the weight of the ridge penalty.
    gamma : the weight of each class's term, as in the authors' code. The paper writes gamma / K.
    """

    def __init__(self, mu: float = 0.01, gamma: float = 1e-3) -> None:
        self.mu = mu
        self.gamma = gamma

    def check_parameters(self) -> None:
        require_positive("mu", self.mu, 0.01)
        require_positive("gamma", self.gamma, 0.001)

    def _fit(self, atoms: np.ndarray) -> None:
        self.atoms_, self.gram_ = atoms, atoms @ atoms.T
        penalty = (len(self.classes_) - 2) * self.gram_ + within_classes(self.gram_, self.bounds_)
        self.inverse_ = ridge_inverse(self.gram_ + self.gamma * penalty, self.mu)

    def _costs(self, queries: np.ndarray) -> np.ndarray:
        codes = queries @ self.atoms_.T @ self.inverse_
        correlations = codes @ self.gram_
        energies = np.einsum("qn,qn->q", codes, correlations)
        return gram_residuals(self.gram_, correlations, codes, self.bounds_, energies)


class NRC(CostClassifier):
    """Non-negative representation (Xu, An, Zhang and Zhang, Pattern Recognition 88, 2019).

    A few rounds of ADMM towards min ||y - X'a||^2 with a >= 0, then the plain residual. Stopping
    early is the method's regulariser, so there is no tolerance.

    Parameters
    ----------
    rho : ADMM's penalty.
    iterations : the number of rounds.
    """

    def __init__(self, rho: float = 0.1, iterations: int = 5) -> None:
        self.rho = rho
        self.iterations = iterations

    def check_parameters(self) -> None:
        require_positive("rho", self.rho, 0.1)
        require_count("iterations", self.iterations, 5)

    def _fit(self, atoms: np.ndarray) -> None:
        self.atoms_, self.gram_ = atoms, atoms @ atoms.T
        self.inverse_ = ridge_inverse(self.gram_, self.rho / 2)

    def _costs(self, queries: np.ndarray) -> np.ndarray:
        correlations = queries @ self.atoms_.T
        codes, scaled_dual = np.zeros_like(correlations), np.zeros_like(correlations)
        for _ in range(self.iterations):
            free = (correlations + self.rho / 2 * (codes + scaled_dual)) @ self.inverse_
            codes = np.maximum(free - scaled_dual, 0)
            scaled_dual += codes - free
        return gram_residuals(self.gram_, correlations, codes, self.bounds_)


class KernelCRC(CostClassifier):
    """Kernel CRC (Liu, Lu, Li, Wang and Zou, ICIP 2014).

    Samples and queries are replaced by their kernel values against the n training samples, with
    k(u, v) = exp(-gamma ||u - v||^2). CRC runs on those, with the regularised residual.

    Parameters
    ----------
    gamma : the kernel's scale, for samples of unit norm.
    mu : the weight of the ridge penalty. None is the authors' 0.001 n / 700.
    """

    def __init__(self, gamma: float = 0.5, mu: float | None = None) -> None:
        self.gamma = gamma
        self.mu = mu

    def check_parameters(self) -> None:
        require_positive("gamma", self.gamma, 0.5)
        if self.mu is not None:
            require_positive("mu", self.mu, 0.001)

    def _fit(self, atoms: np.ndarray) -> None:
        self.atoms_ = atoms
        mu = 0.001 * len(atoms) / 700 if self.mu is None else self.mu
        self.coding_ = RidgeCosts(rbf_kernel(atoms, gamma=self.gamma), self.bounds_, mu)

    def _costs(self, queries: np.ndarray) -> np.ndarray:
        return self.coding_(rbf_kernel(queries, self.atoms_, gamma=self.gamma), regularise=True)


class RCR(CostClassifier):
    """Relaxed collaborative representation (Yang, Zhang, Zhang and Wang, CVPR 2012).

    Each sample is cut into consecutive blocks of unit norm: horizontal strips, for an image. The
    blocks' codes a_j and their mean m minimise the sum of ||y_j - X_j'a_j||^2 + mu ||a_j||^2 +
    tau ||a_j - m||^2. A class costs the root of its summed squared residuals. All blocks weigh
    the same, where the paper can also learn weights. The defaults are not confirmed.

    Parameters
    ----------
    mu : the weight of the ridge penalty.
    tau : how hard each block's code is pulled to the mean code.
    blocks : the number of blocks. At 1 this is CRC.
    """

    def __init__(self, mu: float = 5e-4, tau: float = 5e-3, blocks: int = 4) -> None:
        self.mu = mu
        self.tau = tau
        self.blocks = blocks

    def check_parameters(self) -> None:
        require_positive("mu", self.mu, 0.0005)
        require_positive("tau", self.tau, 0.005)
        require_count("blocks", self.blocks, 4)

    def _fit(self, atoms: np.ndarray) -> None:
        blocks = self._cut(atoms)
        self.residuals_ = [ClassResiduals(block, self.bounds_) for block in blocks]
        self.inverses_ = np.stack([ridge_inverse(x @ x.T, self.mu + self.tau) for x in blocks])
        # (J I - tau sum R_j)^-1 turns the sum of the blocks' separate codes into the mean code.
        self.to_mean_ = ridge_inverse(-self.tau * self.inverses_.sum(axis=0), len(blocks))

    def _costs(self, queries: np.ndarray) -> np.ndarray:
        blocks = self._cut(queries)
        parts = list(zip(self.residuals_, blocks, strict=True))
        correlations = np.stack([block @ residuals.atoms.T for residuals, block in parts])
        codes = correlations @ self.inverses_
        codes += self.tau * codes.sum(axis=0) @ self.to_mean_ @ self.inverses_
        costs = [
            residuals(block, codes[j], correlations[j])
            for j, (residuals, block) in enumerate(parts)
        ]
        return np.linalg.norm(costs, axis=0)

    def _cut(self, rows: np.ndarray) -> list[np.ndarray]:
        count = min(self.blocks, rows.shape[1])
        return [unit_rows(block) for block in np.array_split(rows, count, axis=1)]
