"""A folder on an SFTP server."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from io import BytesIO

from edibatch.core.problems import Problem
from edibatch.transports.protocol import Arrival, OutgoingFile, Port, Refused, Unconfirmed, in_doubt, name_taken
from edibatch.transports.sftp.connection import Disconnected, Session


class _FolderMissing(OSError):
    pass


class RemoteFiles:
    def __init__(self, session: Session) -> None:
        self.session = session

    def location(self, path: str) -> str:
        return path if path.startswith("/") else f"{self.session.address.label.rstrip('/')}/{path}"

    def require_folder(self) -> None:
        """It is never created: nobody would be watching one that the partner did not make."""
        if not self.exists("."):
            raise _FolderMissing

    def make_folder(self, path: str) -> None:
        self.session.make_folder(path)

    def write(self, files: Iterable[tuple[str, bytes]]) -> None:
        self.session.write(files)

    def sync_folder(self, path: str) -> None:
        self.session.sync_folder(path)

    def rename(self, source: str, target: str) -> None:
        self.session.rename(source, target)

    def exists(self, path: str) -> bool:
        return self.session.exists(path)

    def has(self, path: str, content: bytes) -> bool:
        try:
            self.session.read(path, found := BytesIO(), len(content) + 1)
        except Disconnected:
            raise
        except OSError:  # Many servers let nobody read what was put there.
            return False
        return found.getvalue() == content

    def names(self, path: str) -> list[str]:
        return list(self.session.entries(path))

    def remove(self, path: str) -> None:
        self.session.call(lambda client: client.remove(self.session.path(path)))

    def remove_folder(self, path: str) -> None:
        self.session.call(lambda client: client.rmdir(self.session.path(path)))

    def explain(self, error: OSError) -> Problem:
        if isinstance(error, _FolderMissing):
            remedy = "The path starts at the server's root. For one in the home folder, write sftp://user@host/~/name."
            return Problem("folder-missing", f"there is no folder {self.session.address.label}", remedy)
        return self.session.explain(error)

    def close(self) -> None:
        self.session.close()


class DirectPort(Port):
    """Writes under the final name, so an upload that is cut short cannot be taken back, nor safely repeated."""

    def __init__(self, files: RemoteFiles) -> None:
        self._files = files

    def stage(self, attempt: str, outgoing: Sequence[OutgoingFile]) -> Sequence[OutgoingFile]:
        """Finds every fault that it can while a fault still leaves no doubt."""
        (file,) = outgoing
        content = file.read()
        try:
            self._files.require_folder()
            if self._is_taken(file) and not (file.again and self._files.has(file.name, content)):
                raise name_taken(self._files.location(file.name))
        except OSError as error:
            raise Refused(self._files.explain(error)) from None
        return outgoing

    def publish(self, attempt: str, outgoing: Sequence[OutgoingFile], *, resumed: bool) -> Sequence[Arrival]:
        (file,) = outgoing
        try:
            there = (resumed or file.again) and self._files.has(file.name, file.read())
        except OSError as error:
            raise (Unconfirmed if resumed else Refused)(self._files.explain(error)) from None
        if resumed and not there:
            raise in_doubt("its upload was interrupted")
        if not there:
            self._upload(file)
        return [Arrival(self._files.location(file.name))]

    def close(self) -> None:
        self._files.close()

    def _upload(self, file: OutgoingFile) -> None:
        opened: list[bool] = []
        try:
            self._files.session.write([(file.name, file.read())], on_open=lambda: opened.append(True))
        except OSError as error:
            problem = self._files.explain(error)
            if opened or isinstance(error, Disconnected):
                raise in_doubt(f"its upload was interrupted, and may have left a part: {problem.message}") from None
            raise Refused(problem) from None

    def _is_taken(self, file: OutgoingFile) -> bool:
        """A server that will not say is left to refuse the exclusive open."""
        try:
            return self._files.exists(file.name)
        except Disconnected:
            raise
        except OSError:
            return False
