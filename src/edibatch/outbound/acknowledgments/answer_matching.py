"""Finds the copies that an 824, a 277CA or an APERAK names. A name that could mean several documents means none."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence

from sqlalchemy import Connection

from edibatch import edi
from edibatch.core.columns import joined
from edibatch.edi import plain_number
from edibatch.edi.answers import BusinessAnswer, Subject
from edibatch.edi.references import Reference
from edibatch.ledger import interchanges
from edibatch.ledger.answers import SentCopy, sent_under
from edibatch.ledger.copies import State
from edibatch.ledger.packs import read_bodies
from edibatch.ledger.references import find_referring
from edibatch.ledger.transaction_sets import sets_of, sets_with_reference
from edibatch.outbound.acknowledgments.matching import Match, NoMatchError, address_id_of, spellings
from edibatch.outbound.acknowledgments.verdicts import Verdict

Referring = Mapping[str, Sequence[tuple[int, Reference]]]
Candidate = frozenset[int]
"""The copies of one transaction set or group, or a single one."""


def find_named(connection: Connection, answers: Iterable[BusinessAnswer]) -> Referring:
    """Looks up all the numbers of many answers in one search."""
    subjects = [subject for each in answers for subject in (each.receipt_for, *(one.subject for one in each.decisions))]
    return find_referring(connection, {text for each in subjects if each for text in (each.number, each.claim) if text})


def match_answer(connection: Connection, answer: BusinessAnswer, referring: Referring) -> tuple[list[Match], list[str]]:
    """Returns what it means for each interchange, and why any of its decisions changes nothing."""
    # Partners build their tests from real invoices, so a test that names one says nothing of it.
    address_id = address_id_of(connection, answer.address, tests_only=answer.address.test)
    finder = _Finder(connection, address_id, referring)
    matches: dict[int, Match] = {}
    unmatched = []

    def match_for(copy: SentCopy) -> Match:
        return matches.setdefault(copy.interchange_id, Match(copy.interchange_id, copy.control_number, {}, set(), []))

    for decision in answer.decisions:
        try:
            named = finder.copies(decision.subject)
        except NoMatchError as error:
            unmatched.append(str(error))
            continue
        for copy in named:
            verdicts = match_for(copy).verdicts
            # One document may be named twice, as for two of its claims. A rejection then holds.
            earlier = verdicts.get(copy.id, Verdict(accepted=True))
            findings = tuple(dict.fromkeys([*earlier.findings, *decision.findings]))
            verdicts[copy.id] = Verdict(earlier.accepted and decision.accepted, findings)
    if answer.receipt_for and not answer.decisions:
        match_for(finder.copies(answer.receipt_for)[0])
    if not matches:
        raise NoMatchError(unmatched[0])
    return list(matches.values()), unmatched


class _Finder:
    def __init__(self, connection: Connection, address_id: int, referring: Referring) -> None:
        self._connection, self._address_id, self._referring = connection, address_id, referring
        self._sent: dict[int, SentCopy] = {}
        self._groups: dict[tuple[str, tuple[str, ...]], dict[str, Sequence[int]]] = {}
        self._by_number: dict[Subject, list[Candidate]] = {}

    def copies(self, subject: Subject) -> list[SentCopy]:
        """Raises NoMatchError unless the subject fits exactly one candidate."""
        candidates = self._named(subject)
        if subject.claim:
            claims = {id_ for id_, each in self._referring.get(subject.claim.lower(), ()) if each.name == "CLM01"}
            candidates = [Candidate([id_]) for id_ in claims if any(id_ in each for each in candidates)]
        if subject.containing:
            candidates = [found for each in candidates if (found := self._containing(each, subject.containing))]
        # A document that was rejected and sent again has the same number both times.
        candidates = [each for each in candidates if self._is_open(each)] or candidates
        if not candidates:
            raise NoMatchError(f"names {subject}, which fits no document that was sent to its sender")
        if len(candidates) > 1 or (subject.is_item and len(candidates[0]) > 1):
            raise NoMatchError(f"names {subject}, which could mean any of several documents")
        return [self._sent[id_] for id_ in sorted(candidates[0])]

    def _named(self, subject: Subject) -> list[Candidate]:
        """By its number, its control numbers, or both."""
        key = Subject(subject.number, subject.is_own_number, subject.element, types=subject.types)
        if key not in self._by_number:
            self._by_number[key] = self._numbered(key) if subject.number else []
        numbered = self._by_number[key]
        enveloped = self._enveloped(subject) if subject.group else Candidate()
        if not enveloped:
            return numbered
        if not numbered and not (subject.number and subject.is_recorded):
            return [enveloped]
        within = [each & enveloped for each in numbered if each & enveloped]
        if not within:
            raise NoMatchError(f"names {subject}, but those control numbers are of another document")
        return within if subject.is_item else [enveloped]

    def _numbered(self, subject: Subject) -> list[Candidate]:
        found = self._referring.get(subject.number.lower(), ())
        sets = sets_with_reference(self._connection, self._address_id, subject.number)
        self._load([*(id_ for id_, _ in found), *(id_ for each in sets for id_ in each.copy_ids)])
        alone = {
            id_
            for id_, reference in found
            if id_ in self._sent and subject.element in ("", reference.name)
            if not subject.is_own_number or edi.is_own_number(self._sent[id_].kind, reference)
        }
        candidates = {*(Candidate(each.copy_ids) for each in sets), *(Candidate([id_]) for id_ in alone)}
        return [each for each in candidates if not subject.types or self._sent[min(each)].kind.type in subject.types]

    def _enveloped(self, subject: Subject) -> Candidate:
        """The copies of the latest group with the subject's GS06, or of that group's set with its ST02."""
        if (key := (subject.group, subject.types)) not in self._groups:
            self._groups[key] = self._sets_in_group(*key)
        sets, wanted = self._groups[key], plain_number(subject.transaction_set)
        ids = sets.get(wanted, ()) if wanted else joined(sets.values())
        self._load(ids)
        return Candidate(ids)

    def _sets_in_group(self, number: str, types: Sequence[str]) -> dict[str, Sequence[int]]:
        """By control number, the copies of each."""
        holding = interchanges.holding_group(self._connection, self._address_id, spellings(number))
        latest = next((each for each in holding if not types or each.type in types), None)
        return {
            plain_number(each.control_number): each.copy_ids
            for group in (interchanges.groups_of(self._connection, latest.id) if latest else ())
            if group.control_number in spellings(number)
            for each in sets_of(self._connection, group)
        }

    def _containing(self, candidate: Candidate, pattern: str) -> Candidate:
        bodies = read_bodies(self._connection, list(candidate))
        return Candidate(id_ for id_, body in bodies.items() if re.search(pattern, body))

    def _is_open(self, candidate: Candidate) -> bool:
        return any(self._sent[id_].state in (State.RELEASED, State.ACCEPTED) for id_ in candidate)

    def _load(self, ids: Iterable[int]) -> None:
        if unknown := {id_ for id_ in ids if id_ not in self._sent}:
            self._sent |= sent_under(self._connection, self._address_id, unknown)
