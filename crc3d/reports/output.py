"""Results as data frames, and as the files of an output folder."""

import csv
import io
import json
import math
import platform
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property, partial
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import yaml

from crc3d.errors import Crc3dError, UsageError, note
from crc3d.experiments.metrics import columns_of, measure
from crc3d.experiments.results import Result, Trial
from crc3d.reports.formats import csv_line, csv_text, html, markdown, plain, table_csv
from crc3d.reports.latex import latex
from crc3d.reports.summary import Summary, read_summary
from crc3d.reports.sweeps import CURVE_FILE, curves_of, tables_of
from crc3d.reports.tables import Table, reproduced_tables
from crc3d.storage.cache import ArrayCache
from crc3d.storage.code import library_versions, source_digest
from crc3d.storage.digests import digest_of
from crc3d.storage.files import user_path, write_text
from crc3d.storage.ownership import own_files, require_replaceable, writing_results

if TYPE_CHECKING:
    import pandas as pd

    from crc3d.experiments.table_specs import Reproduction, TableSpec

TABLE_FORMATS = {"md": markdown, "tex": latex, "csv": table_csv}
OUTPUT_FILES = [
    *(f"table.{suffix}" for suffix in [*TABLE_FORMATS, "json"]),
    *("runs.csv", "queries.csv", "splits.csv", "config.yaml"),
]
_TEXT_COLUMNS = ("dataset", "method", "label", "run", "image", "subject", "predicted", "role")
_X_LABELS = {"groups": "Yaw in degrees", "proportions": "Classes eliminated"}


@dataclass(repr=False, eq=False)
class Results:
    """What `crc3d.run` measured. Print it, or show it in a notebook, for its tables.

    `folder` is where it was last saved, or read from.
    """

    summary: Summary
    # The text of each file other than the tables, made when it is first needed.
    _texts: dict[str, Callable[[], str]]
    _measured: Sequence[Result] = ()
    folder: Path | None = field(default=None)
    # The curves of a folder that was read, by file name.
    _curves: dict[str, bytes] = field(default_factory=dict)

    @classmethod
    def of(cls, results: Sequence[Result]) -> Self:
        """From the runner's results."""
        trials = list(dict.fromkeys(result.trial for result in results))
        texts: dict[str, Callable[[], str]] = {
            "runs.csv": lambda: csv_text(_run_records(results)),
            "queries.csv": lambda: "".join(_query_lines(results)),
            "splits.csv": lambda: csv_text(_split_records(trials)),
            "config.yaml": lambda: _config(trials),
        }
        return cls(Summary.of(results, tables_of(results)), texts, results)

    @classmethod
    def read(cls, folder: str | PathLike[str]) -> Self:
        """Open a folder that `save` or `crc3d run` wrote."""
        path = user_path(folder)
        if not (path / "table.json").is_file() or not (
            summary := read_summary(path / "table.json")
        ):
            raise UsageError(f"{path} is no folder that crc3d run or Results.save wrote.")
        files = [path / name for name in OUTPUT_FILES if not name.startswith("table.")]
        texts = {f.name: partial(str, f.read_bytes(), "utf-8") for f in files if f.is_file()}
        curves = {name: (path / name).read_bytes() for name in _own_curves(path)}
        return cls(summary, dict(texts), folder=path, _curves=curves)

    @property
    def tables(self) -> list[Table]:
        """As they are printed."""
        return self.summary.tables

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row for each run and proportion, with its metrics and tuned choices, as in runs.csv."""
        return self._frame("runs.csv")

    @cached_property
    def queries(self) -> pd.DataFrame:
        """A row for each query of each row of `runs`: image, subject, predicted, rank and score.

        `rank` is the true person's, from 1. `score` is the predicted person's, and `true_score` the
        true one's; higher is better. A stranger's row has neither a rank nor a `true_score`.
        """
        return self._frame("queries.csv")

    @cached_property
    def splits(self) -> pd.DataFrame:
        """A row for each photo of each split: theta, repeat, role and image."""
        return self._frame("splits.csv")

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write the tables, curves, frames and settings. No file of yours is replaced."""
        path, trials = user_path(folder), {r.trial: r.stored for r in self._measured}
        require_replaceable(path, [*output_files(list(trials)), *self._curves], input_files(trials))
        with writing_results(path) as new:
            _write_tables(new, "table", self.summary)
            for name, text in self._texts.items():
                write_text(new / name, text())
            curves = self._curves | dict(_drawn(self._measured))
            for name, content in curves.items():
                (new / name).write_bytes(content)
            # An earlier command's curve would pass for one of these results.
            for name in _own_curves(path) - curves.keys():
                (path / name).unlink(missing_ok=True)
        store = ArrayCache(path / "runs")
        for trial, runs in trials.items():
            for key, run in zip(trial.run_keys, runs, strict=True):
                if not (path / "runs" / f"{key}.npz").exists():
                    store.put(key, run.to_arrays())
        self.folder = path
        return path

    def report(self, output: Any = None, photos: bool = False, dataset: Any = None) -> Path:
        """Write the HTML page of saved results, as `crc3d report` does, and return its path."""
        from crc3d.reports.html import write_report

        if self.folder is None:
            raise UsageError("The report is made from a folder, so call save first.")
        return write_report(self.folder, output, photos, dataset)

    def __repr__(self) -> str:
        return plain(self.tables)

    def _repr_html_(self) -> str:
        return html(self.tables)

    def _frame(self, name: str) -> pd.DataFrame:
        import pandas as pd

        if name not in self._texts:
            raise Crc3dError(f"{self.folder} has no {name}. Run the command that wrote it again.")
        # A person may be called NA or 007.
        converters = dict.fromkeys(_TEXT_COLUMNS, partial(re.compile(r"^'(?=\s*[-=+@])").sub, ""))
        text = io.StringIO(self._texts[name]())
        return pd.read_csv(text, converters=converters, keep_default_na=False, na_values=[""])


def default_output(trials: Sequence[Trial]) -> Path:
    """The same runs give the same folder, and other runs never overwrite it."""
    name = re.sub(r"\W+", "-", trials[0].experiment.dataset.name.lower())[:40]
    runs = digest_of([(trial.experiment.label(), trial.run_keys) for trial in trials])
    return Path("outputs") / f"{name}-{runs[:8]}"


def output_files(trials: Sequence[Trial]) -> list[str]:
    """The names that saving these trials' results writes."""
    curves = curves_of([result for trial in trials for result in Result.of(trial, [])])
    return [*OUTPUT_FILES, *(f"{name}.{suffix}" for name in curves for suffix in ("pdf", "png"))]


def input_files(trials: Iterable[Trial]) -> set[Path]:
    """The data sets' files, and the files of splits."""
    protocols = [trial.experiment.protocol for trial in trials]
    data = {file for faces in {trial.faces for trial in trials} for file in faces.files}
    return data | {user_path(str(each.split)) for each in protocols if each.reads_splits}


def reproduction_files(spec: TableSpec) -> list[str]:
    """The names that `write_reproduction` writes."""
    suffixes = [*TABLE_FORMATS, "json", *["png"] * bool(spec.figure)]
    return [*(f"{spec.name}.{suffix}" for suffix in suffixes), f"runs/{spec.name}.csv"]


def loss_from(folder: Path, done: Reproduction) -> str:
    """What the table in the folder has and this one lacks, if anything."""
    runs = folder / "runs" / f"{done.spec.name}.csv"
    if not runs.is_file():
        is_there = (folder / runs.name).is_file()
        return "may have data or models that are missing" if done.missing and is_there else ""
    has = _most_queries(csv_text(_run_records(done.results)))
    for (dataset, method, theta), queries in _most_queries(runs.read_text("utf-8")).items():
        now = has.get((dataset, method, theta))
        if now is None and done.missing:
            return f"has {method} on {dataset}, whose data or model is missing"
        if now is not None and now < queries:
            return f"was measured on more of {dataset} ({queries:,} queries, against {now:,})"
    return ""


def write_reproduction(folder: Path, done: Reproduction) -> None:
    """A paper's table in each format, its runs, and its figure if it has one."""
    spec, tables = done.spec, reproduced_tables(done)
    with writing_results(folder) as new:
        _write_tables(new, spec.name, Summary.of(done.results, tables))
        write_text(new / "runs" / f"{spec.name}.csv", csv_text(_run_records(done.results)))
        if spec.figure:
            from crc3d.reports.figures import ACCURACY, save_bars, save_lines

            picture = new / f"{spec.name}.png"
            if spec.figure == "lines":
                save_lines(tables, picture, _X_LABELS.get(str(spec.columns), ""))
            else:
                save_bars(
                    tables, picture, "Milliseconds" if spec.columns == "milliseconds" else ACCURACY
                )


def _own_curves(folder: Path) -> set[str]:
    return set(filter(CURVE_FILE.fullmatch, own_files(folder)))


def _drawn(results: Sequence[Result]) -> Iterator[tuple[str, bytes]]:
    for name, curve in curves_of(results).items():
        # Imported here: matplotlib takes a second to load, and most commands draw nothing.
        from crc3d.reports.figures import MOST_PANELS, curve_files

        if not (files := curve_files(curve())):
            note(f"{name} was not drawn: it has no points, or more than {MOST_PANELS} panels.")
        yield from ((f"{name}.{suffix}", content) for suffix, content in files.items())


def _write_tables(folder: Path, stem: str, summary: Summary) -> None:
    write_text(folder / f"{stem}.json", summary.to_json())
    for suffix, render in TABLE_FORMATS.items():
        write_text(folder / f"{stem}.{suffix}", render(summary.tables))


def _run_records(results: Sequence[Result]) -> Iterator[dict[str, Any]]:
    swept = dict.fromkeys(key for result in results for key in result.experiment.changes)
    for result in results:
        changes, metrics = result.experiment.changes, result.experiment.protocol.metrics
        for repeat, run in enumerate(result.runs):
            values = {name: measure(run, name) for name in ["accuracy", *columns_of(metrics)]}
            settings = {key: changes.get(key) for key in swept} | run.chosen
            yield _which_run(result, repeat) | {
                **{name: None if math.isnan(v) else round(v, 6) for name, v in values.items()},
                "queries": len(run.queries),
                "faceless": int(run.faceless.sum()),
                **{key: value for key, value in settings.items() if key != "elimination"},
                "label": result.experiment.label(),
                "run": result.trial.run_keys[repeat],
            }


def _which_run(result: Result, repeat: int) -> dict[str, Any]:
    experiment = result.experiment
    return {
        "dataset": experiment.dataset.name,
        "method": experiment.method.name,
        "theta": experiment.protocol.theta,
        "elimination": float(result.runs[repeat].proportions),
        "repeat": repeat,
    }


def _query_lines(results: Sequence[Result]) -> Iterator[str]:
    """Joined from cells that are quoted once, since there may be millions of rows."""
    columns = ["label", "image", "subject", "predicted", "rank", "score", "true_score"]
    yield csv_line([*_which_run(results[0], 0), *columns]) + "\n"
    names = {
        faces: (
            [csv_line([photo.name, photo.subject]) for photo in faces.photos],
            [csv_line([subject]) for subject in faces.subjects],
        )
        for faces in {result.trial.faces for result in results}
    }
    for result in results:
        photos, people = names[result.trial.faces]
        for repeat, run in enumerate(result.runs):
            start = csv_line([*_which_run(result, repeat).values(), result.experiment.label()])
            arrays = run.queries, run.predictions, run.ranks, run.scores[:, 0], run.true_scores
            yield from (
                f"{start},{photos[photo]},{people[person]},{rank},{score:.6g},{true:.6g}\n"
                for photo, person, rank, score, true in zip(
                    *(a.tolist() for a in arrays), strict=True
                )
            )
            strangers = run.stranger_queries, run.stranger_predictions, run.stranger_scores
            yield from (
                f"{start},{photos[photo]},{people[person]},,{score:.6g},\n"
                for photo, person, score in zip(*(a.tolist() for a in strangers), strict=True)
            )


def _split_records(trials: Sequence[Trial]) -> Iterator[dict[str, Any]]:
    """In the form that `split=splits.csv` reads. A sweep over seeds numbers its splits on."""
    seen: dict[tuple[str, int | None], set[str]] = defaultdict(set)
    has_sets = len({trial.experiment.dataset.name for trial in trials}) > 1
    for trial in trials:
        name, theta = trial.experiment.dataset.name, trial.experiment.protocol.theta
        photos, known = trial.faces.photos, seen[name, theta]
        for split in trial.splits:
            if (key := digest_of(*split.parts)) in known:
                continue
            roles = {"gallery": split.train, "probe": split.test, "stranger": split.strangers}
            for role, indices in roles.items():
                for index in indices:
                    record = {"theta": theta, "repeat": len(known), "role": role}
                    yield (
                        record
                        | {"image": photos[index].name}
                        | ({"dataset": name} if has_sets else {})
                    )
            known.add(key)


def _config(trials: Sequence[Trial]) -> str:
    provenance = {
        "crc3d": version("crc3d"),
        "source": source_digest(),
        "python": platform.python_version(),
        "libraries": library_versions(),
    }
    resolved = [
        {"dataset": asdict(trial.experiment.dataset), **asdict(trial.experiment.protocol)}
        | trial.experiment.method.as_config()
        | {"data_fingerprint": trial.faces.fingerprint}
        | {"face_model_digest": trial.describer.views.model and trial.describer.views.model.digest}
        for trial in trials
    ]
    # A parameter from Python may be any object.
    plain_values = json.loads(
        json.dumps({"provenance": provenance, "trials": resolved}, default=str)
    )
    return yaml.safe_dump(plain_values, sort_keys=False, allow_unicode=True)


def _most_queries(runs: str) -> dict[tuple[str, str, str], int]:
    most: dict[tuple[str, str, str], int] = {}
    for run in csv.DictReader(io.StringIO(runs)):
        cell = run["dataset"], run["method"], run["theta"]
        most[cell] = max(most.get(cell, 0), int(run["queries"]))
    return most
