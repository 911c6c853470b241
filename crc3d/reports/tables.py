"""Tables of results, and the layouts of the papers' tables."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from crc3d.experiments.metrics import columns_of, heading, lower_is_better
from crc3d.experiments.results import Result, Trial
from crc3d.experiments.statistics import Scores, paired_difference, scores_of
from crc3d.reports import captions
from crc3d.reports.published import best_published, is_comparable, paper_of, published_for
from crc3d.storage.digests import digest_of

if TYPE_CHECKING:
    from crc3d.experiments.table_specs import Entry, Reproduction, TableSpec

BEST_OF_NINE = "* The best of nine proportions, as in the paper: that choice sees the test images."
FASTEST = "Milliseconds: the fastest of five runs, on all cores unless jobs limits them."
BEST_COLUMNS = {"Best published": False, "Best published network": True}
DIFFERENCE = "Difference from the paper"
OURS = "§"


@dataclass(frozen=True)
class Cell:
    """A figure with its sample deviation over the splits, shown to `digits` decimal places.

    A cell with no `mean` holds a published figure alone, or none. `paper` names that figure's
    source. Among those on the same splits, a cell `is_best`, or `is_worse` than the best by a
    significant difference.
    """

    mean: float | None
    std: float | None = None
    published: float | None = None
    paper: str = ""
    digits: int = 1
    is_best: bool = False
    is_worse: bool = False

    @classmethod
    def of(cls, values: np.ndarray, published: float | None = None) -> Self:
        """From one value a split. Unless every split has one, there is no figure."""
        if np.isnan(values).any():
            return cls(None)
        std = float(np.std(values, ddof=1)) if len(values) > 1 else None
        return cls(float(np.mean(values)), std, published)

    def text(self, difference: bool = False) -> str:
        """Such as 85.2±2.1. A published figure whose paper is not named follows in brackets."""
        if self.mean is None:
            if self.published is None:
                return "n/a"
            return f"{self.published:.1f}" if self.paper else f"({self.published:.1f})"
        measured = "±".join(f"{v:.{self.digits}f}" for v in (self.mean, self.std) if v is not None)
        if self.published is None or self.paper:
            return measured
        return f"{measured} ({self.published:.1f}{f', {self.difference}' * difference})"

    @property
    def difference(self) -> str:
        """The mean minus the published figure, both as they are shown."""
        if self.mean is None or self.published is None:
            return ""
        return f"{round(self.mean, 1) - round(self.published, 1):+.1f}"


class Line(NamedTuple):
    """A row as it is shown. One with no `cells` holds published figures for the row above it."""

    label: str
    texts: list[str]
    cells: dict[str, Cell] | None = None


@dataclass
class Table:
    """`rows` maps a row's label to its cells, by column. `label` is for LaTeX's \\ref.

    `spans` gives, for a column, the start of its name that it shares with its neighbours.
    """

    title: str
    corner: str
    caption: str = ""
    rows: dict[str, dict[str, Cell]] = field(default_factory=dict)
    # Whether a published figure is followed by the difference from it.
    differences: bool = False
    notes: list[str] = field(default_factory=list)
    label: str = ""
    spans: dict[str, str] = field(default_factory=dict)

    @property
    def columns(self) -> list[str]:
        """In order of first appearance."""
        return list(dict.fromkeys(column for cells in self.rows.values() for column in cells))

    def lines(self) -> Iterator[Line]:
        """Each row, followed by one for each paper that has figures for it."""
        columns = self.columns
        for label, cells in self.rows.items():
            texts = {column: cell.text(self.differences) for column, cell in cells.items()}
            beside = {c: cell for c, cell in cells.items() if cell.paper and cell.difference}
            for column, cell in cells.items():
                if cell.paper and cell.mean is None and not label.endswith(cell.paper):
                    texts[column] += f" ({cell.paper})"
            yield Line(label, [texts.get(column, "") for column in columns], cells)
            for paper in dict.fromkeys(cell.paper for cell in beside.values()):
                texts = {c: f"{v.published:.1f}" for c, v in beside.items() if v.paper == paper}
                yield Line(paper, [texts.get(column, "") for column in columns])
            if beside and self.differences:
                yield Line(DIFFERENCE, [beside.get(c, Cell(None)).difference for c in columns])

    def text_rows(self) -> list[list[str]]:
        """The header, then each line."""
        rows, above = [[self.corner, *self.columns]], ""
        for label, texts, cells in self.lines():
            above = above if cells is None else label
            is_paper = cells is None and label != DIFFERENCE
            rows.append([f"{above}, {label}" if is_paper else label, *texts])
        return rows


class Place(NamedTuple):
    """A result's cell: a `metric` of all its queries, or the accuracy of a `group` of them."""

    row: str
    column: str
    result: Result
    metric: str = "accuracy"
    group: str | None = None
    is_best_of_nine: bool = False


def share(proportion: float | None) -> str:
    """A proportion as a column's name."""
    return "cv" if proportion is None else f"{100 * proportion:g}%"


def result_scores(result: Result) -> Scores:
    """What a paired comparison needs of a result."""
    codes, runs = result.trial.faces.codes, result.runs
    people = np.concatenate([codes[np.r_[s.train, s.test]] for s in result.trial.splits])
    truths = [codes[run.queries] for run in runs]
    return scores_of(people, truths, [run.predictions for run in runs], [run.ranks for run in runs])


def labelled(tables: list[Table], names: Iterable[str]) -> list[Table]:
    """Give each table a label of its own, made from its name."""
    for index, (table, name) in enumerate(zip(tables, names, strict=True)):
        table.label = "tab:" + "-".join(re.findall(r"[A-Za-z0-9]+", name.replace("θ", "theta")))
        if any(table.label == other.label for other in tables[:index]):
            table.label += f"-{index + 1}"
    return tables


def reproduced_tables(done: Reproduction) -> list[Table]:
    """One for each panel, in its paper's layout."""
    spec, tables, names = done.spec, [], []
    for entries, stand_in in done.panels:
        table = Table(spec.title, spec.corner, differences=True)
        results = [result for entry in entries for result in entry.results]
        first = results[0].experiment
        panel = f": {first.dataset.name}, θ={first.protocol.theta}" * bool(spec.panels)
        table.title += panel
        entries = entries if spec.is_users else [_marked(entry) for entry in entries]
        if spec.columns == "milliseconds":
            table.rows = {entry.row: {"ms": Cell(entry.milliseconds)} for entry in entries}
            table.caption, table.notes = FASTEST, captions.setting_notes(results)
        else:
            places = [place for entry in entries for place in _places(spec, entry)]
            places = [each for place in places for each in _by_metric(table, place)]
            fill(table, places, spec)
            if spec.is_users:
                unsaid = (p.result for p in places if "θ" not in table.title + p.row + p.column)
                table.notes += filter(None, [captions.theta_note(unsaid)])
            describe(table, places, shown=["elimination"] * (spec.columns == "proportions"))
        for entry in entries if spec.against_best else []:
            for column, network in BEST_COLUMNS.items():
                best = best_published(entry.results[0], network)
                if best and first.protocol.published:
                    cell = Cell(None, published=best.mean, paper=paper_of(best.table))
                    table.rows[entry.row][column] = cell
        if not spec.is_users and OURS in "".join([*table.rows, *table.columns]):
            table.notes.append(f"{OURS} Ours: in neither paper.")
        table.notes += filter(None, [spec.note, stand_in])
        tables.append(table)
        names.append(spec.name + panel)
    return labelled(tables, names)


def fill(table: Table, places: Sequence[Place], spec: TableSpec | None = None) -> Table:
    """Fill the cells. In a paper's table, published figures that do not apply stand apart."""
    apart: dict[str, dict[str, Cell]] = defaultdict(dict)
    sources = []
    name_in_paper = spec.name if spec and not spec.is_users else None
    for row, column, result, metric, group, is_best in places:
        cell = Cell.of(result.accuracies(group) if group is not None else result.measured(metric))
        poses = None if group is None else (spec.poses.get(group, []) if spec else [])
        figure, source = published_for(result, name_in_paper, poses, is_best)
        if metric.startswith("time") and cell.mean:
            cell = replace(cell, digits=int(np.clip(1 - np.floor(np.log10(cell.mean)), 1, 6)))
        if figure is not None and metric == "accuracy" and result.experiment.protocol.published:
            method, paper = result.experiment.method, paper_of(source)
            if is_comparable(result):
                cell = replace(cell, published=figure, paper=paper)
                sources.append(source)
            elif name_in_paper:
                name = f"{method.published or method.label}, {paper}"
                apart[name][column] = Cell(None, published=figure, paper=paper)
        table.rows.setdefault(row, {})[column] = cell
    table.rows |= apart
    table.notes += [captions.sources_note(sources)] if sources and not name_in_paper else []
    if apart:
        table.notes.append("The paper's figures stand apart where its data or method did not run.")
    return table


def describe(table: Table, places: Sequence[Place], shown: Sequence[str] = ()) -> Table:
    """Mark a filled table's best cells, and add its caption and notes on all keys but `shown`."""
    results = list(dict.fromkeys(place.result for place in places))
    metrics = list(dict.fromkeys(place.metric for place in places))
    table.caption, notes = captions.caption(results, metrics)
    notes += captions.setting_notes(results, shown)
    notes += [BEST_OF_NINE] * any(place.is_best_of_nine for place in places)
    table.notes = notes + table.notes
    _mark_best(table, places)
    return table


def _mark_best(table: Table, places: Sequence[Place]) -> None:
    """Rivals met the same queries. They share a column, or a row if the columns are methods."""
    by_row = len({(p.row, p.result.experiment.method.name) for p in places}) > len(
        {p.row for p in places}
    )
    conditions = {trial: _conditions(trial) for trial in {p.result.trial for p in places}}
    rivals: dict[Any, list[tuple[Place, Cell]]] = defaultdict(list)
    for place in places:
        if (cell := table.rows[place.row][place.column]).mean is not None:
            line = place.row if by_row else place.column
            rivals[line, place.metric, conditions[place.result.trial]].append((place, cell))
    for (_, metric, _), each in rivals.items():
        if len(each) < 2:
            continue
        choose = min if lower_is_better(metric) else max
        best, top = choose(each, key=lambda pair: pair[1].mean or 0)
        scores = result_scores(best.result) if (metric, best.group) == ("accuracy", None) else None
        for place, cell in each:
            is_best = cell.text().split("±")[0] == top.text().split("±")[0]
            is_worse = (
                scores is not None
                and not is_best
                and paired_difference(scores, result_scores(place.result)).excludes_zero
            )
            table.rows[place.row][place.column] = replace(cell, is_best=is_best, is_worse=is_worse)


def _conditions(trial: Trial) -> tuple[str, ...]:
    corrupt = trial.experiment.protocol.corrupt
    splits = (digest_of(*split.parts) for split in trial.splits)
    return trial.faces.fingerprint, repr(corrupt), *splits


def _marked(entry: Entry) -> Entry:
    """With a mark after the title of a method that is in neither paper."""
    method = entry.results[0].experiment.method
    if method.status != "ours" or OURS in entry.row + entry.column:
        return entry
    row, column = (
        name.replace(method.title, method.title + OURS, 1) for name in (entry.row, entry.column)
    )
    return replace(entry, row=row, column=column)


def _by_metric(table: Table, place: Place) -> Iterator[Place]:
    """A column becomes several where other metrics than the accuracy were asked for."""
    metrics = columns_of(place.result.experiment.protocol.metrics)
    if place.group is not None or metrics == ["accuracy"]:
        yield place
        return
    for metric in metrics:
        column = f"{place.column} {heading(metric)}"
        table.spans[column] = place.column
        yield place._replace(column=column, metric=metric)


def _places(spec: TableSpec, entry: Entry) -> Iterator[Place]:
    row, first = entry.row, entry.results[0]
    shown = [result for result in entry.results if result.proportion == spec.proportion]
    if spec.columns == "proportions":
        yield from (Place(row, share(result.proportion), result) for result in entry.results)
    elif spec.columns == "groups":
        yield from (Place(row, group, first, group=group) for group in first.trial.groups)
    elif shown or len(entry.results) == 1:
        yield Place(row, entry.column, (shown or entry.results)[0])
    else:
        best = max(entry.results, key=lambda result: result.accuracies().mean())
        yield Place(f"{row}*", entry.column, best, is_best_of_nine=True)
