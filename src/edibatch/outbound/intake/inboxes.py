"""Empties an inbox into the ledger. A file moves only after the ledger has committed what it held."""

from __future__ import annotations

from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from edibatch.core.problems import ConfigError, InputError, Problem
from edibatch.core.progress import Progress
from edibatch.ledger import Ledger
from edibatch.outbound.intake.admission import Admission
from edibatch.outbound.intake.files import FileIntake
from edibatch.outbound.intake.map_run import Feed, MapRun
from edibatch.outbound.intake.uploads import Received, Upload
from edibatch.outbound.release.triggers import store_trigger
from edibatch.transports.protocol import Dropped, Folder

_AT_ONCE = 500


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

    def empty(self, is_ready: Callable[[Dropped], bool], report: Callable[[Received], None]) -> Generator[None]:
        """Takes in the files some at a time, and yields when those are committed and moved.

        An error that is no file's own fault is raised, and leaves the files for the next pass.
        """
        with self._settings.open(self._configuration.root) as folder:
            files = list(filter(is_ready, folder.files()))
            step = 1 if self._settings.source else _AT_ONCE
            for start in range(0, len(files), step):
                paths = {file: path for file in files[start : start + step] if (path := folder.fetch(file))}
                received = self._take(folder, paths)
                if any(not each.refusal for each in received):
                    received[-1].triggers += self._then_release()
                for file, each in zip(paths, received, strict=True):
                    report(each)
                    folder.finish(file, "\n".join(problem.describe() for problem in each.refusal) or None)
                yield

    def _take(self, folder: Folder, paths: Mapping[Dropped, Path]) -> list[Received]:
        named = {f"{folder.label.rstrip('/')}/{file.name}": path for file, path in paths.items()}
        if source := self._settings.source:
            return [self._take_rows(source, name, path) for name, path in named.items()]
        uploads = [Upload(name, path, {"inbox": self._name}) for name, path in named.items()]
        return FileIntake(self._ledger, self._admission, self._now, self._progress).take(uploads)

    def _take_rows(self, source: str, name: str, path: Path) -> Received:
        feed, tally = Feed(files={source: path}, inbox=self._name), self._admission.tally
        catalog = self._configuration.catalog(files=feed.files)
        readers = [each for each in self._configuration.maps.values() if each.sources & catalog.feeds(source)]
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
        except InputError as error:
            label = path.relative_to(root) if path.is_relative_to(root := self._configuration.root) else path
            if faults := _faults_of(label.as_posix(), name, error.problems):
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


def _faults_of(label: str, name: str, problems: Sequence[Problem]) -> list[Problem]:
    """Those that name the dropped file, and not a lookup or a database that the map also reads.

    `label` is what sources call the file, which for a download is not the `name` that its user knows.
    """
    found = []
    for problem in problems:
        texts = {field: getattr(problem, field) or "" for field in ("message", "place", "source")}
        naming: dict[str, Any] = {field: text.replace(label, name) for field, text in texts.items() if label in text}
        if naming:
            found.append(replace(problem, **naming))
    return found
