"""Share queries among threads, for solvers whose work on one query is too small for BLAS."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import numpy as np
import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that the controller finds it)
from threadpoolctl import ThreadpoolController

Result = TypeVar("Result")

# Several blocks a thread even out queries of unequal cost, and let Ctrl-C through sooner.
BLOCKS_PER_THREAD = 8


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def map_query_blocks(function: Callable[[np.ndarray], Result], queries: np.ndarray) -> list[Result]:
    """Call `function` on consecutive blocks of rows, and return its results in order.

    It uses as many threads as BLAS is allowed at the moment, and holds BLAS to one thread
    meanwhile. So a worker process that is limited to one thread stays on one core. `function`
    gains only where it releases the GIL.
    """
    threads = min((library["num_threads"] for library in _blas().info()), default=1)
    blocks = np.array_split(queries, max(1, min(len(queries), threads * BLOCKS_PER_THREAD)))
    if threads == 1:
        return [function(block) for block in blocks]
    with _blas().limit(limits=1), ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, blocks))
