"""What `serve` logs: counts, names, codes and places. A log is no place for what documents hold."""

from __future__ import annotations

import logging
from collections.abc import Sequence, Set
from dataclasses import asdict

from edibatch.core.problems import Problem
from edibatch.ledger.incidents import Incident
from edibatch.runtime.outcome import Outcome

log = logging.getLogger("edibatch")


def log_outcome(outcome: Outcome, known: Set[Problem] = frozenset()) -> set[Problem]:
    """Logs an outcome, and returns its problems. Those that are `known` have been logged, and are not again."""
    documents = outcome.documents
    for file in outcome.files:
        _info("file refused" if file.refusal else "file taken in", file=file.name)
    if documents.accepted or documents.suspended:
        _info("documents stored", accepted=documents.accepted, suspended=documents.suspended)
    for sealed in outcome.sealed:
        _info("interchange sealed", **asdict(sealed))
    for delivered in outcome.delivered:
        _info("interchange delivered", **asdict(delivered))
    problems = {*outcome.errors, *outcome.attention}
    of_files = {problem for file in outcome.files for problem in (*file.refusal, *file.notices)}
    for problem in problems - known:
        # A message about a source or a file may quote what it holds; its code and place never do.
        may_quote = problem in of_files or problem.value is not None or problem.source is not None
        fields = {"code": problem.code, "place": problem.place or problem.source, "row": problem.row}
        given = {name: value for name, value in fields.items() if value}
        log.warning(problem.code if may_quote else problem.message, extra={"fields": given})
    return problems


class IncidentLog:
    """Logs each incident once when it is raised, and once when it has been cured or dismissed."""

    def __init__(self) -> None:
        self._open: dict[int, Incident] = {}

    def update(self, incidents: Sequence[Incident]) -> None:
        before, self._open = self._open, {each.id: each for each in incidents}
        for id_ in before.keys() - self._open.keys():
            _info("incident over", incident=id_, subject=before[id_].subject)
        for each in incidents:
            if each.id not in before:
                first = each.problems[0]
                fields = {"incident": each.id, "code": first.code, "place": first.place or first.source}
                log.warning("%s needs attention", each.subject, extra={"fields": {**fields, "row": first.row}})


def internal_error(error: Exception) -> Problem:
    """Logs a fault of edibatch's own, and returns a problem without its message, which may quote a document."""
    log.error("internal error", exc_info=error)
    remedy = "`edibatch run` or `edibatch check` shows the details. Please report them."
    return Problem("internal-error", f"edibatch failed with {type(error).__name__}", remedy)


def _info(message: str, **fields: object) -> None:
    log.info(message, extra={"fields": fields})
