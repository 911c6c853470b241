"""Classifiers that code a query, keep the samples or classes that serve it best, and code again."""

import math

import numpy as np

from crc3d.classifiers.base import CostClassifier, require_positive, require_share
from crc3d.classifiers.solvers.residuals import gram_residuals, unit_rows
from crc3d.classifiers.solvers.ridge import absent_last, lowest_share, ridge_inverse, selected_codes
from crc3d.errors import UsageError


class _TwoPhase:
    """Two ridge codings of each query, with a choice of samples or of whole classes between."""

    def __init__(self, atoms: np.ndarray, bounds: np.ndarray, mu: float) -> None:
        self.atoms, self.bounds, self.mu = atoms, bounds, mu
        self.gram = atoms @ atoms.T
        self.inverse = ridge_inverse(self.gram, mu)

    def __call__(
        self, queries: np.ndarray, keep: float, whole_classes: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """The second coding's class residuals, 1 for a dropped class, and the atoms it used."""
        correlations = queries @ self.atoms.T
        codes = correlations @ self.inverse
        if whole_classes:
            residuals = gram_residuals(self.gram, correlations, codes, self.bounds)
            selection = np.repeat(lowest_share(residuals, keep), np.diff(self.bounds), axis=1)
        else:
            selection = best_samples(codes, correlations, keep)
        codes = selected_codes(self.gram, correlations, selection, self.mu)
        return gram_residuals(self.gram, correlations, codes, self.bounds), selection


def best_samples(codes: np.ndarray, correlations: np.ndarray, keep: float) -> np.ndarray:
    """Mark the fraction `keep` of the unit-norm atoms with the least ||y - a_i x_i||."""
    return lowest_share(codes * (codes - 2 * correlations), keep)


class TwoPhaseClassifier(CostClassifier):
    """Ridge coding with weight `mu`, then again on the best fraction `keep` of the dictionary."""

    _whole_classes: bool

    def __init__(self, mu: float = 0.01, keep: float = 0.1) -> None:
        self.mu = mu
        self.keep = keep

    def check_parameters(self) -> None:
        require_positive("mu", self.mu, 0.01)
        require_share("keep", self.keep, 0.1)

    def _fit(self, atoms: np.ndarray) -> None:
        self.coder_ = _TwoPhase(atoms, self.bounds_, self.mu)

    def _costs(self, queries: np.ndarray) -> np.ndarray:
        return absent_last(*self.coder_(queries, self.keep, self._whole_classes), self.bounds_)


class TPTSR(TwoPhaseClassifier):
    """Two-phase test sample representation (Xu, Zhang, Yang and Yang, IEEE TCSVT 21(9), 2011).

    Code the query y by ridge regression, keep the samples with the least ||y - a_i x_i||, and
    run plain CRC on those. Classes with no kept sample rank last.

    Parameters
    ----------
    mu : the weight of the ridge penalty, in both phases.
    keep : the fraction of samples to keep. At 1 this is CRC.
    """

    _whole_classes = False


class CFFR(TwoPhaseClassifier):
    """Coarse-to-fine face recognition (Xu et al., Information Sciences 238, 2013).

    Run plain CRC, keep the classes of least residual, and run it again on those. Dropped
    classes rank last.

    Parameters
    ----------
    mu : the weight of the ridge penalty, in both phases.
    keep : the fraction of classes to keep. At 1 this is CRC.
    """

    _whole_classes = True


class SFRC(CostClassifier):
    """Two-step recognition with symmetrical faces (Xu et al., Pattern Recognition 46(4), 2013).

    Each training image gives two virtual ones: either half joined to its own mirror image. CFFR
    runs once on the originals and once on the virtual images, and the cost is the weighted sum
    of the two residuals. A class that a branch drops has residual 1 there, that of a zero code.
    This description is not confirmed against the paper or the authors' code.

    Parameters
    ----------
    mu : the weight of the ridge penalty.
    keep : the fraction of classes that each branch keeps.
    weight : the share of the originals' residual in the cost.
    image_shape : (height, width) of a sample, stored row by row. None takes it as one row.
    """

    def __init__(
        self,
        mu: float = 0.01,
        keep: float = 0.2,
        weight: float = 0.75,
        image_shape: tuple[int, int] | None = None,
    ) -> None:
        self.mu = mu
        self.keep = keep
        self.weight = weight
        self.image_shape = image_shape

    def check_parameters(self) -> None:
        require_positive("mu", self.mu, 0.01)
        require_share("keep", self.keep, 0.2)
        require_share("weight", self.weight, 0.75)

    def _fit(self, atoms: np.ndarray) -> None:
        shape = self.image_shape or (1, atoms.shape[1])
        if math.prod(shape) != atoms.shape[1]:
            raise UsageError(
                f"SFRC mirrors images of shape {tuple(shape)}, but a sample has "
                f"{atoms.shape[1]} values. Give it all the pixels, or fix image_shape."
            )
        images = atoms.reshape(-1, *shape)
        mirrored, left = images[..., ::-1], np.arange(shape[1]) < shape[1] / 2
        pairs = np.stack([np.where(left, images, mirrored), np.where(left, mirrored, images)], 1)
        self.originals_ = _TwoPhase(atoms, self.bounds_, self.mu)
        virtual = unit_rows(pairs.reshape(2 * len(atoms), -1))
        self.symmetrical_ = _TwoPhase(virtual, 2 * self.bounds_, self.mu)

    def _costs(self, queries: np.ndarray) -> np.ndarray:
        original, _ = self.originals_(queries, self.keep, whole_classes=True)
        symmetrical, _ = self.symmetrical_(queries, self.keep, whole_classes=True)
        return self.weight * original + (1 - self.weight) * symmetrical
