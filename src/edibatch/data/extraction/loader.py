"""Reads inbound maps and their variants. It touches no source or schema, and parses no SQL."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

from edibatch.core import limits
from edibatch.core.documents import RESERVED, DocumentType
from edibatch.core.problems import ConfigError, Problem, suggestion
from edibatch.core.yamlfile import KeyPath, YamlFile
from edibatch.data.extraction.model import InboundMap, InboundVariant, Item, Pattern, PatternBlock, Position, opening
from edibatch.data.extraction.patterns import parse_pattern, with_pairs
from edibatch.data.extraction.settings import InboundItemSettings, InboundMapSettings, InboundVariantSettings
from edibatch.data.extraction.shapes import table_shapes
from edibatch.data.mapping.files import MapFiles, file_digest
from edibatch.data.mapping.model import Code
from edibatch.data.mapping.template import notation_of
from edibatch.data.mapping.variants import varied
from edibatch.edi import STANDARDS, is_acknowledgment

_LEVEL_CODE = re.compile("[A-Z0-9]{1,3}")


def load_inbound_maps(files: MapFiles) -> dict[str, InboundMap]:
    """Raises a ConfigError with the mistakes of them all."""
    maps = files.load(load_inbound_map, _add_variant)
    if problems := list(_overlaps(maps)):
        raise ConfigError(*problems)
    return maps


def load_inbound_map(file: YamlFile) -> InboundMap:
    settings = file.validate(InboundMapSettings)
    kind = DocumentType(settings.standard, settings.type, settings.version, schema=settings.schema_name)
    _check_kind(kind, file)
    reader = _ItemReader(file, kind)
    items = reader.items(settings.segments, ("segments",))
    if not items:
        reader.refuse(("segments",), "the map has no segments", "List them, one template on each line.")
    root = PatternBlock(file.place("into"), items, into=settings.into, values=reader.values(settings.values, ()))
    base = reader.variant(file.place("name"), root, reader.ignored(settings.ignore))
    shapes = table_shapes([base])
    columns = {name.lower(): name for name in shapes[0].columns}

    def column(name: str, key: str) -> str:
        if name.lower() not in columns:
            message = f"the table {settings.into} has no column {name}"
            raise ConfigError(Problem("missing-column", message, suggestion(name, columns), file.place(key)))
        return columns[name.lower()]

    key = tuple(column(name, "key") for name in settings.key)
    references = {name: column(text, "references") for name, text in settings.references.items()}
    digest = file_digest("", file)
    return InboundMap(
        settings.name,
        base,
        settings.partner,
        key,
        settings.duplicates_within,
        shapes,
        digest,
        references,
        settings.renamed_from,
    )


def _check_kind(kind: DocumentType, file: YamlFile) -> None:
    readable = [name for name, standard in STANDARDS.items() if standard.grammar]
    if kind.standard not in readable:
        message, remedy = f"an inbound map cannot read {kind.standard}", suggestion(kind.standard, readable)
        raise ConfigError(Problem("bad-map", message, remedy, file.place("standard")))
    form = STANDARDS[kind.standard].map_keys["type"]
    if not re.fullmatch(form.pattern, kind.type):
        message, remedy = f"`{kind.type}` is no type of {kind.standard.upper()}", f"Write it as in {form.example}."
        raise ConfigError(Problem("bad-map", message, remedy, file.place("type")))
    if is_acknowledgment(kind):
        message = f"a {kind.type} is matched to the documents that it acknowledges, and takes no map"
        raise ConfigError(Problem("bad-map", message, "Remove this map.", file.place("type")))


def _add_variant(maps: dict[str, InboundMap], file: YamlFile) -> None:
    settings = file.validate(InboundVariantSettings)
    if not (base := maps.get(settings.extends)):
        message, remedy = f"there is no inbound map {settings.extends}", suggestion(settings.extends, maps)
        raise ConfigError(Problem("bad-map", message, remedy, file.place("extends")))
    kind = base.base.kind
    version = kind.version if settings.version is None else settings.version
    schema = kind.schema if settings.schema_name is None else settings.schema_name
    reader = _ItemReader(file, kind._replace(version=version, schema=schema))
    for partner in set(settings.partner) & base.variants.keys():
        message = f"{partner} already has a variant of {base.name}, at {base.variants[partner].place}"
        reader.refuse(("partner",), message, "Put the changes in one file.")
    ignored = base.base.ignore + reader.ignored(settings.ignore)
    variant = reader.variant(file.place("partner"), varied(base.base.root, settings, reader), ignored)
    shapes = table_shapes([*base.all_variants, variant])
    own_columns = {name.lower() for name in table_shapes([variant])[0].columns}
    if lost := [name for name in base.key if name.lower() not in own_columns]:
        message = f"this variant does not read {lost[0]}, which is in the map's key"
        raise ConfigError(Problem("missing-column", message, "Read it.", variant.place))
    variants = {**base.variants, **dict.fromkeys(settings.partner, variant)}
    maps[base.name] = replace(base, variants=variants, shapes=shapes, digest=file_digest(base.digest, file))


def _overlaps(maps: Mapping[str, InboundMap]) -> Iterator[Problem]:
    for one, other in combinations(maps.values(), 2):
        same_kind = one.base.takes(other.base.kind) and other.base.takes(one.base.kind)
        if same_kind and (set(one.partners) & set(other.partners) or not (one.partners or other.partners)):
            message = f"{one.name} and {other.name} both read the same {one.base.kind.type} documents"
            yield Problem("bad-map", message, "Give one a `partner` or a `version`, or remove it.", other.place)


class _ItemReader:
    """Builds the items of one file, and collects the mistakes in them."""

    def __init__(self, file: YamlFile, kind: DocumentType) -> None:
        self._file, self._kind = file, kind
        self._notation = notation_of(kind)
        self._problems: list[Problem] = []

    def refuse(self, path: KeyPath, message: str, remedy: str | None = None) -> None:
        self._problems.append(Problem("bad-map", message, remedy, self._file.place(*path)))

    def variant(self, place: str, root: PatternBlock, ignored: tuple[Pattern, ...]) -> InboundVariant:
        """Raises a ConfigError if anything was wrong."""
        variant = InboundVariant(place, self._kind, root, ignored)
        if problems := self._problems or list(_loop_mistakes(variant)):
            raise ConfigError(*problems)
        return variant

    def values(self, texts: Mapping[str, str], path: KeyPath) -> dict[str, Code]:
        return {name: Code(text, self._file.place(*path, "values", name)) for name, text in texts.items()}

    def ignored(self, texts: Sequence[str]) -> tuple[Pattern, ...]:
        """A short entry such as P or N1 may be a level's code, or a tag."""
        patterns = []
        for index, text in enumerate(texts):
            if is_code := _LEVEL_CODE.fullmatch(text):
                patterns.append(self._level(text, self._file.place("ignore", index)))
            if not is_code or re.fullmatch(self._notation.tag, text):
                patterns.append(self._pattern(text, ("ignore", index)))
        return tuple(patterns)

    def items(self, settings: Sequence[InboundItemSettings], path: KeyPath) -> tuple[Item, ...]:
        if settings and path.count("segments") > limits.MAP_NESTING:
            message = f"the map is past the limit of {limits.MAP_NESTING} levels"
            self._problems.append(Problem("too-large", message, "Nest it less deeply.", self._file.place(*path)))
            return ()
        return tuple(self._item(each, (*path, index)) for index, each in enumerate(settings))

    def _item(self, settings: InboundItemSettings, path: KeyPath) -> Item:
        items = self.items(settings.segments or (), (*path, "segments"))
        for key, text in settings.templates.items():
            items = (self._pattern(text, (*path, key)),)
        if settings.join is not None or settings.has_pairs:
            items = tuple(self._repeating(item, settings, path) for item in items)
        if settings.level is not None:
            items = (self._level(settings.level, self._file.place(*path, "level")), *items)
        if settings.templates and not settings.into:
            return replace(items[0], optional=settings.is_optional, id=settings.id)
        values = self.values(settings.values, path)
        return PatternBlock(self._file.place(*path), items, settings.is_optional, settings.into, values, settings.id)

    def _pattern(self, text: str, path: KeyPath) -> Pattern:
        place = self._file.place(*path)
        try:
            return parse_pattern(text, self._notation, place)
        except ConfigError as error:
            self._problems += [replace(problem, place=place) for problem in error.problems]
            return Pattern(place, "", "", {})

    def _repeating(self, item: Item, settings: InboundItemSettings, path: KeyPath) -> Item:
        """The item with its `join` or `pairs`."""
        if not isinstance(item, Pattern):
            self.refuse(path, "`join` and `pairs` belong to one template", "Write `segment: TEMPLATE` beside them.")
        elif settings.join is not None:
            if any(each.conversion.function for each in item.fields):
                self.refuse((*path, "join"), "`join` makes text, so it takes no number or date", "Use `into`.")
            if not set(RESERVED).isdisjoint(settings.join):
                self.refuse((*path, "join"), "`join` holds a reserved control character", 'Use another, such as " ".')
            return replace(item, join=settings.join)
        elif item.tag:
            try:
                return with_pairs(item)
            except ConfigError as error:
                self._problems += [replace(problem, place=item.place) for problem in error.problems]
        return item

    def _level(self, level: str, place: str) -> Pattern:
        """In EDIFACT, a word that is no code is only a label, and selects any CPS."""
        tag, is_code = self._notation.level_tag, _LEVEL_CODE.fullmatch(level)
        if not is_code and tag == "HL":
            remedy = "Write the guide's code, such as S, O, P, I or 20."
            self._problems.append(Problem("bad-map", f"`{level}` is not a level code", remedy, place))
        return Pattern(place, tag, f"{tag} of level {level}", {Position(3): level} if is_code else {}, is_level=True)


def _loop_mistakes(variant: InboundVariant) -> Iterator[Problem]:
    openers = set()
    for loop in variant.loops[1:]:
        opened = opening(loop)
        if opened and not (opened[0].optional and opened[1]):
            openers.add(opened[0])
        else:
            remedy = "Put first the segment that starts each pass, and write `optional: true` on the loop."
            yield Problem("bad-map", "a loop must start with a template that is not optional", remedy, loop.place)
    for pattern in variant.patterns:
        if pattern.pairs_from and pattern not in openers:
            yield Problem("bad-map", "`pairs` makes rows, so it needs an `into` of its own", place=pattern.place)
