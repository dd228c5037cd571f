"""Folders in the system's temporary folder, which are removed even after their process was killed.

Each holds a file that its process keeps locked. Whoever makes a new folder first removes those whose lock is free.
"""

from __future__ import annotations

import errno
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from edibatch.core.problems import InputError, Problem

_PREFIX = "edibatch-"
_LOCK = ".in-use"
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class TemporaryFolderFull(InputError):
    """Nothing is wrong with the input. It should stay where it is, to be read again when there is room."""

    def __init__(self, *problems: Problem) -> None:
        folder = tempfile.tempdir or os.environ.get("TMPDIR", "")
        message = f"there is no room in the temporary folder {folder}".rstrip()
        remedy = "Free some space there, or name another folder in the variable TMPDIR. Nothing is wrong with the data."
        super().__init__(*problems or [Problem("temporary-folder-full", message, remedy)])


def is_out_of_room(error: Exception) -> bool:
    """Whether a write failed for lack of space. DuckDB gives only the system's words for that."""
    if isinstance(error, OSError):
        return error.errno in _NO_ROOM
    return any(os.strerror(number) in str(error) for number in _NO_ROOM)


@contextmanager
def temporary_folder() -> Iterator[Path]:
    """A new folder that only this user can read."""
    with ExitStack() as stack:
        try:
            _remove_abandoned()
            folder = Path(tempfile.mkdtemp(prefix=_PREFIX))
            stack.callback(shutil.rmtree, folder, ignore_errors=True)
            lock = stack.enter_context((folder / _LOCK).open("wb"))
            _lock(lock)
            # An empty file may not have been locked yet, so only one with a length counts.
            lock.truncate(1)
        except OSError as error:
            # Python finds no temporary folder at all when it can write to none.
            if is_out_of_room(error) or tempfile.tempdir is None:
                raise TemporaryFolderFull from None
            raise
        yield folder


def _remove_abandoned() -> None:
    for path in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/{_LOCK}"):
        with suppress(OSError):
            if path.lstat().st_size == 1:
                with path.open("rb") as lock:
                    _lock(lock)
                shutil.rmtree(path.parent, ignore_errors=True)


def _lock(file: BinaryIO) -> None:
    """Raises an OSError if another has the lock. It is given up when the file is closed, or its process ends."""
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
