"""The `key=value` words that steer a command and change no result."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from crc3d.errors import Crc3dError, UsageError
from crc3d.experiments.overrides import split_word


@dataclass
class Options:
    """`overrides` are all the other words."""

    output: Path | None = None
    jobs: int | None = None
    cluster: str | None = None
    overrides: list[str] = field(default_factory=list)

    @classmethod
    def parse(cls, words: Sequence[str], refused: Sequence[str] = ()) -> Self:
        options = cls()
        for word in words:
            key, text = split_word(word)
            if key in refused:
                raise UsageError(f"This command has no use for {key}. Leave it out.")
            if key == "output":
                options.output = Path(text).expanduser()
            elif key == "jobs":
                options.jobs = _jobs(text)
            elif key == "cluster":
                options.cluster = text
            else:
                options.overrides.append(word)
        return options


def check_writable(folder: Path) -> None:
    """Fail before the work, not after it."""
    try:
        existing = next(path for path in [folder, *folder.parents] if path.exists())
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise Crc3dError(
            f"Cannot write to {folder} ({error.strerror}). Name another folder with output=FOLDER."
        ) from error


def _jobs(text: str) -> int | None:
    if text == "-1":
        return None
    if not (text.isdecimal() and int(text) > 0):
        raise UsageError(f"jobs must be a number of cores, not '{text}'. Try jobs=1.")
    return int(text)
