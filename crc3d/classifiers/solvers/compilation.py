"""Compiling solver kernels with numba, without ever loading a stale one."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

_SOURCES = b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py"))))
_VERSION = f"{zlib.crc32(_SOURCES):08x}"


def compiled(function: Callable[..., Any], **options: Any) -> Any:
    """Cache a kernel under a name that follows all the solvers' files.

    numba itself watches only the function's own file, and would keep stale kernels from the others.
    """
    function.__qualname__ += f"_{_VERSION}"
    return numba.njit(cache=True, nogil=True, **options)(function)
