"""Writing and renaming files in a local folder, durably and without ever replacing one."""

from __future__ import annotations

import ctypes
import errno
import os
import sys
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from functools import cache
from itertools import islice
from pathlib import Path

from edibatch.core.problems import Problem

_OPEN_AT_ONCE = 8
_AT_FDCWD = -100
_RENAME_NOREPLACE = 1
_RENAME_EXCL = 4
_UNSUPPORTED = (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP)


class _FolderMissing(OSError):
    """The port's folder is not there, and may not be created."""


class LocalFiles:
    def __init__(self, label: str, folder: Path, may_create: Callable[[], bool]) -> None:
        self._label = label.rstrip("/\\")
        self._folder = folder
        self._may_create = may_create

    def location(self, path: str) -> str:
        return f"{self._label}/{path}"

    def require_folder(self) -> None:
        if not self._folder.is_dir():
            if not self._may_create():
                raise _FolderMissing
            self._folder.mkdir(parents=True, exist_ok=True)
            sync_folder(self._folder.parent)

    def make_folder(self, path: str) -> None:
        (self._folder / path).mkdir(exist_ok=True)

    def write(self, files: Iterable[tuple[str, bytes]]) -> None:
        """A few are written before any is synced, so that the disk takes them together."""
        remaining = iter(files)
        while self._write_together(islice(remaining, _OPEN_AT_ONCE)) == _OPEN_AT_ONCE:
            pass

    def _write_together(self, files: Iterable[tuple[str, bytes]]) -> int:
        with ExitStack() as stack:
            written = []
            for path, content in files:
                written.append(file := stack.enter_context((self._folder / path).open("xb")))
                file.write(content)
                file.flush()
                _start_writing_back(file.fileno())
            for file in written:
                if file.tell():
                    os.fsync(file.fileno())
        return len(written)

    def sync_folder(self, path: str) -> None:
        sync_folder(self._folder / path)

    def rename(self, source: str, target: str) -> None:
        rename_without_replacing(self._folder / source, self._folder / target)

    def exists(self, path: str) -> bool:
        return _exists(self._folder / path)

    def has(self, path: str, content: bytes) -> bool:
        file = self._folder / path
        try:
            return file.is_file() and file.stat().st_size == len(content) and file.read_bytes() == content
        except FileNotFoundError:
            return False

    def names(self, path: str) -> list[str]:
        with os.scandir(self._folder / path) as entries:
            return [entry.name for entry in entries]

    def remove(self, path: str) -> None:
        (self._folder / path).unlink()

    def remove_folder(self, path: str) -> None:
        (self._folder / path).rmdir()

    def explain(self, error: OSError) -> Problem:
        if isinstance(error, _FolderMissing):
            remedy = "Mount or create it, and the next pass carries on."
            message = f"the folder {self._label} is not there, and may be on a share that is no longer mounted"
            return Problem("folder-missing", message, remedy)
        cause = "a file is in the way" if isinstance(error, FileExistsError) else error.strerror or error
        remedy = "Nothing is lost. Put that right, and the next pass carries on."
        return Problem("folder-unwritable", f"the folder {self._label} cannot be written: {cause}", remedy)

    def close(self) -> None:
        """Nothing is kept open."""


def rename_without_replacing(source: Path, target: Path) -> None:
    """One atomic step wherever the system has one. Link and unlink would leave both names after a crash."""
    if rename := _exclusive_rename():
        if rename(bytes(source), bytes(target)) == 0:
            return
        if (code := ctypes.get_errno()) not in _UNSUPPORTED:
            raise OSError(code, os.strerror(code), str(target))
    # Windows refuses to replace by itself. On the likes of NFS, looking first is all that can be done.
    if _exists(target):
        raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(target))
    source.rename(target)


@cache
def _exclusive_rename() -> Callable[[bytes, bytes], int] | None:
    if sys.platform == "win32":
        return None
    system = ctypes.CDLL(None, use_errno=True)
    if hasattr(system, "renameat2"):
        return lambda source, target: system.renameat2(_AT_FDCWD, source, _AT_FDCWD, target, _RENAME_NOREPLACE)
    if hasattr(system, "renamex_np"):
        return lambda source, target: system.renamex_np(source, target, _RENAME_EXCL)
    return None


def _exists(path: Path) -> bool:
    """Unlike Path.exists, it takes no other fault for absence."""
    try:
        path.lstat()
    except FileNotFoundError:
        return False
    return True


def _start_writing_back(descriptor: int) -> None:
    """Asks Linux to start writing the file to disk now, so that the fsync which follows is short."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)


def sync_folder(folder: Path) -> None:
    if sys.platform == "win32":  # A folder cannot be opened there.
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in _UNSUPPORTED:
            raise
    finally:
        os.close(descriptor)
