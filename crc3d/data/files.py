"""Where files are found, and how they are written."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import resources
from pathlib import Path

import platformdirs


def bundled(name: str) -> Path:
    """A file or folder that installs with the package."""
    return Path(str(resources.files("crc3d.bundled"))) / name


def cache_folder() -> Path:
    chosen = os.environ.get("CRC3D_CACHE")
    return Path(chosen).expanduser().absolute() if chosen else platformdirs.user_cache_path("crc3d")


def data_folders() -> list[Path]:
    """The folders that are searched for data sets and models: CRC3D_DATA's, then ./datasets."""
    listed = os.environ.get("CRC3D_DATA", "").split(os.pathsep)
    folders = [Path(name).expanduser().absolute() for name in [*listed, "datasets"] if name]
    return [folder for folder in folders if folder.is_dir()]


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path to write to. It becomes `target` only once the block ends without error."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")
