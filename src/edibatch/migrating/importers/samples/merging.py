"""Lays the passes of one loop side by side, to find the items that make them all."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from heapq import merge
from itertools import groupby

from edibatch.migrating.importers.samples.structure import Part, Pass


@dataclass(eq=False)
class Item:
    """What will be one item of the map."""

    label: tuple[str, ...]
    parts: dict[int, list[Part]] = field(default_factory=dict)
    """By the index of each pass that has it, its occurrences there."""

    @property
    def repeats(self) -> bool:
        return any(len(each) > 1 for each in self.parts.values())

    def occurrences(self) -> list[tuple[int, Part]]:
        return [(index, part) for index, parts in self.parts.items() for part in parts]


def in_order(passes: Sequence[Pass]) -> list[Item]:
    """Items that write each pass in its own order. A segment that stands in two places is two items."""
    items: list[Item] = []
    for index, each in enumerate(passes):
        runs = [Item(label, {index: list(run)}) for label, run in groupby(each.parts, key=lambda part: part.label)]
        matcher = SequenceMatcher(None, [item.label for item in items], [run.label for run in runs], autojunk=False)
        merged = []
        for action, start, end, run_start, run_end in matcher.get_opcodes():
            if action == "equal":
                merged += items[start:end]
                for item, run in zip(items[start:end], runs[run_start:run_end], strict=True):
                    item.parts |= run.parts
            else:
                merged += merge(items[start:end], runs[run_start:run_end], key=_rank)
        items = merged
    return items


def _rank(item: Item) -> float:
    """Where no pass has two items together, the schema says which comes first. Levels come after segments."""
    part = next(iter(item.parts.values()))[0]
    first = part.first if isinstance(part, Pass) else part
    return first.rank if first else math.inf


def by_label(passes: Sequence[Pass]) -> list[Item]:
    """One item for each label, since a map that reads finds a segment wherever it stands in its loop."""
    items: dict[tuple[str, ...], Item] = {}
    for item in in_order(passes):
        merged = items.setdefault(item.label, Item(item.label))
        for index, parts in item.parts.items():
            merged.parts.setdefault(index, []).extend(parts)
    return list(items.values())
