import numpy as np
import pytest

from crc3d.features.projection import leading_directions


@pytest.mark.parametrize("shape", [(12, 30), (30, 12)])
def test_spans_the_leading_singular_vectors(rng, shape):
    rows = rng.random(shape)
    directions = leading_directions(rows, 5)
    expected = np.linalg.svd(rows)[2][:5]
    np.testing.assert_allclose(directions @ directions.T, expected.T @ expected, atol=1e-9)


def test_stops_at_the_rank(rng):
    assert leading_directions(np.tile(rng.random((3, 30)), (4, 1)), 10).shape == (30, 3)
