"""An SFTP folder as an inbox."""

from __future__ import annotations

import posixpath
import re
import stat
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from asyncssh import SFTPAttrs

from edibatch.core import limits
from edibatch.core.problems import InputError, Problem
from edibatch.transports.filing import FilingFolder
from edibatch.transports.names import UNFINISHED
from edibatch.transports.protocol import Dropped
from edibatch.transports.sftp.connection import Session
from edibatch.transports.sftp.files import RemoteFiles


@dataclass(frozen=True, slots=True)
class RemoteFile:
    name: str
    """As the server gave it. It may not be a safe name on this machine."""
    size: int
    modified: datetime
    """By the server's clock, to the second."""


class RemoteFolder(FilingFolder):
    def __init__(self, session: Session, scratch: Path) -> None:
        super().__init__(RemoteFiles(session))
        self._session = session
        self._scratch = scratch
        self._numbers = count()
        self.label = session.address.label

    def files(self) -> list[Dropped]:
        """Those that are regular and not hidden, oldest first."""
        with self.explaining():
            entries = self._session.entries(".")
        found = [
            _described(name, attributes)
            for name, attributes in entries.items()
            if not UNFINISHED.search(name) and stat.S_ISREG(attributes.permissions or stat.S_IFREG)
        ]
        return [Dropped(file.name, file) for file in sorted(found, key=lambda file: (file.modified, file.name))]

    def fetch(self, file: Dropped) -> Path | None:
        assert isinstance(file.version, RemoteFile)
        # Of the server's name only the extension is used, since it says how to read a source.
        extension = re.sub(r"[^\w.]", "", posixpath.splitext(file.name)[1])[:16]
        path = self._scratch / f"{next(self._numbers)}{extension}"
        return path if self._download(file.version, path) else None

    def _download(self, file: RemoteFile, to: Path) -> bool:
        """False if the file has changed or gone since it was listed."""
        if file.size > limits.SUBMITTED_FILE_BYTES:
            message = f"{file.name} is larger than {limits.SUBMITTED_FILE_BYTES // limits.MIB:,} MiB"
            raise InputError(Problem("too-large", message, "Split it.", self._session.address.label))
        with self.explaining(), to.open("wb") as local:
            try:
                self._session.read(file.name, local, file.size)
            except FileNotFoundError:
                return False
            return local.tell() == file.size and self._current(file.name) == file

    def size(self, path: str) -> int | None:
        current = self._current(path)
        return current.size if current else None

    def unchanged_size(self, file: Dropped) -> int | None:
        current = self._current(file.name)
        return current.size if current and current == file.version else None

    def _current(self, path: str) -> RemoteFile | None:
        try:
            return _described(path, self._session.call(lambda client: client.stat(self._session.path(path))))
        except FileNotFoundError:
            return None


def _described(name: str, attributes: SFTPAttrs) -> RemoteFile:
    return RemoteFile(name, attributes.size or 0, datetime.fromtimestamp(attributes.mtime or 0, UTC))
