"""From a table's config to its trials, and from those to the table in its paper's layout."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from crc3d.data.faces import FaceSet
from crc3d.data.loading import MissingData
from crc3d.errors import MissingModel, UsageError
from crc3d.experiments.compose import compose_variants
from crc3d.experiments.planning import plan_trials
from crc3d.experiments.runner import Runner
from crc3d.experiments.timing import milliseconds
from crc3d.experiments.trials import Trial
from crc3d.reports.captions import caption, elimination_note
from crc3d.reports.published import best_published, published_figures
from crc3d.reports.table import Cell, Table
from crc3d.reports.table_specs import TableSpec

BEST_OF_NINE = "* The best of nine proportions, as in the paper: that choice sees the test images."


@dataclass
class Reproduction:
    """`missing` says, for each data set or model that was wanted and absent, how to get it."""

    tables: list[Table] = field(default_factory=list)
    trials: list[Trial] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)


@dataclass
class Reproducer:
    """`overrides` are the user's words, which apply to every cell that has their key."""

    runner: Runner
    overrides: Sequence[str] = ()
    _loaded: dict[str, FaceSet] = field(default_factory=dict)

    def reproduce(self, spec: TableSpec) -> Reproduction:
        result = Reproduction()
        for panel, candidates in (spec.panels or {"": spec.data}).items():
            present = self._present(candidates, result.missing)
            data = list(present) if spec.columns == "data" else [next(present, "")]
            if not any(data):
                continue
            if not (cells := list(self._cells(spec, data, result.missing))):
                continue
            trials = [trial for _, _, trial in cells]
            self.runner.complete(trials)
            table = self._table(spec, cells)
            if panel:
                settings = trials[0].settings
                table.title += f": {settings.dataset.name}, θ={settings.theta}"
            if data[0] != candidates[0] and spec.columns != "data":
                table.caption += f" {data[0].split()[0]} stands in for {candidates[0].split()[0]}."
            result.tables.append(table)
            result.trials += trials
        return result

    def _present(self, candidates: Sequence[str], missing: list[str]) -> Iterator[str]:
        for words in candidates:
            try:
                self._trial(f"{words} method=crc")
            except MissingData as error:
                missing.append(str(error))
            else:
                yield words

    def _trial(self, text: str) -> Trial:
        dataset, *words = text.split()
        for word in [word for word in words if word.startswith("dataset=")]:
            dataset = word.removeprefix("dataset=")
            words.remove(word)
        variants = compose_variants(dataset, words, where_known=self.overrides)
        if len(variants) > 1:
            raise UsageError("A table's cell holds one run, so give each key one value.")
        return plan_trials(variants, self._loaded)[0]

    def _cells(
        self, spec: TableSpec, data: list[str], missing: list[str]
    ) -> Iterator[tuple[str, str, Trial]]:
        """Each trial that can run, with its row's label and, if it fills one column, its label."""
        columns = spec.columns if isinstance(spec.columns, dict) else {"": ""}
        for label, row in spec.labelled_rows:
            for words in data:
                for column, column_words in columns.items():
                    try:
                        trial = self._trial(f"{words} {row} {column_words}")
                        # Describing a photo looks for the method's models.
                        _ = trial.dimensions
                    except (MissingData, MissingModel) as error:
                        missing.append(str(error))
                        continue
                    yield label or trial.label, column or trial.settings.dataset.name, trial

    def _table(self, spec: TableSpec, cells: list[tuple[str, str, Trial]]) -> Table:
        trials = [trial for _, _, trial in cells]
        comparable = spec.differences and not any(
            trial.faces.stand_in and trial.settings.dataset.published for trial in trials
        )
        table = Table(spec.title, spec.corner, differences=comparable)
        notes = [caption(trials), *map(elimination_note, trials)]
        for label, column, trial in cells:
            accuracies, proportions = trial.accuracies, trial.settings.proportions
            if spec.columns == "milliseconds":
                row = {"ms": Cell(milliseconds(trial, self.runner))}
                notes = [caption(trials, accuracy=False), "The fastest of five, on all cores."]
            elif spec.columns == "proportions":
                row = {
                    f"{p:.0%}": Cell.of(accuracies[:, i], _published(spec, trial, proportion=p))
                    for i, p in enumerate(proportions[: accuracies.shape[1]])
                }
            elif spec.columns == "groups":
                row = {
                    g: Cell.of(trial.group_accuracies(g)[:, 0], _published(spec, trial, group=g))
                    for g in trial.groups
                }
            else:
                index = int(accuracies.mean(axis=0).argmax())
                if accuracies.shape[1] > 1 and spec.proportion in proportions:
                    index = proportions.index(spec.proportion)
                elif accuracies.shape[1] > 1:
                    label += "*"
                    notes.append(BEST_OF_NINE)
                row = {column: Cell.of(accuracies[:, index], _published(spec, trial))}
            table.rows.setdefault(label, {}).update(row)
        if any(c.published is not None for row in table.rows.values() for c in row.values()):
            difference = ", and ours less that" if comparable else ""
            which = "best published" if spec.against_best else "published"
            notes.append(f"In brackets: the {which} figure{difference}.")
        table.caption = " ".join(filter(None, dict.fromkeys([*notes, spec.note])))
        return table


def _published(
    spec: TableSpec, trial: Trial, proportion: float | None = None, group: str | None = None
) -> float | None:
    settings = trial.settings
    if spec.against_best:
        return best_published(settings)
    if group is not None and trial.faces.stand_in:
        return None
    means = [
        figure.mean
        for figure in published_figures()
        if figure.table == spec.name
        and figure.method == (settings.method.published or settings.method.label)
        and (figure.theta, figure.elimination) == (settings.theta, proportion)
        and (figure.dataset == settings.dataset.name or spec.columns != "data")
        and (group is None or figure.pose in spec.poses.get(group, []))
    ]
    return fmean(means) if means else None
