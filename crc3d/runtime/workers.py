"""Spreading independent tasks over processes."""

import atexit
import gc
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path
from typing import Any

from crc3d.errors import Crc3dError, UsageError
from crc3d.runtime import GARBAGE_THRESHOLD
from crc3d.storage.code import is_users

ITEMS_A_TASK = 32
# A worker that has grown by this much is restarted.
LEAK_BYTES = 1 << 30
# Called with a stage's name, the tasks done and their total.
Progress = Callable[[str, int, int], None]


def _silent(stage: str, done: int, total: int) -> None:
    pass


@dataclass(frozen=True)
class Workers:
    """`jobs` is the cores to use; None or -1 means all. At most `most` tasks run at once."""

    jobs: int | None = None
    progress: Progress = _silent
    most: int = sys.maxsize
    # Starting processes takes seconds, which `each` does not win back on fewer items.
    fewest_items: int = 0

    def __post_init__(self) -> None:
        if self.jobs not in (None, -1) and not (isinstance(self.jobs, Integral) and self.jobs > 0):
            raise UsageError(f"jobs must be a number of cores, not '{self.jobs}'. Try jobs=1.")

    def map[Result](
        self, stage: str, function: Callable[..., Result], tasks: Sequence[tuple[Any, ...]]
    ) -> Iterator[tuple[int, Result]]:
        """Yield each task's index and `function(*task)`, as soon as it is done."""
        if tasks:
            yield from self.counted(stage, self._results(function, tasks), len(tasks))

    def each[Result](
        self, stage: str, function: Callable[[Any], Result], items: Sequence[Any]
    ) -> list[Result]:
        """`function(item)` for each of many small items, in order."""
        if len(items) == 1:  # As a gallery asks, photo by photo. Setting up would take longer.
            return [function(items[0])]
        starts = range(0, len(items), ITEMS_A_TASK)
        tasks = [(function, items[start : start + ITEMS_A_TASK]) for start in starts]
        workers = self if len(items) >= self.fewest_items else replace(self, jobs=1)
        done = dict(workers.map(stage, _apply, tasks))
        return [result for index in range(len(tasks)) for result in done[index]]

    def counted[Result](
        self, stage: str, results: Iterable[Result], total: int
    ) -> Iterator[Result]:
        """Pass the results on, and report each as progress."""
        self.progress(stage, 0, total)
        for done, result in enumerate(results, start=1):
            yield result
            self.progress(stage, done, total)

    def _results[Result](
        self, function: Callable[..., Result], tasks: Sequence[tuple[Any, ...]]
    ) -> Iterator[tuple[int, Result]]:
        import joblib
        from threadpoolctl import threadpool_limits

        cores = joblib.cpu_count()
        jobs = cores if self.jobs in (None, -1) else min(self.jobs or 1, cores)
        if min(jobs, len(tasks), self.most) == 1:
            for index, task in enumerate(tasks):
                with threadpool_limits(jobs):
                    result = function(*task)
                yield index, result
            return
        with joblib.parallel_config(
            "loky",
            inner_max_num_threads=1,
            initializer=_serve,
            initargs=(os.getpid(), _surroundings()),
        ):
            parallel = joblib.Parallel(
                min(jobs, self.most), return_as="generator_unordered", batch_size=1
            )
        calls = (joblib.delayed(_numbered)(i, function, task) for i, task in enumerate(tasks))
        try:
            with warnings.catch_warnings():
                # loky takes a large run after small ones for a leak, and restarts that worker.
                warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
                yield from parallel(calls)
        except BrokenExecutor as error:
            raise Crc3dError(
                "A worker process died, perhaps for lack of memory. Run again with jobs=1."
            ) from error


def _numbered[Result](
    index: int, function: Callable[..., Result], task: tuple[Any, ...]
) -> tuple[int, Result]:
    return index, function(*task)


def _apply[Result](function: Callable[[Any], Result], items: Sequence[Any]) -> list[Result]:
    return [function(item) for item in items]


def _surroundings() -> str:
    """What a worker takes in only as it starts. When a notebook changes it, new workers start."""
    modules = [
        vars(module) for name, module in sys.modules.copy().items() if module and is_users(name)
    ]
    files = [file for module in modules if os.path.isfile(file := module.get("__file__") or "")]
    variables = {name: text for name, text in os.environ.items() if name.startswith("CRC3D_")}
    return repr([Path.cwd(), sys.path, variables, [(f, Path(f).stat().st_mtime_ns) for f in files]])


def _serve(parent: int, surroundings: str) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it if it is killed."""
    import psutil
    from joblib.externals.loky import process_executor

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(GARBAGE_THRESHOLD)
    atexit.register(gc.freeze)
    # loky has no option for this. Its own 300 MB is less than the libraries take as they load.
    process_executor._MAX_MEMORY_LEAK_SIZE = LEAK_BYTES

    def watch() -> None:
        while os.getppid() == parent and psutil.pid_exists(parent):  # Windows keeps the old one
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
