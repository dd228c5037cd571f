"""The log of `serve`: one line for each event, on standard error."""

from __future__ import annotations

import json
import logging
from datetime import UTC, datetime
from typing import Any


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        entry = {"time": time, "level": record.levelname.lower(), "message": record.getMessage(), **_fields(record)}
        return json.dumps(entry, default=str)


class TextFormatter(logging.Formatter):
    """Writes `name=value` pairs. Values are quoted as in JSON, so that none can start a line of its own."""

    def format(self, record: logging.LogRecord) -> str:
        fields = (f"{name}={json.dumps(value, default=str)}" for name, value in _fields(record).items())
        message = json.dumps(record.getMessage())[1:-1]
        return " ".join([self.formatTime(record, "%Y-%m-%d %H:%M:%S"), f"{record.levelname:<7}", message, *fields])


def _fields(record: logging.LogRecord) -> dict[str, Any]:
    fields = {name: value for name, value in getattr(record, "fields", {}).items() if value is not None}
    if record.exc_info and record.exc_info[0]:  # Its message may quote a document.
        fields["error"] = record.exc_info[0].__name__
    return fields


def configure(as_json: bool) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter() if as_json else TextFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("edibatch").setLevel(logging.INFO)
