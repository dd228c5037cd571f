"""What became of each file that was submitted in the console."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace

from edibatch.commands.queries import Reports
from edibatch.commands.results import Received
from edibatch.core.json_output import counted
from edibatch.interfaces.python import Workspace
from edibatch.interfaces.web.access import Notice
from edibatch.interfaces.web.console import notices
from edibatch.reports.documents import Selection
from edibatch.reports.triggers import StoredTrigger

_TRIGGER_WAIT_SECONDS = 3.0
"""A trigger is applied by the next pass, and its interchanges are delivered after that. The notice waits for both."""
_POLL_SECONDS = 0.05


def of_files(workspace: Workspace, files: Sequence[Received], last_interchange: int) -> list[Notice]:
    """A notice for each file. `last_interchange` is the id of the latest that was there before the files."""
    reports, deadline = workspace.reports, time.monotonic() + _TRIGGER_WAIT_SECONDS
    stored = {trigger: reports.stored_trigger(trigger) for file in files for trigger in file.triggers}
    found = []
    for file in files:
        notice = Notice("good", f"{file.name}:")
        if file.refusal:
            notice += Notice("bad", "refused.", tuple(file.refusal))
        if file.documents:
            notice += _of_documents(reports, file)
        if file.inbound.total:
            notice += _of_received(reports, file)
        if file.acknowledgments:
            notice += _of_acknowledgments(reports, file)
        for trigger in file.triggers:
            notice += _of_stored_trigger(workspace, trigger, stored[trigger], last_interchange, deadline)
        if not (file.refusal or file.documents or file.inbound.total or file.acknowledgments or file.triggers):
            notice += Notice("warning", "it holds nothing to take in.")
        found.append(notice)
    return found


def _of_stored_trigger(
    workspace: Workspace, trigger_id: int, trigger: StoredTrigger | None, last_interchange: int, deadline: float
) -> Notice:
    reports, overview = workspace.reports, (("Overview", "/"),)
    if trigger is None:
        return Notice("good", "Its trigger has been applied.", links=overview)
    while not _has_ended(reports, trigger_id, trigger.batch, last_interchange) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    if reports.stored_trigger(trigger_id):
        text = f"The trigger to {trigger.action} batch {trigger.batch} is stored, and waits for the next pass."
        return Notice("warning", text, links=overview)
    return notices.of_trigger(workspace, trigger.batch, trigger.action, last_interchange)


def _has_ended(reports: Reports, trigger: int, batch: str, last_interchange: int) -> bool:
    if reports.stored_trigger(trigger) or reports.is_due(batch):
        return False
    return all(each.delivery != "pending" for each in reports.interchanges(batch=batch, after=last_interchange).items)


def _of_documents(reports: Reports, file: Received) -> Notice:
    tally = file.copies
    counts = {"taken in": tally.accepted, "suspended": tally.suspended, "already known": tally.skipped}
    text = " ".join(f"{counted(count, 'document')} {what}." for what, count in counts.items() if count)
    keys = [each.key for each in tally.suspensions] + file.keys
    copies = reports.documents(Selection(list(dict.fromkeys(keys))[: notices.NAMED])).items
    links = tuple((f"{each.type or 'Document'} {each.key}", f"/documents/{each.id}") for each in reversed(copies))
    problems = tuple(problem for each in tally.suspensions[: notices.NAMED] for problem in each.problems[:1])
    return Notice("warning" if tally.suspended else "good", text or "Its documents were read.", problems, links)


def _of_received(reports: Reports, file: Received) -> Notice:
    tally = file.inbound
    counts = {
        "received": tally.received,
        "suspended": tally.suspended,
        "rejected": tally.rejected,
        "already known": tally.repeated,
    }
    text = " ".join(f"{counted(count, 'inbound document')} {what}." for what, count in counts.items() if count)
    problems = tuple(problem for each in tally.not_taken[: notices.NAMED] for problem in each.problems[:1])
    came = [each for each in reports.received().items if each.file == file.name and tally.total > tally.repeated]
    links = tuple((f"Interchange {each.control_number}", f"/interchanges/received/{each.id}") for each in came[:1])
    return Notice("warning" if tally.not_taken else "good", text, problems, links)


def _of_acknowledgments(reports: Reports, file: Received) -> Notice:
    notice = Notice("warning" if file.notices else "good", f"{counted(file.acknowledgments, 'acknowledgment')} read.")
    for each in reports.interchanges_with(reports.acknowledged_by(file.name, min(file.acknowledgments, notices.NAMED))):
        verdicts = f"{each.accepted:,} accepted, {each.rejected:,} rejected"
        link = (f"Interchange {each.control_number}", f"/interchanges/{each.id}")
        notice += Notice(
            "good", f"Interchange {each.control_number} to {each.partner} now has {verdicts}.", (), (link,)
        )
    return replace(notice, problems=tuple(file.notices[: notices.NAMED]))
