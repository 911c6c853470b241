"""Whatever befalls the cache or the command, no figure is wrong and no finished run is lost."""

import errno
import os
import shutil
from pathlib import Path

import pytest
from PIL import Image

from crc3d.experiments import evaluation, table_specs
from crc3d.experiments.table_specs import TableSpec

RUN = ["run", "faces", "method=crc", "repeats=2"]


@pytest.fixture(autouse=True)
def faces(tmp_path, orl):
    for index in [0, 1, 2, 10, 11, 12, 20, 21, 22]:
        (folder := tmp_path / f"faces/{index // 10}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(orl[index]).save(folder / f"{index}.png")


@pytest.fixture
def computed(monkeypatch):
    """Grows by one with each run that is computed."""
    calls, evaluate = [], evaluation.evaluate
    monkeypatch.setattr(evaluation, "evaluate", lambda *task: calls.append(1) or evaluate(*task))
    return calls


@pytest.fixture
def refuse_writes(monkeypatch):
    """Permissions do not stop root. A full disk takes the file's name, but none of its bytes."""
    real_open = Path.open

    def refuse(folder, code):
        def refusing(path, mode="r", *args, **kwargs):
            if "w" in mode and path.absolute().is_relative_to(folder):
                if code == errno.ENOSPC:
                    path.touch()
                raise OSError(code, os.strerror(code))
            return real_open(path, mode, *args, **kwargs)

        monkeypatch.setattr(Path, "open", refusing)

    return refuse


def files(folder):
    shown = [path for path in folder.glob("[!.]*") if path.is_file()]
    return {path.name: path.read_bytes() for path in shown}


def test_two_commands_share_a_cache_and_an_output_folder(crc3d, start, tmp_path, monkeypatch):
    settings = ["repeats=3", "repeats=4"]
    for command in [start(*RUN, word, "jobs=1", "output=both") for word in settings]:
        command.communicate(timeout=120)
        assert command.returncode == 0
    monkeypatch.setenv("CRC3D_CACHE", str(tmp_path / "empty"))
    for word in settings:
        crc3d(*RUN, word, f"output={word}")
    assert files(tmp_path / "both") in [files(tmp_path / word) for word in settings]


def test_a_kill_at_any_moment_mixes_no_files_and_loses_no_run(
    crc3d, tmp_path, monkeypatch, computed
):
    """A kill runs no clean-up, so it leaves the disk as it is between two renames or removals."""
    work, moments = tmp_path / "work", []
    crc3d(*RUN, "theta=1", "output=work/out")
    old = files(work / "out")
    shutil.rmtree(work / "out/runs")
    computed.clear()

    def after_a_snapshot(step):
        def call(path, *args, **kwargs):
            watched = path.absolute().is_relative_to(work) and path.exists()
            if watched and (step.__name__ == "unlink" or ".part" not in str(args[0])):
                moments.append((shutil.copytree(work, tmp_path / str(len(moments))), len(computed)))
            return step(path, *args, **kwargs)

        return call

    with monkeypatch.context() as patch:
        patch.setenv("CRC3D_CACHE", str(work / "cache"))
        patch.setattr(Path, "replace", after_a_snapshot(Path.replace))
        patch.setattr(Path, "unlink", after_a_snapshot(Path.unlink))
        crc3d(*RUN, "output=work/out")
    new = files(work / "out")
    assert len(moments) > 2 * len(new)

    for moment, finished in moments:
        left = files(moment / "out").items()
        assert left <= old.items() or left <= new.items()
        kept = len(list(moment.glob("out/runs/*.npz")))
        assert kept >= finished - 1
        computed.clear()
        monkeypatch.setenv("CRC3D_CACHE", str(moment / "cache"))
        crc3d(*RUN, f"output={moment / 'out'}")
        assert files(moment / "out") == new
        assert len(computed) == 2 - kept


@pytest.mark.parametrize(
    "damage",
    [
        lambda whole: b"",
        lambda whole: whole[: len(whole) // 2],
        lambda whole: bytes(byte ^ (i % 97 == 96) for i, byte in enumerate(whole)),
    ],
    ids=["empty", "truncated", "flipped"],
)
def test_damaged_entries_are_computed_again(crc3d, tmp_path, computed, damage):
    from crc3d.config.groups import compose_groups

    compose_groups.cache_clear()
    crc3d(*RUN, "output=out")
    whole = files(tmp_path / "out")
    entries = [*tmp_path.rglob("*.npz"), *tmp_path.rglob("*.arrays")]
    assert {entry.parent.name for entry in entries} == {"configs", "photos", "runs"}
    for entry in entries:
        entry.write_bytes(damage(entry.read_bytes()))
    for _ in range(2):
        compose_groups.cache_clear()
        assert crc3d(*RUN, "output=out").returncode == 0
        assert files(tmp_path / "out") == whole
        assert len(computed) == 4


@pytest.mark.parametrize("code", [errno.EROFS, errno.ENOSPC], ids=["read-only", "full"])
@pytest.mark.parametrize("words", [RUN, ["reproduce", "I"]], ids=["run", "reproduce"])
def test_runs_outlast_a_cache_that_takes_nothing(
    crc3d, tmp_path, monkeypatch, computed, refuse_writes, words, code
):
    spec = TableSpec("I", "T", data=["faces repeats=2"], methods=["crc"])
    monkeypatch.setattr(table_specs, "load_table_spec", lambda name: spec)
    refuse_writes(tmp_path / "cache", code)
    for _ in range(2):
        assert crc3d(*words, "output=out").returncode == 0
        assert len(computed) == 2
    assert not [path for path in tmp_path.glob("cache/**/*") if path.is_file()]


def test_a_table_that_cannot_be_finished_leaves_the_old_one_whole(crc3d, tmp_path, monkeypatch):
    def fail(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    spec = TableSpec("I", "T", data=["faces repeats=2"], methods=["crc"])
    monkeypatch.setattr(table_specs, "load_table_spec", lambda name: spec)
    crc3d("reproduce", "I", "output=out")
    old = files(tmp_path / "out")
    monkeypatch.setattr("crc3d.reports.output.csv_text", fail)
    assert crc3d("reproduce", "I", "theta=1", "output=out").returncode == 1
    assert files(tmp_path / "out") == old


def test_a_full_output_folder_keeps_its_files_and_the_cache_the_runs(
    crc3d, tmp_path, computed, refuse_writes
):
    crc3d(*RUN, "theta=1", "output=out")
    old = files(tmp_path / "out")
    refuse_writes(tmp_path / "out", errno.ENOSPC)
    assert crc3d(*RUN, "output=out").returncode == 1
    assert files(tmp_path / "out") == old
    assert crc3d(*RUN, "output=elsewhere").returncode == 0
    assert len(computed) == 4


def test_the_command_stops_once_a_run_can_be_stored_nowhere(
    crc3d, tmp_path, computed, refuse_writes
):
    refuse_writes(tmp_path, errno.ENOSPC)
    done = crc3d(*RUN, "output=out")
    assert done.returncode == 1
    assert "Free some space" in done.stderr
    assert len(computed) == 1
