"""`submit`, and its counterpart for rows. The next pass releases and delivers what they take in."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated

from edibatch.commands.base import Argument, Option
from edibatch.commands.context import Context
from edibatch.commands.pass_command import PassCommand
from edibatch.config import Configuration
from edibatch.core.json_output import counted
from edibatch.core.problems import InputError, Problem, UsageError, suggestion
from edibatch.data.sources.json_records import DECODING
from edibatch.edi.notation import printable
from edibatch.ledger.active_config import StaleConfiguration
from edibatch.outbound.intake.feeds import Feed
from edibatch.outbound.intake.files import FileIntake
from edibatch.outbound.intake.map_runs import has_rows
from edibatch.outbound.intake.uploads import Upload
from edibatch.outbound.routing import properties
from edibatch.runtime.outcome import Outcome

_NAME_CHARACTERS = 200


@dataclass(frozen=True)
class Submit(PassCommand):
    """The next pass releases and delivers them."""

    example = "submit orders.edi --set partner=acme"

    files: Annotated[Sequence[str | os.PathLike[str] | Upload], Argument(metavar="FILE...", type=Sequence[Path])]
    set: Annotated[Mapping[str, object], Option("A property of its documents.", "NAME=VALUE")] = field(
        default_factory=dict
    )

    def run(self, context: Context) -> Outcome:
        return _retried_after_reload(lambda: self._take(context))

    def _take(self, context: Context) -> Outcome:
        work = context.start_pass("store")
        uploads = []
        for file in self.files:
            upload = file if isinstance(file, Upload) else Upload(str(file), Path(file))
            given = _as_text({**self.set, **upload.properties})
            uploads.append(replace(upload, properties=given, actor=upload.actor or context.actor))
        _check_declared(work.configuration, {name for upload in uploads for name in upload.properties})
        for received in FileIntake(work.ledger, work.admission, work.now, context.progress).take(uploads):
            work.outcome.add_file(received)
        context.runtime.arrived.set()
        return work.outcome.checked()


@dataclass(frozen=True)
class SubmitRows(PassCommand):
    map: str
    rows: Mapping[str, object] | Sequence[object]
    """Those of the map's `for_each` source, or tables by the names of its sources."""

    def run(self, context: Context) -> Outcome:
        return _retried_after_reload(lambda: self._take(context))

    def _take(self, context: Context) -> Outcome:
        work = context.start_pass("store")
        maps = work.configuration.maps
        chosen = maps[work.configuration.require("map", self.map, maps)]
        tables = self.rows if isinstance(self.rows, Mapping) else {chosen.for_each: self.rows}
        if unknown := tables.keys() - chosen.sources:
            message = f"map {self.map} makes no documents from a source named {min(unknown)}"
            raise UsageError(Problem("unknown-source", message, suggestion(min(unknown), chosen.sources)))
        if not has_rows(work.configuration, chosen, Feed(tables)):
            message = f"map {self.map} also needs the rows of {' and '.join(sorted(chosen.sources - tables.keys()))}"
            raise UsageError(Problem("usage", message, "Give each source's rows under its name."))
        while not work.read_map(chosen, work.record_maps(), Feed(tables)):
            pass  # Another worker took the map over, but not these rows.
        result = "refused" if work.outcome.errors else counted(work.outcome.documents.total, "document")
        context.record("submit", f"rows for map {self.map}: {result}")
        context.runtime.arrived.set()
        return work.outcome.checked()


def merged_properties(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """The properties that a request gives its files, by their canonical names. `set` holds a NAME=VALUE."""
    given: dict[str, str] = {}
    for name, value in pairs:
        if name == "set":
            if "=" not in value:
                raise UsageError(Problem("bad-request", "`set` takes NAME=VALUE", "Write ?set=partner=acme."))
            name, value = value.split("=", 1)
        if properties.canonical(name) == "inbox":
            message = "a request cannot say that it came through an inbox"
            raise UsageError(Problem("unknown-name", message, "Set `partner` or `batch`, or a property of your own."))
        if given.setdefault(properties.canonical(name), value) != value:
            remedy = "Give it once. Several partners or batches are separated by spaces."
            raise UsageError(Problem("bad-request", f"the property {name} has two values", remedy))
    return given


def upload_name(given: str) -> str:
    """The name that a request gave its file, as a label for traces and the audit trail. It is never a path."""
    return printable(given.replace("\\", "/").rpartition("/")[2])[:_NAME_CHARACTERS] or "request"


def decode_rows(body: bytes) -> Mapping[str, object] | Sequence[object]:
    """JSON rows, as SubmitRows takes them. Numbers keep every digit."""
    remedy = 'Send [{"column": "value"}, ...], or {"source": [...], ...}.'
    try:
        rows: Mapping[str, object] | Sequence[object] = json.loads(body, **DECODING)
    except ValueError as error:
        raise InputError(Problem("bad-json", f"the body is not valid JSON: {error}", remedy)) from None
    except (ArithmeticError, RecursionError):
        raise InputError(Problem("bad-json", "the body is nested too deeply, or has an endless number")) from None
    tables = rows.values() if isinstance(rows, dict) else [rows]
    if not tables or not all(isinstance(each, list) and all(isinstance(row, dict) for row in each) for each in tables):
        raise InputError(Problem("bad-json", "the body does not hold rows", remedy))
    return rows


def _retried_after_reload(take: Callable[[], Outcome]) -> Outcome:
    """Tries once more if an edit came into force in the middle. What was stored before it is not stored twice."""
    try:
        return take()
    except StaleConfiguration:
        return take()


def _as_text(given: Mapping[str, object]) -> dict[str, str]:
    return {name: str(value).lower() if isinstance(value, bool) else str(value) for name, value in given.items()}


def _check_declared(configuration: Configuration, names: Collection[str]) -> None:
    if not names:
        return
    settable = properties.document_types(configuration).keys() - {*properties.GIVEN}
    for name in sorted(names):
        if properties.canonical(name) not in {"inbox", *settable}:
            remedy = f"{suggestion(name, settable)} To declare one, list it under `properties` in edibatch.yaml."
            raise UsageError(Problem("unknown-name", f"{name} is not a property that can be set", remedy))
