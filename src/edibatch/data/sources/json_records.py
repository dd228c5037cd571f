"""Finds the records in JSON, JSON Lines and lists of dicts."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal, InvalidOperation
from itertools import islice
from pathlib import Path
from typing import Any

from edibatch.core import limits
from edibatch.data.sources.flattening import flatten, listed
from edibatch.data.sources.protocol import Request, Rows
from edibatch.data.sources.tables import fold
from edibatch.data.sources.text import BLANK, open_text


def read_json(path: Path, request: Request) -> Rows:
    """A file that several sources read is decoded once, and kept in memory for the others."""
    if path.stat().st_size > limits.JSON_FILE_BYTES:
        message = f"is past the limit of {limits.JSON_FILE_BYTES // limits.MIB} MiB for JSON"
        raise request.error("too-large", message, "Export it as JSON Lines, which may be of any size.")
    if path not in request.decoded:
        request.decoded.clear()
        with open_text(path, request) as file:
            request.decoded[path] = _decode(file.read(), request)
    return read_objects(request.decoded[path] if len(request.family) > 1 else request.decoded.pop(path), request)


def read_json_lines(path: Path, request: Request) -> Rows:
    def records() -> Iterator[tuple[int, Any]]:
        steps = _steps(request)
        with open_text(path, request) as file:
            for number, line in islice(enumerate(file, 1), request.file_settings.skip, None):
                if not line.strip(BLANK):
                    yield number, None
                    continue
                for record in _top_level(_decode(line, request, number), steps, request):
                    yield number, record

    return flatten(records(), request)


def read_objects(data: Any, request: Request) -> Rows:
    return flatten(enumerate(_top_level(data, _steps(request), request), 1), request)


def _object_without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(fields := dict(pairs)) < len(pairs):
        [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
        raise ValueError(f'an object has the field "{name}" twice')
    return fields


DECODING: dict[str, Any] = {
    "parse_float": Decimal,
    "parse_constant": Decimal,
    "object_pairs_hook": _object_without_repeats,
}
"""For any JSON that holds rows: numbers keep every digit, and a repeated field is refused."""
_DECODER = json.JSONDecoder(**DECODING)


def _decode(text: str, request: Request, line: int | None = None) -> Any:
    """Decodes a whole file, or with `line` one line of JSON Lines."""
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        remedy = "Correct the file."
        if line is None and error.msg == "Extra data":
            remedy = "For one record on each line, set `format: jsonl`."
        elif line and text.strip() in ("[", "{"):
            remedy = "If records take several lines each, set `format: json`."
        elif not text.strip():
            remedy = "The file is empty. Export it again; with no rows, it holds []."
        message = f"not valid JSON at column {error.colno}: {error.msg}"
        raise request.error("bad-json", message, remedy, line or error.lineno) from None
    except ValueError as error:
        raise request.error("bad-json", str(error), "Correct the file.", line) from None
    except (RecursionError, InvalidOperation):
        raise request.error(
            "too-large", "is nested too deeply, or has an endless number", "Correct the file.", line
        ) from None


def _steps(request: Request) -> list[str]:
    """The field names in the source's `array`, such as `data.orders`."""
    return request.file_settings.array.split(".") if request.file_settings.array else []


def _top_level(data: Any, steps: Sequence[str], request: Request) -> Sequence[Any]:
    """The records that these field names lead to."""
    for step in steps:
        fields = {fold(str(name)): value for name, value in data.items()} if isinstance(data, Mapping) else {}
        if fold(step) not in fields:
            raise request.error("missing-column", f"has no field `{step}`", "Correct the source's `array`.")
        data = fields[fold(step)]
    return listed(data)
