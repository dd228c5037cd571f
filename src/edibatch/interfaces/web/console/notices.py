"""What an action came to, in a sentence."""

from __future__ import annotations

from collections import Counter

from edibatch.commands.repair import Repaired
from edibatch.commands.results import Outcome
from edibatch.core.json_output import counted
from edibatch.interfaces.web.access import Notice

_PROBLEMS_SHOWN = 5


def of_outcome(outcome: Outcome, done: str = "") -> Notice:
    tally, sentences = outcome.documents, [done]
    counts = {"taken in": tally.accepted, "suspended": tally.suspended, "already known": tally.skipped}
    if outcome.files:
        sentences += (f"{counted(count, 'document')} {what}." for what, count in counts.items() if count)
    if answers := sum(file.acknowledgments for file in outcome.files):
        sentences.append(f"{counted(answers, 'acknowledgment')} read.")
    if triggers := sum(len(file.triggers) for file in outcome.files):
        sentences.append(f"{counted(triggers, 'trigger')} taken in.")
    if outcome.sealed:
        documents = counted(sum(each.documents for each in outcome.sealed), "document")
        sentences.append(f"{documents} released in {counted(len(outcome.sealed), 'interchange')}.")
    problems = (*outcome.errors, *outcome.attention)[:_PROBLEMS_SHOWN]
    text = " ".join(filter(None, sentences)) or "Nothing was taken in."
    return Notice("bad" if outcome.errors else "warning" if outcome.exit_status else "good", text, problems)


def of_repair(result: Repaired) -> Notice:
    states = Counter(each.state for each in result.documents)
    words = {"waiting": "resumed", "suspended": "checked again, and still suspended", "discarded": "discarded"}
    sentences = [f"{counted(count, 'document')} {words.get(state, 'resumed')}." for state, count in states.items()]
    if not sentences:
        return Notice("warning", "Nothing was changed: those documents had already been dealt with.")
    return Notice("warning" if states["suspended"] else "good", " ".join(sentences))
