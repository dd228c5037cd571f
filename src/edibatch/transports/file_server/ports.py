"""The two ways to put a file on a server: upload it under a private name and rename it, or upload it directly."""

from __future__ import annotations

from collections.abc import Sequence

from edibatch.core.problems import Problem
from edibatch.transports.file_server.protocol import Disconnected, FolderMissing, ServerFiles
from edibatch.transports.protocol import Arrival, OutgoingFile, Port, Refused, Unconfirmed, in_doubt, name_taken
from edibatch.transports.rename_port import RenamePort


class StagedPort(RenamePort):
    """Uses the empty witness to find out, before any real upload, whether the server takes files as they close."""

    def stage(self, attempt: str, outgoing: Sequence[OutgoingFile]) -> Sequence[OutgoingFile]:
        # Each further test would hand the partner another empty file.
        if outgoing[0].problem == self._takes_files():
            raise Refused(self._takes_files())
        return super().stage(attempt, outgoing)

    def _place_witness(self, attempt: str) -> None:
        self._files.exists(attempt)  # It raises on a server that lets us see nothing, before anything is left there.
        super()._place_witness(attempt)
        if not self._has_witness(attempt):
            raise Refused(self._takes_files())

    def _takes_files(self) -> Problem:
        message = (
            f"the server took an empty test file from {self._files.location(self._staging)} as soon as it was closed, "
            "so it would take interchanges under their private names too. None was uploaded"
        )
        remedy = (
            "Give the port `mode: direct`, or a `staging` folder that the server leaves alone. "
            "If the server has been changed instead, `settle` the delivery as --lost to test again."
        )
        return Problem("staging-taken", message, remedy)


class DirectPort(Port):
    """Writes under the final name, so an upload that is cut short cannot be taken back, nor safely repeated."""

    def __init__(self, files: ServerFiles) -> None:
        self._files = files

    def stage(self, attempt: str, outgoing: Sequence[OutgoingFile]) -> Sequence[OutgoingFile]:
        """Finds every fault that it can while a fault still leaves no doubt."""
        (file,) = outgoing
        content = file.read()
        try:
            self._files.connect()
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
            self._files.write([(file.name, file.read())], on_open=lambda: opened.append(True))
        except OSError as error:
            if opened or isinstance(error, Disconnected):
                cause = self._files.explain(error).message
                raise in_doubt(f"its upload was interrupted, and may have left a part: {cause}") from None
            missing = isinstance(error, FileNotFoundError)
            raise Refused(self._files.explain(FolderMissing() if missing else error)) from None

    def _is_taken(self, file: OutgoingFile) -> bool:
        """False too if the server will not say, as a drop box will not."""
        try:
            return self._files.exists(file.name)
        except (Disconnected, FolderMissing):
            raise
        except OSError:
            return False
