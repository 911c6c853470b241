"""Sharing queries or photos among threads, where the work on one is too small for BLAS."""

import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

# Several blocks a thread even out queries of unequal cost, and let Ctrl-C through sooner.
BLOCKS_PER_THREAD = 8
# joblib sets both in its workers, and Dask's nanny the second.
THREAD_LIMITS = ("VECLIB_MAXIMUM_THREADS", "OMP_NUM_THREADS")


@cache
def _blas() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that the controller finds it)

    return ThreadpoolController().select(user_api="blas")


def allowed_threads() -> int:
    """How many threads this process may use at the moment: as many as BLAS is allowed.

    threadpoolctl cannot see Apple's Accelerate. There it is the environment's limit, if there is
    one, and else the number of cores.
    """
    if libraries := _blas().info():
        return min(library["num_threads"] for library in libraries)
    import joblib

    limits = (os.environ.get(name, "").partition(",")[0].strip() for name in THREAD_LIMITS)
    return min([joblib.cpu_count(), *(int(n) for n in limits if n.isdecimal() and int(n))])


def map_in_threads[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], most: int = sys.maxsize
) -> list[Result]:
    """`function(item)` for each item, in order, on at most `most` threads.

    It uses as many threads as BLAS is allowed at the moment, and holds BLAS to one thread
    meanwhile. So a worker process that is limited to one thread stays on one core. `function`
    gains only where it releases the GIL.
    """
    if not items or most == 1 or (threads := min(allowed_threads(), most)) == 1:
        return [function(item) for item in items]
    with _blas().limit(limits=1), ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, items))


def map_query_blocks[Result](
    function: Callable[[np.ndarray], Result], queries: np.ndarray
) -> list[Result]:
    """`map_in_threads` over consecutive blocks of rows."""
    count = max(1, min(len(queries), allowed_threads() * BLOCKS_PER_THREAD))
    return map_in_threads(function, np.array_split(queries, count))
