"""A local folder as an inbox."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from edibatch.core.file_version import file_version
from edibatch.core.problems import InputError, Problem
from edibatch.transports.names import UNFINISHED
from edibatch.transports.protocol import Dropped, Folder


@contextmanager
def open_folder(path: Path, label: str) -> Iterator[Folder]:
    try:
        yield LocalFolder(path, label)
    except OSError as error:
        message = f"the inbox cannot be used: {error.strerror}"
        remedy = "Check that the folder is there and can be written. No document is taken in twice."
        raise InputError(Problem("inbox-unavailable", message, remedy, label)) from error


class LocalFolder:
    def __init__(self, path: Path, label: str) -> None:
        self._path, self.label = path, label
        path.mkdir(parents=True, exist_ok=True)

    def files(self) -> list[Dropped]:
        paths = (path for path in self._path.iterdir() if not UNFINISHED.search(path.name) and path.is_file())
        found = [(version, path.name) for path in paths if (version := file_version(path))]
        return [Dropped(name, version) for version, name in sorted(found, key=lambda pair: (pair[0].modified, pair[1]))]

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
