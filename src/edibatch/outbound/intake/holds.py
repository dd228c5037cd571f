"""The reasons for which a document without a fault is suspended, because it may not be meant to go."""

from __future__ import annotations

from collections.abc import Iterable

from edibatch.core.problems import Problem
from edibatch.edi import ENVELOPE_FAULTS, EnvelopeAddress
from edibatch.outbound.routing.router import TEST_DOCUMENT

CHANGED_AFTER_RELEASE = Problem(
    "changed-after-release",
    "changed after release: the partner already has this document, with other values",
    "`edibatch resume KEY` sends it again as it is now; `edibatch discard KEY` lets it be.",
)
CHANGED_AFTER_DISCARD = Problem(
    "changed-after-discard",
    "it was discarded, and its values have changed since",
    "`edibatch resume KEY` sends it as it is now; `edibatch discard KEY` discards it again.",
)
ROW_MISSING = Problem(
    "row-missing",
    "its row has left the source, or the map's `where` now leaves it out",
    "Put the row back, or `edibatch discard KEY`. In the map, `missing_rows: withdraw` cancels such documents, "
    "and `missing_rows: send` is for a source that holds only new rows.",
)
WITHDRAWN = Problem(ROW_MISSING.code, ROW_MISSING.message)
MAP_MISSING = Problem(
    "map-missing",
    "the map that made it is no longer in the workspace",
    "Put the map back. Or `edibatch resume KEY` sends it as it was made, and `edibatch discard KEY` lets it be.",
)
KEY_RESPELLED = "key-respelled"
OLDER_THAN_PARTNER = "older-than-partner"
NOT_UNIQUE = "not-unique"

STANDING = frozenset({CHANGED_AFTER_RELEASE.code, CHANGED_AFTER_DISCARD.code, OLDER_THAN_PARTNER})
"""Holds that are found once, when a copy is first made or comes back, and then stay with it until it is resumed."""
LIFTED_BY_RESUME = frozenset({*STANDING, KEY_RESPELLED, MAP_MISSING.code, TEST_DOCUMENT.code, *ENVELOPE_FAULTS})

_RESUME_OR_DISCARD = "`edibatch resume KEY` sends it there; `edibatch discard KEY` lets it be."


def sent_to_another(partner: str, holders: Iterable[str]) -> Problem:
    message = f"changed after release: it was sent to {' and '.join(sorted(holders))}, and is now for {partner}"
    return Problem(CHANGED_AFTER_RELEASE.code, message, _RESUME_OR_DISCARD)


def older_than_partner(partner: str, holders: Iterable[str] = ()) -> Problem:
    """`holders` are the partners that have it already."""
    if names := " and ".join(sorted(holders)):
        message = f"it was sent to {names} before any batch of partner {partner} would take it"
    else:
        message = f"the ledger had it before partner {partner} was added"
    choice = f"--code {OLDER_THAN_PARTNER} --partner {partner}"
    remedy = f"`edibatch resume {choice}` sends all such documents; `edibatch discard {choice}` sends none."
    return Problem(OLDER_THAN_PARTNER, message, remedy)


def key_respelled(earlier: str) -> Problem:
    message = f"its key differs only in leading zeros or case from {earlier}, which has left the source"
    remedy = (
        "Restore the keys, which a spreadsheet may have changed. `edibatch resume KEY` sends it as a new document; "
        "`edibatch discard KEY` lets it be."
    )
    return Problem(KEY_RESPELLED, message, remedy)


def partner_changed(then: EnvelopeAddress, now: EnvelopeAddress) -> Problem | None:
    """Why a copy that was made for one address is not sent to another, if it is not."""
    if then.receiver != now.receiver:
        message = f"it was made for receiver {then.receiver}, and the partner's is now {now.receiver}"
    elif then.test != now.test:
        modes = ("test", "production") if then.test else ("production", "test")
        message = f"it was made for {modes[0]}, and the partner is now in {modes[1]}"
    else:
        return None
    return Problem("partner-changed", message, _RESUME_OR_DISCARD)
