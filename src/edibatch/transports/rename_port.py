"""Publishing by rename, on a local disk or a file server.

An attempt writes its files into the staging folder under names of its own, beside an empty witness. Nothing but the
rename takes a file away while leaving the witness. So after a crash a file that is gone has been published if the
witness is there, and is in doubt if someone has swept both away.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Protocol

from edibatch.core.problems import Problem
from edibatch.transports.protocol import (
    Arrival,
    Failure,
    InDoubt,
    OutgoingFile,
    Port,
    Refused,
    Result,
    Unconfirmed,
    in_doubt,
    name_taken,
)

STAGING = ".edibatch-staging"
_WITNESS = "witness"
_TRIES = 20


class Files(Protocol):
    """A port's folder. Paths are relative to it, with forward slashes, and every fault is an OSError."""

    def location(self, path: str) -> str: ...

    def require_folder(self) -> None:
        """Raises unless the port's folder can be reached."""

    def make_folder(self, path: str) -> None:
        """One that is there already will do."""

    def write(self, files: Iterable[tuple[str, bytes]]) -> None:
        """Creates each, and has it on disk before returning."""

    def sync_folder(self, path: str) -> None: ...

    def rename(self, source: str, target: str) -> None:
        """Raises FileExistsError rather than replace."""

    def exists(self, path: str) -> bool: ...

    def has(self, path: str, content: bytes) -> bool:
        """Whether the file is there with just these bytes."""

    def names(self, path: str) -> list[str]: ...

    def remove(self, path: str) -> None: ...

    def remove_folder(self, path: str) -> None: ...

    def explain(self, error: OSError) -> Problem: ...

    def close(self) -> None: ...


class RenamePort(Port):
    """Stages files under private names, and publishes each by renaming it."""

    most_files = 500

    def __init__(self, files: Files, staging: str = STAGING) -> None:
        self._files = files
        self._staging = staging

    def stage(self, attempt: str, outgoing: Sequence[OutgoingFile]) -> Sequence[OutgoingFile]:
        try:
            self._files.require_folder()
            self._place_witness(attempt)
            self._files.write((self._path(attempt, file.id), file.read()) for file in outgoing)
            self._files.sync_folder(self._staging)
        except OSError as error:
            raise Refused(self._files.explain(error)) from None
        return outgoing

    def publish(self, attempt: str, outgoing: Sequence[OutgoingFile], *, resumed: bool) -> Sequence[Result]:
        results: list[Result] = []
        try:
            if resumed:
                self._files.require_folder()
            for file in outgoing:
                results.append(self._rename(attempt, file, resumed))
                if isinstance(results[-1], Failure):
                    break
        except Failure as failure:
            results.append(Unconfirmed(failure.problem))
        except OSError as error:
            results.append(Unconfirmed(self._files.explain(error)))
        if not resumed or isinstance(results[-1], InDoubt):
            # Those behind a failure are staged afresh later, which would double any that someone has taken.
            with suppress(OSError, Failure):
                for file in outgoing[len(results) :]:
                    is_staged = self._files.exists(self._path(attempt, file.id))
                    results.append(None if is_staged else self._account_for(attempt, file, resumed))
        try:
            if any(isinstance(result, Arrival) for result in results):
                self._files.sync_folder(".")
        except OSError as error:
            unsynced = Unconfirmed(self._files.explain(error))
            return [unsynced if isinstance(result, Arrival) else result for result in results]
        return results

    def clear(self, attempt: str) -> Sequence[str]:
        """Removes the witness first: with it still there, a file that is gone would pass for published."""
        others: set[str] = set()
        with suppress(OSError):
            found = [name.rpartition(".") for name in self._files.names(self._staging)]
            others = {owner for owner, _, _ in found} - {attempt}
            parts = [part for owner, _, part in found if owner == attempt]
            for part in sorted(parts, key=lambda part: part != _WITNESS):
                self._files.remove(self._path(attempt, part))
            if not others and self._staging == STAGING:  # One that the user named may be the only one allowed.
                self._files.remove_folder(STAGING)
        return sorted(others)

    def close(self) -> None:
        self._files.close()

    def _path(self, attempt: str, part: int | str) -> str:
        return f"{self._staging}/{attempt}.{part}"

    def _place_witness(self, attempt: str) -> None:
        """Writes the witness before any other file, so that a job which clears out old files takes it first."""
        for tries_left in reversed(range(_TRIES)):
            try:
                self._files.make_folder(self._staging)
                self._files.write([(self._path(attempt, _WITNESS), b"")])
                return
            except (FileNotFoundError, FileExistsError):
                # Whoever finds the staging folder empty removes it, and may do so between these steps.
                if not tries_left:
                    raise

    def _has_witness(self, attempt: str) -> bool:
        return self._files.exists(self._path(attempt, _WITNESS))

    def _rename(self, attempt: str, file: OutgoingFile, resumed: bool) -> Arrival | Failure:
        staged = self._path(attempt, file.id)
        location = self._files.location(file.name)
        try:
            self._files.rename(staged, file.name)
        except OSError as error:
            if not self._files.exists(staged):
                if isinstance(error, FileExistsError | FileNotFoundError | PermissionError):
                    return self._account_for(attempt, file, resumed)
                raise  # The rename may have been made in spite of the error.
            if not isinstance(error, FileExistsError):
                if self._files.exists(file.name):
                    raise
                return Refused(self._files.explain(error))
            # A server that renames by link and unlink can die between the two, and leave both names.
            if not ((file.again or resumed) and self._files.has(file.name, file.read())):
                return name_taken(location)
        return Arrival(location)

    def _account_for(self, attempt: str, file: OutgoingFile, resumed: bool) -> Arrival | Failure:
        """What became of a staged file that is gone."""
        witnessed = resumed and self._has_witness(attempt)
        if witnessed or self._files.has(file.name, file.read()):
            return Arrival(self._files.location(file.name))
        return in_doubt(f"something else has removed files from {self._files.location(self._staging)}")
