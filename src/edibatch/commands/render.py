"""`render`: a map's documents, checked and written without an envelope. It changes no ledger."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from io import BytesIO
from pathlib import Path
from typing import Annotated, BinaryIO

from edibatch import edi
from edibatch.commands.base import Argument, Command, Option
from edibatch.commands.context import Context
from edibatch.commands.options import map_names, partner_names
from edibatch.commands.render_rows import render_rows
from edibatch.commands.wording import SHOWN, faults
from edibatch.config import Configuration
from edibatch.core.columns import concatenate, group_indexes, take
from edibatch.core.documents import REPETITION, Chunk
from edibatch.core.json_output import counted
from edibatch.core.names import Names
from edibatch.core.problems import InputError, Problem, UsageError
from edibatch.core.progress import Progress
from edibatch.data.mapping.model import Map, Segment, walk
from edibatch.data.mapping.renderer import Renderer
from edibatch.data.mapping.template import Separator
from edibatch.edi.marks import outlines_of
from edibatch.edi.tolerance import Tolerance
from edibatch.outbound.intake.admission import Suspension
from edibatch.outbound.intake.checks import DocumentCheck, find_faults
from edibatch.outbound.intake.reading import opened
from edibatch.outbound.release.combining import Combiner
from edibatch.outbound.routing.properties import PARTNER


@dataclass
class Rendering:
    documents: int = 0
    """Those written. One with a fault is left out."""
    faulty: list[Suspension] = field(default_factory=list)
    content: bytes | None = None
    """What was written, if no output was given."""
    differences: list[edi.Difference] | None = None
    rows: dict[str, list[dict[str, str | None]]] | None = None
    """Of an inbound map, by table, if no output was given."""

    @property
    def exit_status(self) -> int:
        return 1 if self.faulty or self.differences else 0


@dataclass(frozen=True)
class Render(Command[Rendering]):
    """It stores nothing and draws no numbers."""

    example = "render purchase-order --partner acme -o orders.edi"

    map: Annotated[str, Argument(complete=map_names)]
    partner: Annotated[
        str | None,
        Option("Only this partner's documents, with its delimiters and schemas.", "NAME", complete=partner_names),
    ] = None
    output: Annotated[
        Path | BinaryIO | None,
        Option("A file, in place of standard output.", "FILE", flag="-o --output", type=Path | None),
    ] = None
    against: Annotated[Path | None, Option("Show the differences from what another system sent.")] = None
    tables: Mapping[str, object] = field(default_factory=dict)
    input: Annotated[Path | None, Option("For an inbound map: the file whose rows to show.")] = None

    def run(self, context: Context) -> Rendering:
        configuration, kept = context.runtime.configuration(), BytesIO()
        configuration.require("map", self.map, {**configuration.maps, **configuration.inbound_maps})
        is_inbound = self.map in configuration.inbound_maps
        if is_inbound != bool(self.input) or (is_inbound and self.against):
            message = f"map {self.map} is {'inbound' if is_inbound else 'outbound'}"
            remedy = "An inbound map needs --input, with a partner's file. Only an outbound one takes --against."
            raise UsageError(Problem("usage", message, remedy))
        if configuration.received.tables:
            context.runtime.ledger()  # Received sources are read from it.
        with _replacing(self.output) if isinstance(self.output, Path) else nullcontext(self.output or kept) as file:
            if self.input:
                rendering = self._write_rows(configuration, self.input, file, context.now())
            else:
                documents = _MapWriter(configuration, self.map, self.partner)
                rendering = documents.write(file, self.tables, self.against, context.now(), context.progress)
        rendering.content = None if self.output or self.against else kept.getvalue()
        return rendering

    def _write_rows(self, configuration: Configuration, path: Path, output: BinaryIO, now: datetime) -> Rendering:
        partner = self.partner and configuration.require("partner", self.partner, configuration.settings.partners)
        rows = render_rows(configuration, configuration.inbound_maps[self.map], path, partner, now)
        for text in rows.text():
            output.write(text.encode())
        return Rendering(sum(map(len, rows.parts)), rows.faulty, rows=None if self.output else rows.records())

    def describe(self, result: Rendering) -> Iterator[str]:
        yield from faults(result.faulty[:SHOWN], len(result.faulty))
        yield from (each.describe() for each in result.differences or ())
        left_out = f", {len(result.faulty):,} left out for faults" if result.faulty else ""
        compared = "" if result.differences is None else f", {counted(len(result.differences), 'difference')}"
        yield f"{counted(result.documents, 'document')} rendered{left_out}{compared}."


class _MapWriter:
    """Writes an outbound map's documents for one partner, or for none."""

    def __init__(self, configuration: Configuration, name: str, partner: str | None) -> None:
        partners, each = (
            configuration.settings.partners,
            configuration.maps[configuration.require("map", name, configuration.maps)],
        )
        self._configuration, self._map = configuration, each
        self._partner = partner and configuration.require("partner", partner, partners)
        self._names = Names("partner", {name: settings.party_id for name, settings in partners.items()})
        if partner and partners[partner].standard != each.kind.standard:
            message = (
                f"map {each.name} is {each.kind.standard}, but partner {partner} takes {partners[partner].standard}"
            )
            raise UsageError(Problem("wrong-standard", message, "Name another partner, or none."))
        default = edi.default_writer(each.kind.standard, repetitions=_writes_repetitions(each))
        self._writer = configuration.writers[partner] if partner else default
        self._schemas = partners[partner].schemas if partner else ()
        self._tolerance = partners[partner].tolerance if partner else Tolerance()

    def write(
        self, output: BinaryIO, tables: Mapping[str, object], against: Path | None, now: datetime, progress: Progress
    ) -> Rendering:
        rendering, kept, written = Rendering(), [], 0
        numbering = self._writer.document_numbers
        local_now = now.astimezone(self._configuration.zone())
        with Renderer(self._map, self._configuration.catalog(tables=tables), local_now) as renderer:
            renderer.load()
            checked = (self._checked(chunk, rendering, progress) for chunk in renderer.chunks((), self._names))
            for sets in self._combined(list(checked), rendering, now) if self._map.combine else checked:
                first = numbering.step(numbering.start, written) if numbering else 0
                output.write(self._writer.documents(edi.OutgoingGroup(0, first, sets.kinds, sets.bodies)))
                written += len(sets)
                kept += [sets] if against else []
        if against:
            with opened(against) as theirs:
                rendering.differences = edi.differences(kept, theirs, str(against))
        return rendering

    def _combined(self, chunks: Sequence[Chunk], rendering: Rendering, now: datetime) -> Iterator[Chunk]:
        """The transaction sets that one release of all the documents would make, each under its first one's key."""
        if not chunks:
            return
        documents = concatenate(chunks)
        combiner = Combiner(self._configuration, self._partner, self._writer, now)
        written = combiner.write(documents.kinds, documents.bodies, outlines_of(documents))
        for each in written:
            if each.problems:
                key = documents.keys[each.members[0]]
                rendering.faulty.append(Suspension(key, each.kind.type, self._partner, each.problems))
                rendering.documents -= 1
        good = [each for each in written if not each.problems]
        yield replace(take(documents, [each.members[0] for each in good]), bodies=[each.body for each in good])

    def _checked(self, chunk: Chunk, rendering: Rendering, progress: Progress) -> Chunk:
        """Checks a chunk, and returns its sound documents: ready to write, or with `combine` as they came."""
        checks = []
        for variant, indexes in group_indexes(self._variant_names(chunk)).items():
            if variant is None:
                continue
            whole = chunk.variants[variant] if variant else chunk
            position_of = {key: position for position, key in enumerate(whole.keys)} if variant else {}
            positions = [position_of[chunk.keys[index]] for index in indexes] if variant else indexes
            checks.append(
                (indexes, DocumentCheck(whole, positions, self._writer, self._schemas, tolerance=self._tolerance))
            )
        find_faults(self._configuration, [check for _, check in checks])
        parts, order, faulty = list[Chunk](), list[int](), set[int]()
        for indexes, check in checks:
            rendering.faulty += (
                Suspension(check.documents.keys[at], check.kind.type, self._partner, check.problems[at])
                for at in sorted(check.problems)
            )
            parts.append(
                check.documents if self._map.combine else replace(check.documents, bodies=check.prepared.bodies)
            )
            order += indexes
            faulty.update(indexes[at] for at in check.problems)
        rendering.documents += len(order) - len(faulty)
        progress(self._map.name, len(chunk))
        if len(parts) == 1 and not faulty:
            return parts[0]
        good = [place for place in sorted(range(len(order)), key=order.__getitem__) if order[place] not in faulty]
        return take(concatenate(parts) if parts else chunk, good)

    def _variant_names(self, chunk: Chunk) -> Sequence[str | None]:
        """For each document, the partner whose variant makes it, "" for the map itself, or None if it is another's."""
        addressed = next((chunk.properties[name].values for name in PARTNER if name in chunk.properties), None)
        variant_of: dict[str | None, str | None] = {}
        for value in set(addressed or [None]):
            named: frozenset[str] = frozenset()
            with suppress(InputError):
                named = self._names.resolve("partner", value)
            partner = self._partner or (next(iter(named)) if len(named) == 1 else "")
            anothers = value and self._partner and self._partner not in named
            variant_of[value] = None if anothers else partner if partner in chunk.variants else ""
        return [variant_of[value] for value in addressed] if addressed else [variant_of[None]] * len(chunk)


def _writes_repetitions(each: Map) -> bool:
    templates = (item.template for item in walk([each.root]) if isinstance(item, Segment))
    separators = (part for template in templates for part in template.parts if isinstance(part, Separator))
    return any(separator.character == REPETITION for separator in separators)


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    """Opens a file that takes the place of `path` only if the block succeeds."""
    special = path.exists() and not path.is_file()
    staged = path if special else path.with_name(f".{path.name}.part")
    try:
        with staged.open("wb") as file:
            yield file
        if not special:
            staged.replace(path)
    except OSError as error:
        raise UsageError(Problem("unwritable", f"cannot be written: {error.strerror}", place=str(path))) from None
    finally:
        if not special:
            with suppress(OSError):
                staged.unlink()
