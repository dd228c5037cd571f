"""Results and errors as HTTP responses."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import Response

from edibatch.core.json_output import to_json
from edibatch.core.problems import ConfigError, EdibatchError, LedgerError, Problem
from edibatch.core.scratch import TemporaryFolderFull, is_out_of_room

NO_TOKEN: dict[str, Any] = {"security": []}
"""Tells OpenAPI that a route is open to anyone."""

_MISSING = {"not-found", "unknown-delivery"}
_REFUSAL_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 408: {"Connection": "close"}, 503: {"Retry-After": "30"}}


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
        case OSError() if is_out_of_room(error):
            return 503, TemporaryFolderFull().problems
        case EdibatchError() if error.problems[0].code == TemporaryFolderFull().problems[0].code:
            return 503, error.problems  # By its code, since it may be one of an outcome's errors.
        case LedgerError():
            return 503, error.problems
        case ConfigError():
            return 409, error.problems
        case EdibatchError():
            return 404 if error.problems[0].code in _MISSING else 400, error.problems
    return 500, [Problem("internal-error", "the request failed unexpectedly", "The server's log says where.")]
