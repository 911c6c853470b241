"""A whole command on two cores, against the same on one. Both start from empty caches."""

from collections.abc import Iterator

import psutil

from benchmarks.measuring import Bench, Unavailable, require_same
from benchmarks.processes import command
from benchmarks.tables import Row, speedup


def rows(bench: Bench) -> Iterator[Row]:
    if bench.cores < 2 or not hasattr(psutil.Process, "cpu_affinity"):
        raise Unavailable("It needs the clock, two cores, and a way to hold a process to one.")
    words = ["run", "ORL", *bench.sized(["theta=2,3,4"], ["theta=2", "method=crc", "repeats=2"])]
    first, second = bench.folder(), bench.folder()
    one = command(bench, *words, "jobs=1", f"output={first}", one_core=True, compiling=True)
    two = command(bench, *words, "jobs=2", f"output={second}", compiling=True)
    require_same((first / "runs.csv").read_text() == (second / "runs.csv").read_text(), "runs.csv")
    work = f"`crc3d {' '.join(words)}` on two cores"
    yield speedup(bench, work, two.seconds, "`jobs=1` on one core", one.seconds, 1.75)
