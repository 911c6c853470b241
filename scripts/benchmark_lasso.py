"""Time the lasso solver and SRC's elimination against SPAMS, in milliseconds a query.

    python scripts/benchmark_lasso.py [--threads N] [--faces FILE.npz --theta 2 5]

It needs `spams-bin`, which is under the GPL and so is no dependency of the package. Both sides get
the same Gram matrix and thread count, and both pay for the correlations X'y. With elimination,
SPAMS pays only for its calls, one for each query and step.
"""

import argparse
import time
from collections.abc import Callable
from typing import TypeVar

import numpy as np
import spams
from threadpoolctl import threadpool_limits

from crc3d.classifiers.base import removal_count, unit_rows
from crc3d.classifiers.solvers.lasso import lasso_codes
from crc3d.classifiers.solvers.residuals import class_sums
from crc3d.classifiers.src import SRC
from crc3d.data.orl import orl_images

Result = TypeVar("Result")

LAM = 1e-3
PROPORTIONS = [tenth / 10 for tenth in range(1, 10)]
ROUNDS = 3


def spams_codes(
    gram: np.ndarray, correlations: np.ndarray, queries: np.ndarray, threads: int
) -> np.ndarray:
    codes = spams.lasso(queries.T, Q=gram.T, q=correlations.T, lambda1=LAM, numThreads=threads)
    return codes.toarray().T


def spams_removals(model: SRC, query: np.ndarray) -> tuple[list[int], float]:
    """Fig. 3 with a fresh SPAMS solve at each step: the removals, and the seconds spent solving."""
    sizes, correlations = np.diff(model.bounds_), model.atoms_ @ query
    owners = np.repeat(np.arange(len(sizes)), sizes)
    alive, removed, seconds = np.ones(len(sizes), bool), [], 0.0
    for _ in range(removal_count(model.elimination, len(sizes)) + 1):
        kept, code = np.flatnonzero(alive[owners]), np.zeros(len(owners))
        gram = model.gram_[kept].take(kept, axis=1)
        start = time.perf_counter()
        code[kept] = spams_codes(gram, correlations[None, kept], query[None], threads=1)[0]
        seconds += time.perf_counter() - start
        used, terms = np.flatnonzero(code), -2 * code * correlations
        within = model.gram_[np.ix_(used, used)] * (owners[used, None] == owners[used])
        terms[used] += code[used] * (within @ code[used])
        removed.append(int(np.where(alive, class_sums(terms, model.bounds_), -np.inf).argmax()))
        alive[removed[-1]] = False
    return removed[:-1], seconds


def timed(function: Callable[[], Result], queries: np.ndarray) -> tuple[float, Result]:
    """The best of several rounds, which leaves out compilation."""
    seconds = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        result = function()
        seconds.append(time.perf_counter() - start)
    return 1e3 * min(seconds) / len(queries), result


def compare_codes(model: SRC, queries: np.ndarray, threads: int) -> str:
    atoms, gram = model.atoms_, model.gram_

    def objective(codes: np.ndarray) -> np.ndarray:
        return 0.5 * ((queries - codes @ atoms) ** 2).sum(axis=1) + LAM * abs(codes).sum(axis=1)

    ours, codes = timed(lambda: lasso_codes(gram, queries @ atoms.T, LAM), queries)
    theirs, other = timed(lambda: spams_codes(gram, queries @ atoms.T, queries, threads), queries)
    excess = (objective(codes) / objective(other) - 1).max()
    return f"{ours:8.3f} {theirs:8.3f} {theirs / ours:6.1f}x  objective {excess:+.0e} at worst"


def compare_elimination(model: SRC, queries: np.ndarray, sample: int, threads: int) -> str:
    ours, _ = timed(lambda: model.cost_path(queries, PROPORTIONS), queries)
    few = queries[:sample]
    with threadpool_limits(1):
        orders, seconds = zip(*(spams_removals(model, query) for query in few), strict=True)
    # SPAMS is credited with a perfect speed-up over the threads.
    theirs = 1e3 * sum(seconds) / len(few) / threads
    same = (model.classes_[np.array(orders)] == model.removal_order(few)).all(axis=1).sum()
    return f"{ours:8.3f} {theirs:8.3f} {theirs / ours:6.1f}x  same order {same}/{len(few)}"


def load_faces(path: str | None) -> tuple[np.ndarray, np.ndarray]:
    if path:
        with np.load(path) as arrays:
            return arrays["X"].astype(np.float64), arrays["y"]
    halved = orl_images().reshape(400, 56, 2, 46, 2).mean(axis=(2, 4))
    return halved.reshape(400, -1), np.repeat(np.arange(40), 10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--faces", help="an .npz with rows X and labels y (default: ORL, 56x46)")
    parser.add_argument("--theta", type=int, nargs="+", default=[2, 3, 4])
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--queries", type=int, default=320, help="the most queries to time")
    parser.add_argument("--sample", type=int, default=20, help="queries for SPAMS's elimination")
    options = parser.parse_args()

    faces, labels = load_faces(options.faces)
    rng = np.random.default_rng(1000)
    print(f"{'dictionary':12}{'task':12}{'crc3d':>8} {'SPAMS':>8} {'ratio':>7}")
    for theta in options.theta:
        people = [np.flatnonzero(labels == label) for label in np.unique(labels)]
        train = np.concatenate([rng.permutation(images)[:theta] for images in people])
        queries = unit_rows(rng.permutation(np.delete(faces, train, axis=0))[: options.queries])
        model = SRC(LAM, elimination=0.9).fit(faces[train], labels[train])
        shape = f"{len(train)}x{faces.shape[1]}"
        with threadpool_limits(options.threads):
            print(f"{shape:12}{'lasso':12}{compare_codes(model, queries, options.threads)}")
            line = compare_elimination(model, queries, options.sample, options.threads)
            print(f"{shape:12}{'90% removed':12}{line}")


if __name__ == "__main__":
    main()
