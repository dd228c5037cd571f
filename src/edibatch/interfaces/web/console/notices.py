"""The results of the console's buttons. Each comes from what the ledger says afterwards, not from what was asked."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from edibatch.commands.queries import Reports
from edibatch.commands.repair import Repaired
from edibatch.commands.results import Outcome
from edibatch.core import limits
from edibatch.core.json_output import counted
from edibatch.core.problems import Problem
from edibatch.interfaces.python import Workspace
from edibatch.interfaces.web.access import Notice, Tone
from edibatch.interfaces.web.console.wording import changes_in_brief
from edibatch.reports.deliveries import Delivery
from edibatch.reports.documents import INBOUND, Document
from edibatch.reports.interchanges import Interchange

NAMED = 5
_DELIVERY: dict[str | None, tuple[Tone, str, str]] = {
    None: ("good", "was delivered", "were delivered"),
    "pending": ("warning", "is still on its way", "are still on their way"),
    "awaiting_receipt": ("good", "was sent, and awaits its receipt", "were sent, and await their receipts"),
    "failing": ("bad", "was not delivered, and will be tried again", "were not delivered, and will be tried again"),
    "held": ("bad", "was not delivered, and is held", "were not delivered, and are held"),
    "in_doubt": ("bad", "is in doubt: it may not have arrived", "are in doubt: they may not have arrived"),
}


def of_interchanges(reports: Reports, interchanges: Sequence[Interchange]) -> Notice:
    """Says whether these interchanges were delivered."""
    by_state = defaultdict(list)
    for each in interchanges:
        by_state[each.delivery if each.delivery or each.delivered_at else "pending"].append(each)
    notice = Notice("good", "")
    for state, same in by_state.items():
        tone, of_one, of_many = _DELIVERY[state]
        first = same[0]
        if len(same) == 1:
            text = f"Interchange {first.control_number} to {first.partner} {of_one}."
        else:
            text = f"{counted(len(same), 'interchange')} {of_many}."
        deliveries = reports.interchange(first.id).deliveries if state else ()
        problems = tuple(each.problem for each in deliveries if each.problem)
        links = tuple((f"Interchange {each.control_number}", f"/interchanges/{each.id}") for each in same[:NAMED])
        notice += Notice(tone, text, problems, links)
    return notice


def of_deliveries(deliveries: Sequence[Delivery]) -> Notice:
    """Says whether these files were delivered."""
    notice = Notice("good", "")
    for each in deliveries:
        tone, text, _ = _DELIVERY.get(None if each.state == "delivered" else each.state, _DELIVERY["pending"])
        notice += Notice(tone, f"{each.name} {text}.", (each.problem,) if each.problem else ())
    return notice


def of_errors(outcome: Outcome) -> Notice:
    """Names the sources that an action could not read. It is empty if there were none."""
    if not outcome.errors:
        return Notice("good", "")
    return Notice("bad", "A source could not be read.", tuple(dict.fromkeys(outcome.errors)))


def of_trigger(workspace: Workspace, batch: str, action: str, last_interchange: int) -> Notice:
    """What a batch has released since `last_interchange`, and the state that it is in now."""
    reports, status = workspace.reports, workspace.status()
    [now] = [each for each in status.batches if each.name == batch]
    released = reports.interchanges(limits.PAGE_ITEMS, batch=batch, after=last_interchange).items
    notice = Notice("good", "")
    if released or action == "release":
        notice += _of_release(reports, batch, released)
    if action != "release" or now.state != "active":
        notice += Notice("good", f"{'It' if notice.text else f'Batch {batch}'} is {now.state}.")
    if now.waiting:
        text = f"{counted(now.waiting, 'document waits', 'documents wait')} in it"
        notice += Notice(
            "good", f"{text} for control numbers." if now.waits_for == ("control numbers",) else f"{text}."
        )
    elif action == "release" and not released:
        notice += Notice("warning", "Nothing was waiting.")
    return notice


def _of_release(reports: Reports, batch: str, released: Sequence[Interchange]) -> Notice:
    if not released:
        return Notice("warning", f"Batch {batch} released nothing.")
    documents = counted(sum(each.documents for each in released), "document")
    return Notice("good", f"Batch {batch} released {documents}.") + of_interchanges(reports, released)


def of_resend(reports: Reports, new_copies: Sequence[Document]) -> Notice:
    sealed = [each for each in new_copies if each.interchange_id]
    suspended = [each for each in new_copies if each.state == "suspended"]
    waiting = [each for each in new_copies if each.state == "waiting"]
    notice = Notice("good", "") if sealed else Notice("bad" if suspended else "warning", "Nothing was sent.")
    if sealed:
        notice += Notice("good", f"{counted(len(sealed), 'document was', 'documents were')} released again.")
        notice += of_interchanges(reports, reports.interchanges_with({each.interchange_id or 0 for each in sealed}))
    if suspended:
        text = f"{counted(len(suspended), 'document is', 'documents are')} suspended, and did not go."
        notice += Notice("bad", text, _first_problems(suspended), links_to(suspended))
    if waiting:
        text = f"{counted(len(waiting), 'document waits', 'documents wait')} in batch {waiting[0].batch}."
        notice += Notice("warning", text, links=links_to(waiting))
    return notice


def of_repair(reports: Reports, result: Repaired, passed_over: int) -> Notice:
    """Says what became of repaired documents. `passed_over` counts those that had changed since the page was shown."""
    by_state = defaultdict(list)
    for each in result.documents:
        goes_on = each.state in ("waiting", "released", "delivered", "received")
        by_state[("taken in" if each.direction == INBOUND else "resumed") if goes_on else each.state].append(each)
    notice = Notice("good", "") if by_state else Notice("warning", "Nothing was changed.")
    for state, same in by_state.items():
        documents = counted(len(same), "document")
        if state == "suspended":
            text = f"{documents} checked again, and still suspended."
            notice += Notice("warning", text, _first_problems(same), links_to(same))
        elif state == "rejected":
            notice += Notice("warning", f"{documents} brought back as rejected.", (), links_to(same))
        else:
            notice += Notice("good", f"{documents} {state}.", (), links_to(same))
    if repeats := [each for each in by_state["resumed"] if each.edition > 1]:
        notice += _of_second_copies(reports, repeats)
    if passed_over:
        changed = counted(passed_over, "document was", "documents were")
        notice += Notice("warning", f"{changed} left alone, having changed since the page was shown.")
    return notice


def links_to(documents: Sequence[Document]) -> tuple[tuple[str, str], ...]:
    return tuple((each.key, f"/documents/{each.id}") for each in documents[:NAMED])


def _of_second_copies(reports: Reports, repeats: Sequence[Document]) -> Notice:
    sentences = [f"{counted(len(repeats), 'goes as a second copy', 'go as second copies')}."]
    for each in repeats[:NAMED]:
        if comparison := reports.compare(each):
            sentences.append(f"{each.partner} already has {each.key}. {changes_in_brief(comparison)}")
    return Notice("warning", " ".join(sentences))


def _first_problems(documents: Sequence[Document]) -> tuple[Problem, ...]:
    return tuple(problem for each in documents[:NAMED] for problem in each.problems[:1])
