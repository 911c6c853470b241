"""Files that are looked for on this computer first, and else fetched from their makers."""

import bz2
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from crc3d.data.digests import file_digest
from crc3d.data.files import cache_folder, data_folders, replacing
from crc3d.errors import Crc3dError


@dataclass(frozen=True)
class Download:
    """`sha256` is that of the file called `name`: after unpacking, where only `url` ends .bz2."""

    name: str
    url: str
    sha256: str | None

    @property
    def path(self) -> Path:
        return cache_folder() / "downloads" / self.name

    def fetch(self) -> Path:
        """The verified file in the cache, downloaded if it is absent or damaged."""
        if self.path.is_file() and (not self.sha256 or self.sha256 == _checksum(self.path)):
            return self.path
        import pooch

        try:
            with replacing(self.path) as draft:
                pooch.HTTPDownloader(progressbar=sys.stderr.isatty())(self.url, draft, None)
                if self.url.endswith(".bz2") and not self.name.endswith(".bz2"):
                    draft.write_bytes(bz2.decompress(draft.read_bytes()))
                if self.sha256 and pooch.file_hash(str(draft)) != self.sha256:
                    raise Crc3dError(f"{self.url} did not arrive with the expected checksum.")
        except (OSError, ValueError) as error:
            raise Crc3dError(f"Cannot download {self.url} ({type(error).__name__}).") from error
        return self.path


def _checksum(path: Path) -> str:
    """Read once for each state of the file, since a model is asked for with every photo."""
    status = path.stat()
    return _checksum_at(path, status.st_ino, status.st_size, status.st_mtime_ns)


@cache
def _checksum_at(path: Path, *state: int) -> str:
    return file_digest.__wrapped__(path)


def find_in_data_folders(name: str) -> Path | None:
    """The file or folder called `name` in a data folder, or one level below."""
    for folder in data_folders():
        for candidate in [folder / name, *(child / name for child in sorted(folder.glob("*/")))]:
            if candidate.exists():
                return candidate
    return None
