"""Sentences that the console's pages and notices work out from their data."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from datetime import datetime

from edibatch.config import BatchSettings
from edibatch.core.json_output import counted
from edibatch.reports.documents import Document
from edibatch.reports.resends import Change, Comparison
from edibatch.reports.status import BatchStatus

_CHANGES_NAMED = 3
_SEGMENT_CHARACTERS = 120

# Remedies are written for the command line. Here the buttons and pages that do the same are named instead.
_FOR_THE_CONSOLE = {
    r"`(edibatch )?resume[^`]* --discarded`": "Bring back",
    r"`(edibatch )?resume[^`]* --accept`": "Accept",
    r"(?<=` it) by its key": "",
    r"`(edibatch )?resume(?![^`]*--skipped)[^`]*`": "Resume",
    r"`(edibatch )?discard[^`]*`": "Discard",
    r"`edibatch start[^`]*`": "Start",
    r" ?`edibatch dismiss --acknowledgment \d+` takes it off this list\.": "",
    r"`(edibatch )?dismiss[^`]*`": "Dismiss",
    r"`(edibatch )?resend --rebuild`|(?<=[Uu]se )--rebuild": "Resend > Rebuilt",
    r"`(edibatch )?resend --renumber`|(?<=[Uu]se )--renumber": "Resend > Renumbered",
    r"`(edibatch )?resend( --key)?`": "Resend",
    r"run `edibatch settle DELIVERY` with --arrived or --lost": "press “The partner has it” or “Send afresh”",
    r"`edibatch settle \S+ --arrived`": "press “The partner has it”",
    r"`edibatch settle \S+ --lost`|settle the delivery as --lost": "press “Send afresh”",
    r"`(edibatch )?settle( DELIVERY)?`": "settle",
    r"Start it with: edibatch start \S+": "Press Start.",
    r"See why with: edibatch documents --state rejected": "Each document's page says why.",
    r"with --set partner=NAME": "with a partner under “Send to”",
    r"Name the documents that you mean with --key\.": "Resend the documents that you mean from their own pages.",
    r"`(edibatch )?status`": "the overview",
    r"`edibatch documents[^`]*`": "The Documents page",
}


@dataclass(frozen=True, slots=True)
class NextRelease:
    """When a batch goes next: `text`, then `moment` if there is one, and under them the `conditions`."""

    text: str
    moment: datetime | None = None
    conditions: str = ""


def for_the_console(remedy: str) -> str:
    for pattern, words in _FOR_THE_CONSOLE.items():
        remedy = re.sub(pattern, words, remedy)
    return re.sub(r"(^|\. )(settle|press|the overview)", lambda found: found[1] + found[2].capitalize(), remedy)


def is_repeat(document: Document) -> bool:
    """Whether letting it go on gives the partner, or our own system, a document that it already has."""
    return document.edition > 1 or any(each.code == "duplicate" for each in document.problems)


def changes_in_brief(comparison: Comparison) -> str:
    if comparison.changes is None:
        return "The two cannot be compared, since a body is no longer kept."
    if not comparison.changes:
        return "No segment differs."
    changes = [each for change in comparison.changes for each in _segment_by_segment(change)]
    more = len(changes) - _CHANGES_NAMED
    ending = f"; and {counted(more, 'more change')}." if more > 0 else "."
    return "; ".join(map(_in_words, changes[:_CHANGES_NAMED])) + ending


def _segment_by_segment(change: Change) -> list[Change]:
    """Splits a change of several segments into one for each, if there are as many after it as before."""
    if len(change.before) != len(change.after):
        return [change]
    pairs = zip(change.before, change.after, strict=True)
    return [Change((before,), (after,)) for before, after in pairs if before != after]


def _in_words(change: Change) -> str:
    before, after = _shortened(" ".join(change.before)), _shortened(" ".join(change.after))
    if before and after:
        return f"{before} is now {after}"
    return f"{after} is new" if after else f"{before} has gone"


def _shortened(text: str) -> str:
    """Marks the cut, so that half of an amount does not pass for the whole."""
    return text if len(text) <= _SEGMENT_CHARACTERS else f"{text[:_SEGMENT_CHARACTERS]}…"


def next_release(batch: BatchStatus, settings: BatchSettings, now: datetime) -> NextRelease:
    found = _next_of_queued(batch, settings, now)
    if not batch.deferred:
        return found
    awaited = "; ".join(batch.deferred)
    if batch.partitions == 0 and batch.state == "active":
        return NextRelease(f"All wait for {awaited}", conditions=f"Then: {_rules(settings)}")
    return replace(found, conditions=". ".join(filter(None, [found.conditions, f"Some first wait for {awaited}"])))


def _next_of_queued(batch: BatchStatus, settings: BatchSettings, now: datetime) -> NextRelease:
    rules = _rules(settings)
    if batch.state == "stopped":
        return NextRelease("Nothing goes while it is stopped", conditions=f"Once started: {rules}")
    if batch.state == "not started":
        return NextRelease("It starts", batch.starts_at, f"and then goes {rules}")
    if batch.state != "active":
        return NextRelease("Nothing goes: its active range is over")
    if batch.waits_for == ("control numbers",):
        return NextRelease("Nothing goes until it has control numbers")
    split = batch.partitions > 1
    if batch.next_release is None:
        return NextRelease(rules[0].upper() + rules[1:])
    if split and any(gauge.value >= gauge.limit for gauge in batch.gauges):
        return NextRelease("The full partitions go now", conditions=f"The others: {rules}")
    by_age = (
        settings.release.age is not None and batch.oldest and batch.next_release == batch.oldest + settings.release.age
    )
    which = "The oldest partition" if split and by_age else ""
    if batch.next_release <= now:
        return NextRelease(f"{which} now".strip().capitalize())
    return NextRelease(which, batch.next_release, f"or {_when_full(settings)}" if batch.gauges else "")


def _rules(settings: BatchSettings) -> str:
    release = settings.release
    rules = [_when_full(settings)] if release.limits else []
    rules += ["on its schedule"] if release.schedule else []
    rules += ["when the oldest is old enough"] if release.age is not None else []
    return ", or ".join(rules) or "when it is released by hand or by a trigger"


def _when_full(settings: BatchSettings) -> str:
    return "each partition when it is full" if settings.partition_by else "when full"
