"""Which photos train and which are queries."""

from dataclasses import dataclass

import numpy as np

from crc3d.errors import UsageError


@dataclass(frozen=True, eq=False)
class Split:
    """Indices of photos, rising."""

    train: np.ndarray
    test: np.ndarray


def draw_split(labels: np.ndarray, theta: int, kind: str, seed: int, repeat: int) -> Split:
    """Take theta training images a person. People with no image to spare are left out.

    `per-subject` draws for each person apart, `shared` takes the same positions from everybody,
    and `first` takes the first theta.
    """
    sizes = np.bincount(labels)
    if np.count_nonzero(sizes > theta) < 2:
        raise _too_few_images(sizes, theta)
    # Uniform draws only: NumPy keeps their stream fixed, but not that of its shuffles.
    draws = np.random.default_rng([seed, theta, repeat]).random(len(labels))
    positions = rank_within_class(labels, np.arange(len(labels)))
    priority = {"per-subject": draws, "shared": draws[positions], "first": positions}[kind]
    chosen = rank_within_class(labels, priority) < theta
    enough = sizes[labels] > theta
    return Split(np.flatnonzero(enough & chosen), np.flatnonzero(enough & ~chosen))


def rank_within_class(labels: np.ndarray, priority: np.ndarray) -> np.ndarray:
    """Each item's place, from 0, among the items of its class, by rising priority."""
    order = np.lexsort((priority, labels))
    ranks = np.empty(len(labels), dtype=int)
    ranks[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return ranks


def _too_few_images(sizes: np.ndarray, theta: int) -> UsageError:
    largest = np.sort(sizes)[-2] - 1 if len(sizes) > 1 else 0
    if largest < 1:
        return UsageError("The data set needs at least two people with two different images each.")
    return UsageError(
        f"theta={theta} leaves no test image: two people must have more than {theta} images. "
        f"The most that works is theta={largest}."
    )
