"""Drafts the map that reads a sample's documents into rows."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any, cast

from edibatch.migrating.importers.samples.drafter import Drafter, MapItem, Table, qualifies
from edibatch.migrating.importers.samples.elements import template
from edibatch.migrating.importers.samples.merging import Item, by_label
from edibatch.migrating.importers.samples.structure import Pass, Place, SampleSegment


class InboundDrafter(Drafter):
    """One sample does not show what a partner always sends. So all is optional but the first segment, and the lines."""

    def draft(self, documents: Sequence[Pass], noun: str) -> dict[str, Any]:
        table = self.add_table(noun)
        return {"into": table.name, "segments": self._items(documents, table, "", is_in_level=False)}

    def _items(self, passes: Sequence[Pass], table: Table, prefix: str, *, is_in_level: bool) -> list[MapItem]:
        drafted: list[MapItem] = []
        for number, item in enumerate(by_label(passes)):
            is_everywhere = len(item.parts) == len(passes)
            is_first = number == 0 and is_everywhere and passes[0].level is None
            needs_table = self.needs_table(
                item, is_outermost=not is_in_level, starts_level=number == 0 and passes[0].level is not None
            )
            if not needs_table and item.label[0] not in ("loop", "level"):
                text = self._template(item, table, prefix, is_first=is_first)
                drafted.append(text if is_first else {"optional": text})
                continue
            inner = [part if isinstance(part, Pass) else Pass([part]) for _, part in item.occurrences()]
            is_level = inner[0].level is not None
            block: dict[str, Any] = {}
            if needs_table:
                inner_table, inner_prefix = self.add_table(self.noun(item, prefix)), ""
                block["into"] = inner_table.name
            else:
                inner_table, inner_prefix = table, self.prefix(inner[0].first, prefix)
            if not (is_first or (is_everywhere and (is_level or item.label[1] in self.words.lines))):
                block["optional"] = True
            if is_level:
                block["level"] = inner[0].level or "package"
            block["segments"] = self._items(inner, inner_table, inner_prefix, is_in_level=is_in_level or is_level)
            drafted += _simplified(block)
        return drafted

    def _template(self, item: Item, table: Table, prefix: str, *, is_first: bool) -> str:
        """A literal selects, so only the qualifier that tells a segment from the others of its tag is one."""
        segments = cast(list[SampleSegment], [part for _, part in item.occurrences()])
        elements = self.elements(segments, prefix, is_first=is_first and bool(prefix))
        texts: dict[Place, str] = {}
        columns = {
            each.place: table.add_column(each.name)
            for each, following in zip_longest(elements, elements[1:])
            if not (qualifies(each, following) or (each.role == "selects" and segments[0].qualifier))
        }
        for each, following in zip_longest(elements, elements[1:]):
            if each.place in columns:
                expression = "num({})" if each.form.expression.startswith("fixed") else each.form.expression
                texts[each.place] = f"{{{expression.format(columns[each.place])}}}"
            elif each.role == "selects":
                texts[each.place] = segments[0].qualifier
            else:
                texts[each.place] = f"{{qualifier('{each.constant}', {columns[following.place]})}}"
        return template(segments[0].tag, texts, self.notation)


def _simplified(block: dict[str, Any]) -> list[MapItem]:
    segments = block["segments"]
    if block.keys() == {"optional", "segments"} and len(segments) == 1:
        return [{"optional": segments[0]}] if isinstance(segments[0], str) else [block]
    return [block] if len(block) > 1 else segments
