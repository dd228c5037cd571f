"""An AS2 inbox as a Folder, so that a payload is taken in like any other inbox's file."""

from __future__ import annotations

import secrets
from pathlib import Path

from edibatch.transports.downloads import Downloads
from edibatch.transports.protocol import Dropped, Filed, InboxMemory


class As2Folder:
    """What a pass sees: the payloads that were refused, and any that a person has moved back to be read again."""

    def __init__(self, memory: InboxMemory, label: str) -> None:
        self.label = label
        self._downloads = Downloads(memory)

    def files(self) -> list[Dropped]:
        return [Dropped(self._downloads.name_of(path), path) for path in self._downloads.paths()]

    def fetch(self, file: Dropped) -> Path | None:
        return file.version if isinstance(file.version, Path) and file.version.exists() else None

    def finish(self, file: Dropped, reason: str | None) -> Filed | None:
        assert isinstance(file.version, Path)
        return self._downloads.finish(file.version, reason)

    def failed(self) -> list[str]:
        return self._downloads.failed()

    def take_back(self, filed: Filed) -> bool:
        return False


class PostedFile(As2Folder):
    """The payload of the one message that is being answered. It outlives the request only if it is refused."""

    def __init__(self, memory: InboxMemory, label: str, name: str, content: bytes, scratch: Path) -> None:
        super().__init__(memory, label)
        self._content = content
        self._kept = self._downloads.path(secrets.token_hex(Downloads.KEY_LENGTH // 2), name)
        self._path = scratch / self._kept.name
        self._path.write_bytes(content)

    def files(self) -> list[Dropped]:
        return [Dropped(self._downloads.name_of(self._path), self._path)]

    def finish(self, file: Dropped, reason: str | None) -> Filed | None:
        if reason is None:
            return None
        with self._downloads.writing(self._kept) as download:
            download.file.write(self._content)
            download.keep()
        return self._downloads.finish(self._kept, reason)
