import numpy as np
import pytest

from crc3d.errors import UsageError
from crc3d.features.histograms import Histograms

VIEWS = np.random.default_rng(0).integers(0, 256, (3, 20, 15), dtype=np.uint8)


@pytest.mark.parametrize(("bins", "side"), [(256, 1), (8, 5), (7, 5)])
def test_matches_numpy_block_by_block(bins, side):
    expected = [
        [
            np.histogram(block, bins, (0, 256))[0]
            for band in np.vsplit(view, side)
            for block in np.hsplit(band, side)
        ]
        for view in VIEWS
    ]
    shares = Histograms(bins, side**2)(VIEWS)
    np.testing.assert_allclose(shares * 300, np.reshape(expected, (3, -1)))


def test_uneven_blocks_count_every_pixel_once():
    areas = Histograms(8, 16)(VIEWS).reshape(3, 16, 8).sum(axis=2) * 300
    np.testing.assert_allclose(areas, [[20, 20, 20, 15] * 4] * 3)


def test_dividing_removes_most_of_a_side_light():
    evenly = np.random.default_rng(1).uniform(120, 250, (1, 40, 40))
    pair = np.concatenate([evenly, evenly * np.linspace(0.4, 1, 40)]).astype(np.uint8)
    plain, normalised = (
        np.linalg.norm(np.subtract(*Histograms(8, 25, lighting)(pair)))
        for lighting in ("none", "divide")
    )
    assert normalised < plain / 4


def test_flat_views_lose_their_level_by_dividing_and_keep_it_by_subtracting():
    flat = np.broadcast_to(np.arange(256, dtype=np.uint8)[:, None, None], (256, 10, 10))
    np.testing.assert_array_equal(Histograms(8, lighting="divide")(flat)[:, 4], 1)
    np.testing.assert_array_equal(Histograms(lighting="subtract")(flat), np.eye(256))


def test_subtracting_stretches_fine_detail_about_its_surround():
    stripes = np.tile(np.array([89, 111], dtype=np.uint8), (1, 4, 100))
    shares = Histograms(lighting="subtract", surround=0.01)(stripes)[0]
    # 100 -+ 11 / (1 - 0.6)
    assert set(shares.argsort()[-2:]) == {72, 127}


@pytest.mark.parametrize(
    "bad",
    [
        {"bins": 1},
        {"bins": 8.5},
        {"blocks": 5},
        {"blocks": -4},
        {"lighting": "on"},
        {"surround": 0},
    ],
)
def test_bad_parameters_are_named(bad):
    with pytest.raises(UsageError, match=next(iter(bad))):
        Histograms(**bad)


def test_more_blocks_than_pixels_are_refused():
    with pytest.raises(UsageError, match="too small"):
        Histograms(blocks=256)(VIEWS)
