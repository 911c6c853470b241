"""Time crc3d against its peers and targets, and print Markdown. Exit with 1 on a failure."""

import argparse
import os
import shlex
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import ROOT
from benchmarks.groups import EARLIER, GROUPS, TARGETS, rows_of
from benchmarks.hardware import hardware_line
from benchmarks.measuring import Bench
from benchmarks.models import use_empty_cache
from benchmarks.tables import markdown, with_figures

PAGE = ROOT / "docs" / "performance.md"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("groups", nargs="*", help=f"targets, or any of {', '.join(GROUPS)} (default: all)")
    add("--quick", action="store_true", help="tiny sizes, to see that it runs; judges no target")
    add("--cpu", action="store_true", help="CPU time on one thread, for a busy computer")
    add(
        "--against",
        metavar="COMMIT",
        help="time whole commands against an earlier commit",
    )
    add("--write", action="store_true", help="put the tables of a full run in docs/performance.md")
    options = parser.parse_intermixed_args()
    if unknown := set(options.groups) - {"targets", *GROUPS}:
        parser.error(f"There is no group {min(unknown)}. Choose from targets, {', '.join(GROUPS)}.")
    if options.write and (options.groups or options.quick or options.cpu or options.against):
        parser.error("--write needs a full run. Leave out the groups and the other options.")
    return options


def main() -> None:
    options = parse_options()
    asked = {*options.groups, *(TARGETS if "targets" in options.groups else ())} or set(GROUPS)
    if options.against:
        asked = {*options.groups, EARLIER}
    if options.cpu:
        os.environ["LOKY_MAX_CPU_COUNT"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    rows, start = [], time.monotonic()
    with tempfile.TemporaryDirectory(prefix="crc3d-bench-") as scratch:
        bench = Bench(Path(scratch), options.quick, options.cpu, options.against)
        use_empty_cache(bench.folder())
        for group in filter(asked.__contains__, (*GROUPS, EARLIER)):
            for row in rows_of(group, bench):
                rows.append(row)
                print(f"{time.monotonic() - start:4.0f} s  {row}", file=sys.stderr, flush=True)
    command = shlex.join(["python", "-m", "benchmarks", *sys.argv[1:]])
    figures = f"From `{command}`, on {hardware_line(bench)}.\n\n{markdown(rows)}"
    print(figures)
    if options.write:
        PAGE.write_text(with_figures(PAGE.read_text("utf-8"), figures), "utf-8")
    sys.exit(any(row.failed for row in rows))


if __name__ == "__main__":
    main()
