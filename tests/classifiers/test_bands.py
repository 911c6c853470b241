import numpy as np
import pytest

import crc3d


@pytest.fixture
def faces(orl):
    images = orl[:, ::4, ::4].astype(float)
    trains = np.arange(400) % 10 < 3
    return (
        images[trains],
        np.arange(400)[trains] // 10,
        images[~trains],
        np.arange(400)[~trains] // 10,
    )


def flat(images):
    return images.reshape(len(images), -1)


def test_one_band_that_never_fades_is_sum_crc(faces):
    X, y, Q, _ = faces
    ours = crc3d.BandCRC(mu=0.1, bands=1, tolerance=1e9).fit(flat(X), y).costs(flat(Q))
    np.testing.assert_allclose(ours / 2 + 1, crc3d.SumCRC(mu=0.1).fit(flat(X), y).costs(flat(Q)))


def test_covered_bands_fade_out(faces, rng):
    X, y, Q, truth = faces
    Q[:, 16:] = rng.uniform(0, 255, Q[:, 16:].shape)
    fading, plain = (
        crc3d.BandCRC(tolerance=t).fit(flat(X), y).score(flat(Q), truth) for t in (1.15, 1e9)
    )
    assert fading > plain + 0.15


@pytest.mark.parametrize("kind", [crc3d.BandCRC, crc3d.SumCRC])
def test_single_precision_and_a_lone_query_give_the_same_costs(faces, monkeypatch, kind):
    X, y, Q, _ = faces
    exact = kind().fit(flat(X), y).costs(flat(Q))
    monkeypatch.setattr("crc3d.classifiers.solvers.ridge.SINGLE_PRECISION_VALUES", 0)
    monkeypatch.setattr("crc3d.classifiers.solvers.summing.CACHED_BYTES", 20_000)
    model = kind().fit(flat(X), y)
    assert 0 < abs(model.costs(flat(Q)) - exact).max() < 1e-4
    np.testing.assert_allclose(model.costs(flat(Q[:2])), exact[:2], atol=1e-4)
