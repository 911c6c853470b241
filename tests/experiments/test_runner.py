from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from planned import trial_of

import crc3d
from crc3d.experiments import evaluation, results
from crc3d.experiments.evaluation import rank_of
from crc3d.method.classifying import Classifier
from crc3d.storage.files import cache_folder

PEOPLE = np.arange(400) // 10


def run(*arguments, **keys):
    return crc3d.run(
        "ORL", *arguments, jobs=1, **{"method": "crc", "theta": 2, "repeats": 1} | keys
    )


def planned(*arguments):
    return trial_of("orl", "theta=2", "repeats=1", *arguments)


def test_a_run_is_the_classifier_on_the_split(orl):
    found = run("frame.height=112", "frame.width=92", "elimination=0.5")
    [split], rows = planned().splits, orl.reshape(400, -1)
    labels = crc3d.load("ORL").labels
    model = crc3d.CRC(elimination=0.5).fit(rows[split.train], labels[split.train])
    expected = model.predict(rows[split.test])
    assert list(found.queries.predicted) == list(expected)
    assert found.runs.accuracy[0] == pytest.approx(100 * np.mean(expected == labels[split.test]))


def test_stored_runs_are_not_computed_again(monkeypatch):
    first = run()
    calls, evaluate = [], evaluation.evaluate
    monkeypatch.setattr(evaluation, "evaluate", lambda *task: calls.append(1) or evaluate(*task))
    longer = run(repeats=3)
    assert len(calls) == 2
    assert longer.runs.accuracy[0] == first.runs.accuracy[0]


def test_batches_and_blocks_change_no_run(monkeypatch, tmp_path):
    keys = {"method": ["3dpd-crc", "crc", "aligned-crc"], "repeats": 2}
    together = run("dataset.subset.people=5", **keys).queries
    # A photo as it is and aligned, and at most four of a person's with their fan.
    assert 2 * 50 < len(list((cache_folder() / "photos").iterdir())) <= 2 * 50 + 4 * 5
    monkeypatch.setenv("CRC3D_CACHE", str(tmp_path / "empty"))
    monkeypatch.setattr("crc3d.experiments.runner.BATCH_BYTES", 0)
    monkeypatch.setattr(evaluation, "FEATURE_BYTES_A_BLOCK", 20_000)
    pd.testing.assert_frame_equal(run("dataset.subset.people=5", **keys).queries, together)


def test_a_first_run_starts_a_turn_before_its_repeats(monkeypatch):
    order, evaluate = [], evaluation.evaluate

    def noted(spec, described, codes, split):
        order.append(f"{spec.name} {len(split[0]) // 40}")
        return evaluate(spec, described, codes, split)

    monkeypatch.setattr(evaluation, "evaluate", noted)
    run(method=["crc", "nn"], theta=[2, 3, 4], repeats=2)
    assert order == [f"{name} {theta}" for theta in (2, 3, 2, 4, 3, 4) for name in ("crc", "nn")]


def test_cv_among_proportions_is_refused():
    with pytest.raises(crc3d.UsageError, match="elimination=cv stands alone"):
        run("elimination=0,0.5,cv")


def test_every_change_of_setting_changes_the_key():
    changes = ["seed=1", "theta=3", "split=shared", "pca=20", "elimination=0.5", "elimination=cv"]
    changes += ["classifier.mu=0.1", "classifier=src", "augment=aligned", "dataset.width=40"]
    keys = [planned(change).run_keys[0] for change in ["seed=0", *changes]]
    assert len(set(keys)) == len(keys)


def test_a_change_of_data_or_code_changes_the_key(monkeypatch):
    trial = planned()
    keys = trial.run_keys
    photos = [*trial.faces.photos[:-1], replace(trial.faces.photos[-1], digest="other")]
    assert replace(trial).run_keys == keys
    assert replace(trial, faces=replace(trial.faces, photos=photos)).run_keys != keys
    monkeypatch.setattr(results, "code_digest", lambda *names: "edited")
    assert replace(trial).run_keys != keys


def test_nothing_is_fitted_on_a_query(monkeypatch):
    seen, fit = [], Classifier.fit

    def spy(self, training, labels):
        seen.append(set(training.owners))
        return fit(self, training, labels)

    monkeypatch.setattr(Classifier, "fit", spy)
    run("elimination=cv", "pca=30")
    train = set(planned().splits[0].train)
    assert seen[-1] == train
    assert [(len(fold), fold < train) for fold in seen[:-1]] == [(40, True)] * 2


def test_ranks_break_ties_as_predictions_do():
    costs = np.array([[[1.0, 0.5, 0.5]] * 3])
    assert rank_of(costs, np.array([0, 1, 2])).tolist() == [[3, 1, 2]]


def test_with_mirror_a_query_and_its_mirror_image_cost_the_same(orl):
    [split] = planned().splits
    method = crc3d.Method("crc", augment__mirror=True).fit(orl[split.train], PEOPLE[split.train])
    photo = orl[split.test[0]]
    own, mirrored = method.costs([photo, photo[:, ::-1]])
    assert np.allclose(own, mirrored)
    assert own.argmin() == 0


def test_frontal_crc_halves_the_error_of_3dpd_crc():
    ours, papers = 100 - run(method=["frontal-crc", "3dpd-crc"], theta=1).runs.accuracy
    assert ours < papers / 2
