"""Short names for content, from which the keys of stored work are made."""

import dataclasses
import hashlib
import json
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

import crc3d
from crc3d.data.files import bundled

NUMERICAL_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba", "pillow", "eos-py", "dlib-bin")


def digest_of(*parts: Any) -> str:
    """A digest of JSON values, dataclasses, arrays and bytes."""
    text = json.dumps(parts, sort_keys=True, default=_plain)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


@cache
def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def library_versions() -> dict[str, str]:
    return {name: version(name) for name in NUMERICAL_LIBRARIES}


@cache
def source_digest(*patterns: str) -> str:
    """Changes with the package's files that match, the bundled data, and the libraries."""
    package = Path(crc3d.__file__).parent
    code = [path for pattern in patterns for path in sorted(package.glob(pattern))]
    data = sorted(bundled("").glob("*.npz"))
    return digest_of([file_digest(path) for path in code + data], library_versions())


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return [value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
    if isinstance(value, bytes):
        return hashlib.sha256(value).hexdigest()
    return dataclasses.asdict(value)
