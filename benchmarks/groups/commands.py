"""Whole commands, from the start of Python: from empty caches, and then again."""

from collections.abc import Iterator, Sequence

from benchmarks.measuring import Bench
from benchmarks.processes import command
from benchmarks.tables import Row, duration, memory
from crc3d.reports.html import html_page, read_folder


def rows(bench: Bench) -> Iterator[Row]:
    output = bench.folder()
    run = ["run", "ORL", "theta=2", *bench.sized([], ["method=crc", "repeats=2"])]
    commands: dict[str, Sequence[object]] = {
        "--help": ["--help"],
        "data": ["data"],
        " ".join(run): [*run, f"output={output}"],
        "report": ["report", output],
        "render ORL/s1/1.pgm": ["render", "ORL/s1/1.pgm", f"output={bench.folder()}"],
    }
    for name, words in commands.items():
        cache = bench.folder()
        first = command(bench, *words, cache=cache, compiling=True)
        second = command(bench, *words, cache=cache)
        yield _row(f"`crc3d {name}`", first.seconds, second.seconds, memory(first.peak))

    def report() -> str:
        return html_page("Benchmark", read_folder(output))

    yield _row("The report, from Python", bench.once(report)[0], bench.once(report)[0], "")


def _row(work: str, first: float, second: float, peak: str) -> Row:
    times = {"First run": duration(first), "Second run": duration(second)}
    return Row("Commands", {"Work": work} | times | {"Peak memory": peak})
