"""The traces of the documents that a selection takes, in either direction."""

from __future__ import annotations

from dataclasses import replace
from itertools import chain

from sqlalchemy import Connection

from edibatch.core.problems import Problem, UsageError
from edibatch.reports.documents import INBOUND, Selection
from edibatch.reports.listing import find
from edibatch.reports.received.trace import trace_received
from edibatch.reports.trace import Trace, trace_copy


def trace(connection: Connection, selection: Selection) -> list[Trace]:
    """Traces each copy that we send and each document that we received.

    After the documents with a key come those that have it as a reference.
    """
    referring = [find(connection, replace(selection, keys=(), reference=key)) for key in selection.keys]
    if not (found := {each.id: each for each in chain(find(connection, selection), *referring)}.values()):
        named = ", ".join(map(str, [*selection.keys, *selection.ids]))
        remedy = "`edibatch documents` lists the keys."
        raise UsageError(Problem("not-found", f"the ledger has no document {named}", remedy))
    return [(trace_received if each.direction == INBOUND else trace_copy)(connection, each) for each in found]
