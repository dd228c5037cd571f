"""`trace`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

from edibatch.commands.base import Argument, Command, Route
from edibatch.commands.context import Context
from edibatch.commands.options import OfMap, OfPartner, Word
from edibatch.commands.wording import indented, references_text, subject, timestamp
from edibatch.core.json_output import counted
from edibatch.reports.documents import Selection
from edibatch.reports.trace import Trace
from edibatch.reports.traces import trace


@dataclass(frozen=True)
class ShowTrace(Command[list[Trace]]):
    example = "trace 10442"
    routes = (Route("GET", "/trace/{key:path}"),)

    key: Annotated[Word, Argument()]
    partner: OfPartner = None
    map: OfMap = None

    def run(self, context: Context) -> list[Trace]:
        with context.runtime.ledger().read() as connection:
            return trace(connection, Selection([self.key], partner=self.partner, map=self.map))

    def describe(self, result: list[Trace]) -> Iterator[str]:
        for index, each in enumerate(result):
            document = each.document
            made_by = f" (map {document.map})" if document.map else ""
            if index:
                yield ""
            yield f"{subject(document)}{made_by}: {document.state}"
            yield from indented(document.problems)
            if document.references:
                yield f"  references: {references_text(document)}"
            yield from (f"  {timestamp(step.at)}  {step.what:<12}  {step.detail}".rstrip() for step in each.timeline)
            yield from (
                f"  {sent.name} is {sent.state} at port {sent.port}"
                for sent in each.deliveries
                if not sent.delivered_at
            )
            yield from (f"    {segment}" for segment in each.segments)
            yield from (f"  {counted(len(rows), 'row')} in {table}" for table, rows in (each.rows or {}).items())
