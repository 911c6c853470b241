"""Recomputed accuracies against a committed record of them."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

import yaml

from crc3d.config.arguments import Keys, parse_arguments
from crc3d.config.compose import experiments
from crc3d.data.faces import FaceSet
from crc3d.errors import UsageError
from crc3d.experiments.planning import plan_trials
from crc3d.experiments.results import Result, Trial
from crc3d.storage.files import write_text

# Another BLAS or compiler may round a grey level or a near tie the other way.
TOLERANCE = 2
# The landmarker's networks round differently on another processor, which moves many more pixels.
# Between AVX2 and AVX-512, that changed a run by up to 0.64% of its queries.
DETECTED_TOLERANCE_SHARE = 0.01
# By data fingerprint, then by cell: the queries answered right, and all queries.
Counts = dict[str, dict[str, list[int]]]


@dataclass(frozen=True)
class Drift:
    """A run whose count of right answers is not the record's."""

    cell: str
    right: int
    queries: int
    recorded: list[int] | None

    def __str__(self) -> str:
        was = "{} of {}".format(*self.recorded) if self.recorded else "nothing"
        return f"{self.cell}: {self.right} of {self.queries} right; the record has {was}."


def check_slices() -> dict[str, list[str]]:
    """The arguments of what is checked, by data set."""
    return yaml.safe_load(resources.files("crc3d.configs").joinpath("check.yaml").read_bytes())


def slice_trials(dataset: str, keys: Keys) -> list[Trial]:
    """The trials that are checked on a data set, with the user's keys where they apply."""
    loaded: dict[str, FaceSet] = {}
    slices = [parse_arguments(text.split()) for text in check_slices()[dataset]]
    return [t for each in slices for t in plan_trials(experiments(dataset, each, keys), loaded)]


def counts(results: Sequence[Result]) -> dict[str, list[int]]:
    """By the name of each run: the queries answered right, and all queries."""
    return {
        f"{result.experiment.dataset.name} method={result.experiment.method.name} "
        f"theta={result.experiment.protocol.theta} "
        f"elimination={run.proportions:g} repeat={repeat}": [
            int((run.ranks == 1).sum()),
            len(run.ranks),
        ]
        for result in results
        for repeat, run in enumerate(result.runs)
    }


def drifts(results: Sequence[Result], recorded: dict[str, list[int]]) -> Iterator[Drift]:
    """A gain counts too: it makes the reported figures untrue all the same."""
    for result in results:
        experiment = result.experiment
        # The packaged set's landmarks are bundled, and so the same on every processor.
        detects = experiment.method.uses_3d and not experiment.dataset.packaged
        for cell, (right, queries) in counts([result]).items():
            expected = recorded.get(cell)
            tolerance = max(TOLERANCE, detects * DETECTED_TOLERANCE_SHARE * queries)
            if not expected or expected[1] != queries or abs(expected[0] - right) > tolerance:
                yield Drift(cell, right, queries, expected)


def read_record(path: Path) -> Counts:
    """A file of another kind is refused, since --update would replace it."""
    try:
        record = json.loads(path.read_bytes()) if path.exists() else {}
        for fingerprint, cells in record.items():
            int(fingerprint, 16), [right + queries for right, queries in cells.values()]
    except (ValueError, TypeError, AttributeError) as error:
        raise UsageError(f"{path} is not a record of crc3d check. Name another file.") from error
    return record


def write_record(path: Path, record: Counts) -> None:
    """One cell a line, for readable diffs."""
    copies = [
        f' "{fingerprint}": {{\n'
        + ",\n".join(f"  {json.dumps(cell)}: {value}" for cell, value in cells.items())
        + "\n }"
        for fingerprint, cells in record.items()
    ]
    write_text(path, "{\n" + ",\n".join(copies) + "\n}\n")
