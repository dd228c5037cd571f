"""Takes partners' interchanges out of the files that come, and stores each with its file."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import BinaryIO, NamedTuple

from edibatch.core.columns import group_indexes, pick
from edibatch.core.documents import Chunk
from edibatch.core.limits import MIB
from edibatch.core.problems import InputError, Problem
from edibatch.core.progress import Progress
from edibatch.edi import STANDARDS, is_acknowledgment, is_business_answer
from edibatch.inbound.envelopes import envelope_runs, interchange_fields, last_interchange
from edibatch.inbound.interchanges import Group, ReceivedInterchange, body_digests, take_discarded
from edibatch.inbound.parties import Parties
from edibatch.inbound.reading import DocumentReader, reading_stamp
from edibatch.inbound.tally import InboundTally
from edibatch.ledger import Ledger
from edibatch.ledger.active_config import ActiveConfig
from edibatch.ledger.contents import Compressor, compress
from edibatch.ledger.copies import next_copy_id
from edibatch.ledger.received import files
from edibatch.ledger.references import set_references

_DOCUMENTS_AT_ONCE = 20_000
_INTERCHANGES_AT_ONCE = 500
_BYTES_AT_ONCE = 32 * MIB
"""Of the files that wait in memory for their transaction. A larger one is stored while it is open."""


@dataclass(eq=False)
class IncomingFile:
    name: str
    content: BinaryIO
    properties: Mapping[str, str]
    partners: Sequence[str] | None
    """The only partners that it may be from, if there is such a limit."""
    forwarded: bool
    """Whatever it holds is to be sent on."""
    discarded: files.Discarded
    tally: InboundTally
    id: int | None = None
    """Once it is stored."""
    current: ReceivedInterchange | None = field(default=None, repr=False)
    kept: Future[list[bytes]] | None = None
    """Its compressed parts, if it is closed before it is stored."""
    size: int = field(init=False)

    def __post_init__(self) -> None:
        self.size = self.content.seek(0, 2)
        self.content.seek(0)

    def discarded_in(self, fields: dict[str, str]) -> Counter[int]:
        """Of the interchange whose header is among these fields."""
        found = self.discarded.get(frozenset(interchange_fields(fields).items())) if self.discarded else None
        return Counter() if found is None else found

    def compressed_parts(self) -> Iterable[bytes]:
        return self.kept.result() if self.kept else map(compress, files.parts_of(self.content))


class Remainder(NamedTuple):
    """The indexes of the documents in a chunk that are not for the receiver, or not for it alone."""

    to_send: Sequence[int]
    acknowledgments: Sequence[int]


class Receiver:
    """An interchange is stored in one transaction, with its acknowledgments. Small ones share a transaction."""

    def __init__(
        self,
        ledger: Ledger,
        active_config: ActiveConfig,
        reader: DocumentReader,
        compressor: Compressor,
        now: datetime,
        progress: Progress,
    ) -> None:
        self._ledger, self._active_config, self._reader = ledger, active_config, reader
        self._compressor, self._now, self._progress = compressor, now, progress
        self._parties = Parties(active_config.configuration)
        self._complete: list[tuple[IncomingFile, ReceivedInterchange]] = []
        self._documents = self._bytes = 0

    @contextmanager
    def reading(self, file: IncomingFile) -> Iterator[None]:
        """While the file's chunks are given to `take`. The next `commit`, at the latest, stores its interchanges."""
        try:
            yield
            self._end_interchange(file)
        except InputError as error:
            self._note_damage(file, error.problems)
            raise
        finally:
            if file.id is None and self._complete and self._complete[-1][0] is file:
                self._keep_until_commit(file)

    def is_for_us(self, file: IncomingFile, standard: str, envelope: Mapping[str, str]) -> bool:
        """Whether an interchange with this header is a partner's, so that the header must be checked."""
        return isinstance(self._sender_of(file, standard, envelope), str)

    def _sender_of(self, file: IncomingFile, standard: str, envelope: Mapping[str, str]) -> str | Problem | None:
        return None if file.forwarded else self._parties.sender_of(standard, envelope, file.partners)

    def take(self, file: IncomingFile, chunk: Chunk) -> Remainder:
        to_send: list[int] = []
        acknowledgments: list[int] = []
        groups: list[Group] = []
        for indexes, fields, starts_interchange in envelope_runs(chunk):
            standard = chunk.kinds[indexes[0]].standard
            sender = self._sender_of(file, standard, fields)
            if starts_interchange or not (sender and file.current and file.current.continues_with(fields, sender)):
                self._add_groups(file, chunk, groups)
                self._end_interchange(file)
                groups = []
            own: Sequence[int] = indexes
            # Acknowledgments are matched by rules of their own, unless their sender may not use this inbox.
            if sender is None or file.partners is None or isinstance(sender, str):
                kinds = group_indexes(pick(chunk.kinds, indexes))
                if answers := {indexes[at] for kind in kinds if is_acknowledgment(kind) for at in kinds[kind]}:
                    acknowledgments += sorted(answers)
                    own = [index for index in indexes if index not in answers]
                # A partner's business answer is matched too, and stays a received document.
                if isinstance(sender, str):
                    business = sorted(indexes[at] for kind in filter(is_business_answer, kinds) for at in kinds[kind])
                    acknowledgments += _not_discarded(chunk, business, file.discarded_in(fields).copy())
            if sender is None:
                to_send += _not_discarded(chunk, own, file.discarded_in(fields))
            elif own:
                if file.current is None:
                    file.current = ReceivedInterchange(
                        self._active_config, standard, interchange_fields(fields), sender, file.discarded_in(fields)
                    )
                groups.append(Group(fields, own))
        self._add_groups(file, chunk, groups)
        return Remainder(to_send, acknowledgments)

    def _add_groups(self, file: IncomingFile, chunk: Chunk, groups: Sequence[Group]) -> None:
        if file.current:
            file.current.add(self._reader, self._compressor, chunk, groups)

    def commit(self) -> None:
        complete, documents = self._complete, self._documents
        self._complete, self._documents, self._bytes = [], 0, 0
        if not complete:
            return
        file_ids = {file: file.id for file, _ in complete}
        tallies = []
        with self._ledger.write() as connection:
            self._active_config.check_version(connection)
            first_id, references = next_copy_id(connection), list[str]()
            for file, interchange in complete:
                if files.is_known(connection, digest := interchange.digest()):
                    tallies.append(InboundTally(repeated=interchange.documents))
                    continue
                file_id = file_ids[file] = file_ids[file] or files.add_file(
                    connection, file.compressed_parts(), file.size, file.name, file.properties, self._now
                )
                next_id = first_id + len(references)
                tallies.append(interchange.store(connection, file_id, next_id, digest, self._stamp, self._now))
                references += interchange.references
            set_references(connection, range(first_id, first_id + len(references)), references)
        for (file, _), tally in zip(complete, tallies, strict=True):
            file.id = file_ids[file]
            file.tally.add(tally)
        self._progress("receiving", documents)

    @cached_property
    def _stamp(self) -> str:
        return reading_stamp(self._active_config.configuration, self._now.isoformat())

    def _end_interchange(self, file: IncomingFile) -> None:
        if file.current:
            self._complete.append((file, file.current))
            self._documents += file.current.documents
            file.current = None
            if self._documents >= _DOCUMENTS_AT_ONCE or len(self._complete) >= _INTERCHANGES_AT_ONCE:
                self.commit()

    def _keep_until_commit(self, file: IncomingFile) -> None:
        """The file is about to be closed."""
        self._bytes += file.size
        if self._bytes > _BYTES_AT_ONCE:
            self.commit()
        else:
            file.kept = self._compressor.start(list(files.parts_of(file.content)))

    def _note_damage(self, file: IncomingFile, problems: Sequence[Problem]) -> None:
        """A partner's file that is cut short is kept, and rejected as far as its envelopes can be read."""
        file.current = None
        if problems[0].code != "cut-short" or not (found := last_interchange(file.content, file.name)):
            return
        standard, fields = found.standard, found.fields
        sender, grammar = self._sender_of(file, standard, fields), STANDARDS[standard].grammar
        if isinstance(sender, str) and grammar:
            in_interchange = replace(problems[0], segment=grammar.interchange.trailer)
            in_group = replace(problems[0], code="missing-envelope", segment=grammar.group.trailer)
            file.current = ReceivedInterchange(
                self._active_config, standard, interchange_fields(fields), sender, Counter()
            )
            for group in found.closed_groups:
                file.current.add_damage(fields | group, [in_interchange])
            if found.open_group or not found.closed_groups:
                file.current.add_damage(fields | (found.open_group or {}), [in_interchange, in_group])
            self._end_interchange(file)


def _not_discarded(chunk: Chunk, indexes: Sequence[int], discarded: Counter[int]) -> Sequence[int]:
    if not discarded:
        return indexes
    left_out = take_discarded(discarded, body_digests(pick(chunk.bodies, indexes)))
    return [index for at, index in enumerate(indexes) if at not in left_out]
