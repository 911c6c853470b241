"""Writing the views, poses and meshes of any photos as files, for use in other programs."""

import csv
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from crc3d.data.faces import Photo
from crc3d.data.patterns import without_extension
from crc3d.data.readers.listing import Record
from crc3d.data.unlabelled import decoded
from crc3d.errors import Crc3dError, UsageError, counted, unknown
from crc3d.face.fitted import FittedFace, checked_yaw
from crc3d.face.frame import Frame
from crc3d.face.model import load_face_model
from crc3d.method.describing import Describer
from crc3d.reports.formats import csv_text
from crc3d.runtime.workers import Workers
from crc3d.storage.ownership import ASIDE, require_replaceable, writing_results

if TYPE_CHECKING:
    import pandas as pd

POSES, MESHES = "poses.csv", "meshes"
# The box is the photo's. Under its usual names, it would be read as a box in the exported image.
BOX = ("photo_left", "photo_top", "photo_right", "photo_bottom")
COLUMNS = ("path", "subject", "photo", "face", "view", *BOX, "confidence", "yaw", "pitch", "roll")
FORMATS = ("png", "jpg", "jpeg", "webp", "tif", "tiff", "bmp", "pgm", "ppm")
MESH_FILES = {"obj": (".obj", ".mtl", ".png"), "gltf": (".gltf",)}
PHOTOS_A_TASK = 8
# Below this, starting processes takes longer than the work.
FEWEST_FOR_WORKERS = 24

Row = dict[str, Any]


def fitted_faces(describer: Describer, photo: Photo, most: int | None = None) -> list[FittedFace]:
    """The photo's first `most` faces, the main one first."""
    [faces] = describer.all_faces([photo])
    assert describer.views.model is not None
    model = load_face_model(describer.views.model)
    return [FittedFace(photo.read(), face, model) for face in faces[:most]]


@dataclass(frozen=True)
class View:
    """`yaw` is absolute, or with `is_turn` counted from the photo's own pose."""

    name: str
    yaw: float
    is_turn: bool = False


def views_of(asked: Sequence[Any], fan: Sequence[float]) -> list[View]:
    """The views that the words frontal, aligned and fan, and any yaws, stand for."""
    turns = sorted(side * yaw for yaw in fan for side in (-1, 1) if yaw)
    aligned = View("aligned", 0, True)
    named = {"frontal": [View("frontal", 0)], "aligned": [aligned]}
    named["fan"] = [aligned, *(View(f"turn{yaw:+g}", yaw, True) for yaw in turns)]
    views = []
    for each in asked:
        if not isinstance(each, str):
            views.append(View(f"yaw{checked_yaw(each):+g}", each))
        elif each.casefold() in named:
            views += named[each.casefold()]
        else:
            raise UsageError(f"{unknown('view', each, named)} Yaws work too: views=-30,0,30")
    if not views:
        raise UsageError("views is empty. Try views=frontal.")
    return list({view.name: view for view in views}.values())


@dataclass(frozen=True)
class Exported:
    """What `crc3d.export` did. `unreadable` has the cause by each photo's name."""

    folder: Path
    rows: list[Row]
    faceless: list[str]
    unreadable: dict[str, str]

    @property
    def poses(self) -> pd.DataFrame:
        """A row for each image written, with the columns of poses.csv."""
        import pandas as pd

        return pd.DataFrame(self.rows, columns=None if self.rows else COLUMNS)

    def __str__(self) -> str:
        faces = len({(row["photo"], row["face"]) for row in self.rows})
        text = f"{counted(len(self.rows))} of {counted(faces, 'face')} written to {self.folder}"
        if self.faceless:
            text += f"; {counted(len(self.faceless), 'photo')} without a face"
        return text + f"; {len(self.unreadable):,} unreadable" * bool(self.unreadable)

    def __repr__(self) -> str:
        return f"<Exported: {self}>"


@dataclass(frozen=True)
class Exporter:
    """What to write of each photo."""

    describer: Describer
    frame: Frame
    views: list[View]
    format: str
    faces: str
    mesh: str | None

    def __post_init__(self) -> None:
        choices = {"format": FORMATS, "faces": ("main", "all"), "mesh": tuple(MESH_FILES)}
        for key, known in choices.items():
            if (value := getattr(self, key)) not in known and (key, value) != ("mesh", None):
                raise unknown(key, str(value), known)

    def write(
        self,
        records: Sequence[Record],
        places: Sequence[PurePosixPath],
        folder: Path,
        inputs: Sequence[Path],
        workers: Workers,
    ) -> Exported:
        """Export each photo under its place in `folder`. The files arrive there as one set."""
        stems = self._stems(places)
        files = [record.source for record in records if isinstance(record.source, Path)]
        is_nested = _is_among_photos(folder, inputs, files)
        planned = [name for stem in stems for name in self._images(stem) + self._meshes(stem)]
        require_replaceable(folder, [POSES, *planned], [*inputs, *files])
        rows: list[Row] = []
        faceless, unreadable = [], {}
        with writing_results(folder, are_photos=True) as drafts:
            answers = self._each(list(zip(records, stems, strict=True)), drafts, workers)
            for record, answer in zip(records, answers, strict=True):
                if isinstance(answer, str):
                    unreadable[record.name] = answer
                elif answer:
                    rows += answer
                else:
                    faceless.append(record.name)
            if rows:
                require_replaceable(folder, [row["path"] for row in rows], files)
                text = csv_text(_ordered([*_earlier_rows(folder, rows), *rows]))
                (drafts / POSES).write_text(text, "utf-8", "backslashreplace", newline="\n")
                # Textures are no photos, and nor are the views of photos in a folder above.
                for aside in [drafts / MESHES] * bool(self.mesh) + [drafts] * is_nested:
                    (aside / ASIDE).touch()
        return Exported(folder, _ordered(rows), faceless, unreadable)

    def _each(
        self, items: list[tuple[Record, str]], drafts: Path, workers: Workers
    ) -> list[list[Row] | str]:
        starts = range(1, len(items), PHOTOS_A_TASK)
        tasks = [(items[start : start + PHOTOS_A_TASK], drafts) for start in starts]
        workers.progress("Exporting", 0, len(items))
        # The first photo fetches the models, so that workers do not race to a download.
        done, photos = {-1: self._some(items[:1], drafts)}, 1
        workers.progress("Exporting", photos, len(items))
        silent = Workers(workers.jobs if len(items) >= FEWEST_FOR_WORKERS else 1)
        for index, answers in silent.map("", self._some, tasks):
            done[index], photos = answers, photos + len(answers)
            workers.progress("Exporting", photos, len(items))
        return [answer for index in sorted(done) for answer in done[index]]

    def _some(self, items: list[tuple[Record, str]], drafts: Path) -> list[list[Row] | str]:
        """Each photo's rows, or why it cannot be read."""
        answers: list[list[Row] | str] = []
        for record, stem in items:
            try:
                photo = decoded(record)
            except Crc3dError as error:
                answers.append(str(error))
            else:
                answers.append(list(self._written(photo, record.fields, stem, drafts)))
        return answers

    def _written(self, photo: Photo, fields: Row, stem: str, drafts: Path) -> Iterator[Row]:
        faces = fitted_faces(self.describer, photo, 1 if self.faces == "main" else None)
        given = {f"given_{k}" if k in (*COLUMNS, "mesh") else k: v for k, v in fields.items()}
        for number, face in enumerate(faces, 1):
            own = stem if number == 1 else f"{stem}_face{number}"
            # A label names the main face only.
            row: Row = {"subject": photo.subject if number == 1 else "", "photo": photo.name}
            row |= {"face": number, "confidence": round(face.confidence, 3)}
            pose = {"yaw": face.yaw, "pitch": face.pitch, "roll": face.roll}
            numbers = dict(zip(BOX, face.box, strict=True)) | pose
            row |= {name: round(float(value), 1) + 0.0 for name, value in numbers.items()}
            if self.mesh:
                row["mesh"] = self._meshes(own)[0]
                mesh = face.mesh()
                (mesh.save_obj if self.mesh == "obj" else mesh.save_gltf)(_new(drafts, row["mesh"]))
            for view, name in zip(self.views, self._images(own), strict=True):
                render = face.head.turned if view.is_turn else face.head.posed
                self._save(render(self.frame, [view.yaw])[0], _new(drafts, name))
                # A spreadsheet would take some names for formulas.
                path = f"./{name}" if name[0] in "=+-@" else name
                yield {"path": path, "view": view.name} | row | given

    def _save(self, pixels: np.ndarray, path: Path) -> None:
        image = Image.fromarray(pixels)
        image = image.convert({"pgm": "L", "ppm": "RGB"}.get(self.format, image.mode))
        lossy = {"quality": 95} if self.format in ("jpg", "jpeg", "webp") else {}
        image.save(path, None, **lossy)

    def _images(self, stem: str) -> list[str]:
        endings = [f"_{view.name}" for view in self.views] if self.views[1:] else [""]
        return [f"{stem}{ending}.{self.format}" for ending in endings]

    def _meshes(self, stem: str) -> list[str]:
        endings = MESH_FILES.get(self.mesh or "", ())
        return [f"{MESHES}/{_one_word(stem)}{ending}" for ending in endings]

    def _stems(self, places: Sequence[PurePosixPath]) -> list[str]:
        """Paths without extensions, such that no two photos share a file, whatever its case."""

        def claim(stem: str) -> str:
            stem = _one_word(stem) if self.mesh else stem
            # a_face2 may also be the second face of a.
            return (re.sub(r"(_face\d+)+$", "", stem) if self.faces == "all" else stem).casefold()

        names = [str(place) for place in places]
        if self.mesh:
            names = [re.sub(f"(?i)^({MESHES})/", r"\1_/", name) for name in names]
        plain = [without_extension(name) for name in names]
        claims = Counter(map(claim, plain))
        taken = {each for each, photos in claims.items() if photos == 1}
        stems = []
        for name, stem in zip(names, plain, strict=True):
            if claims[claim(stem)] > 1:
                longer = stem + name[len(stem) :].replace(".", "_")
                choices = chain([longer], (f"{longer}_{number}" for number in count(2)))
                stem = next(each for each in choices if claim(each) not in taken)
                taken.add(claim(stem))
            stems.append(stem)
        return stems


def _one_word(stem: str) -> str:
    """An OBJ file names its material's file, and ends that name at a space or a #."""
    return re.sub(r"[\s#](?=[^/]*$)", "_", stem)


def _new(drafts: Path, name: str) -> Path:
    (drafts / name).parent.mkdir(parents=True, exist_ok=True)
    return drafts / name


def _is_among_photos(folder: Path, inputs: Sequence[Path], files: Sequence[Path]) -> bool:
    """Whether the output lies within a folder that is being read."""
    real = folder.resolve()
    if not any(real.is_relative_to(path.resolve()) for path in inputs if path.is_dir()):
        return False
    if any(home.resolve().is_relative_to(real) for home in {file.parent for file in files}):
        raise UsageError(
            f"{folder} holds photos that this command reads, and the views would pass for more of "
            "them. Name another place with output=."
        )
    return True


def _earlier_rows(folder: Path, rows: list[Row]) -> list[Row]:
    """Those of the images that earlier exports left in the folder, and that stay."""
    if not (folder / POSES).is_file():
        return []
    new = {row["path"] for row in rows}
    with (folder / POSES).open(encoding="utf-8", newline="") as file:
        earlier = [row for row in csv.DictReader(file) if row["path"] not in new]
    numbers = (*BOX, "confidence", "yaw", "pitch", "roll")
    return [
        row | {name: float(row[name]) for name in numbers}
        for row in earlier
        if os.path.isfile(folder / row["path"])
    ]


def _ordered(rows: list[Row]) -> list[Row]:
    """Our columns first. Without a subject column, poses.csv does not pass for a manifest."""
    has_people = any(row.get("subject") for row in rows)
    first = dict.fromkeys(COLUMNS, "")
    rows = [first | row for row in rows]
    return [{k: v for k, v in row.items() if has_people or k != "subject"} for row in rows]
