"""Finds the columns that a map may read in each source, before any source is opened."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from edibatch.data.expression import parsing
from edibatch.data.mapping.fingerprint import Reading
from edibatch.data.mapping.items import BUILT_IN_NAMES
from edibatch.data.mapping.model import Code, Loop, Map, expressions, lookup_call, walk
from edibatch.data.mapping.sending import SEND_NUMBER
from edibatch.data.mapping.tables import PROVIDED
from edibatch.data.sources import ID, PARENT, Catalog, RequestedColumns, fold

_NO_COLUMNS = PROVIDED | parsing.CLOCK_NAMES.keys()


def match_of(loop: Loop, parent_source: str, catalog: Catalog) -> tuple[tuple[Code, Code], ...]:
    """Rows that lie within their parent's, as a JSON array's do, need no `match`."""
    if loop.source and not loop.match and not loop.separated and catalog.parent(loop.source.text) == parent_source:
        return ((Code(PARENT, loop.place), Code(ID, loop.place)),)
    return loop.match


class ColumnUsage:
    """An unqualified name is required only where one source alone can have it."""

    def __init__(self, map: Map, catalog: Catalog) -> None:
        self.separations: dict[tuple[str, str], str] = {}
        """The place of each `separated_by`, by its source and its parent's."""
        self.document_keys: dict[tuple[str, str], bool] = {}
        """The columns that tell which document a loop's rows belong to, and whether every row must have a value."""
        self._map = map
        self._catalog = catalog
        self._required: dict[str, set[str]] = defaultdict(set)
        self._optional: dict[str, set[str]] = defaultdict(set)
        self._parents: dict[str, set[tuple[str, tuple[tuple[str, str], ...]] | None]] = defaultdict(set)
        self._defined = {name for loop in map.loops for name in (*loop.values, *loop.totals)} | {
            *BUILT_IN_NAMES,
            SEND_NUMBER,
        }
        for root in map.roots:
            self._loop(root, [])
        for code in map.properties.values():
            self._expression(code, [map.for_each])

    def names(self, source: str) -> set[str]:
        return self._required[source] | self._optional[source]

    def requested(self, earlier: Sequence[Reading] = (), *, lenient: bool = False) -> dict[str, RequestedColumns]:
        """`lenient` requires nothing, which leaves it to the compiler to name each missing column's line."""
        names: dict[str, set[str]] = {source: self.names(source) for source in sorted(self._map.all_sources)}
        blocks = {source for source, _ in self.separations}
        for reading in earlier:
            for source, column in reading.all_columns():
                names.setdefault(source, set()).add(column)
            blocks |= {each.source for each in reading.columns if each.separated}
        return {
            source: RequestedColumns(
                required=() if lenient else sorted(self._required[source]),
                optional=sorted(columns - PROVIDED),
                blocks=source in blocks,
                key=self._map.key if self._parents[source] == {("", ())} else (),
                parent=self._only_parent(source),
            )
            for source, columns in names.items()
        }

    def _only_parent(self, source: str) -> tuple[str, dict[str, str]] | None:
        parent, *others = self._parents[source] or [None]
        return (parent[0], dict(parent[1])) if parent and parent[1] and not others else None

    def _loop(self, loop: Loop, chain: list[str]) -> None:
        if loop.source:
            source, parent = loop.source.text, chain[-1] if chain else ""
            match = match_of(loop, parent, self._catalog)
            for own, theirs in match:
                self._column(own.text, [source])
                self._name(split_name(theirs.text, chain), chain)
                is_key = fold(split_name(theirs.text, chain)[-1]) in map(fold, self._map.key)
                if is_key and len(chain) == 1 and source != parent:
                    self._note_document_key(source, own.text, loop)
            if loop.separated:
                self.separations[source, parent] = loop.place
            pairs = tuple((own.text, theirs.text) for own, theirs in match)
            self._parents[source].add(None if loop.separated else (parent, pairs))
            chain = [*chain, source]
        elif len(chain) == 1:
            for name in self._map.key:
                self._note_document_key(chain[0], name, self._map.root)
        for column in loop.key:
            self._column(column.text, chain[-1:])
        for code in expressions(loop):
            self._expression(code, chain)
        for code in loop.order_by:
            self._expression(code, chain, order=True)
        for item in walk(loop.items, into_loops=False):
            if isinstance(item, Loop):
                self._loop(item, chain)

    def _note_document_key(self, source: str, column: str, loop: Loop) -> None:
        """A `where` that names the column says what becomes of rows without a value."""
        trees = loop.where.trees() if loop.where else ()
        tested = any(fold(name[-1]) == fold(column) for tree in trees for name in parsing.names(tree))
        self.document_keys[source, column] = self.document_keys.get((source, column), True) and not (
            tested or loop.ignores_unmatched
        )

    def _expression(self, code: Code, chain: list[str], *, order: bool = False) -> None:
        for tree in code.trees(order=order):
            for name in parsing.names(tree):
                self._name(name, chain)
            for node in parsing.walk(tree):
                if call := lookup_call(node):
                    self._parents[call.source].add(None)
                    for column in (*call.keys, call.result):
                        self._column(column, [call.source])

    def _name(self, name: Sequence[str], chain: list[str]) -> None:
        if len(name) > 1 and (named := [source for source in chain if fold(source) == fold(name[0])]):
            self._column(".".join(name[1:]), named)
        else:
            self._column(".".join(name), chain, certain=fold(".".join(name)) not in self._defined)

    def _column(self, name: str, sources: list[str], *, certain: bool = True) -> None:
        if fold(name) not in _NO_COLUMNS:
            for source in sources:
                (self._required if certain and len(set(sources)) == 1 else self._optional)[source].add(name)


def split_name(text: str, sources: Sequence[str]) -> tuple[str, ...]:
    """A column's name as `match` gives it, which is not SQL, but may begin with one of these sources."""
    source, _, column = text.partition(".")
    return (source, column) if column and fold(source) in map(fold, sources) else (text,)
