"""Pose-invariant face classification with 3D virtual views and collaborative representation."""

from importlib import import_module
from typing import Any

# Imported on first use: scikit-learn takes a second, which `crc3d --help` cannot spare.
_EXPORTS = {
    "CRC": "classifiers.crc",
    "SRC": "classifiers.src",
    "NearestNeighbour": "classifiers.nearest",
    "SVM": "classifiers.svm",
    "Crc3dError": "errors",
    "UsageError": "errors",
}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module 'crc3d' has no attribute '{name}'")
    return getattr(import_module(f"crc3d.{_EXPORTS[name]}"), name)


def __dir__() -> list[str]:
    return __all__
