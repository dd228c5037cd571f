"""Takes in submitted files: EDI, BizTalk XML, control messages and acknowledgments."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from edibatch import acknowledgments, biztalk
from edibatch.core.columns import concatenate, group_indexes, shape, take
from edibatch.core.documents import Chunk
from edibatch.core.problems import InputError, Problem
from edibatch.core.progress import Progress
from edibatch.intake.admission import Admission
from edibatch.intake.arrivals import Arrival, without_repeats
from edibatch.intake.control import batch_meant
from edibatch.intake.reading import opened, read_file
from edibatch.ledger import Ledger
from edibatch.release.triggers import store_trigger
from edibatch.routing import properties

_GATHERED = 5000
_GATHERED_CHARACTERS = 1 << 24


@dataclass(frozen=True, slots=True)
class Upload:
    name: str
    content: Path | bytes
    properties: Mapping[str, str] = field(default_factory=dict)


@dataclass
class Received:
    """What one file held."""

    name: str
    documents: int = 0
    acknowledgments: int = 0
    triggers: list[int] = field(default_factory=list)
    refusal: Sequence[Problem] = ()
    """Why it could not be read."""
    notices: list[Problem] = field(default_factory=list)
    """What is wrong with its acknowledgments."""


class FileIntake:
    """Small files share a transaction, so that a thousand of them cost little more than one."""

    def __init__(self, ledger: Ledger, admission: Admission, now: datetime, progress: Progress) -> None:
        self._ledger, self._admission, self._now, self._progress = ledger, admission, now, progress
        self._configuration = admission.roster.configuration
        self._gathered: list[Chunk] = []
        self._documents = self._characters = 0

    def take(self, uploads: Sequence[Upload]) -> list[Received]:
        """All of it is committed on return."""
        received = [self._take(upload) for upload in uploads]
        self._admit_gathered()
        return received

    def _take(self, upload: Upload) -> Received:
        received = Received(upload.name)
        try:
            with opened(upload.content, upload.name) as file:
                for found in read_file(file, upload.name, self._configuration.schemas):
                    if isinstance(found, Chunk):
                        constants = {**upload.properties, properties.SOURCE: upload.name}
                        self._take_chunk(properties.with_constants(found, constants), received)
                    else:
                        self._take_control(found, received)
        except InputError as error:
            received.refusal = error.problems
        return received

    def _take_chunk(self, chunk: Chunk, received: Received) -> None:
        declared = self._admission.router.with_inbox_properties(chunk).properties
        if not any(name in declared for name in properties.PARTNER + properties.BATCH):
            kinds = group_indexes(chunk.kinds)
            if answers := sorted(i for kind in kinds if acknowledgments.is_acknowledgment(kind) for i in kinds[kind]):
                received.acknowledgments += len(answers)
                received.notices += acknowledgments.record(self._ledger, chunk, answers, self._now).problems
                chunk = take(chunk, sorted(set(range(len(chunk))) - set(answers)))
        if not chunk:
            return
        if self._gathered and _likeness(self._gathered[0]) != _likeness(chunk):
            self._admit_gathered()
        received.documents += len(chunk)
        self._gathered.append(chunk)
        self._documents += len(chunk)
        self._characters += sum(map(len, chunk.bodies))
        if self._documents >= _GATHERED or self._characters >= _GATHERED_CHARACTERS:
            self._admit_gathered()

    def _take_control(self, messages: Sequence[biztalk.ControlMessage], received: Received) -> None:
        roster, router = self._admission.roster, self._admission.router
        batches = [batch_meant(each, self._configuration.settings, router, received.name) for each in messages]
        self._admit_gathered()
        with self._ledger.write() as connection:
            for message, batch in zip(messages, batches, strict=True):
                received.triggers.append(
                    store_trigger(connection, roster.batch_ids[batch], message.action, received.name)
                )

    def _admit_gathered(self) -> None:
        if not self._gathered:
            return
        chunk = concatenate(self._gathered)
        self._gathered, self._documents, self._characters = [], 0, 0
        with self._ledger.write() as connection:
            for indexes in without_repeats(chunk.keys):
                self._admission.admit(connection, Arrival(take(chunk, indexes), self._now))
        self._progress("files", len(chunk))


def _likeness(chunk: Chunk) -> object:
    return shape(chunk), properties.inbox_of(chunk)
