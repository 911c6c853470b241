"""Time CRC's class elimination against the literal loop of the paper's Fig. 3.

Usage: python scripts/benchmark_elimination.py [orl] [feret-size]

Both sides use every core that BLAS is allowed. Ours is charged for its fit, shared among the
queries of a real experiment; the literal loop gets its Gram matrix free. The exit status is 1
if the two disagree.
"""

import argparse
import sys
import time
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from literal_elimination import literal_elimination, ridge_coder

from crc3d.classifiers.base import removal_count, unit_rows
from crc3d.classifiers.crc import CRC
from crc3d.data.loading import load_faces
from crc3d.experiments.compose import compose_variants
from crc3d.experiments.describer import Describer
from crc3d.face.landmarks import bundled_landmarks

MU = 0.01
THETA = 2
PROPORTIONS = [tenth / 10 for tenth in range(1, 10)]


class Case(NamedTuple):
    classes: int
    size: tuple[int, int]
    experiment_queries: int
    timed_queries: int
    literal_queries: int


CASES = {
    "orl": Case(40, (56, 46), experiment_queries=320, timed_queries=320, literal_queries=10),
    "feret-size": Case(
        200, (40, 40), experiment_queries=1000, timed_queries=128, literal_queries=1
    ),
}


def fans(size: tuple[int, int]) -> np.ndarray:
    """Each ORL image aligned and then turned, as 3DPD-CRC sees it: (40, 10, 11, rows, columns)."""
    settings = compose_variants("orl", ["method=3dpd-crc"])[0].settings
    describer = Describer.from_settings(
        replace(settings, frame=replace(settings.frame, height=size[0], width=size[1]))
    )
    landmarks = bundled_landmarks()
    views = [
        describer.describe(photo, landmarks[photo.digest], training=True)["vectors"]
        for photo in load_faces(settings.dataset).photos
    ]
    return np.array(views, float).reshape(40, 10, -1, *size)


def build_problem(case: Case) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Atoms, their labels and queries. Past 40 classes, each pair of a person's photos is one."""
    people = fans(case.size)
    rounds = case.classes // 40
    test = people[:, THETA:, 0] if rounds == 1 else people[:, :, 0, :, ::-1]
    atoms = people[:, : THETA * rounds].reshape(-1, np.prod(case.size))
    labels = np.repeat(np.arange(case.classes), len(atoms) // case.classes)
    queries = np.random.default_rng(0).permutation(test.reshape(-1, atoms.shape[1]))
    return unit_rows(atoms), labels, unit_rows(queries[: case.timed_queries])


def benchmark(name: str, case: Case) -> bool:
    """Print one line of timings, and return whether both sides gave the same answers."""
    atoms, labels, queries = build_problem(case)
    CRC(MU, 0.5).fit(atoms[::11], labels[::11]).predict(queries[:1])  # compiles the kernels

    start = time.perf_counter()
    model = CRC(MU, max(PROPORTIONS)).fit(atoms, labels)
    model.predict(queries[:1])  # the shared inverse is made on first use
    fitted = time.perf_counter()
    path = model.cost_path(queries, PROPORTIONS)
    each = (time.perf_counter() - fitted) / len(queries)
    fast = each + (fitted - start) / case.experiment_queries

    stops = [removal_count(proportion, case.classes) for proportion in PROPORTIONS]
    sample, coder = queries[: case.literal_queries], ridge_coder(atoms, MU)
    start = time.perf_counter()
    literal = [literal_elimination(atoms, labels, query, stops[-1], coder) for query in sample]
    slow = (time.perf_counter() - start) / len(sample)

    same = all(
        np.array_equal(order, expected.removed)
        and np.array_equal(path[:, q].argmin(axis=1), expected.labels[stops])
        for q, (order, expected) in enumerate(
            zip(model.removal_order(sample), literal, strict=True)
        )
    )
    print(
        f"{name}, {atoms.shape[0]} x {atoms.shape[1]}: literal {1000 * slow:.0f} ms a query, "
        f"ours {1000 * fast:.1f} ms, {slow / fast:.0f}x; "
        f"{'same' if same else 'DIFFERENT'} removals and labels",
        flush=True,
    )
    return same


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", help=f"any of {', '.join(CASES)}; default: all")
    names = parser.parse_args().cases or list(CASES)
    if not set(names) <= set(CASES):
        parser.error(f"the cases are {', '.join(CASES)}")
    agreements = [benchmark(name, CASES[name]) for name in names]
    sys.exit(0 if all(agreements) else 1)


if __name__ == "__main__":
    main()
