import numpy as np
import pytest
from scipy.signal import correlate

from crc3d.features.convolutions import Convolution, WinogradConvolution


def correlated(maps, filters, bias):
    planes = [correlate(maps, each[None], "valid") for each in np.moveaxis(filters, 3, 0)]
    return np.concatenate(planes, axis=3) + bias


@pytest.mark.parametrize("size", [(1, 1), (4, 8), (9, 7)])
def test_winograd_is_a_padded_correlation(rng, size):
    maps = rng.normal(size=(2, *size, 3)).astype(np.float32)
    filters, bias = rng.normal(size=(3, 3, 3, 5)), rng.normal(size=5)
    expected = correlated(np.pad(maps, [(0, 0), (1, 1), (1, 1), (0, 0)]), filters, bias)
    np.testing.assert_allclose(WinogradConvolution(filters, bias)(maps), expected, atol=1e-4)


def test_a_strided_layer_is_not_padded(rng):
    maps = rng.normal(size=(2, 12, 11, 3)).astype(np.float32)
    filters, bias = rng.normal(size=(7, 7, 3, 4)), rng.normal(size=4)
    expected = correlated(maps, filters, bias)[:, ::2, ::2]
    np.testing.assert_allclose(Convolution(filters, bias, 2)(maps), expected, atol=1e-4)
