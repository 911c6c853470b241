"""Compiling kernels with numba, without ever loading a stale or damaged one."""

import hashlib
import inspect
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.extending import register_jitable
from numpy.typing import DTypeLike

from crc3d.storage.files import cache_folder, write_text

# Reentrant, since compiling a kernel compiles those that it calls.
_LOCK = threading.RLock()
# The name of each kernel that this process has loaded or compiled.
LOADED: list[str] = []
CACHE_LINE = 64
# Sums may be reordered, but NaN must survive: it marks a breakdown, which no comparison passes.
# No kernel allocates, so reference counting (_nrt) would only cost time, most of it in compiling.
OPTIONS: dict[str, Any] = {
    "fastmath": {"reassoc", "contract"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "_nrt": False,
}


def compiled(function: Callable[..., Any], **options: Any) -> Any:
    """`numba.njit` with these options and without the GIL, cached wherever that is possible.

    The cache's name follows every Python file in the function's folder. numba itself watches only
    the function's own file, and would keep stale kernels from the others.
    """
    function.__qualname__ += f"_{_version(Path(inspect.getfile(function)).parent)}"
    made: Any = _cached(function, nogil=True, **options)
    if made is None:
        return numba.njit(nogil=True, **options)(function)
    if made is not function:  # it is under NUMBA_DISABLE_JIT
        made.compile = _checked(made.compile, Path(made.stats.cache_path), function)
    return made


# Python calls an entry point. A kernel is compiled into, and cached with, each that calls it.
entry_point: Callable[..., Any] = partial(compiled, **OPTIONS)
kernel = register_jitable(**OPTIONS)


def aligned_zeros(shape: int | tuple[int, ...], dtype: DTypeLike = np.float32) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector of a padded row straddles two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.zeros(size + CACHE_LINE, np.uint8)
    return memory[-memory.ctypes.data % CACHE_LINE :][:size].view(dtype).reshape(shape)


def padded_zeros(rows: int, columns: int, dtype: DTypeLike = np.float64) -> np.ndarray:
    """Zeros with at least 8 spare columns, each row starting on a cache line."""
    a_line = CACHE_LINE // np.dtype(dtype).itemsize
    # An odd number of lines a row keeps the rows from competing for one cache set.
    return aligned_zeros((rows, a_line * (-(-(columns + 8) // a_line) | 1)), dtype)


def _cached(function: Callable[..., Any], **options: Any) -> Any:
    """A kernel cached where numba chooses, else in crc3d's cache; None if neither is writable."""
    settings: Any = numba.config
    with _LOCK:
        chosen = settings.CACHE_DIR
        try:
            for folder in (chosen, str(cache_folder() / "kernels")):
                settings.CACHE_DIR = folder
                with suppress(RuntimeError):
                    return numba.njit(cache=True, **options)(function)
        finally:
            settings.CACHE_DIR = chosen
    return None


def _checked(
    load_or_compile: Callable[[Any], Any], folder: Path, function: Callable[..., Any]
) -> Callable[[Any], Any]:
    """The same step, but cache files that no longer have their checksum are removed first.

    numba checks nothing: a truncated file raises, and a changed byte is run as machine code.
    """
    pattern = f"*.{function.__qualname__}-*.nb[ci]"
    record = folder / f"{function.__qualname__}.sha256"

    def is_intact() -> bool:
        try:
            return record.read_bytes() == _checksum(folder.glob(pattern)).encode()
        except OSError:
            return False

    def step(signature: Any) -> Any:
        with _LOCK:
            LOADED.append(function.__qualname__)
            if not is_intact():
                for file in folder.glob(pattern):
                    file.unlink(missing_ok=True)
            with suppress(OSError):  # on a full disk, the kernel is compiled but not saved
                load_or_compile(signature)
                if not is_intact():
                    write_text(record, _checksum(folder.glob(pattern)))
            return load_or_compile(signature)

    return step


@cache
def _version(folder: Path) -> str:
    return _checksum(folder.glob("*.py"))[:8]


def _checksum(files: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(map(Path.read_bytes, sorted(files)))).hexdigest()
