"""Tells whether a file has changed, and whether it is still being written, without reading it."""

from __future__ import annotations

import os
import signal
import sys
from pathlib import Path
from typing import NamedTuple

_NETWORK_FILE_SYSTEMS = ("nfs", "cifs", "smb")
_WINDOWS_SHARING_VIOLATION = 32


class FileVersion(NamedTuple):
    """It differs after a file has been written, replaced or renamed. Times are in nanoseconds."""

    modified: int
    changed: int
    size: int
    inode: int


def file_version(path: Path | str) -> FileVersion | None:
    """None if the file is not there."""
    try:
        status = os.stat(path)  # noqa: PTH116 (`serve` asks for thousands a second, and a Path costs more than the call)
    except (OSError, ValueError):
        return None
    return FileVersion(status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino)


def is_being_written(path: Path | str) -> bool:
    """Whether some program has the file open for writing. False where the system cannot tell."""
    try:
        return _has_writer(os.fspath(path))
    except OSError:
        return False


if sys.platform == "linux":

    def _has_writer(path: str) -> bool:
        """Linux refuses a read lease on a file that is open for writing. Only its owner may ask, or CAP_LEASE."""
        import fcntl

        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            # A writer that opens the file during the lease sends us a signal. SIGIO would end the process.
            fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        except BlockingIOError:
            # A network file system also refuses when its server has not handed the file over.
            return not _file_system(os.fstat(descriptor).st_dev).startswith(_NETWORK_FILE_SYSTEMS)
        finally:
            os.close(descriptor)
        return False

    def _file_system(device: int) -> str:
        for mount in Path("/proc/self/mountinfo").read_text(errors="replace").splitlines():
            if mount.split()[2] == f"{os.major(device)}:{os.minor(device)}":
                return mount.partition(" - ")[2].split()[0]
        return ""

elif sys.platform == "win32":

    def _has_writer(path: str) -> bool:
        """Windows refuses to open a file, sharing it with readers only, while it is open for writing."""
        import _winapi

        share_with_readers = 1
        try:
            handle = _winapi.CreateFile(path, _winapi.GENERIC_READ, share_with_readers, 0, _winapi.OPEN_EXISTING, 0, 0)
        except PermissionError as error:
            return error.winerror == _WINDOWS_SHARING_VIOLATION
        _winapi.CloseHandle(handle)
        return False

else:

    def _has_writer(path: str) -> bool:
        return False
