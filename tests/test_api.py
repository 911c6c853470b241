"""`crc3d.run`, `load` and `Results`, with users' own estimators."""

import inspect
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge, RidgeClassifier, SGDClassifier
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, normalize
from sklearn.svm import SVC

import crc3d as package
from crc3d.experiments import evaluation

QUICK = {"theta": 2, "repeats": 1, "jobs": 1, "dataset__subset__people": 8}
CELL = """
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

SIGN = {sign}

def nearest(X, atoms):
    return (SIGN * X @ atoms.T).{pick}(axis=1)

class Mine(ClassifierMixin, BaseEstimator):
    def __init__(self, unused=1):
        self.unused = unused

    def fit(self, X, y):
        self.atoms_, self.labels_ = X, y
        return self

    def predict(self, X):
        return self.labels_[nearest(X, self.atoms_)]
"""


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")


@pytest.fixture
def computed(monkeypatch):
    calls, evaluate = [], evaluation.evaluate
    monkeypatch.setattr(evaluation, "evaluate", lambda *task: calls.append(1) or evaluate(*task))
    return calls


def accuracy(method, **keys):
    return package.run("ORL", method=method, **QUICK | keys).runs.accuracy[0]


def test_nothing_is_written_until_save_and_a_saved_folder_reads_back():
    results = package.run("ORL", "classifier.mu=0.01,0.1", method="crc", **QUICK)
    assert not list(Path().iterdir())
    back = package.Results.read(results.save("out"))
    for frame in ("runs", "queries", "splits"):
        pd.testing.assert_frame_equal(getattr(back, frame), getattr(results, frame))
    assert str(back) == str(results) and "<th>mu=0.1</th>" in back._repr_html_()
    assert {f"{key}.npz" for key in back.runs.run} == {p.name for p in Path("out/runs").iterdir()}
    assert back.save("copy").joinpath("runs.csv").read_text() == Path("out/runs.csv").read_text()


def test_python_and_the_command_line_share_their_runs(crc3d, computed):
    results = package.run("ORL", method=["crc", "nn"], theta=np.array([1, 2]), repeats=1, jobs=1)
    crc3d("run", "ORL", "method=crc,nn", "theta=1,2", "repeats=1", "output=out")
    pd.testing.assert_frame_equal(package.Results.read("out").runs, results.runs)
    assert len(computed) == 4


@pytest.mark.parametrize(
    "estimator",
    [
        RidgeClassifier(),
        KNeighborsClassifier(3),
        NearestCentroid(),
        SVC(decision_function_shape="ovo"),
        make_pipeline(StandardScaler(), SVC()),
    ],
    ids=str,
)
@pytest.mark.parametrize("people", [2, 3, 9])
def test_an_estimator_answers_as_it_does_alone_on_unit_rows(orl, estimator, people):
    X, y = orl[: 10 * people, ::6, ::6].reshape(10 * people, -1), np.arange(10 * people) // 10
    trains = np.arange(len(y)) % 10 < 2
    queries = package.run((X, y), method=estimator, split="first", theta=2, jobs=1).queries
    expected = estimator.fit(normalize(X[trains]), y[trains]).predict(normalize(X[~trains]))
    assert queries.predicted.astype(int).tolist() == expected.tolist()
    assert ((queries["rank"] == 1) == (queries.subject == queries.predicted)).all()


def test_scores_and_ranks_come_from_the_decision_function(orl):
    X, y = normalize(orl[:, ::8, ::8].reshape(400, -1)), np.arange(400) // 10
    trains = np.arange(400) % 10 < 1
    queries = package.run((X, y), method=RidgeClassifier(), split="first", theta=1, jobs=1).queries
    scores = RidgeClassifier().fit(X[trains], y[trains]).decision_function(X[~trains])
    true = scores[np.arange(360), y[~trains]]
    np.testing.assert_allclose(queries[["score", "true_score"]].T, [scores.max(1), true], atol=1e-5)
    assert queries["rank"].tolist() == (1 + (scores > true[:, None]).sum(axis=1)).tolist()


def test_an_estimator_gets_the_virtual_views_and_a_seed(monkeypatch):
    seen, fit = [], SGDClassifier.fit

    def spy(self, X, y):
        seen.append((len(X), self.random_state))
        return fit(self, X, y)

    monkeypatch.setattr(SGDClassifier, "fit", spy)
    accuracy(SGDClassifier(), augment="fan")
    accuracy("3dpd-crc", classifier=SGDClassifier(random_state=5))
    assert seen == [(8 * 2 * 11, 0), (8 * 2 * 11, 5)]


def test_a_cell_that_is_run_again_is_cached_only_while_it_is_the_same(computed):
    def run_cell(sign=1, pick="argmax", **parameters):
        space = {"__name__": "__main__"}
        exec(CELL.format(sign=sign, pick=pick), space)
        return accuracy(space["Mine"](**parameters))

    assert run_cell() == run_cell() > 80 and len(computed) == 1
    assert run_cell(sign=-1) < 10 and run_cell(pick="argmin") < 10
    assert run_cell(unused=np.arange(3)) > 80 and len(computed) == 4


def test_an_undefined_name_in_an_annotation_is_named_and_quotes_mend_it():
    def run_cell(annotation):
        space = {"__name__": "__main__"}
        cell = CELL.format(sign=1, pick="argmax").replace("X, y):", f"X: {annotation}, y) -> Mine:")
        exec(cell, space)
        return accuracy(space["Mine"]())

    with pytest.raises(package.UsageError, match="an annotation uses 'NDArray'"):
        run_cell("NDArray")
    assert run_cell("'NDArray'") > 80


def test_a_notebook_can_show_the_signature_of_every_public_function_and_method():
    exported = [getattr(package, name) for name in package.__all__]
    members = [
        member
        for each in exported
        for name, member in inspect.getmembers(each)
        if name == "__init__" or not name.startswith("_")
    ]
    functions = [*filter(inspect.isfunction, exported + members)]
    assert package.find_faces in functions and package.Results.save in functions
    for function in functions:
        assert inspect.signature(function).parameters


def test_a_later_cell_may_change_a_global_or_a_file_that_the_class_uses():
    space = {"__name__": "__main__"}
    exec(CELL.format(sign=1, pick="argmax"), space)
    assert accuracy(space["Mine"]()) > 80
    space["SIGN"] = -1
    assert accuracy(space["Mine"]()) < 10
    keys = set()
    for text in "ab":
        Path("weights.txt").write_text(text)
        keys.add(package.run("ORL", method=space["Mine"]("weights.txt"), **QUICK).runs.run[0])
    assert len(keys) == 2


def test_an_edited_file_reaches_workers_that_are_already_running(monkeypatch):
    monkeypatch.delenv("LOKY_MAX_CPU_COUNT", raising=False)
    script = """
        import importlib, pathlib, crc3d
        for text in {texts!r}:
            pathlib.Path("mine.py").write_text(text)
            mine = importlib.reload(importlib.import_module("mine"))
            methods = [mine.Mine(), "mine.py:Mine"]
            results = crc3d.run("ORL", method=methods, theta=2, repeats=1, jobs=2)
            print(*(results.runs.accuracy > 50))
    """
    texts = [CELL.format(sign=sign, pick="argmax") for sign in (1, -1)]
    command = [sys.executable, "-Bc", textwrap.dedent(script).format(texts=texts)]
    assert subprocess.check_output(command, text=True).split() == ["True"] * 2 + ["False"] * 2


def test_a_class_from_the_command_line_takes_keys_and_keeps_its_traceback(crc3d):
    Path("mine.py").write_text(CELL.format(sign=1, pick="argmax"))
    words = ["run", "ORL", "theta=2", "repeats=1", "output=out"]
    done = crc3d(
        *words, "method=mine.py:Mine,sklearn.linear_model.RidgeClassifier", "classifier.alpha=0.1"
    )
    assert list(pd.read_csv("out/runs.csv").label) == [
        "Mine",
        "RidgeClassifier classifier.alpha=0.1",
    ], done.stderr
    Path("mine.py").write_text(CELL.format(sign=1, pick="oops"))
    with pytest.raises(AttributeError, match="oops"):
        crc3d(*words, "method=mine.py:Mine")


@pytest.mark.parametrize(
    ("method", "message"),
    [
        (Ridge(), "Ridge is no classifier"),
        (StandardScaler(), "StandardScaler is no classifier"),
        ("sklearn.svm.Nothing", "Cannot import"),
        ("absent.py:Mine", "no file absent.py"),
        ("mine.py", "Name the class"),
    ],
    ids=str,
)
def test_what_is_no_classifier_is_refused(method, message):
    with pytest.raises(package.UsageError, match=message):
        accuracy(method)


def test_methods_with_one_name_keep_their_own_rows():
    spaces = [{"__name__": "__main__"}, {"__name__": "__main__"}]
    for sign, space in zip((1, -1), spaces, strict=True):
        exec(CELL.format(sign=sign, pick="argmax"), space)
    results = package.run("ORL", method=[space["Mine"]() for space in spaces], **QUICK)
    assert list(results.tables[0].rows) == ["Mine", "Mine #2"]
    named = package.run("ORL", method={"<b>": "crc", "=x": package.CRC(elimination=0.5)}, **QUICK)
    assert named.runs[["label", "elimination"]].values.tolist() == [["<b>", 0], ["=x", 0.5]]
    assert "<b></" not in named._repr_html_()


def test_a_loaded_set_keeps_its_protocol(orl):
    faces = package.load("ORL", dataset__subset__people=8)
    assert faces.images.shape == (80, 112, 92) and faces.labels[10] == "s2"
    assert faces.fields.shot[11] == "2"
    assert package.run(faces, method="crc", theta=2, repeats=1).runs.accuracy[0] == accuracy("crc")
    with pytest.raises(package.UsageError, match="give duplicates to crc3d.load"):
        package.run(faces, duplicates="keep")


def test_a_run_keeps_ten_candidates_however_many_people_there_are(rng):
    X, y = rng.normal(size=(600, 8)), np.arange(600) // 2
    folder = package.run((X, y), method="nn", theta=1, repeats=1, jobs=1).save("out")
    with np.load(*folder.glob("runs/*.npz")) as run:
        assert run["scores"].shape == run["candidates"].shape == (1, 300, 10)
        assert (np.diff(run["scores"]) <= 0).all()
