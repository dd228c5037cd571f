"""Results in words."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import islice
from typing import TYPE_CHECKING

from edibatch.core.json_output import counted
from edibatch.core.problems import Problem
from edibatch.interfaces.cli.output import table

if TYPE_CHECKING:
    from edibatch.commands.actions import Repaired
    from edibatch.commands.render import Rendering
    from edibatch.commands.validate import Validation
    from edibatch.migrating.importers import Imported
    from edibatch.outbound.intake.admission import Suspension
    from edibatch.repairs.numbers import NextNumbers
    from edibatch.reports.documents import Document
    from edibatch.reports.status import Status
    from edibatch.reports.trace import Trace
    from edibatch.runtime.checking import Findings
    from edibatch.runtime.outcome import Outcome
    from edibatch.upkeep.purging import Purged
    from edibatch.upkeep.relocating import Copied, Restored
    from edibatch.upkeep.verifying import Verification

_SHOWN = 20
_LISTING_PAGE = 1000


def outcome(result: Outcome) -> Iterator[str]:
    tally = result.documents
    yield from _faults(tally.suspensions[:_SHOWN], tally.suspended)
    counts = {"accepted": tally.accepted, "suspended": tally.suspended, "skipped": tally.skipped}
    if tally.total:
        yield f"{counted(tally.total, 'document')}: {', '.join(f'{n:,} {what}' for what, n in counts.items() if n)}."
    if answers := sum(file.acknowledgments for file in result.files):
        yield f"{counted(answers, 'acknowledgment')} read."
    if triggers := sum(len(file.triggers) for file in result.files):
        yield f"{counted(triggers, 'trigger')} taken in."
    sealed, delivered = defaultdict(list), defaultdict(list)
    for each in result.sealed:
        sealed[each.batch, each.partner].append(each)
    for (batch, partner), same in sealed.items():
        numbers = _span([each.control_number for each in same])
        documents = counted(sum(each.documents for each in same), "document")
        yield f"Batch {batch} released {documents} to {partner} in {counted(len(same), 'interchange')} ({numbers})."
    for file in result.delivered:
        delivered[file.port].append(file.location)
    for port, locations in delivered.items():
        yield f"Port {port} delivered {_span(locations)}."
    if result.waiting:
        yield f"{counted(result.waiting, 'document waits', 'documents wait')}; `edibatch status` says for what."
    elif not (tally.total or result.files or result.sealed or result.delivered or result.errors):
        yield "Nothing new to send."
    yield from (each.describe() for each in dict.fromkeys(result.attention))


def findings(result: Findings) -> Iterator[str]:
    yield from (each.describe() for each in result.problems)
    yield from (f"note: {each.describe()}" for each in result.notes)
    yield f"{counted(len(result.problems), 'mistake')} found." if result.problems else "No mistakes found."


def rendering(result: Rendering) -> Iterator[str]:
    yield from _faults(result.faulty[:_SHOWN], len(result.faulty))
    yield from (each.describe() for each in result.differences or ())
    left_out = f", {len(result.faulty):,} left out for faults" if result.faulty else ""
    compared = "" if result.differences is None else f", {counted(len(result.differences), 'difference')}"
    yield f"{counted(result.documents, 'document')} rendered{left_out}{compared}."


def status(result: Status) -> Iterator[str]:
    yield from (each.describe() for each in result.attention)
    yield from (f"note: {each.describe()}" for each in result.warnings)
    if result.attention or result.warnings:
        yield ""
    yield from table(
        ["BATCH", "PARTNER", "STATE", "WAITING", "NEXT", "WAITS FOR"],
        (
            [
                each.name,
                each.partner,
                each.state,
                f"{each.waiting:,}",
                _time(each.next_release),
                " or ".join(each.waits_for),
            ]
            for each in result.batches
        ),
    )
    if result.deliveries:
        yield ""
        yield from table(
            ["DELIVERY", "PORT", "PARTNER", "FILE", "STATE", "QUEUED", "NEXT TRY"],
            (
                [each.delivery_id, each.port, each.partner, each.name, each.state, each.count, _time(each.next_attempt)]
                for each in result.deliveries
            ),
        )


def documents(listed: Iterable[Document]) -> Iterator[str]:
    """A page at a time, so that a listing of millions starts at once."""
    remaining, empty = iter(listed), True
    while page := list(islice(remaining, _LISTING_PAGE)):
        rows = ([each.key, each.type, each.partner, each.batch, each.state, each.control_number] for each in page)
        header, *lines = table(["KEY", "TYPE", "PARTNER", "BATCH", "STATE", "INTERCHANGE"], rows)
        yield header
        for each, line in zip(page, lines, strict=True):
            yield line
            if each.problems:
                yield from _indented(each.problems)
        empty = False
    if empty:
        yield "No documents."


def traces(result: Sequence[Trace]) -> Iterator[str]:
    for index, each in enumerate(result):
        document = each.document
        made_by = f" (map {document.map})" if document.map else ""
        if index:
            yield ""
        yield f"{_subject(document)}{made_by}: {document.state}"
        yield from _indented(document.problems)
        yield from (f"  {_time(step.at)}  {step.what:<12}  {step.detail}".rstrip() for step in each.timeline)
        yield from (
            f"  {sent.name} is {sent.state} at port {sent.port}" for sent in each.deliveries if not sent.delivered_at
        )
        yield from (f"    {segment}" for segment in each.segments)


def repaired(result: Repaired) -> Iterator[str]:
    states = defaultdict(list)
    for each in result.documents:
        states[each.state].append(each)
    yield from _faults(states["suspended"][:_SHOWN], len(states["suspended"]))
    words = {"waiting": "waiting for the next pass", "suspended": "still suspended"}
    lines = [f"{counted(len(same), 'document')} {words.get(state, state)}." for state, same in states.items() if same]
    yield from lines or ["No document matches."]


def numbers(result: Sequence[NextNumbers]) -> Iterator[str]:
    rows = ([each.partner + " (test)" * each.test, each.interchange, each.group, each.document] for each in result)
    return table(["PARTNER", "NEXT INTERCHANGE", "NEXT GROUP", "NEXT DOCUMENT"], rows)


def validation(result: Validation) -> Iterator[str]:
    for file in result.files:
        for each in file.invalid:
            subject = f"{file.file}: {each.type or 'text'} at document {each.number}"
            for problem in each.problems:
                at = f"{subject}, segment {problem.position}" if problem.position else subject
                yield Problem(problem.code, problem.message, problem.remedy).describe(at)
        yield from (problem.describe() for problem in file.refusal)
        if file.documents:
            unchecked = [kind for kind, schema in file.schemas.items() if schema is None]
            note = f" There is no schema for {', '.join(unchecked)}." if unchecked else ""
            verdict = f"{len(file.invalid):,} with faults" if file.invalid else "no faults"
            yield f"{file.file}: {counted(file.documents, 'document')}, {verdict}.{note}"
        elif not file.refusal:
            yield f"{file.file}: no documents."


def imported(result: Imported) -> Iterator[str]:
    yield from (f"Wrote {name}" for name in result.files[:_SHOWN])
    if len(result.files) > _SHOWN:
        yield f"... and {len(result.files) - _SHOWN} more."
    if result.unchanged:
        yield f"{counted(len(result.unchanged), 'file was', 'files were')} there already."
    yield from (f"note: {note}" for note in result.notes)
    if result.sources:
        yield f"Add to edibatch.yaml:\n\n{result.sources}"


def verified(result: Verification) -> Iterator[str]:
    yield from (f"Note: {note}." for note in result.notes)
    yield from (problem.describe() for problem in result.problems)
    if not result.problems:
        held = f"{counted(result.documents, 'document')} and {counted(result.interchanges, 'interchange')}"
        yield f"The ledger is sound: {held}."


def backed_up(result: Copied) -> Iterator[str]:
    yield from verified(result.verification)
    yield f"Wrote {result.to}."


def moved(result: Copied) -> Iterator[str]:
    yield from verified(result.verification)
    yield f"Moved it to {result.to}, and closed the old one. Now set `store` in edibatch.yaml to the new URL."


def restored(result: Restored) -> Iterator[str]:
    yield from verified(result.verification)
    since = f"{result.last_sealed_at:%Y-%m-%d %H:%M:%S %Z}" if result.last_sealed_at else "it was made"
    yield f"Restored it to {result.to}. It knows of nothing sent after {since}, so every batch is stopped. In order:"
    yield "  1. `edibatch numbers PARTNER --interchange N --group N`, past the last numbers that each partner has."
    yield "  2. `edibatch run --baseline`, with only rows that have gone in the sources. Otherwise they go again."
    yield f"  3. `edibatch discard` what has gone of the {counted(result.waiting, 'waiting document')}."
    yield f"  4. `edibatch settle` the {counted(result.in_doubt, 'delivery', 'deliveries')} in doubt; see `status`."
    yield "  5. `edibatch start BATCH` for each batch."


def purged(result: Purged) -> Iterator[str]:
    yield (
        f"Purged the bodies of {counted(result.documents, 'document')}, {counted(result.interchanges, 'interchange')} "
        f"and {counted(result.acknowledgments, 'acknowledgment')} from before {result.before:%Y-%m-%d %H:%M %Z}."
    )
    if result.kept:
        yield f"Kept {counted(result.kept, 'older interchange')}: undelivered, rejected or overdue. See `status`."
    yield from (problem.describe() for problem in result.problems)


def _faults(documents: Sequence[Suspension] | Sequence[Document], total: int) -> Iterator[str]:
    for each in documents:
        yield from (problem.describe(_subject(each)) for problem in each.problems)
    if total > len(documents):
        yield f"... and {total - len(documents):,} more."


def _subject(each: Suspension | Document) -> str:
    return f"{each.type or 'document'} {each.key}" + (f" for {each.partner}" if each.partner else "")


def _indented(problems: Iterable[Problem]) -> Iterator[str]:
    return (f"  {line}" for problem in problems for line in problem.describe().split("\n"))


def _span(names: Sequence[str]) -> str:
    return ", ".join(names) if len(names) <= 3 else f"{names[0]} to {names[-1]}"


def _time(moment: datetime | None) -> str | None:
    return f"{moment:%Y-%m-%d %H:%M:%S %Z}" if moment else None
