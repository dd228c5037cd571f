"""An inbox's done/ and failed/, for every transport that has folders."""

from __future__ import annotations

import posixpath
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count

from edibatch.core.problems import InputError, Problem
from edibatch.transports.names import UNFINISHED
from edibatch.transports.protocol import Dropped, Filed
from edibatch.transports.rename_port import Files

DONE, FAILED = "done", "failed"
_REASON = ".reason.txt"


class FilingFolder(ABC):
    """The part of a Folder that moves files. Every fault is an InputError."""

    def __init__(self, files: Files) -> None:
        self._files = files

    @abstractmethod
    def size(self, path: str) -> int | None:
        """None if there is no such file."""

    @abstractmethod
    def unchanged_size(self, file: Dropped) -> int | None:
        """None if the file has changed or gone since it was listed."""

    def explain(self, error: OSError) -> Problem:
        return self._files.explain(error)

    def finish(self, file: Dropped, reason: str | None) -> Filed | None:
        folder = DONE if reason is None else FAILED
        with self.explaining():
            if (size := self.unchanged_size(file)) is None:
                return None
            self._files.make_folder(folder)
            target = self._free_name(f"{folder}/{file.name}")
            if reason is not None:
                if self._files.exists(target + _REASON):
                    self._files.remove(target + _REASON)
                self._files.write([(target + _REASON, f"{reason}\n".encode(errors="backslashreplace"))])
            self._files.rename(file.name, target)
        return Filed(target, size)

    def failed(self) -> list[str]:
        with self.explaining():
            names = self._files.names(FAILED) if self._files.exists(FAILED) else []
        return [f"{FAILED}/{name}" for name in names if not name.endswith(_REASON) and not UNFINISHED.search(name)]

    def take_back(self, filed: Filed) -> bool:
        with self.explaining():
            if grew := (self.size(filed.path) or 0) > filed.size:
                self._files.rename(filed.path, self._free_name(posixpath.basename(filed.path)))
                if self._files.exists(filed.path + _REASON):
                    self._files.remove(filed.path + _REASON)
        return grew

    @contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(self.explain(error)) from None

    def _free_name(self, path: str) -> str:
        """`orders.csv`, or else `orders.2.csv`, and so on."""
        stem, extension = posixpath.splitext(path)
        candidates = (path if number == 1 else f"{stem}.{number}{extension}" for number in count(1))
        return next(each for each in candidates if not self._files.exists(each))
