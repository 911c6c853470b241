"""Finding a morphable model's files, without loading them."""

import hashlib
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from crc3d.errors import MissingModel, UsageError, unknown
from crc3d.storage.digests import file_digest
from crc3d.storage.downloads import Download
from crc3d.storage.files import bundled, user_path

SURREY_URL = "https://raw.githubusercontent.com/patrikhuber/eos/v1.5.0/share/"
SURREY = [
    Download(name, SURREY_URL + name, sha256)
    for name, sha256 in {
        "sfm_shape_3448.bin": "43750338ae533e7fb981e924b6f67ebde3d292f15ec4fc886ae5af14308ad980",
        "ibug_to_sfm.txt": "810810c457184526c7d54305ecbc5da764e2431b5e66025d921a7d424aebfac9",
        "expression_blendshapes_3448.bin": (
            "a77c81712fc5e8b08a1be4cd2824d51514e5bde6578109ae5240dfb3489efd43"
        ),
    }.items()
]


@dataclass(frozen=True)
class ModelFiles:
    """A model's files: one .npz, or those of eos's format, which alone has a `mapper`.

    `digest` names their content, wherever they lie.
    """

    shape: Path
    mapper: Path | None
    blendshapes: Path | None
    digest: str


def locate_face_model(name: str) -> ModelFiles:
    """The files of "builtin", of "surrey", or of the model in the .npz file or folder `name`."""
    if name.casefold() == "builtin":
        return _described(bundled("face_model") / "shape.npz")
    if name.casefold() == "surrey":
        _require_eos("The Surrey model")
        advice = "Or use face_model=builtin in place of the Surrey model."
        return _described(*(download.locate(advice=advice) for download in SURREY))
    path = user_path(name).absolute()
    if path.is_dir():
        return _in_folder(path)
    if path.is_file() and path.suffix.casefold() == ".npz":
        return _described(path)
    error = unknown("face model", name, ["builtin", "surrey"])
    raise UsageError(f"{error} An .npz file, or a folder in eos's format, works too.")


def _require_eos(model: str) -> None:
    if find_spec("eos") is None:
        raise MissingModel(
            f"{model} needs eos-py, which is not installed.\n"
            'Use face_model=builtin, or run pip install ".[eos]", which needs a C++ compiler.'
        )


def _described(
    shape: Path, mapper: Path | None = None, blendshapes: Path | None = None
) -> ModelFiles:
    checksums = "".join(file_digest(file) for file in (shape, mapper, blendshapes) if file)
    digest = hashlib.sha256(checksums.encode()).hexdigest()[:32]
    return ModelFiles(shape, mapper, blendshapes, digest)


def _in_folder(folder: Path) -> ModelFiles:
    blendshapes = sorted(folder.glob("*blendshapes*.bin"))
    shapes = [file for file in folder.glob("*.bin") if file not in blendshapes]
    mappers = list(folder.glob("ibug_to_*.txt"))
    archives = list(folder.glob("*.npz"))
    if len(archives) == 1 and not shapes:
        return _described(archives[0])
    if len(shapes) != 1 or len(mappers) != 1 or len(blendshapes) > 1:
        raise UsageError(
            f"{folder} is not a face model. It needs one *.npz file or, in eos's format, one shape "
            "model (*.bin), one landmark mapper (ibug_to_*.txt) and at most one *blendshapes*.bin."
        )
    _require_eos(f"The face model in {folder}")
    return _described(shapes[0], mappers[0], *blendshapes)
