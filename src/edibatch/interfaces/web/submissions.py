"""Posted files. Those that come while a transaction is being written share the next one, and so its fsync."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from urllib.parse import parse_qsl, unquote

from starlette.datastructures import FormData
from starlette.requests import Request

from edibatch.commands.results import Outcome, PartlyDone, Received, Upload, log_outcome
from edibatch.commands.submit import merged_properties, upload_name
from edibatch.core.problems import ConfigError, Problem, UsageError
from edibatch.interfaces.python import Workspace

_Result = Outcome | Exception


class Submissions:
    """Commits posted files, those of several requests together. It belongs to one event loop."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._waiting: list[tuple[Sequence[Upload], asyncio.Future[_Result]]] = []
        self._writer: asyncio.Task[None] | None = None
        self._thread = ThreadPoolExecutor(1, "submissions")

    async def submit(self, uploads: Sequence[Upload]) -> Outcome:
        """Returns once they are committed, with what became of these files alone."""
        future: asyncio.Future[_Result] = asyncio.get_running_loop().create_future()
        self._waiting.append((uploads, future))
        if self._writer is None or self._writer.done():
            self._writer = asyncio.create_task(self._write())
        if isinstance(result := await future, Exception):
            raise result
        return result.checked()

    async def _write(self) -> None:
        loop = asyncio.get_running_loop()
        while self._waiting:
            taken, self._waiting = self._waiting, []
            results = await loop.run_in_executor(self._thread, self._commit, [uploads for uploads, _ in taken])
            for (_, future), result in zip(taken, results, strict=True):
                if not future.cancelled():
                    future.set_result(result)

    def _commit(self, requests: Sequence[Sequence[Upload]]) -> list[_Result]:
        try:
            whole = self._workspace.submit(upload for uploads in requests for upload in uploads)
        except PartlyDone as error:
            whole = error.outcome
        except Exception as error:
            # One request's mistake must not fail its neighbours. Taking a file in twice sends nothing twice.
            if len(requests) > 1 and isinstance(error, UsageError | ConfigError):
                return [result for uploads in requests for result in self._commit([uploads])]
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
        name = upload_name(unquote(request.headers.get("x-file-name", "")))
        return [Upload(name, await request.body(), merged_properties(pairs), actor)]
    async with request.form() as form:
        pairs += [(name, value) for name, value in form.multi_items() if isinstance(value, str)]
        return await form_uploads(form, pairs, actor)


async def form_uploads(form: FormData, pairs: Iterable[tuple[str, str]], actor: str) -> list[Upload]:
    given = merged_properties(pairs)
    files = [value for _, value in form.multi_items() if not isinstance(value, str)]
    if not files:
        raise UsageError(Problem("bad-request", "the form holds no file", "With curl, write -F file=@orders.edi."))
    return [Upload(upload_name(file.filename or ""), await file.read(), given, actor) for file in files]
