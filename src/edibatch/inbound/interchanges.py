"""One received interchange: examined a chunk at a time, and then stored whole with its acknowledgments."""

from __future__ import annotations

import json
import struct
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from sqlalchemy import Connection
from xxhash import xxh3_64_intdigest, xxh3_128

from edibatch.core.columns import as_range, is_constant, joined, pick, take
from edibatch.core.documents import Chunk, DocumentType
from edibatch.core.problems import Problem
from edibatch.edi import STANDARDS, is_own_number
from edibatch.edi.references import parse_references
from edibatch.edi.standards.replies import CheckedGroup, InterchangeHeader, PartyId, Reply
from edibatch.inbound.duplicates import Candidates, OtherKeys, find_duplicates, other_keys
from edibatch.inbound.envelopes import interchange_fields
from edibatch.inbound.reading import Checked, DocumentReader, Reading, by_kind, document_references, shortened
from edibatch.inbound.tally import InboundTally
from edibatch.ledger import packs
from edibatch.ledger.active_config import ActiveConfig
from edibatch.ledger.contents import Compressor
from edibatch.ledger.received import files, rows
from edibatch.ledger.received.documents import Scope, Verdicts, add_documents
from edibatch.ledger.received.replies import add_reply

_SIGN = 1 << 63
_NO_HEADER = InterchangeHeader(PartyId("", ""), PartyId("", ""), "", test=False)
_AFTER_REJECTION = "The partner can send it again, corrected. `edibatch resume --accept` takes it as it is."


class Group(NamedTuple):
    """Documents of a chunk that are of one group, or of one interchange outside its groups."""

    fields: Mapping[str, str]
    indexes: Sequence[int]


@dataclass
class _Part:
    """Documents of one kind, in the form in which they wait for the end of their interchange."""

    type: str
    names: Sequence[str]
    """What each is called if its map gives it no key."""
    digests: Sequence[int]
    other_keys: OtherKeys
    references: Sequence[str]
    checked: Checked
    reading: Reading
    """Without its rows."""
    compressed: Future[list[bytes]]
    """The pack, and then the rows if there are any."""


@dataclass
class ReceivedInterchange:
    active_config: ActiveConfig
    standard: str
    envelope: dict[str, str]
    """The fields of its header."""
    sender: str | Problem
    """The partner, or why there is none."""
    discarded: Counter[int]
    """The digests of those that someone discarded while their sender was unknown."""
    documents: int = 0
    _groups: list[CheckedGroup] = field(default_factory=list)
    _parts: list[_Part] = field(default_factory=list)
    _digest: xxh3_128 = field(default_factory=xxh3_128)

    @property
    def header(self) -> InterchangeHeader:
        replier = STANDARDS[self.standard].replier
        return replier.header(self.envelope) if replier and self.envelope else _NO_HEADER

    def continues_with(self, fields: dict[str, str], sender: str | Problem) -> bool:
        return interchange_fields(fields) == self.envelope and sender == self.sender

    def add(self, reader: DocumentReader, compressor: Compressor, chunk: Chunk, groups: Sequence[Group]) -> None:
        """Takes those documents of a chunk. Some partners give each its own group, so like groups are read together."""

        def only_kind(group: Group) -> object:
            kinds = pick(chunk.kinds, group.indexes)
            return kinds[0] if is_constant(kinds) else object()  # A mixed group is like no other.

        for _, run in groupby(groups, only_kind):
            alike = list(run)
            documents = take(chunk, as_range(joined(group.indexes for group in alike)))
            numbers, checked = self._add_parts(reader, compressor, documents)
            end = 0
            for fields, indexes in alike:
                own = range(end, end := end + len(indexes))
                self._report(fields, pick(documents.kinds, own), pick(numbers, own), checked.within(own))

    def _add_parts(self, reader: DocumentReader, compressor: Compressor, documents: Chunk) -> tuple[list[str], Checked]:
        """Returns the documents' control numbers and their faults."""
        replier = STANDARDS[self.standard].replier
        column = documents.properties.get(replier.number_field) if replier else None
        numbers = [number or "" for number in column.values] if column else [""] * len(documents)
        digests = body_digests(documents.bodies)
        self._digest.update(struct.pack(f"<{len(digests)}q", *digests))
        whole = Checked({}, {})
        for indexes, alike in by_kind(documents):
            part = self._examine(reader, compressor, alike, pick(numbers, indexes), pick(digests, indexes))
            self._parts.append(part)
            whole.faults.update((indexes[at], found) for at, found in part.checked.faults.items())
            whole.notes.update((indexes[at], found) for at, found in part.checked.notes.items())
        self.documents += len(documents)
        return numbers, whole

    def add_damage(self, fields: Mapping[str, str], faults: Sequence[Problem]) -> None:
        """For an interchange of which no document could be read."""
        self._groups.append(CheckedGroup(fields, faults={0: faults}))
        self._digest.update(json.dumps([fields, [each.message for each in faults]]).encode())

    def _examine(
        self,
        reader: DocumentReader,
        compressor: Compressor,
        documents: Chunk,
        numbers: Sequence[str],
        digests: Sequence[int],
    ) -> _Part:
        kind, count, header = documents.kinds[0], len(documents), self.header
        if isinstance(self.sender, Problem):
            checked = Checked({}, {})
            reading = Reading(None, [None] * count, problems=dict.fromkeys(range(count), (self.sender,)))
        else:
            map = reader.map_for(self.sender, kind)
            checked, reading = reader.check(self.sender, map, documents), reader.read(self.sender, map, documents)
        prefix = f"{header.sender.id or '-'}/{header.control_number or '-'}/"
        references = document_references(documents, reading)
        named = zip(references, numbers, strict=True) if None in reading.keys else ()
        names = [shortened(_own_number(kind, text) or prefix + number) for text, number in named]
        others = other_keys(self.active_config.inbound_keys, reading)
        pack = packs.pack(replace(documents, problems={}), documents.bodies, None)
        compressed = compressor.start([pack, reading.rows.dumps()] if reading.rows else [pack])
        return _Part(kind.type, names, digests, others, references, checked, replace(reading, rows=None), compressed)

    def _report(
        self, fields: Mapping[str, str], kinds: Sequence[DocumentType], numbers: Sequence[str], checked: Checked
    ) -> None:
        """Adds the documents to their group's report. What has no header of its own cannot be named in one."""
        if not self._groups or self._groups[-1].envelope != fields:
            self._groups.append(CheckedGroup(fields))
        group = self._groups[-1]
        listed = [index for index, kind in enumerate(kinds) if kind.type] if checked.faults else range(len(kinds))
        if not group.kinds:
            # A group in which nothing can be named is still rejected, for the faults of what it does hold.
            group.faults = {} if listed else {0: [each for found in checked.faults.values() for each in found]}
        if checked.faults or checked.notes:
            for place, index in enumerate(listed, len(group.kinds)):
                if index in checked.faults:
                    group.faults[place] = checked.faults[index]
                if index in checked.notes:
                    group.notes[place] = checked.notes[index]
        group.kinds += [kinds[index] for index in listed]
        group.numbers += [numbers[index] for index in listed]

    def digest(self) -> str:
        """The same only for the very same interchange, delimiters and line breaks aside, and in any ledger.

        It changes once an unknown sender has become a partner, so that the interchange is taken in again.
        """
        digest = self._digest.copy()
        digest.update(b"partner" if isinstance(self.sender, str) else b"unknown")
        for group in self._groups:
            found = (each for problems in (*group.faults.values(), *group.notes.values()) for each in problems)
            in_envelopes = sorted({each.message for each in found if each.source})
            digest.update(json.dumps([sorted(group.envelope.items()), group.numbers, in_envelopes]).encode())
        return digest.hexdigest()

    @property
    def references(self) -> list[str]:
        """Each document's references as one text, in the order of the ids that `store` gives."""
        return joined(part.references for part in self._parts)

    def store(
        self, connection: Connection, file_id: int, first_id: int, digest: str, stamp: str, now: datetime
    ) -> InboundTally:
        """All but the references, which are cheaper to store for many interchanges at once."""
        partner = self.sender if isinstance(self.sender, str) else None
        partner_id = self.active_config.id_of(partner)
        interchange_id = files.add_interchange(
            connection,
            file_id=file_id,
            partner_id=partner_id,
            standard=self.standard,
            envelope=self.envelope,
            control_number=shortened(self.header.control_number.lstrip("0") or self.header.control_number[-1:]),
            digest=digest,
            first_document_id=first_id,
            documents=self.documents,
        )
        tally = InboundTally()
        shared = {"interchange_id": interchange_id, "partner_id": partner_id, "test": self.header.test}
        for part in self._parts:
            ids = range(first_id, first_id := first_id + len(part.digests))
            verdicts = self._judge(connection, part, ids, interchange_id, partner_id, now)
            verdicts.stamp = stamp
            pack, notes = part.compressed.result()[0], part.checked.notes
            add_documents(
                connection, ids, pack, part.digests, verdicts, notes, **shared, type=part.type, received_at=now
            )
            tally.count(verdicts, part.type, partner)
        for reply in self._replies(partner) if partner else ():
            add_reply(connection, interchange_id, partner_id, reply)
        return tally

    def _judge(
        self, connection: Connection, part: _Part, ids: range, interchange_id: int, partner_id: int, now: datetime
    ) -> Verdicts:
        """Finds the duplicates, and stores the rows of the rest."""
        map, keys = part.reading.map, part.reading.keys
        names = [key or name for key, name in zip(keys, part.names, strict=True)] if part.names else keys
        rejected = {
            index: [*faults[:-1], replace(faults[-1], remedy=_AFTER_REJECTION)]
            for index, faults in part.checked.faults.items()
        }
        suspended = {index: found for index, found in part.reading.problems.items() if index not in rejected}
        verdicts = Verdicts(map.name if map else "", names, rejected, suspended)  # type: ignore[arg-type]
        verdicts.discarded = take_discarded(self.discarded, part.digests)
        _, *packed_rows = part.compressed.result()
        if map and packed_rows:
            scope, since = Scope(partner_id, map.name, self.header.test), now - map.duplicates_within
            candidates = Candidates(ids, part.digests, keys, part.type, part.other_keys)
            suspended |= find_duplicates(connection, scope, candidates, since, verdicts.not_taken)
            if len(verdicts.not_taken) < len(ids):
                verdicts.row_set_id = rows.add_row_set(
                    connection, interchange_id, scope, map.digest, ids, packed_rows[0]
                )
                rows.note_unread(connection, scope, map.digest, part.reading.unread, now)
        return verdicts

    def _replies(self, partner: str) -> list[Reply]:
        configuration, replier = self.active_config.configuration, STANDARDS[self.standard].replier
        settings = configuration.settings.partners[partner]
        is_wanted = bool(configuration.inbound_maps) if settings.acknowledge is None else settings.acknowledge
        groups = [group for group in self._groups if group.kinds or group.faults]
        if not (replier and is_wanted and groups):
            return []
        return replier.replies(settings, groups, unasked=bool(settings.acknowledge))


def body_digests(bodies: Iterable[str]) -> list[int]:
    return [xxh3_64_intdigest(body.encode()) - _SIGN for body in bodies]


def take_discarded(discarded: Counter[int], digests: Sequence[int]) -> set[int]:
    """The indexes of the digests that are among the `discarded`, from which each is then taken once."""
    found = set()
    for index, digest in enumerate(digests) if discarded else ():
        if discarded[digest] > 0:
            discarded[digest] -= 1
            found.add(index)
    return found


def _own_number(kind: DocumentType, references: str) -> str | None:
    return next((each.value for each in parse_references(references) if is_own_number(kind, each)), None)
