"""What a study runs beside plain accuracy, by command and from Python, small and large."""

import os
from collections.abc import Iterator, Sequence
from functools import partial

import crc3d
from benchmarks import photos
from benchmarks.measuring import Bench
from benchmarks.models import require_detector
from benchmarks.processes import command, isolated
from benchmarks.tables import Row, duration, memory

SHOTS = 3
SPLIT = f"theta={SHOTS - 1} repeats=1 dataset.subset.shots={SHOTS}"
RUNS = (
    "method=pose-crc",
    "method=crc",
    "method=crc corrupt=block",
    "method=crc tune.classifier.mu=[0.001,0.01,0.1]",
    "method=crc strangers=0.3 metrics=rank@5,eer,tar@0.01,dir@0.1",
)


def rows(bench: Bench) -> Iterator[Row]:
    require_detector()
    usual, tenfold = photos.usual_and_tenfold(bench)
    for arguments in bench.sized(RUNS, RUNS[:2]):
        sets = [[people.folder, *f"{arguments} {SPLIT}".split()] for people in (usual, tenfold)]
        yield _row(bench, "run", f"`run {arguments}`, {SHOTS} photos a person", *sets)
    sets = [[people.folder, "dataset.subset.shots=1"] for people in (usual, tenfold)]
    yield _row(bench, "export", "`export`, a photo a person", *sets)
    large = photos.portrait(bench, bench.sized(photos.LARGE, (800, 600))).file
    yield _row(
        bench,
        "export",
        "`export views=fan mesh=gltf`, one 12-megapixel photo",
        [large, "views=fan", "mesh=gltf"],
    )


def _row(
    bench: Bench, name: str, work: str, usual: Sequence[object], tenfold: Sequence[object] = ()
) -> Row:
    seconds, _ = isolated(bench, partial(_from_python, bench, name, [*map(str, usual)]))
    cells = {"Work": work, "From Python": duration(seconds)}
    for heading, words in {"By command": usual, "By command, tenfold": tenfold}.items():
        if words:
            done = command(bench, name, *words, f"output={bench.folder()}")
            cells[heading] = f"{duration(done.seconds)}, {memory(done.peak)}"
    return Row("Studies of 200 people, and of tenfold", cells)


def _from_python(bench: Bench, name: str, words: Sequence[str]) -> float:
    os.environ["CRC3D_CACHE"] = str(bench.folder())
    function = getattr(crc3d, name)
    return bench.once(lambda: function(*words, output=bench.folder()))[0]
