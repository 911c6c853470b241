"""JPEG photos in the scratch folder, for the work that starts from files."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from benchmarks.measuring import Bench
from crc3d.config.compose import dataset_spec
from crc3d.data.images import pixel_digest, read_image
from crc3d.data.loading import find_copy
from crc3d.data.orl import orl_images
from crc3d.face.landmarkers.dlib import bundled_landmarks
from crc3d.face.landmarkers.mesh import bundled_faces
from crc3d.face.landmarks import Face

SIDE = 250
SHOTS = 7
SMALL, LARGE = (SIDE, SIDE), (4000, 3000)
# The share of a photo's height that an ORL image fills, which makes its face as large as LFW's.
HEAD_SHARE = 0.6
TINT = np.array([1.0, 0.85, 0.75], np.float32)
QUALITY = 90


class Portrait(NamedTuple):
    """`landmarks` are dlib's 68 points, and `face` has the mesh."""

    file: Path
    landmarks: np.ndarray
    face: Face


class People(NamedTuple):
    """`folder/PERSON/SHOT.jpg`, with shots from 1. `origin` says what they were made from."""

    folder: Path
    number: int
    origin: str


@cache
def portrait(bench: Bench, size: tuple[int, int]) -> Portrait:
    """A colour photo of an ORL face, with a sensor's noise, and its landmarks."""
    face = orl_images()[0]
    grey, zoom, corner = _on_backdrop(face, size)
    noise = np.random.default_rng(0).integers(0, 8, (*size[::-1], 3), np.uint8)
    colours = (np.asarray(grey)[..., None] * (0.95 * TINT)).astype(np.uint8) + noise
    file = bench.folder() / "portrait.jpg"
    Image.fromarray(colours).save(file, quality=QUALITY)
    digest = pixel_digest(face)
    landmarks = (bundled_landmarks()[digest] + 0.5) * zoom - 0.5 + corner
    return Portrait(file, landmarks, bundled_faces()[digest].moved(-corner / zoom, zoom))


def group(bench: Bench, people: People, size: tuple[int, int]) -> Path:
    """A photo of up to twelve of the people, in three rows."""
    side, photo = size[0] // 4, Image.new("RGB", size, "grey")
    for at, file in enumerate(sorted(people.folder.glob(f"*/{SHOTS}.jpg"))[:12]):
        with Image.open(file) as one:
            photo.paste(one.resize((side, side)), (at % 4 * side, at // 4 * side))
    photo.save(file := bench.folder() / "group.jpg", quality=QUALITY)
    return file


def usual_and_tenfold(bench: Bench) -> list[People]:
    return [people(bench, count) for count in bench.sized((200, 2000), (3, 6))]


@cache
def people(bench: Bench, count: int) -> People:
    """Each person is one photo, moved, turned and relit a little for each shot.

    That costs what real photos cost, and says nothing of accuracy.
    """
    lfw, folder = _lfw_photos(), bench.folder()
    sources: Sequence[Path | np.ndarray] = lfw or list(orl_images())
    with ThreadPoolExecutor(bench.cores) as pool:
        list(pool.map(partial(_write_person, folder, sources), range(count)))
    return People(folder, count, "LFW" if lfw else "ORL")


def _lfw_photos() -> list[Path]:
    """Of the people who have only one."""
    copy = find_copy(dataset_spec("lfw"))
    albums = (list(person.glob("*.jpg")) for part in copy for person in sorted(part.glob("*/")))
    return [album[0] for album in albums if len(album) == 1]


def _write_person(folder: Path, sources: Sequence[Path | np.ndarray], number: int) -> None:
    source, rng = sources[number % len(sources)], np.random.default_rng(number)
    if isinstance(source, Path):
        photo = Image.fromarray(read_image(source))
    else:
        photo = _on_backdrop(source, SMALL)[0]
    home = folder / f"person{number:04}"
    home.mkdir()
    for shot in range(1, SHOTS + 1):
        shift = tuple(rng.uniform(-6, 6, 2))
        moved = photo.rotate(rng.uniform(-5, 5), Image.Resampling.BILINEAR, translate=shift)
        levels = np.rint(255 * np.linspace(0, 1, 256) ** rng.uniform(0.8, 1.25)).astype(int)
        relit = moved.point(levels.tolist() * len(moved.getbands()))
        relit.save(home / f"{shot}.jpg", quality=QUALITY)


def _on_backdrop(
    face: np.ndarray, size: tuple[int, int]
) -> tuple[Image.Image, np.ndarray, np.ndarray]:
    """The photo, and the face's enlargement and top left corner in it."""
    sides = np.array(face.shape[::-1])
    inner = np.rint(sides * HEAD_SHARE * size[1] / sides[1]).astype(int)
    corner = (size - inner) // 2
    photo = Image.new("L", size, int(face[0, 0]))
    photo.paste(Image.fromarray(face).resize(tuple(inner)), tuple(corner))
    return photo, inner / sides, corner
