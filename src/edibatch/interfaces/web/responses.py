"""Results, files and errors as HTTP responses."""

from __future__ import annotations

import csv
import errno
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any
from urllib.parse import quote

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import Response, StreamingResponse

from edibatch.core.json_output import to_json
from edibatch.core.problems import ConfigError, EdibatchError, LedgerError, Problem
from edibatch.interfaces.python import Workspace
from edibatch.reports.documents import Document, Selection

_MISSING = {"not-found", "unknown-delivery"}
_REFUSAL_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 408: {"Connection": "close"}, 503: {"Retry-After": "30"}}
_COLUMNS = ("key", "type", "map", "partner", "batch", "state", "received_at", "control_number", "codes", "problems")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


class Refusal(HTTPException):
    """The request itself is not acceptable, whatever it asks for."""

    def __init__(self, status: int, problem: Problem) -> None:
        super().__init__(status, headers=_REFUSAL_HEADERS.get(status))
        self.problem = problem


def json_response(result: Any, status: int = 200) -> Response:
    """The same JSON as the command's --json."""
    return Response(to_json(result), status, media_type="application/json")


def explain(error: Exception) -> tuple[int, Sequence[Problem]]:
    """The status and the problems that an error is answered with."""
    match error:
        case Refusal():
            return error.status_code, [error.problem]
        case HTTPException(status_code=404):
            return 404, [Problem("not-found", "there is nothing at this address")]
        case HTTPException():
            return error.status_code, [Problem("bad-request", error.detail)]
        case RequestValidationError():
            places = ((".".join(map(str, each["loc"])), each["msg"]) for each in error.errors())
            return 400, [Problem("bad-request", message, place=place) for place, message in places]
        case OSError(errno=errno.ENOSPC | errno.EDQUOT):
            return 503, [temporary_folder_problem(error)]
        case LedgerError():
            return 503, error.problems
        case ConfigError():
            return 409, error.problems
        case EdibatchError():
            return 404 if error.problems[0].code in _MISSING else 400, error.problems
    return 500, [Problem("internal-error", "the request failed unexpectedly", "The server's log says where.")]


def temporary_folder_problem(error: OSError) -> Problem:
    message = f"the server's temporary folder cannot be written: {error.strerror}"
    return Problem("temporary-folder", message, "Make room there, or set TMPDIR to another. Then post again.")


def download(workspace: Workspace, interchange_id: int) -> Response:
    file = workspace.download(interchange_id)
    return Response(file.content, media_type="application/octet-stream", headers=_attachment(file.name))


def export(workspace: Workspace, selection: Selection) -> Response:
    """All that a search finds, as CSV, in constant memory."""
    pages = workspace.reports.pages(selection)
    first = next(pages)  # A mistake in the search must come before the status line has gone.
    workspace.record("export", "documents as CSV")
    rows = (map(_row, page.items) for page in chain([first], pages))
    # Without the byte-order mark, Excel would read the file in the machine's own code page.
    content = chain(["\ufeff"], _csv(chain([[_COLUMNS]], rows)))
    return StreamingResponse(content, media_type="text/csv", headers=_attachment("documents.csv"))


def _attachment(name: str) -> dict[str, str]:
    encoded = quote(name, safe="")
    parameter = f'filename="{name}"' if encoded == name else f"filename*=UTF-8''{encoded}"
    return {"Content-Disposition": f"attachment; {parameter}"}


def _row(each: Document) -> list[str]:
    codes = " ".join(dict.fromkeys(problem.code for problem in each.problems))
    messages = "; ".join(problem.message for problem in each.problems)
    received = each.received_at.isoformat(timespec="seconds")
    cells = (each.key, each.type, each.map, each.partner, each.batch, each.state, received, each.control_number)
    return [_inert(cell or "") for cell in (*cells, codes, messages)]


def _inert(text: str) -> str:
    """A spreadsheet would run what looks like a formula."""
    return f"'{text}" if text.lstrip(" ").startswith(_FORMULA_STARTS) else text


def _csv(parts: Iterable[Iterable[Sequence[str]]]) -> Iterator[str]:
    for rows in parts:
        # All quoted, so that a spreadsheet set to semicolons does not start a new cell inside a message.
        csv.writer(text := io.StringIO(), quoting=csv.QUOTE_ALL).writerows(rows)
        yield text.getvalue()
