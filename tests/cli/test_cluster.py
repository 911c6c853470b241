"""Real schedulers and workers, each a process of its own on 127.0.0.1."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from waiting import wait_until

import crc3d as package
from crc3d.experiments import table_specs
from crc3d.experiments.table_specs import TableSpec

distributed = pytest.importorskip("distributed")

LOOPBACK = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
SMALL = ["run", "ORL", "dataset.subset.people=6", "theta=2", "repeats=4", "method=crc"]
FRAIL = [*SMALL, "classifier._target_=frail.Frail"]
# CRC, but a worker with a FATE meets it in its third run.
FRAIL_SOURCE = """
import os, signal, threading
from threadpoolctl import threadpool_info
from crc3d import CRC

# A run that had to import code fits twice, so runs are told apart by their atoms.
runs = set()

class Frail(CRC):
    def _fit(self, atoms):
        if fate := os.environ.get("FATE"):
            assert {pool["num_threads"] for pool in threadpool_info()} == {1}
            runs.add(atoms.tobytes())
            if len(runs) == 3:
                open("third", "w").close()
                if fate == "die":
                    os.kill(os.getpid(), signal.SIGKILL)
                threading.Event().wait()
        super()._fit(atoms)
"""


@contextmanager
def dask(folder, *words, **variables):
    """In its own folder, with no data and a cache that nobody else sees."""
    folder.mkdir()
    environment = os.environ | {"CRC3D_CACHE": str(folder / "cache"), "CRC3D_DATA": ""} | variables
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(
            [sys.executable, "-m", "dask", *words, *LOOPBACK],
            cwd=folder,
            env=environment,
            stdout=log,
            stderr=log,
        )
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@contextmanager
def new_scheduler(folder):
    file = folder / "scheduler.json"
    with dask(folder, "scheduler", "--port=0", f"--scheduler-file={file}") as process:
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        yield json.loads(file.read_text())["address"], process


def worker(folder, address, threads=1, **variables):
    words = ["--no-nanny", f"--nthreads={threads}", f"--local-directory={folder}"]
    return dask(folder, "worker", address, *words, **variables)


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with new_scheduler(tmp_path_factory.mktemp("dask") / "scheduler") as (address, _):
        yield address


@pytest.fixture(autouse=True)
def plugins(tmp_path, monkeypatch):
    folder = tmp_path / "plugins"
    folder.mkdir()
    (folder / "frail.py").write_text(FRAIL_SOURCE)
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
    monkeypatch.syspath_prepend(folder)
    return folder


def stored(tmp_path):
    return list(tmp_path.glob("there/runs/*.npz"))


def assert_as_local(crc3d, tmp_path, monkeypatch, words, file="runs.csv"):
    with monkeypatch.context() as patch:
        patch.setenv("CRC3D_CACHE", str(tmp_path / "empty"))
        assert crc3d(*words, "output=here").returncode == 0
    assert (tmp_path / "there" / file).read_text() == (tmp_path / "here" / file).read_text()


def test_run_and_reproduce_give_what_they_give_locally(crc3d, tmp_path, monkeypatch, address):
    sweep = [*SMALL, "method=crc,lrc", "dataset.width=20,30"]
    study = [*SMALL, "method=crc,pose-crc", "theta=3", "repeats=2", "strangers=0.3"]
    study += ["crc:tune.classifier.mu=[0.01,1]", "metrics=accuracy,rank@2,eer,dir@0.1"]
    damaged = [*SMALL, "corrupt=block,noise", "corrupt.level=0,0.3"]
    table = ["reproduce", "I", "repeats=2"]
    spec = TableSpec("I", "T", data=["ORL theta=2 dataset.subset.people=6"], methods=["pca"])
    monkeypatch.setattr(table_specs, "load_table_spec", lambda name: spec)
    with worker(tmp_path / "a", address, threads=2):
        for words, file in [
            (table, "runs/I.csv"),
            *((w, "runs.csv") for w in (sweep, study, damaged)),
        ]:
            done = crc3d(*words, f"cluster={address}", "output=there")
            assert done.returncode == 0
            assert "on the cluster" in done.stderr
            assert_as_local(crc3d, tmp_path, monkeypatch, words, file)

        wrong = crc3d(*SMALL, "theta=1", "elimination=cv", f"cluster={address}")
        assert wrong.returncode == 2
        assert "it needs theta=2" in wrong.stderr
    assert not list(tmp_path.glob("a/cache"))


@pytest.mark.posix
def test_no_run_is_lost_with_a_worker_or_taken_from_a_late_stranger(
    crc3d, start, tmp_path, monkeypatch, address
):
    other = tmp_path / "other"
    shutil.copytree(
        Path(package.__file__).parent, other / "crc3d", ignore=lambda *_: ["__pycache__"]
    )
    with (other / "crc3d/classifiers/crc.py").open("a") as file:
        file.write("# Edited.\n")
    words = [*FRAIL, "repeats=8"]

    def after_a_death(name, **variables):
        """The worker that dies holds the only copy of the described photos."""
        command = start(*words, f"cluster={address}", "output=there")
        with worker(
            tmp_path / f"before-{name}", address, FATE="die", OPENBLAS_NUM_THREADS="2"
        ) as w:
            assert w.wait(timeout=120) == -signal.SIGKILL
        with worker(tmp_path / name, address, **variables):
            return command.communicate(timeout=120)[1], command.returncode

    errors, status = after_a_death("stranger", PYTHONPATH=str(other))
    assert status == 1
    assert "differs from this computer in crc3d's source" in errors
    assert len(stored(tmp_path)) <= 2
    assert after_a_death("friend")[1] == 0
    assert_as_local(crc3d, tmp_path, monkeypatch, words)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("scipy-0.1.dist-info/METADATA", "Name: scipy\nVersion: 0.1\n", "scipy (0.1, not"),
        ("frail.py", FRAIL_SOURCE + "# Edited.\n", "the code or files of frail.Frail"),
        ("crc3d/__init__.py", "raise ImportError('no crc3d')", "its packages or files (no crc3d)"),
    ],
    ids=["library", "classifier", "no crc3d"],
)
def test_a_worker_with_other_software_is_refused(crc3d, tmp_path, address, file, content, message):
    (tmp_path / "other" / file).parent.mkdir(parents=True)
    (tmp_path / "other" / file).write_text(content)
    with worker(tmp_path / "a", address, PYTHONPATH=str(tmp_path / "other")):
        done = crc3d(*FRAIL, f"cluster={address}", "output=there")
    assert done.returncode == 1
    assert message in done.stderr.splitlines()[-1]
    assert not list(tmp_path.rglob("runs/*.npz"))


@pytest.mark.posix
def test_ctrl_c_cancels_and_keeps_what_is_finished(start, tmp_path, address):
    command = start(*FRAIL, f"cluster={address}", "output=there")
    with worker(tmp_path / "a", address, FATE="hang"), distributed.Client(address) as client:
        wait_until(lambda: len(stored(tmp_path)) == 2)
        command.send_signal(signal.SIGINT)
        _, errors = command.communicate(timeout=120)
        wait_until(
            lambda: not client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))
        )
    assert command.returncode != 0
    assert "Traceback" not in errors
    assert len(stored(tmp_path)) == 2


def test_a_lost_scheduler_is_named(start, tmp_path, monkeypatch):
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "3s")
    with new_scheduler(tmp_path / "scheduler") as (address, scheduler):
        command = start(*FRAIL, f"cluster={address}", "output=there")
        with worker(tmp_path / "a", address, FATE="hang"):
            wait_until(lambda: len(stored(tmp_path)) == 2)
            scheduler.kill()
            _, errors = command.communicate(timeout=120)
    assert command.returncode == 1
    assert f"Lost the scheduler at {address}" in errors
    assert "Traceback" not in errors


@pytest.mark.parametrize("words", [SMALL, ["reproduce", "I", "II"]])
def test_an_unreachable_scheduler_is_named(crc3d, words):
    from dask import config

    with socket.socket() as deaf, config.set({"distributed.comm.timeouts.connect": "100ms"}):
        deaf.bind(("127.0.0.1", 0))
        done = crc3d(*words, f"cluster=127.0.0.1:{deaf.getsockname()[1]}")
    assert done.returncode == 1
    [line] = done.stderr.splitlines()
    assert "No Dask scheduler answers at 127.0.0.1" in line


@pytest.mark.parametrize("text", ["tpc://127.0.0.1:0", "127.0.0.1:port"])
def test_a_malformed_address_is_a_wrong_call(crc3d, text):
    done = crc3d(*SMALL, f"cluster={text}")
    assert done.returncode == 2
    assert "Try cluster=tcp://" in done.stderr


def test_dask_is_needed_only_when_chosen(crc3d, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.setitem(sys.modules, "dask", None)
    assert crc3d(*SMALL).returncode == 0
    done = crc3d(*SMALL, "cluster=127.0.0.1:0")
    assert done.returncode == 1
    assert ".[cluster]" in done.stderr
