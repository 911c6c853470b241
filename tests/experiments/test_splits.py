import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crc3d.errors import UsageError
from crc3d.experiments.splits import draw_split

TEN_EACH = np.repeat(np.arange(40), 10)


@given(
    sizes=st.lists(st.integers(1, 8), max_size=8),
    theta=st.integers(1, 5),
    kind=st.sampled_from(["per-subject", "shared", "first"]),
    seed=st.integers(0, 2**40),
)
def test_each_person_with_enough_images_gives_theta_to_training(sizes, theta, kind, seed):
    sizes = np.array([6, 7, *sizes])
    labels = np.random.default_rng(seed).permutation(np.repeat(np.arange(len(sizes)), sizes))
    split = draw_split(labels, theta, kind, seed, 0)
    assert sorted([*split.train, *split.test]) == list(np.flatnonzero(sizes[labels] > theta))
    counts = np.bincount(labels[split.train], minlength=len(sizes))
    assert list(counts) == [theta if size > theta else 0 for size in sizes]


def positions(kind, seed=0, repeat=0):
    return draw_split(TEN_EACH, 2, kind, seed, repeat).train.reshape(40, 2) % 10


def test_the_three_kinds():
    assert (positions("first") == [0, 1]).all()
    assert (positions("shared") == positions("shared")[0]).all()
    assert len(np.unique(positions("per-subject"), axis=0)) > 20


def test_seed_and_repeat_each_change_the_draw():
    draws = [positions("per-subject", seed, repeat) for seed in (0, 1) for repeat in (0, 1)]
    assert len({draw.tobytes() for draw in draws}) == 4
    assert (draws[0] == positions("per-subject")).all()


def test_a_theta_with_no_test_image_names_the_largest_that_works():
    with pytest.raises(UsageError, match="theta=9"):
        draw_split(TEN_EACH, 12, "first", 0, 0)
