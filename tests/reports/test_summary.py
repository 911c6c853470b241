from dataclasses import replace

import numpy as np
import pytest

from crc3d.errors import Crc3dError
from crc3d.experiments.compose import compose_variants
from crc3d.experiments.planning import plan_trials
from crc3d.experiments.runs import Run
from crc3d.reports.summary import TrialSummary, read_summary, write_summary
from crc3d.reports.table import Cell, Table


@pytest.fixture(scope="module")
def trial():
    """Person p ranks p + 1 in the first split, and everybody first in the second."""
    [trial] = plan_trials(compose_variants("orl", ["method=crc", "theta=2", "repeats=2"]))
    for repeat, split in enumerate(trial.splits):
        ranks = 1 + (1 - repeat) * trial.faces.labels[split.test][None]
        trial.runs[repeat] = Run(np.zeros(1), split.test, ranks, ranks, np.zeros(320, bool))
    return trial


def test_tables_and_trials_come_back(trial, tmp_path):
    table = Table("θ", "Method", "caption", {'a "b"': {"x": Cell(1 / 3, None, 2)}}, True)
    write_summary(tmp_path / "table.json", [trial], [table])
    summary = read_summary(tmp_path / "table.json")
    assert summary.tables == [table]
    [found] = summary.trials
    assert (found.label, found.theta, found.train_size, found.test_size) == ("CRC", 2, 80, 320)
    [outcome] = found.outcomes
    assert outcome.accuracies == [2.5, 100]
    assert outcome.by_rank == [50 + 1.25 * rank for rank in range(1, 11)]


def test_groups_are_averaged_over_splits(trial):
    grouped = replace(trial)
    grouped.groups = {"first": trial.faces.labels == 0, "rest": trial.faces.labels > 0}
    assert TrialSummary.of(grouped).outcomes[0].by_group == {"first": 100, "rest": 50}


def test_the_digest_tells_the_order_of_splits(trial):
    swapped = replace(trial, splits=trial.splits[::-1])
    assert TrialSummary.of(swapped).splits != TrialSummary.of(trial).splits


def test_namesakes_are_told_apart_by_their_settings(trial, tmp_path):
    classifier = trial.settings.classifier | {"mu": 5}
    changes = [{"classifier": classifier}, {"elimination": 0.5}, {"theta": 3, "pca": 9}]
    others = [replace(trial, settings=replace(trial.settings, **change)) for change in changes]
    write_summary(tmp_path / "table.json", others, [])
    labels = [found.label for found in read_summary(tmp_path / "table.json").trials]
    assert labels == ["CRC classifier.mu=5", "CRC classifier.mu=0.01", "CRC"]


def test_a_chosen_proportion_is_none(trial):
    chosen = replace(trial, settings=replace(trial.settings, elimination="cv"))
    assert [outcome.proportion for outcome in TrialSummary.of(chosen).outcomes] == [None]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [('"format":1', '"format":2', "format 2"), ("]}", "", "damaged"), ("theta", "x", "damaged")],
)
def test_a_bad_summary_is_named(trial, tmp_path, old, new, cause):
    path = tmp_path / "table.json"
    write_summary(path, [trial], [])
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(Crc3dError, match=f"table.json .*{cause}"):
        read_summary(path)
