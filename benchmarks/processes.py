"""Work in a process of its own: a command, or a function whose peak memory is wanted."""

import os
import pickle
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks import ROOT
from benchmarks.measuring import Bench

SAMPLE_SECONDS = 0.02
# Finding the workers reads every process on the computer, which would itself cost a core's time.
SAMPLES_A_SEARCH = 25


class Finished(NamedTuple):
    """`peak` is the most resident bytes that the process and its workers held together."""

    seconds: float
    peak: int
    output: str


def command(
    bench: Bench,
    *words: object,
    cache: Path | None = None,
    one_core: bool = False,
    compiling: bool = False,
    code: Path | None = None,
) -> Finished:
    """Run `crc3d`, on an empty cache unless one is given.

    With `compiling`, no kernel is compiled yet either. `code` holds another version of the package.
    """
    variables = {"CRC3D_CACHE": str(cache or bench.folder())}
    variables |= {"NUMBA_CACHE_DIR": str(bench.folder())} if compiling else {}
    variables |= {"PYTHONPATH": str(code)} if code else {}
    # -P keeps the current folder's package from hiding that one.
    return _python(bench, ["-P", "-m", "crc3d", *map(str, words)], variables, one_core)


def script(bench: Bench, *words: object) -> Finished:
    """Run a Python file with its arguments."""
    return _python(bench, ["-P", *map(str, words)], {})


def isolated[Value](bench: Bench, work: Callable[[], Value]) -> tuple[Value, int]:
    """The result of `work`, which must pickle, and the peak memory of a process that did it."""
    file = bench.folder() / "work.pickle"
    file.write_bytes(pickle.dumps(work))
    paths = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    finished = _python(bench, ["-m", "benchmarks.processes", str(file)], {"PYTHONPATH": paths})
    return pickle.loads(file.read_bytes()), finished.peak


def _python(
    bench: Bench, arguments: Sequence[str], variables: dict[str, str], one_core: bool = False
) -> Finished:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = bench.now()
        process = subprocess.Popen(
            [sys.executable, *arguments], env=os.environ | variables, stdout=output, stderr=errors
        )
        if one_core:
            # Python is still starting, so its libraries count one core and its threads inherit it.
            watched = psutil.Process(process.pid)
            watched.cpu_affinity(watched.cpu_affinity()[:1])
        samples = [0]
        watcher = threading.Thread(target=_watch, args=(process, samples), daemon=True)
        watcher.start()
        status = process.wait()
        seconds = bench.now() - start
        watcher.join()
        output.seek(0)
        errors.seek(0)
        if status:
            raise RuntimeError(f"Exit status {status}: {errors.read()[-400:]}")
        return Finished(seconds, max(samples), output.read())


def _watch(process: subprocess.Popen[bytes], samples: list[int]) -> None:
    """Sampled, since the system's own peak is of one process, and starts from its parent's."""
    family: list[psutil.Process] = []
    while process.returncode is None:
        total = 0
        with suppress(psutil.Error):
            if len(samples) % SAMPLES_A_SEARCH == 1:
                parent = psutil.Process(process.pid)
                family = [parent, *parent.children(recursive=True)]
        for member in family:
            with suppress(psutil.Error):
                total += member.memory_info().rss
        samples.append(total)
        time.sleep(SAMPLE_SECONDS)


if __name__ == "__main__":
    task = Path(sys.argv[1])
    task.write_bytes(pickle.dumps(pickle.loads(task.read_bytes())()))
