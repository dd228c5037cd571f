"""A folder on a file server as an inbox.

Some servers remove a file once it has been downloaded, so each download is kept on disk until the ledger has what it
held. A file that stays on the server after that is remembered, and is not read again unless it changes.
"""

from __future__ import annotations

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import cast

from edibatch.core import limits
from edibatch.core.problems import InputError, Problem
from edibatch.transports.downloads import Downloads
from edibatch.transports.file_server.protocol import RemoteFile, ServerFiles, TooLong
from edibatch.transports.filing import FilingFolder
from edibatch.transports.names import UNFINISHED
from edibatch.transports.protocol import Dropped, Filed, InboxMemory

_PROBLEMS_SHOWN = 10


class _ServerFolder(FilingFolder):
    """done/ and failed/ on the server."""

    def __init__(self, files: ServerFiles) -> None:
        super().__init__(files)
        self._server = files

    def size(self, path: str) -> int | None:
        found = self._server.describe(path)
        return found.size if found else None

    def unchanged_size(self, file: Dropped) -> int | None:
        found = self._server.describe(file.name)
        return found.size if found and found == file.version else None


class ServerInbox:
    """A Dropped's version is the RemoteFile, or the Path of a download that the server no longer has."""

    def __init__(self, files: ServerFiles, user: str, after: str, memory: InboxMemory) -> None:
        self.label = files.address.label
        self.problems: list[Problem] = []
        """Those that concern one file, and so do not stop the others. The caller raises them at the end."""
        self._server, self._user, self._after, self._memory = files, user, after, memory
        self._folder = _ServerFolder(files)
        self._downloads = Downloads(memory)

    def files(self) -> list[Dropped]:
        with self._folder.explaining():
            listed = sorted(self._server.listing(), key=lambda file: (file.modified, file.name))
        on_server = {self._key(file): file for file in listed if not UNFINISHED.search(file.name)}
        for key in self._memory.recall(on_server):
            file = on_server.pop(key)
            self._downloads.remove(self._downloads.path(key, file.name))
            if self._after != "leave" and self._dispose(file, None) is not False:
                self._memory.forget(key)
        current = {self._downloads.path(key, file.name) for key, file in on_server.items()}
        for path in filter(Path.exists, current):
            self._downloads.remove_starts_of(path)
        # A download may be only the start of a file that is there now. It waits until that one has been compared.
        unread = {self._downloads.name_of(path) for path in current if not path.exists()}
        earlier = [path for path in self._downloads.paths() if path not in current]
        return [
            *(Dropped(name, path) for path in earlier if (name := self._downloads.name_of(path)) not in unread),
            *(Dropped(file.name, file) for file in on_server.values()),
        ]

    def fetch(self, file: Dropped) -> Path | None:
        if isinstance(file.version, Path):
            return file.version if file.version.exists() else None
        listed = cast(RemoteFile, file.version)
        path = self._downloads.path(self._key(listed), listed.name)
        try:
            if not path.exists():
                self._download(listed, path)
                self._downloads.remove_starts_of(path)
            now = self._server.describe(listed.name)
        except FileNotFoundError:
            return None
        except TooLong:
            message = f"{listed.name} is larger than {limits.SUBMITTED_FILE_BYTES // limits.MIB:,} MiB"
            self._note(Problem("too-large", message, "Split it.", self.label))
            return None
        except OSError as error:
            if error.errno:  # It is a fault of our own disk.
                raise InputError(self._downloads.explain(error)) from None
            self._note(self._server.explain(error))
            return None
        if now not in (None, listed):
            return None  # It is still being written, or it has been replaced. The next pass tells which.
        if (size := path.stat().st_size) < listed.size:
            self._refuse_part(listed, path, size, is_on_server=now is not None)
            return None
        return path

    def finish(self, file: Dropped, reason: str | None) -> Filed | None:
        if isinstance(file.version, Path):
            return self._downloads.finish(file.version, reason)
        listed = cast(RemoteFile, file.version)
        path = self._downloads.path(key := self._key(listed), listed.name)
        if self._after == "move":
            moved = self._dispose(listed, reason)
            if isinstance(moved, Filed):
                self._downloads.remove(path)
                return moved
            kept, stays = self._downloads.finish(path, reason), moved is False
        else:
            kept = self._downloads.finish(path, reason)  # First, since it may be the only copy of a refused file.
            stays = self._after == "leave" or self._dispose(listed, reason) is False
        if stays:
            self._memory.remember(key)
        return kept

    def failed(self) -> list[str]:
        on_server: list[str] = []
        if self._after == "move":
            with suppress(InputError):
                on_server = self._folder.failed()
        return on_server + self._downloads.failed()

    def take_back(self, filed: Filed) -> bool:
        return not self._downloads.holds(filed) and self._folder.take_back(filed)

    def _key(self, file: RemoteFile) -> str:
        """Names one version of one file on one server."""
        identity = repr((self._user, self.label.rstrip("/"), file.name, file.size, file.modified))
        return hashlib.sha256(identity.encode()).hexdigest()[: Downloads.KEY_LENGTH]

    def _download(self, file: RemoteFile, path: Path) -> None:
        if file.size > limits.SUBMITTED_FILE_BYTES:
            raise TooLong
        with self._downloads.writing(path) as download:
            try:
                self._server.read(file.name, download.file, limits.SUBMITTED_FILE_BYTES, on_end=download.keep)
            except OSError as error:
                if error.errno:
                    raise
                # The server may count the file as collected once it has sent the last byte.
                if not path.exists() and 0 < file.size == download.file.tell():
                    download.keep()
                if not path.exists():
                    raise

    def _refuse_part(self, file: RemoteFile, path: Path, size: int, *, is_on_server: bool) -> None:
        message = f"the server lists {file.name} with {file.size:,} bytes, but sent {size:,}"
        if is_on_server:
            self._downloads.remove(path)
            self._note(Problem("short-download", message, "It will be downloaded again.", self.label))
        else:
            problem = Problem("short-download", message, "The server no longer has it. Ask for it again.", self.label)
            self._downloads.finish(path, problem.describe())
            self._note(problem)

    def _dispose(self, file: RemoteFile, reason: str | None) -> Filed | bool:
        """Moves or deletes a stored file, unless it has changed or gone. False if the server would not."""
        try:
            if self._after == "move":
                return self._folder.finish(Dropped(file.name, file), reason) or True
            with self._folder.explaining():
                if self._server.describe(file.name) == file:
                    self._server.remove(file.name)
        except InputError as error:
            problem = error.problems[0]
            if not self._server.is_disconnected:
                message = f"a file that has been read cannot be {self._after}d: {problem.message}"
                other = "`after: delete` or " if self._after == "move" else ""
                remedy = f"It is not read twice. Ask the server's owner, or give the inbox {other}`after: leave`."
                problem = Problem("inbox-not-emptied", message, remedy, self.label)
            self._note(problem)
            return False
        return True

    def _note(self, problem: Problem) -> None:
        if problem not in self.problems and len(self.problems) < _PROBLEMS_SHOWN:
            self.problems.append(problem)
