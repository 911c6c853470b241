"""crc3d render"""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crc3d.cli.options import Options
from crc3d.errors import Crc3dError, UsageError, unknown
from crc3d.storage.files import user_path

if TYPE_CHECKING:
    from crc3d.data.faces import Photo

KEYS = ("output", "face_model", "landmarks", "dataset.fan")
FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".pdf": "PDF", ".webp": "WEBP"}


def render(
    image: Annotated[str, typer.Argument(help="A photo, or one of ORL's, such as ORL/s1/1.pgm.")],
    settings: Annotated[list[str] | None, typer.Argument(metavar="[KEY=VALUE]...")] = None,
) -> None:
    """Draw a photo's landmarks, fitted mesh, frontal view and virtual views.

    For the views as separate image files, see crc3d export.

    \b
    output=PATH             a .png, .jpg or .pdf file, or a folder (default: outputs)
    face_model=builtin      or surrey, an .npz file, or a folder
    dataset.fan=[30,60]     the yaws, each drawn to both sides
    """
    from crc3d.config.compose import is_under, method_spec
    from crc3d.face.model import load_face_model
    from crc3d.method.describing import Describer
    from crc3d.reports.face_picture import face_picture
    from crc3d.storage.ownership import require_replaceable, writing_results

    options = Options.parse(settings, refused=["cluster", "jobs"])
    for key in options.keys:
        if not is_under(key, KEYS):
            raise unknown("key", key, KEYS)
    method = method_spec({"method": ["3dpd-crc"]} | options.keys, "orl")
    photo, describer = _photo(image), Describer.of(method)
    target = _target(options.output or Path("outputs"), photo)
    require_replaceable(target.parent, [target.name], [user_path(image)])
    [face] = describer.main_faces([photo])
    if face is None or describer.views.model is None:
        raise Crc3dError(f"No face was found in {image}.")
    model, landmarks = load_face_model(describer.views.model), face.landmarks
    yaws = sorted(side * yaw for yaw in method.augment.yaws for side in (-1, 1))
    with writing_results(target.parent) as new:
        picture = face_picture(photo.read(), landmarks, model, yaws)
        picture.save(new / target.name, FORMATS[target.suffix.lower()], quality=92)
    typer.echo(f"Written to {target}")


def _photo(name: str) -> Photo:
    from crc3d.data.faces import Photo
    from crc3d.data.images import pixel_digest, read_image
    from crc3d.data.orl import FILE_NAMES, orl_images
    from crc3d.data.sidecars import landmarks_beside

    path = user_path(name)
    in_orl = name.casefold().removeprefix("orl/")
    if os.path.isfile(path):
        pixels = read_image(path)
        landmarks = landmarks_beside(path, pixels.shape)
        return Photo(name, "", path, pixel_digest(pixels), landmarks=landmarks)
    if in_orl not in FILE_NAMES or in_orl == name.casefold():
        raise UsageError(f"There is no file {path}. Name a photo, or try ORL/s1/1.pgm.")
    pixels = orl_images()[FILE_NAMES.index(in_orl)]
    return Photo(name, "", pixels, pixel_digest(pixels))


def _target(output: Path, photo: Photo) -> Path:
    if output.is_dir() or not output.suffix:
        return output / f"{Path(photo.name).stem}-{photo.digest[:6]}.png"
    if output.suffix.lower() not in FORMATS:
        raise UsageError(f"output={output} is no folder, and no {', '.join(FORMATS)} file.")
    return output
