"""Empties an inbox into the ledger. A file moves only after the ledger has committed what it held."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from edibatch.config.environments import downloads_folder
from edibatch.core.problems import ConfigError, InputError, Problem
from edibatch.core.progress import Progress
from edibatch.core.scratch import TemporaryFolderFull
from edibatch.ledger import Ledger, filed_files, incidents
from edibatch.ledger.batches import store_trigger
from edibatch.ledger.read_files import ReadFiles
from edibatch.outbound.intake.admission import Admission
from edibatch.outbound.intake.feeds import Feed, InboxFile
from edibatch.outbound.intake.file_stability import FileStability, has_stalled, left_open
from edibatch.outbound.intake.files import FileIntake
from edibatch.outbound.intake.map_run import MapRun
from edibatch.outbound.intake.transforms import load_transform
from edibatch.outbound.intake.uploads import Received, Upload
from edibatch.transports.names import safe_name
from edibatch.transports.protocol import Dropped, Filed, Folder

_AT_ONCE = 500
_WATCHED_LOCAL, _WATCHED_REMOTE = 1000, 20
"""How many of the files taken last are watched for growth. On a server each costs a request."""


class Inbox:
    def __init__(
        self,
        ledger: Ledger,
        admission: Admission,
        name: str,
        map_ids: Mapping[str, int],
        now: datetime,
        progress: Progress,
    ) -> None:
        self._ledger, self._admission, self._name, self._map_ids = ledger, admission, name, map_ids
        self._now, self._progress = now, progress
        self._configuration = admission.active_config.configuration
        self._settings = self._configuration.settings.inboxes[name]
        downloads = self._configuration.root / downloads_folder(self._configuration.environment) / safe_name(name)
        self.memory = ReadFiles(ledger, downloads)
        self.left: list[str] = []
        """The files that it left for a later pass, since they are being written or have not settled."""

    def empty(self, stability: FileStability | None, report: Callable[[Received], None]) -> Generator[None]:
        """Takes in the files some at a time, and yields when those are committed and moved.

        With `stability`, it takes only those that have settled. An error that is no file's own fault is raised, and
        leaves the files for the next pass.
        """
        with self._settings.open(self._configuration.root, self.memory) as folder:
            yield from self.take_from(folder, stability, report)

    def take_from(
        self, folder: Folder, stability: FileStability | None, report: Callable[[Received], None]
    ) -> Generator[None]:
        """As `empty`, for files that the caller has at hand, such as the payload of an AS2 message."""
        self._take_back_grown(folder)
        listed = folder.files()
        files = self._ready(listed, stability)
        stalled = [file for file in listed if file.being_written and has_stalled(file.version)]
        self.left += sorted(_label(folder, file) for file in {*listed} - {*files, *stalled})
        self._report_files(folder, [file.name for file in stalled])
        step = 1 if self._settings.source else _AT_ONCE
        for start in range(0, len(files), step):
            paths = {file: path for file in files[start : start + step] if (path := folder.fetch(file))}
            received = self._take(folder, paths)
            if any(not each.refusal for each in received):
                received[-1].triggers += self._then_release()
            self._file(folder, dict(zip(paths, received, strict=True)), report)
            self.left += (_label(folder, file) for file in files[start : start + step] if file not in paths)
            yield

    def _ready(self, listed: Sequence[Dropped], stability: FileStability | None) -> list[Dropped]:
        if stability:
            settle = self._configuration.settings.settle if self._settings.settle is None else self._settings.settle
            stability.keep_only({file.name for file in listed})
            listed = [file for file in listed if stability.is_still(file.name, file.version, settle)]
        return [file for file in listed if not file.being_written]

    def _take_back_grown(self, folder: Folder) -> None:
        """Where the system cannot tell that a file is open, its writer may carry on after it has been moved."""
        most = _WATCHED_REMOTE if self._settings.is_remote else _WATCHED_LOCAL
        with self._ledger.read() as connection:
            watched = filed_files.recent(connection, self._name, self._now, most)
        if grown := [each.path for each in watched if folder.take_back(each)]:
            with self._ledger.write() as connection:
                filed_files.forget(connection, self._name, grown)

    def _file(self, folder: Folder, taken: Mapping[Dropped, Received], report: Callable[[Received], None]) -> None:
        """Moves each to done/ or failed/. One that has changed meanwhile stays, to be read again."""
        moved: dict[Filed, Sequence[Problem]] = {}
        for file, received in taken.items():
            report(received)
            if filed := folder.finish(file, "\n".join(problem.describe() for problem in received.refusal) or None):
                moved[filed] = received.refusal
            elif not self._settings.is_remote:
                self.left.append(received.name)
        if moved:
            with self._ledger.write() as connection:
                filed_files.remember(connection, self._name, list(moved), self._now)
                for filed, refusal in moved.items():
                    if refusal:
                        incidents.clear(connection, "file", [self._subject(filed.path)])
                        incidents.record(connection, "file", self._subject(filed.path), _refused(refusal), self._now)

    def _report_files(self, folder: Folder, stalled: Sequence[str]) -> None:
        """Makes the inbox's incidents agree with the files that are in failed/ or were left open."""
        label = folder.label.rstrip("/")
        unexplained = Problem("file-refused", "it could not be read, for the reason in the file beside it")
        wrong = {
            self._subject(path): _refused([replace(unexplained, place=posixpath.join(label, path))])
            for path in folder.failed()
        }
        wrong |= {self._subject(name): [left_open(f"{label}/{name}")] for name in stalled}
        with self._ledger.read() as connection:
            known = {name for name in incidents.names(connection, "file") if name.endswith(self._subject(""))}
        if known != wrong.keys():
            with self._ledger.write() as connection:
                incidents.clear(connection, "file", known - wrong.keys())
                for name in sorted(wrong.keys() - known):
                    incidents.record(connection, "file", name, wrong[name], self._now)

    def _subject(self, path: str) -> str:
        return file_subject(self._name, path)

    def _take(self, folder: Folder, paths: Mapping[Dropped, Path]) -> list[Received]:
        named = {_label(folder, file): path for file, path in paths.items()}
        if source := self._settings.source:
            return [self._take_rows(source, name, path) for name, path in named.items()]
        transform = load_transform(self._settings, self._configuration.root)
        uploads = [Upload(name, path, {"inbox": self._name}, transform=transform) for name, path in named.items()]
        return FileIntake(self._ledger, self._admission, self._now, self._progress).take(uploads)

    def _take_rows(self, source: str, name: str, path: Path) -> Received:
        feed, tally = Feed(file=InboxFile(self._name, source, name, path)), self._admission.tally
        readers = [each for each in self._configuration.maps.values() if feed.feeds(self._configuration, each)]
        if not readers:
            message = f"no map reads the source {source}, so the files of inbox {self._name} stay where they are"
            place = self._configuration.file.place("inboxes", self._name, "source")
            raise ConfigError(Problem("unknown-name", message, "Name the source of a map's `for_each`.", place))
        before = tally.total
        try:
            for each in readers:
                run = MapRun(self._ledger, self._admission, each, self._map_ids[each.name], feed, self._now)
                while not run.finished:  # Another worker may take the map over, but not this file.
                    with closing(run.chunks(wait=True)) as chunks:
                        for documents in chunks:
                            self._progress(each.name, documents)
        except TemporaryFolderFull:
            raise
        except InputError as error:
            if faults := [problem for problem in error.problems if _names(problem, name)]:
                return Received(name, refusal=faults)
            raise
        return Received(name, documents=tally.total - before)

    def _then_release(self) -> list[int]:
        if not self._settings.then_release:
            return []
        batch_ids = self._admission.active_config.batch_ids
        with self._ledger.write() as connection:
            actor = f"inbox {self._name}"
            return [
                store_trigger(connection, batch_ids[batch], "release", actor) for batch in self._settings.then_release
            ]


def file_subject(inbox: str, path: str) -> str:
    """The name of a file's incident. A file's name may hold bytes that the ledger cannot."""
    return f"{path} of inbox {inbox}".encode(errors="backslashreplace").decode()


def _label(folder: Folder, file: Dropped) -> str:
    return f"{folder.label.rstrip('/')}/{file.name}"


def _refused(problems: Sequence[Problem]) -> list[Problem]:
    """The first reason why a file is in failed/, with what to do about the file."""
    remedy = "Correct it and move it back into the inbox, or delete it."
    return [replace(problems[0], remedy=" ".join(filter(None, [problems[0].remedy, remedy])))]


def _names(problem: Problem, file: str) -> bool:
    """Whether it is about the dropped file, and not a lookup or a database that the map also reads."""
    return any(file in (text or "") for text in (problem.message, problem.place, problem.source))
