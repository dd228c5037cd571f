"""Builds a map's tree of items from its settings, and collects the mistakes in it."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from edibatch.core import limits
from edibatch.core.problems import ConfigError, Problem
from edibatch.core.yamlfile import KeyPath, YamlFile
from edibatch.data.mapping.model import Block, Code, Item, Loop, Segment
from edibatch.data.mapping.settings import ItemSettings
from edibatch.data.mapping.template import Notation, parse_template

BUILT_IN_NAMES = ("position", "document_position", "level_count", "now")


class ItemReader:
    def __init__(self, file: YamlFile, notation: Notation) -> None:
        self.file = file
        self.problems: list[Problem] = []
        self._notation = notation

    def refuse(self, path: KeyPath, message: str, remedy: str | None = None) -> None:
        self.problems.append(Problem("bad-map", message, remedy, self.file.place(*path)))

    def code(self, text: str | None, *path: str | int) -> Code | None:
        return None if text is None else Code(text, self.file.place(*path))

    def codes(self, texts: Sequence[str], *path: str | int) -> tuple[Code, ...]:
        return tuple(Code(text, self.file.place(*path, index)) for index, text in enumerate(texts))

    def named(self, texts: Mapping[str, str], *path: str | int) -> dict[str, Code]:
        """By lower-case name."""
        codes: dict[str, Code] = {}
        for name, text in texts.items():
            if name.lower() in codes or (name.lower() in BUILT_IN_NAMES and path[-1] != "properties"):
                self.refuse((*path, name), f"the name {name} is taken", "Choose another.")
            codes[name.lower()] = Code(text, self.file.place(*path, name))
        return codes

    def items(self, settings: Sequence[ItemSettings], path: KeyPath) -> tuple[Item, ...]:
        if settings and path.count("segments") > limits.MAP_NESTING:
            message = f"the map is past the limit of {limits.MAP_NESTING} levels"
            self.problems.append(Problem("too-large", message, "Nest it less deeply.", self.file.place(*path)))
            return ()
        return tuple(self._item(each, (*path, index)) for index, each in enumerate(settings))

    def _item(self, settings: ItemSettings, path: KeyPath) -> Item:
        place = self.file.place(*path)
        items = self.items(settings.segments or (), (*path, "segments"))
        item: Item
        if settings.level is not None:
            self._check_level(settings.level, (*path, "level"))
            items = (Block(self.file.place(*path, "level"), items, level=settings.level),)
        if settings.is_loop:
            item = self._loop(settings, items, path)
        elif settings.segments is not None or items:
            item = Block(place, items)
        else:
            item = self._segment(settings, path)
        if settings.own:
            item = Block(self.file.place(*path, "own"), (item,), own=True)
        if when := self.code(settings.when, *path, "when"):
            item = Block(place, (item,), when)
        return replace(item, id=settings.id)

    def _check_level(self, level: str, path: KeyPath) -> None:
        if not self._notation.level_tag:
            self.refuse(path, "a custom format has no levels", "Write the segment yourself.")
        elif not re.fullmatch(r"[A-Z0-9]{1,2}" if self._notation.level_tag == "HL" else r"[\w -]*", level):
            self.refuse(path, f"`{level}` is not a level code", "Write the guide's code, such as S, O, P, I or 20.")

    def _segment(self, settings: ItemSettings, path: KeyPath) -> Item:
        optional = settings.segment is None
        place = self.file.place(*path, "optional" if optional else "segment")
        try:
            template = parse_template(str(settings.optional if optional else settings.segment), self._notation)
        except ConfigError as error:
            self.problems += [replace(problem, place=place) for problem in error.problems]
            return Block(place, ())
        return Segment(place, template, optional)

    def _loop(self, settings: ItemSettings, items: tuple[Item, ...], path: KeyPath) -> Loop:
        places = {own: self.file.place(*path, "match", own) for own in settings.match}
        return Loop(
            self.file.place(*path),
            items,
            source=self.code(settings.for_each, *path, "for_each"),
            key=self.codes(settings.key, *path, "key"),
            match=tuple((Code(own, places[own]), Code(theirs, places[own])) for own, theirs in settings.match.items()),
            separated=bool(settings.separated_by),
            where=self.code(settings.where, *path, "where"),
            order_by=self.codes(settings.order_by, *path, "order_by"),
            values=self.named(settings.values, *path, "values"),
            totals=self.named(settings.totals, *path, "totals"),
            optional=settings.may_be_empty,
            ignores_unmatched=settings.unmatched == "ignore",
        )
