"""A gallery's file on disk. Readers need no lock, since a write replaces the file whole."""

import os
import stat
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

from crc3d.errors import Crc3dError, UsageError
from crc3d.gallery import file_format
from crc3d.gallery.contents import Contents
from crc3d.storage.cache import Arrays

PRIVATE = 0o600


class Store:
    """Reads and writes one gallery. `name` is its path as given, and `path` has no links."""

    def __init__(self, path: Path) -> None:
        self.name = path
        # Through links, so that every name of one gallery meets the same lock and stays a link.
        self.path = Path(os.path.realpath(path))
        # The file's version with its contents, in one value so that threads cannot mismatch them.
        self._memo: tuple[tuple[int, ...], Contents] | None = None

    def read(self, whole: bool = True) -> Contents | None:
        """None if there is no file. It is the same object for as long as the file is the same.

        Unless they are wanted `whole`, the contents may lack their portraits and descriptions.
        """
        try:
            status = self.path.stat()
        except FileNotFoundError:
            self._memo = None
            return None
        if not stat.S_ISREG(status.st_mode):
            raise file_format.not_a_gallery(self.name)
        memo = self._memo
        if memo is None or memo[0] != _version(status) or (whole and not memo[1].is_whole):
            with self.path.open("rb") as file:
                memo = _version(os.fstat(file.fileno())), file_format.load(file, self.name, whole)
            self._memo = memo
        return memo[1]

    def existing(self, whole: bool = True) -> Contents:
        """As `read`, but a missing file raises `UsageError`."""
        if (contents := self.read(whole)) is None:
            raise UsageError(f"There is no gallery {self.name}. Make one with crc3d enroll.")
        return contents

    def remove(self, names: Collection[str], photos: Collection[str] = ()) -> None:
        """Needs no method, so it works on a gallery whose models or classes are gone."""
        self.existing(whole=False)  # Else a mistyped path would be left with a lock file.
        with self.locked():
            self.write(self.existing().without(names, photos))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Other writers wait. The system frees the lock of one that is killed."""
        with ExitStack() as stack:
            with self._explained():
                self.path.parent.mkdir(parents=True, exist_ok=True)
                stack.enter_context(self._lock())
            # An inode may be used again within one tick of the clock, so a writer trusts no memo.
            self._memo = None
            yield

    def read_fit(self) -> Arrays:
        """What `add_fit` stored since the last change, if anything."""
        with self.path.open("rb") as file:
            return file_format.load_fit(file)

    def add_fit(self, contents: Contents, fit: Arrays) -> None:
        """Store a fit of `contents`, as `read` gave them, if the file still holds just those.

        A fit only saves time. So a file that is read-only, another user's, or being changed is left
        alone, and a full disk is no error.
        """
        memo = self._memo
        with suppress(OSError, Crc3dError):
            status = self.path.stat()
            is_mine = not hasattr(os, "geteuid") or status.st_uid == os.geteuid()
            if memo and memo[1] is contents and is_mine and status.st_mode & stat.S_IWUSR:
                with self._lock(timeout=0):
                    if _version(self.path.stat()) == memo[0]:
                        self.write(contents, fit)

    def write(self, contents: Contents, fit: Arrays | None = None) -> None:
        """Call it while `locked`. When it returns, the contents are on the disk, and no old fit."""
        # One name for every draft, so the faces that a killed writer left go with the next write.
        draft = self._beside("part")
        with self._explained():
            draft.unlink(missing_ok=True)
            try:
                with open(draft, "xb", opener=_open_privately) as file:
                    file_format.dump(contents, file, fit)
                    file.flush()
                    os.fsync(file.fileno())
                if self.path.exists():
                    draft.chmod(stat.S_IMODE(self.path.stat().st_mode))
                draft.replace(self.path)
            finally:
                draft.unlink(missing_ok=True)
        _sync_folder(self.path.parent)
        self._memo = _version(self.path.stat()), contents

    def _lock(self, timeout: float = -1) -> AbstractContextManager[object]:
        from filelock import FileLock  # A reader never needs it.

        return FileLock(self._beside("lock"), timeout=timeout)

    def _beside(self, suffix: str) -> Path:
        return self.path.with_name(f".{self.path.name}.{suffix}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Crc3dError(
                f"Cannot write the gallery {self.name}: {error.strerror or error}. It is as it was."
            ) from error


def _version(status: os.stat_result) -> tuple[int, ...]:
    return status.st_ino, status.st_size, status.st_mtime_ns


def _open_privately(path: str, flags: int) -> int:
    return os.open(path, flags, PRIVATE)


def _sync_folder(folder: Path) -> None:
    """Makes the rename outlast a power cut. Windows and some network disks cannot do this."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
