"""Publishing by rename, on a local disk or over SFTP.

An attempt writes its files into a folder of its own, beside an empty witness. Nothing but the rename takes a file out
of that folder while leaving the witness. So after a crash a file that is gone has been published if the witness is
there, and is in doubt if someone has swept both away.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Protocol

from edibatch.core.problems import Problem
from edibatch.ports.protocol import Arrival, Failure, InDoubt, Parcel, Port, Refused, Unconfirmed, in_doubt, name_taken

STAGING = ".edibatch-staging"
_WITNESS = "witness"


class Files(Protocol):
    """A port's folder. Paths are relative to it, with forward slashes, and every fault is an OSError."""

    def location(self, path: str) -> str: ...

    def require_folder(self) -> None:
        """Raises unless the port's folder can be reached."""

    def make_folder(self, path: str) -> None:
        """With any that are missing between it and the port's folder."""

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


class StagedPort(Port):
    round_size = 500

    def __init__(self, files: Files, staging: str = STAGING) -> None:
        self._files = files
        self._staging = staging

    def stage(self, attempt: str, parcels: Sequence[Parcel]) -> Sequence[Parcel]:
        folder = f"{self._staging}/{attempt}"
        contents = ((f"{folder}/{parcel.id}", parcel.read()) for parcel in parcels)
        try:
            self._files.require_folder()
            self._files.make_folder(folder)
            # The witness is the oldest, so that whatever clears out old files takes it first.
            self._files.write(chain([(f"{folder}/{_WITNESS}", b"")], contents))
            self._files.sync_folder(folder)
        except OSError as error:
            raise Refused(self._files.explain(error)) from None
        return parcels

    def publish(self, attempt: str, parcels: Sequence[Parcel], *, resumed: bool) -> Sequence[Arrival | Failure]:
        results: list[Arrival | Failure] = []
        try:
            if resumed:
                self._files.require_folder()
            for result in self._rename_in_order(f"{self._staging}/{attempt}", parcels, resumed):
                results.append(result)
        except OSError as error:
            results.append(Unconfirmed(self._files.explain(error)))
        try:
            if any(isinstance(result, Arrival) for result in results):
                self._files.sync_folder(".")
        except OSError as error:
            return [Unconfirmed(self._files.explain(error))] * len(results)
        return results

    def clear(self, attempt: str) -> Sequence[str]:
        folder = f"{self._staging}/{attempt}"
        with suppress(OSError):
            for name in sorted(self._files.names(folder), key=lambda name: name != _WITNESS):
                self._files.remove(f"{folder}/{name}")
            self._files.remove_folder(folder)
        with suppress(OSError):
            if others := self._files.names(self._staging):
                return others
            if self._staging == STAGING:  # One that the user named may be the only one we are allowed.
                self._files.remove_folder(STAGING)
        return ()

    def close(self) -> None:
        self._files.close()

    def _rename_in_order(self, folder: str, parcels: Sequence[Parcel], resumed: bool) -> Iterator[Arrival | Failure]:
        remaining = iter(parcels)
        for parcel in remaining:
            yield (result := self._rename(folder, parcel, resumed))
            if isinstance(result, InDoubt) and resumed:
                # The rest that were swept away with it are named now, so that one talk with the partner settles all.
                for later in remaining:
                    if self._files.exists(f"{folder}/{later.id}"):
                        return
                    yield self._account_for(folder, later, resumed)
            if isinstance(result, Failure):
                return

    def _rename(self, folder: str, parcel: Parcel, resumed: bool) -> Arrival | Failure:
        staged = f"{folder}/{parcel.id}"
        location = self._files.location(parcel.name)
        try:
            self._files.rename(staged, parcel.name)
        except (FileExistsError, FileNotFoundError) as error:
            if not self._files.exists(staged):
                return self._account_for(folder, parcel, resumed)
            if isinstance(error, FileNotFoundError):
                raise
            # A server that renames by link and unlink can die between the two, and leave both names.
            if not ((parcel.again or resumed) and self._files.has(parcel.name, parcel.read())):
                return name_taken(location)
        return Arrival(location)

    def _account_for(self, folder: str, parcel: Parcel, resumed: bool) -> Arrival | Failure:
        """What became of a staged file that is gone."""
        witnessed = resumed and self._files.exists(f"{folder}/{_WITNESS}")
        if witnessed or self._files.has(parcel.name, parcel.read()):
            return Arrival(self._files.location(parcel.name))
        return in_doubt(f"something else has removed files from {self._files.location(self._staging)}")
