import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from crc3d.config.arguments import parse_arguments
from crc3d.config.compose import experiments
from crc3d.experiments import check as regression
from crc3d.face.camera import Camera
from crc3d.storage.files import bundled

RESULTS = Path(__file__).parents[2] / "results"


@pytest.fixture
def short(monkeypatch):
    def choose(words):
        monkeypatch.setattr(regression, "check_slices", lambda: {"ORL": [f"theta=2 {words}"]})

    return choose


def test_the_record_holds_and_the_cache_stays_unused(crc3d, short, tmp_path):
    short("repeats=2 method=crc elimination=all")
    done = crc3d("check")
    assert (done.returncode, done.stdout.strip()) == (0, "ORL: 18 of 18 accuracies hold.")
    assert {path.name for path in tmp_path.glob("cache/*")} <= {"configs"}


def test_another_mu_fails_and_only_update_writes(crc3d, short):
    short("repeats=2 method=crc elimination=all")
    before = bundled("record.json").read_bytes()
    done = crc3d("check", "classifier.mu=0.1")
    assert (done.returncode, "the record has" in done.stdout) == (1, True)
    assert crc3d("check", "classifier.mu=0.1", "--update").returncode == 2
    assert bundled("record.json").read_bytes() == before
    assert crc3d("check", "--record", "mine.json").returncode == 1
    assert crc3d("check", "--record", "mine.json", "--update").returncode == 0
    assert crc3d("check", "--record", "mine.json").returncode == 0


def test_a_pose_of_the_wrong_sign_fails(crc3d, short, monkeypatch):
    short("repeats=1 method=3dpd-crc elimination=0.1")
    assert crc3d("check").returncode == 0
    monkeypatch.setattr("crc3d.face.model.Camera", lambda turn, *rest: Camera(turn.T, *rest))
    assert crc3d("check").returncode == 1


@pytest.mark.parametrize(
    ("dataset", "method", "most"),
    [("ORL", "h-crc", 2), ("GT", "crc", 2), ("GT", "h-crc", 6)],
)
def test_only_a_run_that_detects_faces_may_differ_by_more_than_two(dataset, method, most):
    (experiment,) = experiments(dataset, parse_arguments([f"method={method}", "theta=3"]))
    run = SimpleNamespace(proportions=0, ranks=np.repeat([1, 2], [533, 67]))
    results = [SimpleNamespace(experiment=experiment, runs=[run])]
    (cell,) = regression.counts(results)
    held = [n for n in range(601) if not [*regression.drifts(results, {cell: [n, 600]})]]
    assert held == [*range(533 - most, 533 + most + 1)]


def test_the_record_agrees_with_the_results():
    runs = pd.concat(map(pd.read_csv, RESULTS.glob("runs/*.csv")))
    reported = {}
    for run in runs.itertuples():
        cell = f"{run.dataset} method={run.method} theta={run.theta} "
        cell += f"elimination={run.elimination:g} repeat={run.repeat}"
        right = round(run.accuracy * run.queries / 100)
        reported.setdefault(cell, []).append([right, run.queries])
    for cells in json.loads(bundled("record.json").read_bytes()).values():
        for cell, recorded in cells.items():
            if cell in reported or cell.startswith("ORL"):
                assert recorded in reported[cell], cell
