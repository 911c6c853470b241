"""Rows of results, and the Markdown tables that they make."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from benchmarks.measuring import Bench

TARGETS = "Targets"
# A computer's speed drifts by a quarter, so only a result below this share of its target fails.
DRIFT = 0.75
# A time, unlike a ratio, also depends on which computer it is.
SLOWER_COMPUTER = 2
START, END = "<!-- make bench: start -->", "<!-- make bench: end -->"


@dataclass(frozen=True)
class Row:
    """`cells` go by column heading. A row that `failed` makes the exit status 1."""

    table: str
    cells: dict[str, str]
    failed: bool = False

    def __str__(self) -> str:
        return " | ".join(filter(None, self.cells.values()))


def duration(seconds: float) -> str:
    return f"{_rounded(1000 * seconds)} ms" if seconds < 1 else f"{_rounded(seconds)} s"


def memory(size: float) -> str:
    return f"{_rounded(size / 2**20)} MiB" if size < 2**30 else f"{_rounded(size / 2**30)} GiB"


def times(ratio: float) -> str:
    return f"{_rounded(ratio)}x"


def speedup(
    bench: Bench, work: str, ours: float, peer: str, theirs: float, target: float, floor: float = 0
) -> Row:
    """A target on the ratio of two times. `floor` is for a target that is known to be missed."""
    ratio, floor = theirs / ours, floor or DRIFT * target
    cells = [work, duration(ours), peer, duration(theirs), *map(times, (ratio, target, floor))]
    return _judged(bench, cells, ratio >= target, ratio >= floor)


def limit(
    bench: Bench, work: str, ours: float, most: float, shown: Callable[[float], str] = duration
) -> Row:
    """A target on our own time or memory."""
    ceiling = most * SLOWER_COMPUTER if shown is duration else most / DRIFT
    cells = [work, shown(ours), "", "", "", shown(most), shown(ceiling)]
    return _judged(bench, cells, ours <= most, ours <= ceiling)


def not_measured(work: str, reason: object, failed: bool = False) -> Row:
    return Row("Not measured", {"Work": work, "Reason": "FAILED: " * failed + str(reason)}, failed)


def markdown(rows: Sequence[Row]) -> str:
    """One table for each title: the targets first, and what was not measured last."""
    titles = dict.fromkeys(row.table for row in rows)
    ordered = sorted(titles, key=lambda title: (title != TARGETS, title == "Not measured"))
    return "\n\n".join(_table([row for row in rows if row.table == title]) for title in ordered)


def with_figures(page: str, figures: str) -> str:
    """The page with `figures` between its two marks."""
    before, after = page[: page.index(START)], page[page.index(END) :]
    return f"{before}{START}\n\n{figures}\n\n{after}"


def _judged(bench: Bench, cells: list[str], met: bool, is_healthy: bool) -> Row:
    verdict = "-" if bench.quick else "met" if met else "missed" if is_healthy else "FAILED"
    headings = ("Work", "crc3d", "Against", "Its time", "Ratio", "Target", "Fails at", "Result")
    return Row(TARGETS, dict(zip(headings, [*cells, verdict], strict=True)), verdict == "FAILED")


def _rounded(value: float) -> str:
    """Three figures, with no exponent."""
    return f"{value:,.0f}" if value >= 100 else f"{round(value, 4):.3g}"


def _table(rows: Sequence[Row]) -> str:
    headings = list(dict.fromkeys(heading for row in rows for heading in row.cells))
    body = [[row.cells.get(heading, "") for heading in headings] for row in rows]
    lines = [headings, [":--"] * len(headings), *body]
    text = "\n".join(f"| {' | '.join(map(_escaped, line))} |" for line in lines)
    return f"### {rows[0].table}\n\n{text}"


def _escaped(cell: str) -> str:
    return re.sub(r"\s+", " ", cell).replace("|", r"\|")
