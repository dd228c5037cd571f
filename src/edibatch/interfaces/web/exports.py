"""Files that the API and the console hand out: an interchange's bytes, and searches as CSV."""

from __future__ import annotations

import csv
import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, tzinfo
from typing import TypeVar
from urllib.parse import quote

from starlette.responses import Response, StreamingResponse

from edibatch.interfaces.python import Workspace
from edibatch.interfaces.web.searches import AuditSearch
from edibatch.reports.audit import AuditEvent
from edibatch.reports.documents import Document, Selection
from edibatch.reports.interchanges import File
from edibatch.reports.paging import Page

T = TypeVar("T")

_AT_ONCE = 5000
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
_DOCUMENT_COLUMNS = (
    "key",
    "type",
    "map",
    "partner",
    "batch",
    "state",
    "received_at",
    "control_number",
    "codes",
    "problems",
    "direction",
    "references",
)
_AUDIT_COLUMNS = ("at", "actor", "action", "detail", "documents")


def download(workspace: Workspace, interchange_id: int) -> Response:
    return _as_download(workspace.download(interchange_id))


def download_received(workspace: Workspace, document_id: int) -> Response:
    return _as_download(workspace.download_received(document_id))


def _as_download(file: File) -> Response:
    return Response(file.content, media_type="application/octet-stream", headers=_attachment(file.name))


def documents(workspace: Workspace, selection: Selection) -> Response:
    reports = workspace.reports

    def read(before: int | None) -> Page[Document]:
        return reports.documents(replace(selection, before=before), _AT_ONCE)

    def cells(each: Document) -> Sequence[str | None]:
        codes = " ".join(dict.fromkeys(problem.code for problem in each.problems))
        messages = "; ".join(problem.message for problem in each.problems)
        received = _local(each.received_at, reports.zone)
        return [
            each.key,
            each.type,
            each.map,
            each.partner,
            each.batch,
            each.state,
            received,
            each.control_number,
            codes,
            messages,
            each.direction,
            "; ".join(dict.fromkeys(reference.value for reference in each.references)),
        ]

    return _export(workspace, "documents", _DOCUMENT_COLUMNS, read, selection.before, cells)


def audit(workspace: Workspace, search: AuditSearch) -> Response:
    reports = workspace.reports
    selection = search.selection(reports.zone)

    def read(before: int | None) -> Page[AuditEvent]:
        return reports.audit(replace(selection, before=before), _AT_ONCE)

    def cells(each: AuditEvent) -> Sequence[str | None]:
        reached = "; ".join(copy.label for copy in each.documents)
        return [_local(each.at, reports.zone), each.actor, each.action, each.detail, reached]

    return _export(workspace, "audit", _AUDIT_COLUMNS, read, search.before, cells)


def _export(
    workspace: Workspace,
    name: str,
    columns: Sequence[str],
    read: Callable[[int | None], Page[T]],
    before: int | None,
    cells: Callable[[T], Sequence[str | None]],
) -> Response:
    """Streams every page of a search, in constant memory."""
    first = read(before)  # A mistake in the search must come before the status line has gone.
    workspace.record("export", f"{name} as CSV")

    def content() -> Iterator[str]:
        # Without the byte-order mark, Excel would read the file in the machine's own code page.
        yield "\ufeff" + _csv([columns])
        page = first
        yield _csv(map(cells, page.items))
        while page.next:
            page = read(page.next)
            yield _csv(map(cells, page.items))

    return StreamingResponse(content(), media_type="text/csv", headers=_attachment(f"{name}.csv"))


def _attachment(name: str) -> dict[str, str]:
    encoded = quote(name, safe="")
    parameter = f'filename="{name}"' if encoded == name else f"filename*=UTF-8''{encoded}"
    return {"Content-Disposition": f"attachment; {parameter}"}


def _local(moment: datetime, zone: tzinfo) -> str:
    return moment.astimezone(zone).isoformat(timespec="seconds")


def _csv(rows: Iterable[Sequence[str | None]]) -> str:
    text = io.StringIO()
    # All quoted, so that a spreadsheet set to semicolons does not start a new cell inside a message.
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows([_escape_formula(cell or "") for cell in row] for row in rows)
    return text.getvalue()


def _escape_formula(text: str) -> str:
    """Puts an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if text.lstrip(" ").startswith(_FORMULA_STARTS) else text
