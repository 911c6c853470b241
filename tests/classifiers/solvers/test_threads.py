import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from crc3d.classifiers.solvers.threads import map_query_blocks


def blas_threads():
    return {
        library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"
    }


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("rows", [1, 50])
def test_blocks_come_back_in_order_with_blas_on_one_thread(threads, rows):
    queries = np.arange(rows)[:, None]
    with threadpool_limits(threads):
        before = blas_threads()
        results = map_query_blocks(lambda block: (block, blas_threads()), queries)
        assert blas_threads() == before
    np.testing.assert_array_equal(np.concatenate([block for block, _ in results]), queries)
    assert all(inside == {1} for _, inside in results)
