"""Enrolling, identifying and verifying with the default method, by command and from Python."""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

import crc3d
from benchmarks import ROOT, photos
from benchmarks.measuring import Bench, Unavailable, require_same
from benchmarks.models import require_detector, require_file
from benchmarks.processes import Finished, command, isolated, script
from benchmarks.tables import Row, duration, limit, memory, not_measured, speedup
from crc3d.features.dlib_embedding import WEIGHTS

ENROLLED = 4
QUERIES = 300
# Each query from Python is timed alone, and this many give a steady mean.
ASKED_SINGLY = 60
FIVE_POINTS = "shape_predictor_5_face_landmarks.dat"
PEER = "the dlib script"
ONE_PHOTO = "`Gallery.identify`, a photo"
# The peer is slow to enrol. Beyond this many people, its gallery is filled with random vectors.
PEER_ENROLS = 100
LEAST_AGREEMENT = 0.8
# One run of a command can be a third slower than the next, so each side counts its fastest.
TRIES = 3


class Answering(NamedTuple):
    """Seconds for each kind of work, and the people named by `identify_all`."""

    seconds: dict[str, float]
    labels: list[str | None]


def rows(bench: Bench) -> Iterator[Row]:
    require_detector()
    require_file(WEIGHTS.name)
    usual, large = (photos.people(bench, n) for n in bench.sized((100, 2000), (3, 6)))
    seconds, peak = isolated(bench, partial(_enrol, bench, _manifest(bench, usual)))
    yield _row(usual, "`Gallery.enroll`", seconds, peak)
    big = bench.sized(photos.LARGE, (1600, 1200))
    others = photos.portrait(bench, big).file, photos.group(bench, usual, big)
    files = sorted(usual.folder.glob(f"*/[{ENROLLED + 1}-9].jpg"))[:QUERIES]
    for people in (usual, large):
        path, cache = bench.folder() / "gallery", bench.folder()
        # Without LFW, the people are made from ORL's photos, so that many are the same person.
        words = "enroll", path, _manifest(bench, people), "--allow-lookalikes"
        enrolled = command(bench, *words, cache=cache)
        yield _row(people, "`crc3d enroll`", enrolled.seconds, enrolled.peak)
        answers, peak = isolated(bench, partial(_identify, bench, path, files, *others))
        for at, (work, seconds) in enumerate(answers.seconds.items()):
            yield _row(people, work, seconds, 0 if at else peak)
        identify = partial(command, bench, "identify", path, "--json", cache=cache)
        one = min(identify(files[0]) for _ in range(TRIES))
        many = min(identify(*files) for _ in range(TRIES))
        labels = [json.loads(line)["label"] for line in many.output.splitlines()]
        require_same(labels == answers.labels, "the people named")
        first = command(bench, "identify", path, files[0], compiling=True)
        yield _row(
            people, "`crc3d identify`, a photo, from empty caches", first.seconds, first.peak
        )
        yield _row(people, "`crc3d identify`, a photo", one.seconds, one.peak)
        yield _row(people, f"`crc3d identify`, {len(files)} photos", many.seconds, many.peak)
        try:
            yield from _against_dlib(bench, people, files, one, many if people is usual else None)
        except Unavailable as reason:
            yield not_measured(PEER, reason)

    verified = command(bench, "verify", *files[:2], cache=cache)
    yield _row(None, "`crc3d verify`", verified.seconds, verified.peak)
    yield _row(None, "`crc3d.verify`", bench.best(partial(crc3d.verify, *files[:2]))[0])
    size = f"{large.number:,} people x {ENROLLED}"
    yield limit(bench, f"Enrol {size}", enrolled.seconds, 180)
    yield limit(bench, f"Identify a photo among {size}", answers.seconds[ONE_PHOTO], 0.05)
    most = max(enrolled.peak, peak, many.peak)
    yield limit(bench, f"Peak memory for {size}", most, 4 * 2**30, memory)


def _against_dlib(
    bench: Bench, people: photos.People, files: Sequence[Path], one: Finished, many: Finished | None
) -> Iterator[Row]:
    known = bench.folder() / "known.npz"
    models = require_file(FIVE_POINTS), require_file(WEIGHTS.name)
    peer = partial(script, bench, ROOT / "benchmarks" / "plain_dlib.py", *models, known)
    peer(*sorted(people.folder.glob("*/1.jpg"))[:PEER_ENROLS])
    with np.load(known) as stored:
        names, vectors = stored["names"], stored["vectors"]
    others = np.random.default_rng(0).normal(size=(ENROLLED * people.number - len(names), 128))
    np.savez(known, names=[*names, *["other"] * len(others)], vectors=np.vstack([vectors, others]))

    work = f"`crc3d identify`, {{}}, {people.number:,} people"
    theirs = min(peer(files[0]) for _ in range(TRIES)).seconds
    target, floor = (0.7, 0.4) if many else (0.4, 0.2)
    yield speedup(bench, work.format("a photo"), one.seconds, PEER, theirs, target, floor)
    if many:
        answered = min(peer(*files) for _ in range(TRIES))
        ours = [json.loads(line)["label"] for line in many.output.splitlines()]
        agreement = np.mean(np.array(ours) == answered.output.split())
        require_same(people.origin != "LFW" or agreement >= LEAST_AGREEMENT, "the people named")
        work = work.format(f"{len(files)} photos")
        yield speedup(bench, work, many.seconds, PEER, answered.seconds, 6, 3.5)


def _row(people: photos.People | None, work: str, seconds: float, peak: int = 0) -> Row:
    cells = {"People": f"{people.number:,}" if people else "", "Work": work}
    cells |= {"Time": duration(seconds), "Peak memory": memory(peak) if peak else ""}
    return Row(f"A gallery of {ENROLLED} photos a person", cells)


def _manifest(bench: Bench, people: photos.People) -> Path:
    """With a box, since a photo that has a bystander would else be skipped."""
    file = bench.folder() / "people.csv"
    enrolled = sorted(people.folder.glob(f"*/[1-{ENROLLED}].jpg"))
    lines = [f"{photo},{photo.parent.name},0.2,0.2,0.8,0.8" for photo in enrolled]
    file.write_text("\n".join(["path,subject,left,top,right,bottom", *lines]))
    return file


def _enrol(bench: Bench, manifest: Path) -> float:
    gallery = crc3d.Gallery(bench.folder() / "gallery")
    return bench.once(lambda: gallery.enroll(manifest, allow_lookalikes=True))[0]


def _identify(
    bench: Bench, path: Path, files: Sequence[Path], large: Path, group: Path
) -> Answering:
    opening, gallery = bench.once(lambda: crc3d.Gallery(path))
    first, _ = bench.once(partial(gallery.identify, files[0]))
    singles = [bench.once(partial(gallery.identify, file))[0] for file in files[:ASKED_SINGLY]]
    streamed, answers = bench.once(lambda: list(gallery.identify_all(files)))
    # A missed face is answered sooner, and would flatter the time.
    if np.mean([answer.score is not None for answer in answers]) < 0.8:
        raise ValueError("Too many of the photos have no face that the detector finds.")
    together, crowd = bench.best(partial(gallery.identify, group))
    seconds = {
        "`Gallery`: open, and the first answer": opening + first,
        ONE_PHOTO: float(np.mean(singles)),
        "`Gallery.identify_all`, a photo": streamed / len(files),
        "`Gallery.identify`, 12 megapixels": bench.best(partial(gallery.identify, large))[0],
        f"`Gallery.identify`, 12 megapixels with {len(crowd.faces)} faces": together,
    }
    return Answering(seconds, [answer.label for answer in answers])
