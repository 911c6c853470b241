"""Finished trials and their tables as one small JSON file, which is all that the report reads."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from crc3d.data.digests import digest_of
from crc3d.data.files import write_text
from crc3d.errors import Crc3dError
from crc3d.experiments.trials import Trial
from crc3d.reports.table import Cell, Table

KIND = "crc3d summary"
FORMAT = 1
MOST_RANKS = 10


@dataclass(frozen=True)
class Outcome:
    """A trial at one proportion, in per cent. `proportion` is None where each split chose its own.

    `accuracies` has one value a split. `by_rank[k]` is the share of queries whose true class is
    among the first k + 1, and `by_group` the accuracy in each group, both as means over splits.
    """

    proportion: float | None
    accuracies: list[float]
    by_rank: list[float]
    by_group: dict[str, float]


@dataclass(frozen=True)
class TrialSummary:
    """`splits` is a digest. The two sizes count photos, as means over the splits."""

    label: str
    dataset: str
    fingerprint: str
    theta: int | None
    splits: str
    train_size: float
    test_size: float
    group_by: str | None
    outcomes: list[Outcome]

    @classmethod
    def of(cls, trial: Trial) -> Self:
        settings, splits = trial.settings, trial.splits
        proportions = [None] if settings.elimination == "cv" else settings.proportions
        accuracies, by_rank = trial.accuracies, _rank_curves(trial)
        by_group = {group: trial.group_accuracies(group).mean(axis=0) for group in trial.groups}
        outcomes = [
            Outcome(
                proportion,
                accuracies[:, index].round(4).tolist(),
                by_rank[index].round(2).tolist(),
                {group: round(float(means[index]), 2) for group, means in by_group.items()},
            )
            for index, proportion in enumerate(proportions)
        ]
        return cls(
            label=trial.label,
            dataset=settings.dataset.name,
            fingerprint=trial.faces.fingerprint,
            theta=settings.theta,
            splits=digest_of([digest_of(split.train, split.test) for split in splits]),
            train_size=round(float(np.mean([len(split.train) for split in splits])), 2),
            test_size=round(float(np.mean([len(split.test) for split in splits])), 2),
            group_by=settings.group_by,
            outcomes=outcomes,
        )


@dataclass(frozen=True)
class Summary:
    tables: list[Table]
    trials: list[TrialSummary]


def write_summary(path: Path, trials: Sequence[Trial], tables: Sequence[Table]) -> None:
    """One line a table and one a trial, so that a diff shows which of them changed."""
    table_lines = ",\n".join(map(_line, tables))
    trial_lines = ",\n".join(
        _line(replace(TrialSummary.of(trial), label=label))
        for trial, label in _distinct_labels(trials).items()
    )
    write_text(
        path,
        f'{{"kind":"{KIND}","format":{FORMAT},\n'
        f'"tables":[\n{table_lines}\n],\n"trials":[\n{trial_lines}\n]}}\n',
    )


def read_summary(path: Path) -> Summary | None:
    """None for a JSON file of another kind."""
    content = path.read_bytes()
    if f'"{KIND}"'.encode() not in content[:100]:
        return None
    mend = "Run the command that wrote it again."
    try:
        record = json.loads(content)
        if record["format"] != FORMAT:
            raise Crc3dError(f"{path} has format {record['format']}, not {FORMAT}. {mend}")
        return Summary([*map(_table, record["tables"])], [*map(_trial, record["trials"])])
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise Crc3dError(f"{path} is damaged. {mend}") from error


def _distinct_labels(trials: Sequence[Trial]) -> dict[Trial, str]:
    """Trials that share a label, data set and theta get the settings that tell them apart."""
    namesakes: dict[tuple[Any, ...], list[dict[str, Any]]] = {}
    places = {t: (t.label, t.settings.dataset.name, t.settings.theta) for t in trials}
    settings = {trial: _flat(asdict(trial.settings)) for trial in trials}
    for trial, place in places.items():
        # The report names the proportions itself.
        del settings[trial]["elimination"]
        namesakes.setdefault(place, []).append(settings[trial])
    labels = {}
    for trial, place in places.items():
        words = [
            f"{key}={value}"
            for key, value in settings[trial].items()
            if any(other.get(key) != value for other in namesakes[place])
        ]
        labels[trial] = " ".join([trial.label, *words])
    return labels


def _flat(config: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in config.items():
        name = f"{prefix}{key}"
        flat |= _flat(value, f"{name}.") if isinstance(value, dict) else {name: value}
    return flat


def _rank_curves(trial: Trial) -> np.ndarray:
    """Of shape (proportions, ranks)."""
    classes = len(np.unique(trial.faces.labels[trial.splits[0].train]))
    ranks = np.arange(1, min(classes, MOST_RANKS) + 1)
    runs = [trial.runs[repeat] for repeat in range(len(trial.splits))]
    return 100 * np.mean([(run.ranks[..., None] <= ranks).mean(axis=1) for run in runs], axis=0)


def _line(record: Table | TrialSummary) -> str:
    return json.dumps(asdict(record), ensure_ascii=False, separators=(",", ":"))


def _table(record: dict[str, Any]) -> Table:
    record["rows"] = {
        label: {column: Cell(**cell) for column, cell in cells.items()}
        for label, cells in record["rows"].items()
    }
    return Table(**record)


def _trial(record: dict[str, Any]) -> TrialSummary:
    record["outcomes"] = [Outcome(**outcome) for outcome in record["outcomes"]]
    return TrialSummary(**record)
