"""Takes in submitted files: EDI, BizTalk XML, control messages and acknowledgments."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import BinaryIO

from edibatch.core.columns import concatenate, group_indexes, joined, pick, shape, take
from edibatch.core.documents import Chunk
from edibatch.core.problems import InputError
from edibatch.core.progress import Progress
from edibatch.edi import is_acknowledgment
from edibatch.ledger import Ledger
from edibatch.ledger.events import record_events
from edibatch.migrating import biztalk
from edibatch.outbound.acknowledgments import recording
from edibatch.outbound.intake.admission import Admission, suspension
from edibatch.outbound.intake.control_messages import batch_meant
from edibatch.outbound.intake.insert import NewCopies
from edibatch.outbound.intake.origins import FromFile, without_repeats
from edibatch.outbound.intake.reading import opened, read_file
from edibatch.outbound.intake.uploads import Received, Upload
from edibatch.outbound.release.triggers import store_trigger
from edibatch.outbound.routing import properties

_KEYS_SHOWN = 100
_GATHERED = 5000
_GATHERED_CHARACTERS = 1 << 24


class FileIntake:
    """Small files share a transaction, so that a thousand of them cost little more than one."""

    def __init__(self, ledger: Ledger, admission: Admission, now: datetime, progress: Progress) -> None:
        self._ledger, self._admission, self._now, self._progress = ledger, admission, now, progress
        self._configuration = admission.active_config.configuration
        self._gathered: list[Chunk] = []
        self._likeness: object = None
        self._owners: list[Received] = []
        """The file of each gathered chunk."""
        self._unrecorded: list[tuple[str, str]] = []
        """Actors and details, for the audit trail."""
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
                for found in self._contents(file, upload):
                    if isinstance(found, Chunk):
                        constants = {**upload.properties, properties.SOURCE: upload.name}
                        self._take_chunk(properties.with_constants(found, constants), received)
                    else:
                        self._take_control(found, received, upload.actor or upload.name)
        except InputError as error:
            received.refusal = error.problems
        if upload.actor:
            self._unrecorded.append((upload.actor, received.summary()))
        return received

    def _contents(self, file: BinaryIO, upload: Upload) -> Iterable[Chunk | Sequence[biztalk.ControlMessage]]:
        schemas = self._configuration.schemas
        if upload.transform:
            return upload.transform.documents(
                file, upload.name, schemas, self._now.astimezone(self._configuration.zone())
            )
        return read_file(file, upload.name, schemas)

    def _take_chunk(self, chunk: Chunk, received: Received) -> None:
        declared = self._admission.router.with_inbox_properties(chunk).properties
        if not any(name in declared for name in properties.PARTNER + properties.BATCH):
            kinds = group_indexes(chunk.kinds)
            if answers := sorted(i for kind in kinds if is_acknowledgment(kind) for i in kinds[kind]):
                received.acknowledgments += len(answers)
                received.notices += recording.record(self._ledger, chunk, answers, self._now)
                chunk = take(chunk, sorted(set(range(len(chunk))) - set(answers)))
        if not chunk:
            return
        if (likeness := _likeness(chunk)) != self._likeness:
            self._admit_gathered()
            self._likeness = likeness
        received.documents += len(chunk)
        received.keys += chunk.keys[: _KEYS_SHOWN - len(received.keys)]
        self._gathered.append(chunk)
        self._owners.append(received)
        self._documents += len(chunk)
        self._characters += sum(map(len, chunk.bodies))
        if self._documents >= _GATHERED or self._characters >= _GATHERED_CHARACTERS:
            self._admit_gathered()

    def _take_control(self, messages: Sequence[biztalk.ControlMessage], received: Received, actor: str) -> None:
        active_config, router = self._admission.active_config, self._admission.router
        batches = [batch_meant(each, self._configuration.settings, router, received.name) for each in messages]
        self._admit_gathered()
        with self._ledger.write() as connection:
            for message, batch in zip(messages, batches, strict=True):
                received.triggers.append(
                    store_trigger(connection, active_config.batch_ids[batch], message.action, actor)
                )

    def _admit_gathered(self) -> None:
        chunks, files, unrecorded = self._gathered, self._owners, self._unrecorded
        if not (chunks or unrecorded):
            return
        self._gathered, self._owners, self._unrecorded, self._documents, self._characters = [], [], [], 0, 0
        owners = joined([number] * len(chunk) for number, chunk in enumerate(chunks))
        with self._ledger.write() as connection:
            record_events(connection, self._now, "submit", unrecorded)
            if chunks:
                chunk = concatenate(chunks)
                for indexes in without_repeats(chunk.keys):
                    all_new = self._admission.admit(connection, FromFile(connection, take(chunk, indexes), self._now))
                    _share_out(all_new, pick(owners, indexes), files)
        self._progress("files", len(owners))


def _share_out(all_new: Sequence[NewCopies], owners: Sequence[int], files: Sequence[Received]) -> None:
    """`owners` has the number in `files` of each document that arrived."""
    for new in all_new:
        for owner, count in Counter(pick(owners, new.indexes)).items():
            files[owner].copies.accepted += count
        for at in new.check.problems:
            tally = files[owners[new.indexes[at]]].copies
            tally.accepted -= 1
            tally.add_suspended(suspension(new, at))
    for index in set(range(len(owners))).difference(*(new.indexes for new in all_new)):
        files[owners[index]].copies.skipped += 1


def _likeness(chunk: Chunk) -> object:
    return shape(chunk), properties.inbox_of(chunk)
