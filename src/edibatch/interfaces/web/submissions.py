"""Posted files. Those that come while a transaction is being written share the next one, and so its fsync."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from urllib.parse import parse_qsl, unquote

from starlette.datastructures import FormData
from starlette.requests import Request

from edibatch.core.problems import ConfigError, Problem, UsageError
from edibatch.edi.syntax.notation import printable
from edibatch.interfaces.python import Workspace
from edibatch.outbound.intake.uploads import Received, Upload
from edibatch.outbound.routing.properties import canonical
from edibatch.runtime.logs import log_outcome
from edibatch.runtime.outcome import Outcome, PartlyDone

_NAME_CHARACTERS = 200
_LINGER_SECONDS = 0.008

_Answer = Outcome | Exception


class Submissions:
    """Belongs to one event loop."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._waiting: list[tuple[Sequence[Upload], asyncio.Future[_Answer]]] = []
        self._writer: asyncio.Task[None] | None = None
        self._thread = ThreadPoolExecutor(1, "submissions")
        self._clients = 0
        """How many requests were in hand when the last transaction ended."""
        self._all_here = asyncio.Event()

    async def submit(self, uploads: Sequence[Upload]) -> Outcome:
        """Returns once they are committed, with what became of these files alone."""
        future: asyncio.Future[_Answer] = asyncio.get_running_loop().create_future()
        self._waiting.append((uploads, future))
        if len(self._waiting) >= self._clients:
            self._all_here.set()
        if self._writer is None or self._writer.done():
            self._writer = asyncio.create_task(self._write())
        if isinstance(answer := await future, Exception):
            raise answer
        return answer.checked()

    async def _write(self) -> None:
        loop = asyncio.get_running_loop()
        while self._waiting:
            await self._linger()
            taken, self._waiting = self._waiting, []
            answers = await loop.run_in_executor(self._thread, self._commit, [uploads for uploads, _ in taken])
            for (_, future), answer in zip(taken, answers, strict=True):
                if not future.cancelled():
                    future.set_result(answer)
            self._clients = len(taken) + len(self._waiting)

    async def _linger(self) -> None:
        """Busy clients that were just answered are about to post again, and one transaction is cheaper than two."""
        self._all_here.clear()
        if len(self._waiting) < self._clients:
            with suppress(TimeoutError):
                async with asyncio.timeout(_LINGER_SECONDS):
                    await self._all_here.wait()

    def _commit(self, requests: Sequence[Sequence[Upload]]) -> list[_Answer]:
        try:
            whole = self._workspace.submit(upload for uploads in requests for upload in uploads)
        except PartlyDone as error:
            whole = error.outcome
        except Exception as error:
            # One request's mistake must not fail its neighbours. Taking a file in twice sends nothing twice.
            if len(requests) > 1 and isinstance(error, UsageError | ConfigError):
                return [answer for uploads in requests for answer in self._commit([uploads])]
            return [error] * len(requests)
        log_outcome(Outcome(whole.documents))
        files = iter(whole.files)
        return [_outcome(islice(files, len(uploads))) for uploads in requests]


def _outcome(files: Iterable[Received]) -> Outcome:
    outcome = Outcome()
    for file in files:
        outcome.add_file(file)
        outcome.documents.accepted += file.copies.accepted
        outcome.documents.suspended += file.copies.suspended
        outcome.documents.skipped += file.copies.skipped
        outcome.documents.suspensions += file.copies.suspensions
    return outcome


async def read_uploads(request: Request, actor: str) -> list[Upload]:
    """A form's files, or else the body itself, whatever its content type says."""
    pairs = parse_qsl(request.scope["query_string"].decode(errors="replace"), keep_blank_values=True)
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        name = _file_name(unquote(request.headers.get("x-file-name", "")))
        return [Upload(name, await request.body(), _properties(pairs), actor)]
    async with request.form() as form:
        pairs += [(name, value) for name, value in form.multi_items() if isinstance(value, str)]
        return await form_uploads(form, pairs, actor)


async def form_uploads(form: FormData, pairs: Iterable[tuple[str, str]], actor: str) -> list[Upload]:
    given = _properties(pairs)
    files = [value for _, value in form.multi_items() if not isinstance(value, str)]
    if not files:
        raise UsageError(Problem("bad-request", "the form holds no file", "With curl, write -F file=@orders.edi."))
    return [Upload(_file_name(file.filename or ""), await file.read(), given, actor) for file in files]


def _properties(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    given: dict[str, str] = {}
    for name, value in pairs:
        if name == "set":
            if "=" not in value:
                raise UsageError(Problem("bad-request", "`set` takes NAME=VALUE", "Write ?set=partner=acme."))
            name, value = value.split("=", 1)
        if canonical(name) == "inbox":
            message = "a request cannot say that it came through an inbox"
            raise UsageError(Problem("unknown-name", message, "Set `partner` or `batch`, or a property of your own."))
        if given.setdefault(canonical(name), value) != value:
            remedy = "Give it once. Several partners or batches are separated by spaces."
            raise UsageError(Problem("bad-request", f"the property {name} has two values", remedy))
    return given


def _file_name(given: str) -> str:
    """Only ever a label."""
    return printable(given.replace("\\", "/").rpartition("/")[2])[:_NAME_CHARACTERS] or "request"
