"""An SFTP folder as an inbox."""

from __future__ import annotations

import posixpath
import stat
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from edibatch.core import limits
from edibatch.core.problems import InputError, Problem
from edibatch.transports.address import parse_address
from edibatch.transports.transport_settings import SftpLogin, missing_extra

if TYPE_CHECKING:
    from asyncssh import SFTPAttrs

    from edibatch.transports.sftp_connection import Session


@dataclass(frozen=True, slots=True)
class RemoteFile:
    name: str
    """As the server gave it. It may not be a safe name on this machine."""
    size: int
    modified: datetime
    """By the server's clock, to the second."""


def remote_label(source: str) -> str | None:
    """An inbox's `from` without its secrets, or None for a folder on this machine. Raises ValueError if neither."""
    address = parse_address(source, ["sftp"])
    return None if address.transport == "folder" else address.label


@contextmanager
def open_remote_folder(source: str, login: SftpLogin, root: Path) -> Iterator[RemoteFolder]:
    if problems := missing_extra("sftp"):
        raise InputError(*problems)
    from edibatch.transports.sftp_connection import Session

    with closing(Session(parse_address(source, ["sftp"], folder=False), login, root)) as session:
        yield RemoteFolder(session)


class RemoteFolder:
    """Every fault is an InputError."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def files(self) -> list[RemoteFile]:
        """Those that are regular and not hidden, oldest first."""
        with self._explaining():
            entries = self._session.entries(".")
        found = [
            _described(name, attributes)
            for name, attributes in entries.items()
            if not name.startswith(".") and stat.S_ISREG(attributes.permissions or stat.S_IFREG)
        ]
        return sorted(found, key=lambda file: (file.modified, file.name))

    def download(self, file: RemoteFile, to: Path) -> bool:
        """False if the file has changed or gone since it was listed."""
        if file.size > limits.SUBMITTED_FILE_BYTES:
            message = f"{file.name} is larger than {limits.SUBMITTED_FILE_BYTES // limits.MIB:,} MiB"
            raise InputError(Problem("too-large", message, "Split it.", self._session.address.label))
        with self._explaining(), to.open("wb") as local:
            try:
                self._session.read(file.name, local, file.size)
            except FileNotFoundError:
                return False
            return local.tell() == file.size and self._is_unchanged(file)

    def finish(self, file: RemoteFile, reason: str | None = None) -> None:
        """Moves it to done/, or with a reason to failed/. One that has changed is left, to be read again."""
        folder = "done" if reason is None else "failed"
        stem, extension = posixpath.splitext(file.name)
        with self._explaining():
            if not self._is_unchanged(file):
                return
            self._session.make_folder(folder)
            for number in count(1):
                target = f"{folder}/{file.name}" if number == 1 else f"{folder}/{stem}.{number}{extension}"
                if not self._session.exists(target) and not self._session.exists(f"{target}.reason.txt"):
                    break
            if reason is not None:
                self._session.write([(f"{target}.reason.txt", f"{reason}\n".encode(errors="backslashreplace"))])
            self._session.rename(file.name, target)

    def _is_unchanged(self, file: RemoteFile) -> bool:
        try:
            attributes = self._session.call(lambda client: client.stat(self._session.path(file.name)))
        except FileNotFoundError:
            return False
        return _described(file.name, attributes) == file

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(self._session.explain(error)) from None


def _described(name: str, attributes: SFTPAttrs) -> RemoteFile:
    return RemoteFile(name, attributes.size or 0, datetime.fromtimestamp(attributes.mtime or 0, UTC))
