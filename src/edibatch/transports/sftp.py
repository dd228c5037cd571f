"""A folder on an SFTP server."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from io import BytesIO
from itertools import pairwise
from pathlib import Path

from edibatch.core.problems import Problem
from edibatch.transports.protocol import Arrival, OutgoingFile, Port, Refused, Unconfirmed, in_doubt, name_taken
from edibatch.transports.rename_port import STAGING, StagedPort
from edibatch.transports.settings import PortSettings
from edibatch.transports.sftp_connection import Disconnected, Session


def sftp_port(settings: PortSettings, root: Path) -> Port:
    files = RemoteFiles(Session(settings.address, settings, root))
    if settings.mode == "direct":
        return DirectPort(files)
    return StagedPort(files, (settings.staging or STAGING).rstrip("/"))


class _FolderMissing(OSError):
    pass


class RemoteFiles:
    def __init__(self, session: Session) -> None:
        self.session = session
        self._following: dict[str, str] = {}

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

    def expect(self, targets: Sequence[str]) -> None:
        self._following = dict(pairwise(targets))

    def rename(self, source: str, target: str) -> None:
        self.session.rename(source, target, self._following.get(target))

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

    def stage(self, attempt: str, parcels: Sequence[OutgoingFile]) -> Sequence[OutgoingFile]:
        """Finds every fault that it can while a fault still leaves no doubt."""
        (parcel,) = parcels
        content = parcel.read()
        try:
            self._files.require_folder()
            if self._is_taken(parcel) and not (parcel.again and self._files.has(parcel.name, content)):
                raise name_taken(self._files.location(parcel.name))
        except OSError as error:
            raise Refused(self._files.explain(error)) from None
        return parcels

    def publish(self, attempt: str, parcels: Sequence[OutgoingFile], *, resumed: bool) -> Sequence[Arrival]:
        (parcel,) = parcels
        try:
            there = (resumed or parcel.again) and self._files.has(parcel.name, parcel.read())
        except OSError as error:
            raise (Unconfirmed if resumed else Refused)(self._files.explain(error)) from None
        if resumed and not there:
            raise in_doubt("its upload was interrupted")
        if not there:
            self._upload(parcel)
        return [Arrival(self._files.location(parcel.name))]

    def close(self) -> None:
        self._files.close()

    def _upload(self, parcel: OutgoingFile) -> None:
        opened: list[bool] = []
        try:
            self._files.session.write([(parcel.name, parcel.read())], on_open=lambda: opened.append(True))
        except OSError as error:
            problem = self._files.explain(error)
            if opened or isinstance(error, Disconnected):
                raise in_doubt(f"its upload was interrupted, and may have left a part: {problem.message}") from None
            raise Refused(problem) from None

    def _is_taken(self, parcel: OutgoingFile) -> bool:
        """A server that will not say is left to refuse the exclusive open."""
        try:
            return self._files.exists(parcel.name)
        except Disconnected:
            raise
        except OSError:
            return False
