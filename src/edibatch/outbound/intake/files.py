"""Takes in submitted files: EDI, BizTalk XML, control messages and acknowledgments."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import BinaryIO

from edibatch.config import Configuration
from edibatch.core.columns import concatenate, joined, pick, shape, take
from edibatch.core.documents import Chunk
from edibatch.core.problems import InputError, Problem
from edibatch.core.progress import Progress
from edibatch.core.scratch import TemporaryFolderFull
from edibatch.edi.reading.documents import Strict
from edibatch.inbound.parties import allowed_senders
from edibatch.inbound.reading import DocumentReader
from edibatch.inbound.receiver import IncomingFile, Receiver, Remainder
from edibatch.ledger import Ledger
from edibatch.ledger.batches import store_trigger
from edibatch.ledger.contents import Compressor
from edibatch.ledger.events import record_events
from edibatch.migrating import biztalk
from edibatch.outbound.acknowledgments.recording import AnswerQueue
from edibatch.outbound.intake.admission import Admission, suspension
from edibatch.outbound.intake.control_messages import batch_meant
from edibatch.outbound.intake.insert import NewCopies
from edibatch.outbound.intake.origins import FromFile, without_repeats
from edibatch.outbound.intake.reading import opened, read_file
from edibatch.outbound.intake.uploads import Received, Upload
from edibatch.outbound.routing import properties

_KEYS_SHOWN = 100
_GATHERED = 5000
_GATHERED_CHARACTERS = 1 << 24
_NOT_FROM_A_PARTNER = Problem(
    "unknown-party", "is a control message, but its inbox has `partners`", "Drop it in an inbox of your own."
)


class FileIntake:
    """Small files share a transaction, so that a thousand of them cost little more than one."""

    def __init__(self, ledger: Ledger, admission: Admission, now: datetime, progress: Progress) -> None:
        self._ledger, self._admission, self._now, self._progress = ledger, admission, now, progress
        self._configuration = admission.active_config.configuration
        self._answers = AnswerQueue(ledger, now)
        self._gathered: list[Chunk] = []
        self._likeness: object = None
        self._owners: list[Received] = []
        """The file of each gathered chunk."""
        self._documents = self._characters = 0

    def take(self, uploads: Sequence[Upload]) -> list[Received]:
        """All of it is committed on return."""
        active_config = self._admission.active_config
        with DocumentReader(self._configuration, self._now) as reader, Compressor() as compressor:
            receiver = Receiver(self._ledger, active_config, reader, compressor, self._now, self._progress)
            received = [self._take(upload, receiver) for upload in uploads]
            receiver.commit()
        self._admit_gathered()
        self._record_submissions(uploads, received)
        return received

    def _take(self, upload: Upload, receiver: Receiver) -> Received:
        received = Received(upload.name)
        try:
            with opened(upload.content, upload.name) as file:
                allowed = allowed_senders(self._configuration, upload.properties)
                forwarded = is_sent_on(self._configuration, upload.properties)
                incoming = IncomingFile(
                    upload.name, file, upload.properties, allowed, forwarded, upload.discarded, received.inbound
                )
                with receiver.reading(incoming):
                    for found in self._contents(file, upload, partial(receiver.is_for_us, incoming)):
                        if isinstance(found, Chunk):
                            self._take_chunk(found, upload, receiver.take(incoming, found), received)
                        elif allowed:
                            raise InputError(replace(_NOT_FROM_A_PARTNER, place=upload.name))
                        else:
                            self._take_control(found, received, upload.actor or upload.name)
        except TemporaryFolderFull:
            raise
        except InputError as error:
            received.refusal = error.problems
        return received

    def _record_submissions(self, uploads: Sequence[Upload], received: Sequence[Received]) -> None:
        if deeds := [
            (upload.actor, file.summary()) for upload, file in zip(uploads, received, strict=True) if upload.actor
        ]:
            with self._ledger.write() as connection:
                record_events(connection, self._now, "submit", deeds)

    def _contents(
        self, file: BinaryIO, upload: Upload, strict: Strict
    ) -> Iterable[Chunk | Sequence[biztalk.ControlMessage]]:
        schemas = self._configuration.schemas
        if upload.transform:
            return upload.transform.documents(
                file, upload.name, schemas, self._now.astimezone(self._configuration.zone())
            )
        return read_file(file, upload.name, schemas, strict=strict)

    def _take_chunk(self, chunk: Chunk, upload: Upload, remainder: Remainder, received: Received) -> None:
        """Takes what the receiver has left: acknowledgments, and documents to send."""
        to_send, answers = remainder
        if not (to_send or answers):
            return
        chunk = properties.with_constants(chunk, {**upload.properties, properties.SOURCE: upload.name})
        if _is_addressed(self._admission.router.with_inbox_properties(chunk).properties):
            to_send = sorted([*to_send, *answers])
        elif answers:
            received.acknowledgments += len(answers)
            self._answers.add(chunk, answers, received.notices)
        if not to_send:
            return
        if len(to_send) < len(chunk):
            chunk = take(chunk, to_send)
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
        self._answers.commit()
        chunks, files = self._gathered, self._owners
        if not chunks:
            return
        self._gathered, self._owners, self._documents, self._characters = [], [], 0, 0
        owners = joined([number] * len(chunk) for number, chunk in enumerate(chunks))
        chunk = concatenate(chunks)
        with self._ledger.write() as connection:
            for indexes in without_repeats(chunk.keys):
                all_new = self._admission.admit(connection, FromFile(connection, take(chunk, indexes), self._now))
                _share_out(all_new, pick(owners, indexes), files)
        self._progress("files", len(owners))


def is_sent_on(configuration: Configuration, given: Mapping[str, str]) -> bool:
    """Whether a file that comes with these properties is to be sent on, whatever its envelopes say."""
    inbox = configuration.settings.inboxes.get(given.get("inbox", ""))
    names = [properties.canonical(name) for name in (*given, *(inbox.properties if inbox else ()))]
    return _is_addressed(names) or bool(inbox and inbox.forward)


def _is_addressed(property_names: Container[str]) -> bool:
    return any(name in property_names for name in properties.PARTNER + properties.BATCH)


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
