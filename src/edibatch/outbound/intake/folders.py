"""An inbox's folder, on this machine or on an SFTP server."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, Protocol

from edibatch import transports
from edibatch.config import InboxSettings
from edibatch.core.problems import InputError, Problem

_UNFINISHED = re.compile(
    r"^(\.|~\$)|\.(tmp|part|partial|filepart|crdownload)$|^(thumbs\.db|desktop\.ini)$", re.IGNORECASE
)


class Dropped(NamedTuple):
    name: str
    version: Hashable
    """Changes when the file does."""


class Folder(Protocol):
    label: str

    def files(self) -> list[Dropped]:
        """Oldest first."""

    def fetch(self, file: Dropped) -> Path | None:
        """Where it can be read. None if it has changed or gone since it was listed."""

    def finish(self, file: Dropped, reason: str | None) -> None:
        """Moves it to done/, or to failed/ with the reason beside it. One that has changed stays, to be read again."""


@contextmanager
def open_folder(settings: InboxSettings, root: Path) -> Iterator[Folder]:
    if label := transports.remote_label(settings.folder):
        with transports.open_remote_folder(settings.folder, settings, root) as remote, TemporaryDirectory() as scratch:
            yield _Remote(remote, label, Path(scratch))
        return
    try:
        yield _Local(root / settings.folder, settings.folder)
    except OSError as error:
        message = f"the inbox cannot be used: {error.strerror}"
        remedy = "Check that the folder is there and can be written. No document is taken in twice."
        raise InputError(Problem("inbox-unavailable", message, remedy, settings.folder)) from error


class _Local:
    def __init__(self, path: Path, label: str) -> None:
        self._path, self.label = path, label
        path.mkdir(parents=True, exist_ok=True)

    def files(self) -> list[Dropped]:
        paths = (path for path in self._path.iterdir() if not _UNFINISHED.search(path.name) and path.is_file())
        found = [(version, path.name) for path in paths if (version := file_version(path))]
        return [Dropped(name, version) for version, name in sorted(found, key=lambda pair: (pair[0][0], pair[1]))]

    def fetch(self, file: Dropped) -> Path | None:
        path = self._path / file.name
        return path if file_version(path) == file.version else None

    def finish(self, file: Dropped, reason: str | None) -> None:
        if (path := self.fetch(file)) is None:
            return
        folder = self._path / ("done" if reason is None else "failed")
        folder.mkdir(exist_ok=True)
        names = (path.name if number == 1 else f"{path.stem}.{number}{path.suffix}" for number in count(1))
        target = next(folder / name for name in names if not (folder / name).exists())
        if reason is not None:
            target.with_name(f"{target.name}.reason.txt").write_text(reason + "\n", "utf-8", "backslashreplace")
        path.rename(target)


def file_version(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


class _Remote:
    def __init__(self, remote: Any, label: str, scratch: Path) -> None:
        self._remote, self.label, self._scratch = remote, label, scratch
        self._numbers = count()

    def files(self) -> list[Dropped]:
        return [Dropped(file.name, file) for file in self._remote.files() if not _UNFINISHED.search(file.name)]

    def fetch(self, file: Dropped) -> Path | None:
        # Of the server's name only the extension is used, since it says how to read a source.
        extension = re.sub(r"[^\w.]", "", PurePosixPath(file.name).suffix)[:16]
        path = self._scratch / f"{next(self._numbers)}{extension}"
        return path if self._remote.download(file.version, path) else None

    def finish(self, file: Dropped, reason: str | None) -> None:
        self._remote.finish(file.version, reason)
