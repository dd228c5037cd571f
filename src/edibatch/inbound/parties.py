"""Whose interchange this is: a partner's to us, one for us to send, or one that a person must look at."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from edibatch.config import Configuration
from edibatch.core.problems import Problem
from edibatch.edi import STANDARDS, quoted
from edibatch.edi.standards.replies import InterchangeHeader, PartyId

UNKNOWN_PARTY = "unknown-party"


class _Ids(NamedTuple):
    """Of one partner."""

    partner: str
    theirs: Sequence[PartyId]
    ours: PartyId
    test: bool
    applications: frozenset[str]
    """The ids that its groups have."""


def allowed_senders(configuration: Configuration, properties: Mapping[str, str]) -> Sequence[str] | None:
    """The `partners` of the inbox that a file with these properties came through, if it has any."""
    inbox = configuration.settings.inboxes.get(properties.get("inbox", ""))
    return (inbox.partners or None) if inbox else None


class Parties:
    def __init__(self, configuration: Configuration) -> None:
        self._by_their_id: dict[tuple[str, str], list[_Ids]] = defaultdict(list)
        self._our_ids: set[tuple[str, str]] = set()
        """Both in capitals, so that an id in other letter case is held for a person, and not sent on."""
        for name, partner in configuration.settings.partners.items():
            if STANDARDS[partner.standard].replier:
                ids = _ids_of(name, partner)
                self._our_ids.add((partner.standard, ids.ours.id.upper()))
                for id_ in dict.fromkeys(each.id.upper() for each in ids.theirs):
                    self._by_their_id[partner.standard, id_].append(ids)

    def sender_of(
        self, standard: str, envelope: Mapping[str, str], allowed: Sequence[str] | None
    ) -> str | Problem | None:
        """The partner who sent it to us, or why it is held. None if it is ours to send.

        `allowed` are the only partners whose documents may come this way, if there is such a limit.
        """
        replier = STANDARDS[standard].replier
        header = replier.header(envelope) if replier and envelope else None
        if header is None:
            return None if allowed is None else _held("it has no envelope", _only(allowed))
        senders = self._between(standard, header.sender, header.receiver)
        subject = f"it is from {quoted(str(header.sender))} to {quoted(str(header.receiver))}"
        if permitted := [each for each in senders if allowed is None or each.partner in allowed]:
            return max(permitted, key=lambda each: _likeness(each, header, envelope)).partner
        if allowed is not None:
            claim = f", as if from partner {senders[0].partner}" if senders else ""
            return _held(subject + claim, _only(allowed))
        if self._between(standard, header.receiver, header.sender):
            return None
        if known := self._by_their_id.get((standard, header.sender.id.upper())):
            mine = known[0]
            cause = f"{subject}, but partner {mine.partner} sends from {mine.theirs[0]} to {mine.ours}"
            return _held(cause, "Correct the partner's ids, or add a partner that has these.")
        if (standard, header.receiver.id.upper()) in self._our_ids:
            return _held(
                f"{subject}, and no partner has that sender's id", "Add the partner, or the id to `also_from`."
            )
        return None

    def _between(self, standard: str, theirs: PartyId, ours: PartyId) -> list[_Ids]:
        candidates = self._by_their_id.get((standard, theirs.id.upper()), ())
        return [
            each for each in candidates if _fits(ours, each.ours) and any(_fits(theirs, id_) for id_ in each.theirs)
        ]


def _ids_of(name: str, partner: Any) -> _Ids:
    usual = PartyId(partner.receiver.qualifier, partner.receiver.id)
    others = [
        PartyId(usual.qualifier if each.qualifier is None else each.qualifier, each.id) for each in partner.also_from
    ]
    receivers = [group.receiver for group in (partner.group, *partner.document_types.values()) if group.receiver]
    applications = frozenset(getattr(receiver, "id", receiver) for receiver in receivers)
    return _Ids(
        name, [usual, *others], PartyId(partner.sender.qualifier, partner.sender.id), partner.test, applications
    )


def _fits(found: PartyId, configured: PartyId) -> bool:
    """EDIFACT may leave a qualifier out."""
    return found.id == configured.id and found.qualifier in ("", configured.qualifier)


def _likeness(ids: _Ids, header: InterchangeHeader, envelope: Mapping[str, str]) -> tuple[bool, bool]:
    """Of partners that share their ids, the one with the group's sender wins, and then the one with its test flag."""
    application = envelope.get("gs02") or envelope.get("ung2_1")
    return application in (ids.applications or {ids.theirs[0].id}), ids.test == header.test


def _only(allowed: Sequence[str]) -> str:
    return f"Its inbox takes only the documents of {', '.join(allowed)}. Correct `partners`, or the partner's ids."


def _held(cause: str, remedy: str) -> Problem:
    ending = "It is then taken in by itself. To send such documents on, give their inbox `forward: true`."
    return Problem(UNKNOWN_PARTY, cause, f"{remedy} {ending}")
