"""Writing reproduced tables into a results folder, without ever losing a measured cell."""

import csv
from pathlib import Path

from crc3d.data.files import replacing_together, write_text
from crc3d.reports.figures import save_bars, save_lines
from crc3d.reports.formats import csv_text
from crc3d.reports.output import run_records, write_tables
from crc3d.reports.reproduction import Reproduction
from crc3d.reports.summary import write_summary
from crc3d.reports.table_specs import TableSpec

_X_LABELS = {"groups": "Yaw in degrees", "proportions": "Classes eliminated"}


def write_result(folder: Path, spec: TableSpec, result: Reproduction) -> bool:
    """Write the table, unless it lacks a set or method of the one that is there. Says if it did."""
    if not result.tables or (result.missing and _would_lose(folder / f"{spec.name}.csv", result)):
        return False
    with replacing_together(folder) as new:
        _write_files(new, spec, result)
    return True


def _write_files(folder: Path, spec: TableSpec, result: Reproduction) -> None:
    write_tables(folder, spec.name, result.tables)
    write_summary(folder / f"{spec.name}.json", result.trials, result.tables)
    write_text(folder / "runs" / f"{spec.name}.csv", csv_text(run_records(result.trials)))
    picture = folder / f"{spec.name}.png"
    if spec.figure == "lines":
        save_lines(result.tables, picture, _X_LABELS.get(str(spec.columns), ""))
    elif spec.figure == "bars":
        unit = "Milliseconds" if spec.columns == "milliseconds" else "Accuracy (%)"
        save_bars(result.tables, picture, unit)


def _would_lose(existing: Path, result: Reproduction) -> bool:
    runs = existing.parent / "runs" / existing.name
    if not runs.is_file():
        return existing.is_file()
    with runs.open(encoding="utf-8", newline="") as file:
        had = {(row["dataset"], row["method"]) for row in csv.DictReader(file)}
    return not had <= {(t.settings.dataset.name, t.settings.method.name) for t in result.trials}
