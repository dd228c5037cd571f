"""The folder in which an inbox keeps what it has been sent, from the moment it arrives until the ledger has it."""

from __future__ import annotations

import glob
import os
import re
import secrets
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from edibatch.core.file_version import file_version
from edibatch.core.limits import MIB
from edibatch.core.problems import Problem
from edibatch.transports.folder.files import sync_folder
from edibatch.transports.folder.inbox import LocalFolder
from edibatch.transports.names import safe_name
from edibatch.transports.protocol import Dropped, Filed, InboxMemory

_NAME_BYTES = 120
_ABANDONED_SECONDS = 3600


class Download:
    """A file that is being written. Nothing sees it until `keep` is called."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._partial = path.with_name(f".{secrets.token_hex(8)}.part")
        self.file: BinaryIO = self._partial.open("xb")

    def keep(self) -> None:
        self.file.flush()
        os.fsync(self.file.fileno())
        self.file.close()
        self._partial.replace(self._path)
        sync_folder(self._path.parent)

    def close(self) -> None:
        with suppress(OSError):
            self.file.close()
        self._partial.unlink(missing_ok=True)


class Downloads:
    """Each file is named `KEY-NAME`. Refused ones are in failed/, and a person may move one back to have it read."""

    KEY_LENGTH = 24

    def __init__(self, memory: InboxMemory) -> None:
        self._folder = memory.folder
        self._local = LocalFolder(memory.folder, str(memory.folder))

    def path(self, key: str, name: str) -> Path:
        """The end of a long name is kept, since the extension says how to read a source."""
        return self._folder / f"{key}-{safe_name(name.encode(errors='replace')[-_NAME_BYTES:].decode(errors='ignore'))}"

    def name_of(self, path: Path) -> str:
        return re.sub(f"^[0-9a-f]{{{self.KEY_LENGTH}}}-", "", path.name)

    def paths(self) -> list[Path]:
        """Oldest first. It also removes the parts that a killed process left."""
        if not self._folder.is_dir():
            return []
        with self._local.explaining(), suppress(FileNotFoundError):
            for part in self._folder.glob(".*.part"):
                if time.time() - part.stat().st_mtime > _ABANDONED_SECONDS:
                    part.unlink()
        return [self._folder / file.name for file in self._local.files() if not file.being_written]

    @contextmanager
    def writing(self, path: Path) -> Iterator[Download]:
        with self._local.explaining():
            if not self._folder.is_dir():
                self._folder.mkdir(parents=True, exist_ok=True)
                for parent in self._folder.parents[:2]:
                    sync_folder(parent)
            download = Download(path)
        try:
            yield download
        finally:
            download.close()

    def remove(self, path: Path) -> None:
        with self._local.explaining():
            path.unlink(missing_ok=True)

    def remove_starts_of(self, path: Path) -> None:
        """Removes the earlier downloads of this name that it begins with: they were made while it was growing."""
        for other in self._folder.glob("?" * self.KEY_LENGTH + glob.escape(path.name[self.KEY_LENGTH :])):
            if other != path and _begins_with(path, other):
                self.remove(other)

    def finish(self, path: Path, reason: str | None) -> Filed | None:
        """Removes a file that the ledger has, or moves a refused one to failed/."""
        if reason is None:
            self.remove(path)
            return None
        filed = self._local.finish(Dropped(path.name, file_version(path)), reason)
        return filed and filed._replace(path=str(self._folder / filed.path))

    def failed(self) -> list[str]:
        """Their whole paths, since they are not in the inbox's own folder."""
        return [str(self._folder / path) for path in self._local.failed()]

    def explain(self, error: OSError) -> Problem:
        return self._local.explain(error)

    def holds(self, filed: Filed) -> bool:
        return Path(filed.path).is_relative_to(self._folder)


def stranded(downloads: Path, inboxes: Collection[str]) -> list[Problem]:
    """The folders under `downloads` that still hold files, though their inbox has been renamed or removed."""
    unowned = set(downloads.glob("*")) - {downloads / safe_name(name) for name in inboxes}
    remedy = "The server may no longer have them. Give the folder the inbox's new name, or `submit` them and delete it."
    return [
        Problem("downloads-stranded", "it holds files of an inbox that is no longer configured", remedy, str(folder))
        for folder in sorted(unowned)
        if any(path.is_file() for path in folder.rglob("[!.]*"))
    ]


def _begins_with(whole: Path, start: Path) -> bool:
    with whole.open("rb") as whole_file, start.open("rb") as start_file:
        while block := start_file.read(MIB):
            if whole_file.read(len(block)) != block:
                return False
    return True
