"""What users wait for, against an earlier commit. Both sides start from empty caches."""

import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from benchmarks import ROOT
from benchmarks.measuring import Bench
from benchmarks.processes import command
from benchmarks.tables import Row, duration, not_measured, times
from crc3d.config.compose import dataset_spec
from crc3d.data.loading import find_copy

# Each command, and whether it needs FERET.
COMMANDS = {
    "run ORL theta=2": False,
    "run FERET theta=2 method=3dpd-crc elimination=all repeats=4": True,
    "reproduce I II III IV V VI VII VIII": True,
    "reproduce": True,
}


def rows(bench: Bench) -> Iterator[Row]:
    assert bench.against
    earlier = _package_of(bench, bench.against)
    for line, needs_feret in list(COMMANDS.items())[: bench.sized(None, 1)]:
        if needs_feret and not find_copy(dataset_spec("feret")):
            yield not_measured(f"`crc3d {line}`", "FERET is in no `CRC3D_DATA` folder.")
            continue
        theirs, ours = (
            command(bench, *line.split(), f"output={bench.folder()}", compiling=True, code=code)
            for code in (earlier, None)
        )
        cells = {"Work": f"`crc3d {line}`", "Now": duration(ours.seconds)}
        cells |= {"Then": duration(theirs.seconds), "Ratio": times(theirs.seconds / ours.seconds)}
        yield Row(f"Against {bench.against}", cells)


def _package_of(bench: Bench, commit: str) -> Path:
    """A folder that holds the commit's package, laid out as it installs."""
    folder = bench.folder()
    git = ["git", "-C", str(ROOT), "archive", f"--output={folder / 'code.zip'}", commit]
    subprocess.run(git, check=True)
    shutil.unpack_archive(folder / "code.zip", folder)
    (folder / "configs").rename(folder / "crc3d" / "configs")
    (folder / "datasets" / "bundled").rename(folder / "crc3d" / "bundled")
    return folder
