"""Parts that the descriptions of several results share."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from edibatch.core.problems import Problem

if TYPE_CHECKING:
    from edibatch.inbound.tally import NotTaken
    from edibatch.outbound.intake.admission import Suspension
    from edibatch.reports.documents import Document

_REFERENCES = 5
SHOWN = 20
"""How many documents or files are named before the rest are counted."""


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    cells = [header, *(["-" if cell is None else str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def faults(documents: Sequence[Suspension] | Sequence[Document] | Sequence[NotTaken], total: int) -> Iterator[str]:
    """The problems of the first of `total` documents, and a count of the rest."""
    for each in documents:
        yield from (problem.describe(subject(each)) for problem in each.problems)
    if total > len(documents):
        yield f"... and {total - len(documents):,} more."


def subject(each: Suspension | Document | NotTaken) -> str:
    way = "from" if getattr(each, "direction", None) == "inbound" else "for"
    return f"{each.type or 'document'} {each.key}" + (f" {way} {each.partner}" if each.partner else "")


def indented(problems: Iterable[Problem]) -> Iterator[str]:
    return (f"  {line}" for problem in problems for line in problem.describe().split("\n"))


def timestamp(moment: datetime | None) -> str | None:
    return f"{moment:%Y-%m-%d %H:%M:%S %Z}" if moment else None


def references_text(document: Document) -> str:
    """A document's first few references, as `BIG02 1001, BIG04 PO-7`."""
    from edibatch.edi.notation import printable  # Here, since --help needs this module and none of `edi`.

    shown = [printable(f"{each.name} {each.value}") for each in document.references[:_REFERENCES]]
    more = len(document.references) - len(shown)
    return ", ".join(shown) + (f" and {more:,} more" if more else "")
