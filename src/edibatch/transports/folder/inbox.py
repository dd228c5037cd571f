"""A local folder as an inbox."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from edibatch.core.file_version import file_version, is_being_written
from edibatch.core.problems import Problem
from edibatch.transports.filing import FilingFolder
from edibatch.transports.folder.files import LocalFiles
from edibatch.transports.names import UNFINISHED
from edibatch.transports.protocol import Dropped, Folder


@contextmanager
def open_folder(path: Path, label: str) -> Iterator[Folder]:
    folder = LocalFolder(path, label)
    with folder.explaining():
        path.mkdir(parents=True, exist_ok=True)
    yield folder


class LocalFolder(FilingFolder):
    def __init__(self, path: Path, label: str) -> None:
        super().__init__(LocalFiles(label, path, lambda: True))
        self._path, self.label = path, label

    def files(self) -> list[Dropped]:
        with self.explaining():
            paths = [path for path in self._path.iterdir() if not UNFINISHED.search(path.name) and path.is_file()]
        found = [(version, path) for path in paths if (version := file_version(path))]
        found.sort(key=lambda pair: (pair[0].modified, pair[1].name))
        return [Dropped(path.name, version, is_being_written(path)) for version, path in found]

    def fetch(self, file: Dropped) -> Path | None:
        return None if self.unchanged_size(file) is None else self._path / file.name

    def size(self, path: str) -> int | None:
        version = file_version(self._path / path)
        return version.size if version else None

    def unchanged_size(self, file: Dropped) -> int | None:
        path = self._path / file.name
        version = file_version(path)
        return version.size if version and version == file.version and not is_being_written(path) else None

    def explain(self, error: OSError) -> Problem:
        message = f"the inbox cannot be used: {error.strerror}"
        remedy = "Check that the folder is there and can be written. No document is taken in twice."
        return Problem("inbox-unavailable", message, remedy, self.label)
