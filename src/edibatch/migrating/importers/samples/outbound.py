"""Drafts the map that writes a sample's documents, and the rows from which it does."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import ROUND_HALF_UP, Decimal
from itertools import zip_longest
from typing import Any, cast

from edibatch.edi.delimiters import Delimiters
from edibatch.edi.notation import element_name
from edibatch.edi.schema.model import Schema
from edibatch.migrating.importers.samples.drafter import Drafter, MapItem, Table, qualifies
from edibatch.migrating.importers.samples.elements import SampleElement, snake_case, template
from edibatch.migrating.importers.samples.merging import Item, in_order
from edibatch.migrating.importers.samples.structure import Pass, Place, SampleSegment
from edibatch.migrating.importers.samples.vocabulary import Vocabulary

Row = dict[str, str]

_FORMULA = re.compile(r"[=@]|[+-].*[^0-9 .,()/-]", re.DOTALL)
"""What a spreadsheet would run, if the CSV file were opened in one."""
_AGGREGATES: dict[str, Callable[[Sequence[Row], Sequence[str]], Decimal]] = {
    "hash_total": lambda rows, names: sum((Decimal(re.sub("[-.]", "", row[names[0]])) for row in rows), Decimal(0)),
    "sum": lambda rows, names: sum((_amount(row, names) for row in rows), Decimal(0)),
}


@dataclass(eq=False)
class _Scope:
    """The passes of one loop or block, each with the row that it is written from."""

    table: Table
    rows: Sequence[Row]
    keys: Sequence[str]
    """The columns that tell a row of the table from every other."""
    prefix: str = ""
    positions: Sequence[str] = ()
    """Each pass's number in its loop."""
    is_in_level: bool = False
    loops: list[tuple[dict[str, Any], Mapping[int, Sequence[Row]]]] = field(default_factory=list)
    """Its loops so far, each with its rows by the index of the pass that they lie in."""


class OutboundDrafter(Drafter):
    def __init__(self, words: Vocabulary, schema: Schema | None, notation: Delimiters, name: str) -> None:
        super().__init__(words, schema, notation)
        self._name = name
        self.rows: dict[Table, list[Row]] = {}
        self._level_counts: list[int] = []

    def source_name(self, table: Table) -> str:
        return (
            snake_case(self._name, table.name)
            if self._name[0].isalpha()
            else snake_case("sample", self._name, table.name)
        )

    def draft(self, documents: Sequence[Pass], noun: str) -> dict[str, Any]:
        """The map's keys from `for_each` on. Its `partner` column is empty, so that no sample is ever sent."""
        table = self.add_table(noun)
        key = table.add_column(f"{noun}_id" if noun != "document" else "document_key")
        table.columns.append("partner")
        rows = self.rows[table] = [{key: str(number)} for number, _ in enumerate(documents, 1)]
        self._level_counts = list(map(_level_count, documents))
        segments = self._items(documents, _Scope(table, rows, [key]))
        return {
            "for_each": self.source_name(table),
            "key": key,
            "properties": {"partner": "partner"},
            "segments": segments,
        }

    def _items(self, passes: Sequence[Pass], scope: _Scope) -> list[MapItem]:
        drafted: list[MapItem] = []
        for number, item in enumerate(in_order(passes)):
            is_first = number == 0 and passes[0].first is not None and len(item.parts) == len(passes)
            starts_level = number == 0 and passes[0].level is not None
            if self.needs_table(item, is_outermost=not scope.is_in_level, starts_level=starts_level):
                drafted.append(self._loop(item, scope))
            elif item.label[0] in ("loop", "level"):
                drafted += self._block(item, scope)
            else:
                drafted.append(self._segment(item, scope, is_first=is_first))
        return drafted

    def _loop(self, item: Item, outer: _Scope) -> MapItem:
        table = self.add_table(self.noun(item, outer.prefix))
        table.columns += outer.keys
        parts = [part for _, part in item.occurrences()]
        passes = [part if isinstance(part, Pass) else Pass([part]) for part in parts]
        rows_by_pass = {
            index: [{key: outer.rows[index][key] for key in outer.keys} for _ in each]
            for index, each in item.parts.items()
        }
        rows = self.rows[table] = [row for each in rows_by_pass.values() for row in each]
        positions = [str(number) for each in item.parts.values() for number, _ in enumerate(each, 1)]
        key = table.add_column(f"{table.noun}_key")
        for row, position in zip(rows, positions, strict=True):
            row[key] = position
        is_level = passes[0].level is not None
        scope = _Scope(table, rows, [*outer.keys, key], "", positions, outer.is_in_level or is_level)
        segments = self._items(passes, scope)
        if not any(key in other.columns for other in self.tables.values() if other is not table):
            table.columns.remove(key)
        loop: dict[str, Any] = {"for_each": self.source_name(table)}
        loop["match"] = list(outer.keys) if len(outer.keys) > 1 else outer.keys[0]
        if len(item.parts) < len(outer.rows):
            loop["optional"] = True
        loop |= _level(passes[0]) | {"segments": segments}
        outer.loops.append((loop, rows_by_pass))
        return loop

    def _block(self, item: Item, outer: _Scope) -> list[MapItem]:
        """A loop that the sample has at most once is written from its parent's row."""
        passes = cast(list[Pass], [part for _, part in item.occurrences()])
        rows = [outer.rows[index] for index in item.parts]
        is_level = passes[0].level is not None
        prefix = self.prefix(passes[0].first, outer.prefix)
        known = len(outer.table.columns)
        loops = outer.loops if len(rows) == len(outer.rows) else []
        scope = _Scope(outer.table, rows, outer.keys, prefix, (), outer.is_in_level or is_level, loops)
        segments = self._items(passes, scope)
        block = _level(passes[0])
        if len(rows) < len(outer.rows):
            condition = self._condition(item, outer, outer.table.columns[known:])
            if not block and len(segments) == 1 and isinstance(segments[0], str) and condition.endswith("null"):
                return [{"optional": segments[0]}]
            block = {"when": condition, **block}
        return [{**block, "segments": segments}] if block else segments

    def _segment(self, item: Item, scope: _Scope, *, is_first: bool) -> MapItem:
        segments = cast(list[SampleSegment], [part for _, part in item.occurrences()])
        rows = [scope.rows[index] for index in item.parts]
        elements = self.elements(segments, scope.prefix, is_first=is_first and bool(scope.prefix))
        known = len(scope.table.columns)
        texts: dict[Place, str] = {}
        pairs = list(zip_longest(elements, elements[1:]))
        variable = [each for each, following in pairs if not (_is_literal(each) or qualifies(each, following))]
        others = [each.texts for each in variable if each.role != "position"]
        if not all(map(any, zip(*others, strict=True))):
            # `position` does not count as a value, so a line with nothing but its number keeps that as a column.
            variable = [replace(each, role="") if each.role == "position" else each for each in variable]
        expressions = {each.place: self._expression(each, segments[0], scope, rows) for each in variable}
        for each, following in pairs:
            if each.place in expressions:
                texts[each.place] = f"{{{expressions[each.place]}}}"
            elif all(each.texts):
                texts[each.place] = each.texts[0]
            else:
                texts[each.place] = f"{{qualifier('{each.constant}', {expressions[following.place]})}}"
        columns = scope.table.columns[known:]
        always_has_a_value = all(any(row.get(column) for column in columns) for row in rows)
        if columns and not always_has_a_value:
            # A segment whose placeholders are all empty is a fault, unless one is a constant.
            literal = next((each for each in elements if _is_literal(each)), None)
            texts |= {literal.place: f"{{'{literal.constant}'}}"} if literal else {}
        text = template(segments[0].tag, texts, self.notation)
        if len(rows) == len(scope.rows):
            return text
        if always_has_a_value:
            return {"optional": text}
        return {"when": self._condition(item, scope, []), "segment": text}

    def _expression(self, element: SampleElement, segment: SampleSegment, scope: _Scope, rows: Sequence[Row]) -> str:
        form = element.form
        cells = [text and form.cell(text) for text in element.texts]
        if element.role == "position" and cells == list(scope.positions):
            return "position"
        if len(rows) == len(scope.rows) and (total := self._total(element, segment, cells, scope)):
            return form.expression.format(total) if element.role == "cents" or "fixed" in form.expression else total
        column = scope.table.add_column(element.name)
        is_formula = any(map(_FORMULA.match, cells)) and not any(cell.startswith("'") for cell in cells)
        for row, cell in zip(rows, cells, strict=True):
            row[column] = f"'{cell}" if is_formula and cell else cell
        return f"ltrim({column}, chr(39))" if is_formula else form.expression.format(column)

    def _total(self, element: SampleElement, segment: SampleSegment, cells: Sequence[str], scope: _Scope) -> str | None:
        """The name of a total that gives these cells in every document, which is added to its loop."""
        usual = element_name(segment.tag, element.place[0])
        if segment.qualifier and element.place == (1, 1, 2):
            usual = f"{segment.tag}{self.notation.element}{segment.qualifier}"
        for aggregate in self.words.totals.get(usual, ()) if len(scope.keys) == 1 else ():
            if aggregate == "lines" and list(map(str, self._level_counts)) == list(cells) and "0" not in cells:
                return "level_count"
            for loop, rows_by_pass in reversed(scope.loops):
                totals = [_aggregated(aggregate, rows_by_pass.get(index, ())) for index in range(len(cells))]
                if all(map(_is_written_as, totals, cells)) and _keeps_digits(element, cells):
                    name = scope.table.add_total(element.name)
                    loop.setdefault("totals", {})[name] = "count(*)" if aggregate == "lines" else aggregate
                    loop["segments"] = loop.pop("segments")
                    return name
        return None

    def _condition(self, item: Item, scope: _Scope, columns: Sequence[str]) -> str:
        """True for just the rows whose pass has the item."""
        rows = [scope.rows[index] for index in item.parts]
        for column in columns:
            if all(row.get(column) for row in rows):
                return f"{column} is not null"
        column = scope.table.add_column(snake_case("has", self.noun(item, scope.prefix)))
        for row in rows:
            row[column] = "Y"
        return f"{column} = 'Y'"


def _is_literal(element: SampleElement) -> bool:
    return element.role in ("code", "selects") and bool(element.constant) and all(element.texts)


def _level(each: Pass) -> dict[str, Any]:
    """A CPS without a code still needs a label."""
    return {} if each.level is None else {"level": each.level or "package"}


def _level_count(each: Pass) -> int:
    return (each.level is not None) + sum(_level_count(part) for part in each.parts if isinstance(part, Pass))


def _aggregated(aggregate: str, rows: Sequence[Row]) -> Decimal | None:
    """None if the rows lack a number that it needs."""
    if aggregate == "lines":
        return Decimal(len(rows))
    function, *names = (word for word in re.findall("[a-z_]+", aggregate) if word != "round")
    try:
        return _AGGREGATES[function](rows, names)
    except (KeyError, ArithmeticError):
        return None


def _amount(row: Row, names: Sequence[str]) -> Decimal:
    """One column, or the product of two to the cent."""
    if len(names) == 1:
        return Decimal(row[names[0]])
    return (Decimal(row[names[0]]) * Decimal(row[names[1]])).quantize(Decimal("0.01"), ROUND_HALF_UP)


def _is_written_as(total: Decimal | None, cell: str) -> bool:
    return total is not None and bool(re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", cell)) and total == Decimal(cell)


def _keeps_digits(element: SampleElement, cells: Sequence[str]) -> bool:
    """A total has no leading or trailing zeros, unless a function writes it."""
    return element.form.expression != "{}" or all(cell == format(Decimal(cell).normalize(), "f") for cell in cells)
