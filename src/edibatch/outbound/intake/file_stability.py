"""Tells when a file has stopped changing, so that none is read while it is being written."""

from __future__ import annotations

import time
from collections.abc import Collection, Hashable
from datetime import timedelta

from edibatch.core.file_version import FileVersion
from edibatch.core.problems import Problem

STALLED = timedelta(minutes=1)
"""How long a file may stay open for writing, and unchanged, before that needs attention."""


class FileStability:
    """It goes by what this process has seen, since a file's own time may come from another machine's clock."""

    def __init__(self) -> None:
        self._seen: dict[str, tuple[Hashable, float]] = {}

    def is_still(self, name: str, version: Hashable, settle: timedelta) -> bool:
        now = time.monotonic()
        known, since = self._seen.get(name, (None, now))
        if known != version:
            since = now
            self._seen[name] = version, now
        return now - since >= settle.total_seconds()

    def keep_only(self, names: Collection[str]) -> None:
        self._seen = {name: seen for name, seen in self._seen.items() if name in names}


def has_stalled(version: Hashable) -> bool:
    """For a local file that is open for writing: whether nothing has been written to it for a while."""
    return isinstance(version, FileVersion) and time.time() - version.modified / 1e9 > STALLED.total_seconds()


def left_open(name: str) -> Problem:
    message = "a program has had the file open for writing for more than a minute without adding to it"
    return Problem("file-left-open", message, "It is read once that program closes it or is ended.", name)
