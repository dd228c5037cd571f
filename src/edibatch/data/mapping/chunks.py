"""Runs a compiled map on one chunk's rows."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from edibatch.core import limits
from edibatch.core.columns import in_order, joined, transposed
from edibatch.core.documents import ELEMENT, Chunk, DocumentType, Origin, Property
from edibatch.core.names import Names
from edibatch.core.problems import Problem
from edibatch.data.expression import faults
from edibatch.data.expression.connection import complaint, fetch_with_room, literal
from edibatch.data.expression.query import select
from edibatch.data.expression.values import NULL, Context, Site, Value
from edibatch.data.mapping.model import GROUP_RECEIVER, GROUP_SENDER
from edibatch.data.mapping.partition import Selection
from edibatch.data.mapping.partner_values import PARTNER
from edibatch.data.mapping.program import Body, Program
from edibatch.data.mapping.sending import SEND_NUMBER
from edibatch.data.mapping.total_rows import with_advice
from edibatch.data.mapping.unique_values import read_unique, unique_outputs
from edibatch.edi.marks import OUTLINE
from edibatch.edi.schema.long_body import split_body

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_FAILED = Problem("expression-failed", "the document cannot be made: {value}", "Correct its rows and run again.")
_OWN_BLOCK = Problem(
    "own-block",
    "the document must write exactly one own block, with at least one segment",
    "Make the `when` of each own block exclude the others, and let one of them always hold.",
)

Columns = list[list[Any]]
Choice = Callable[[Sequence[str], Mapping[str, Sequence[int]]], Sequence[str]]
"""Given the keys of some documents and their fingerprints by reading, the keys of those to make."""


@dataclass(frozen=True, slots=True)
class ChunkMaker:
    connection: DuckDBPyConnection
    program: Program
    fingerprints: Mapping[str, str]
    """SQL, by reading."""
    partner_names: Names
    send_number: int = 1
    partner: str | None = None
    """Whose values `partner_value` gives, whichever partners the documents name."""

    def narrowed(self, selections: Sequence[Selection], keys: Collection[str], test: str) -> list[Selection]:
        """The selections with only the documents whose key is IN, or NOT IN, `keys`. One that has none is left out."""
        join, table = self.program.root.join, f"_keys_{uuid4().hex}"
        self.connection.execute(f"CREATE TABLE {table} AS {listed(keys)}")
        condition = f"{self.program.key_sql} {test} (FROM {table})"
        narrowed = [{**each, join: f"(FROM {each[join]} WHERE {condition})"} for each in selections]
        return [each for each in narrowed if fetch_with_room(self.connection, f"SELECT 1 FROM {each[join]} LIMIT 1")]

    def make(self, selection: Selection, only: Sequence[str] | None = None) -> Chunk | None:
        """None if the map's `where` leaves no document. Those with the keys in `only` are made whatever it says."""
        program = self.program
        assert program.root.row
        safe = [program.key, program.root.row.number, *self.fingerprints.values()]
        computed = [*program.properties.values(), *unique_outputs(program.body)]
        _, faulty, texts, keys, numbers, *others = self._documents(
            selection, only, program.body.text, safe, computed, filtered=only is None
        )
        if not keys:
            return None
        bodies, problems, outlines = self._finish(program.body, texts, faulty, numbers)
        values = zip(program.properties, others[len(self.fingerprints) :], strict=False)
        properties = {name: Property(each, program.property_types.get(name, "text")) for name, each in values}
        chunk = Chunk(
            keys=keys,
            kinds=_kinds(program.body.kind, properties, len(keys)),
            bodies=bodies,
            source=program.root.row.source,
            rows=numbers,
            properties=properties | outlines,
            problems=problems,
            fingerprints=dict(zip(self.fingerprints, others, strict=False)),
            origins=partial(self._origins, selection, program.body, keys),
            advice=partial(with_advice, program.tables),
            remake=partial(self._remake, selection),
            unique_values=read_unique(program, program.body, keys, others),
        )
        variants = {
            partner: replace(self, partner=partner)._variant(selection, chunk, partner)
            for partner in self._apart(chunk)
        }
        return replace(chunk, variants={partner: variant for partner, variant in variants.items() if variant})

    def make_chosen(self, selection: Selection, choose: Choice) -> Chunk | None:
        """As `make`, but it first fetches only keys and fingerprints, which costs a third of what bodies do."""
        _, _, _, keys, *fingerprints = self._documents(
            selection, None, "''", [self.program.key, *self.fingerprints.values()], []
        )
        if not keys or not (chosen := choose(keys, dict(zip(self.fingerprints, fingerprints, strict=True)))):
            return None
        return self.make(selection, chosen if len(chosen) < len(keys) else None)

    def _remake(self, selection: Selection, keys: Sequence[str], send_number: int) -> Chunk:
        chunk = replace(self, send_number=send_number).make(selection, keys)
        assert chunk, "the keys are of this selection"
        return chunk

    def _apart(self, chunk: Chunk) -> list[str]:
        """The partners whose documents are made again: by their variant, or to give them their own values."""
        map = self.program.map
        if not (addressed := chunk.properties.get(PARTNER)):
            return list(map.variants) if map.only_partner else map.varies_for
        texts = set(addressed.values) if map.partners else ()
        others = [text for text in texts if text and text.strip().lower() not in map.partner_words]
        return [each for each in map.varies_for if each in map.variants or self._naming(each, others)]

    def _naming(self, partner: str, texts: Iterable[str | None]) -> set[str]:
        """Those values of the `partner` property that name this partner, alone or among others."""
        return {text for text in texts if text and partner in self.partner_names.named(text)}

    def _variant(self, selection: Selection, base: Chunk, partner: str) -> Chunk | None:
        body, chosen = self.program.variants.get(partner, self.program.body), [True] * len(base)
        if addressed := base.properties.get(PARTNER):
            matching = self._naming(partner, set(addressed.values))
            chosen = [text in matching for text in addressed.values]
        if not (keys := list(compress(base.keys, chosen))):
            return None
        numbers = list(compress(base.rows, chosen))
        _, faulty, texts, made, *others = self._documents(
            selection, keys, body.text, [self.program.key], unique_outputs(body), filtered=False
        )
        assert made == keys
        bodies, problems, outlines = self._finish(body, texts, faulty, numbers)
        properties = {
            name: replace(each, values=list(compress(each.values, chosen))) for name, each in base.properties.items()
        }
        return Chunk(
            keys=keys,
            kinds=_kinds(body.kind, properties, len(keys)),
            bodies=bodies,
            source=base.source,
            rows=numbers,
            properties=properties | outlines,
            problems=problems,
            fingerprints={reading: list(compress(each, chosen)) for reading, each in base.fingerprints.items()},
            origins=partial(self._origins, selection, body, keys),
            advice=base.advice,
            unique_values=read_unique(self.program, body, keys, others),
        )

    def _finish(
        self, body: Body, texts: Sequence[str], faulty: Sequence[bool], numbers: Sequence[int]
    ) -> tuple[list[str], dict[int, list[Problem]], dict[str, Property]]:
        """The bodies with their marks filled in, their faults, and for a map with `combine` their outlines."""
        bodies, problems, known = list(texts), {}, list(self.program.root.frame.plan.faults)
        for index in compress(range(len(bodies)), faulty):
            bodies[index], problems[index] = faults.extract(bodies[index], known)
            if len(bodies[index]) > limits.DOCUMENT_CHARACTERS:
                message = f"the document is past the limit of {limits.DOCUMENT_CHARACTERS:,} characters"
                place, source = self.program.map.place, self.program.root.table.table.label
                problems[index].append(Problem("too-large", message, "Split it.", place, source, numbers[index]))
                bodies[index] = ""
        # A document that was refused for its size is not whole, so its other faults mean nothing.
        found = {
            index: [one for one in each if one.code == "too-large"] or each for index, each in problems.items() if each
        }
        if not body.kind.combine:
            return list(map(body.marks.alone, bodies)) if body.marks else bodies, found, {}
        written = list(map(body.marks.alone_with_outline, bodies))
        bodies, outlines = [text for text, _ in written], [outline for _, outline in written]
        for index in (index for index, outline in enumerate(outlines) if outline is None):
            found.setdefault(index, [replace(_OWN_BLOCK, place=self.program.map.place)])
        return bodies, found, {OUTLINE: Property(outlines)}

    def _documents(
        self,
        selection: Selection,
        keys: Sequence[str] | None,
        text: str,
        safe: list[str],
        computed: list[str],
        *,
        filtered: bool = True,
    ) -> Columns:
        """In source order: the first row's ordinal, whether it has faults, the text, `safe` and `computed`.

        Expressions report their own faults. What still fails a query, as a sum that overflows, is found by halving.
        """
        import duckdb

        root = self.program.root
        faulty = f"contains({text}, {literal(faults.FENCE)}) OR strlen({text}) > {limits.DOCUMENT_CHARACTERS}"
        condition = self.program.condition if filtered else None
        try:
            return in_order(self._fetch(selection, keys, [root.first, faulty, text, *safe, *computed], condition))
        except (duckdb.DataError, duckdb.InvalidInputException, duckdb.OutOfMemoryException) as error:
            fault = replace(_FAILED, code="overflow") if isinstance(error, duckdb.OutOfRangeException) else _FAILED
            reason = complaint(error)
        if keys is None:
            [keys] = self._fetch(selection, None, [self.program.key])
        if len(keys) == 1:
            text = Context(root, Site(self.program.map.place)).fault_if(
                "true", fault, Value("NULL", NULL), literal(reason)
            )
            return self._fetch(selection, keys, [root.first, "true", text, *safe, *["NULL"] * len(computed)])
        halves = keys[: len(keys) // 2], keys[len(keys) // 2 :]
        parts = [self._documents(selection, half, text, safe, computed, filtered=filtered) for half in halves]
        return in_order(list(map(joined, zip(*parts, strict=True))))

    def _fetch(
        self, selection: Selection, keys: Sequence[str] | None, outputs: list[str], condition: str | None = None
    ) -> Columns:
        root, relations = self.program.root, dict(selection)
        if keys is not None:
            relations[root.join] = f"(FROM {selection[root.join]} WHERE {self.program.key_sql} IN ({listed(keys)}))"
        named = [f"{sql} AS output_{index}" for index, sql in enumerate(outputs)]
        query = select(root.frame, named, relations.__getitem__, f"WHERE {condition}" if condition else "")
        if self.partner:
            query = f"SET VARIABLE {PARTNER} = {literal(self.partner)}; {query}"
        if self.send_number != 1:
            query = f"SET VARIABLE {SEND_NUMBER} = {self.send_number}; {query}"
        return transposed(fetch_with_room(self.connection, query), len(outputs))

    def _origins(
        self, selection: Selection, body: Body, keys: Sequence[str], indexes: Sequence[int]
    ) -> list[Sequence[Origin]]:
        if not (chosen := [keys[index] for index in indexes]):
            return []
        found = self._documents(selection, chosen, body.trace, [self.program.key], [], filtered=False)
        traces = {key: "" if failed else trace for _, failed, trace, key in zip(*found, strict=True)}
        return [_Origins(traces[key], body.lines) for key in chosen]


def listed(keys: Collection[str]) -> str:
    """A query that gives the keys."""
    return f"SELECT unnest(string_split({literal(ELEMENT.join(keys))}, chr(1)))"


def _kinds(kind: DocumentType, properties: Mapping[str, Property], count: int) -> list[DocumentType]:
    """Each document's type, with what the map's `envelope` sets for it."""
    if GROUP_SENDER not in properties and GROUP_RECEIVER not in properties:
        return [kind] * count
    columns = [
        properties[name].values if name in properties else [None] * count for name in (GROUP_SENDER, GROUP_RECEIVER)
    ]
    pairs = list(zip(*columns, strict=True))
    kinds = {pair: kind._replace(group_sender=pair[0] or "", group_receiver=pair[1] or "") for pair in set(pairs)}
    return list(map(kinds.__getitem__, pairs))


class _Origins(Sequence[Origin]):
    """Reads only the segments that are asked for, which are few."""

    def __init__(self, trace: str, lines: Sequence[tuple[str, str]]) -> None:
        self._segments, _ = split_body(trace)
        self._lines = lines

    def __len__(self) -> int:
        return len(self._segments)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return list(self)[index]
        line, row, file = self._segments[index].split(ELEMENT)
        place, source = self._lines[int(line)]
        return Origin(place, file or source, int(row))
