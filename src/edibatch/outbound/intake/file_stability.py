"""Tells when a file has stopped changing, for `serve`, which may see one while it is being written."""

from __future__ import annotations

import time
from collections.abc import Hashable
from datetime import timedelta


class FileStability:
    """It goes by what this process has seen, since a file's own time may come from another machine's clock."""

    def __init__(self) -> None:
        self._seen: dict[Hashable, tuple[Hashable, float]] = {}

    def is_still(self, file: Hashable, version: Hashable, settle: timedelta) -> bool:
        now = time.monotonic()
        known, since = self._seen.get(file, (None, now))
        if known != version:
            since = now
            self._seen[file] = version, now
        return now - since >= settle.total_seconds()

    def forget(self, file: Hashable) -> None:
        self._seen.pop(file, None)
