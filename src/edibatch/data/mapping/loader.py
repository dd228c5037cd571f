"""Reads maps and their variants. It touches no source."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from edibatch.core.documents import DocumentType, Layout
from edibatch.core.problems import ConfigError, Problem, suggestion
from edibatch.core.yamlfile import YamlFile
from edibatch.data.mapping.files import MapFiles, file_digest, read_map_files
from edibatch.data.mapping.items import ItemReader
from edibatch.data.mapping.model import GROUP_RECEIVER, GROUP_SENDER, Code, Loop, Map, Variant, names_send_number, walk
from edibatch.data.mapping.own_block import OwnBlockRules, without_combine
from edibatch.data.mapping.sending import After, Repeat, SendingRules
from edibatch.data.mapping.settings import MapSettings, VariantSettings
from edibatch.data.mapping.template import notation_of
from edibatch.data.mapping.variants import varied
from edibatch.edi import STANDARDS
from edibatch.edi.references import REFERENCE

_ENVELOPE_KEYS = {
    **dict.fromkeys(("group_sender", "gs02", "ung2_1"), GROUP_SENDER),
    **dict.fromkeys(("group_receiver", "gs03", "ung3_1"), GROUP_RECEIVER),
}
"""Ours, and the names of BizTalk's EdiOverride properties."""


def load_maps(root: Path) -> dict[str, Map]:
    """Every outbound map in the workspace's maps/, with its variants."""
    return load_outbound_maps(read_map_files(root)[0])


def load_outbound_maps(files: MapFiles) -> dict[str, Map]:
    """Raises a ConfigError with the mistakes of them all."""
    return files.load(load_map, _add_variant)


def load_map(file: YamlFile) -> Map:
    settings = file.validate(MapSettings)
    layout = None
    standard = STANDARDS[settings.standard]
    if standard.notation is None:
        if not settings.delimiters:
            remedy = 'Add, for example, delimiters: {element: "|", segment: "\\n"}.'
            raise ConfigError(Problem("missing-key", "a custom map needs `delimiters`", remedy, file.place("standard")))
        layout = Layout(**settings.delimiters.model_dump(), encoding=settings.encoding)
    kind = DocumentType(
        settings.standard, settings.type, settings.version, settings.group, "", settings.schema_name, layout
    )
    reader = ItemReader(file, notation_of(kind))
    _check_kind(kind, reader)
    for key in ("delimiters", "encoding", "truncate"):
        if key in settings.model_fields_set and not layout:
            remedy = "Remove it. The partner sets the delimiters and the character set."
            reader.refuse((key,), f"`{key}` is only for custom formats", remedy)
    if settings.child_flag and not (standard.rules.hierarchy and standard.rules.hierarchy.child_flag):
        reader.refuse(("child_flag",), "`child_flag` is only for X12", "Remove it.")
    if not settings.segments:
        reader.refuse(("segments",), "the map has no segments", "List them, one template on each line.")
    root = Loop(
        file.place("for_each"),
        reader.items(settings.segments, ("segments",)),
        source=reader.code(settings.for_each, "for_each"),
        key=reader.codes(settings.key, "key"),
        where=reader.code(settings.where, "where"),
        values=reader.named(settings.values, "values"),
    )
    root = _with_own_block(root, kind, settings.combine, reader, "combine")
    after_keys = _after_keys(settings, file)
    properties = reader.named(settings.properties, "properties") | after_keys | _envelope(settings, reader)
    for name, text in settings.references.items():
        properties[REFERENCE + name] = Code(text, file.place("references", name))
    sending = _sending_rules(settings, tuple(after_keys), file)
    if sending.sends_changes:
        _check_replacement_is_marked(root, reader, "on_change")
    if problems := [*reader.problems, *_repeated_names(root)]:
        raise ConfigError(*problems)
    return Map(
        settings.name,
        file.place("name"),
        kind,
        root,
        properties,
        file_digest("", file),
        settings.renamed_from,
        settings.child_flag,
        settings.truncate,
        sending=sending,
        combine=settings.combine,
    )


def _with_own_block(root: Loop, kind: DocumentType, combine: int | None, reader: ItemReader, key: str) -> Loop:
    """Applies the rules of `combine`. `key` is where a mistake that has no place of its own is shown."""
    if not combine:
        reader.problems += without_combine(root)
    elif kind.layout:
        reader.refuse((key,), "a custom format has no transaction sets to combine", "Remove `combine`.")
    else:
        rules = OwnBlockRules(kind, reader.file.place(key))
        root = rules.apply(root)
        reader.problems += rules.problems
    return root


def _envelope(settings: MapSettings, reader: ItemReader) -> dict[str, Code]:
    """A hidden property for each key of `envelope`."""
    codes: dict[str, Code] = {}
    for key, text in settings.envelope.items():
        field = _ENVELOPE_KEYS.get(key.lower().removeprefix("edioverride."))
        if not STANDARDS[settings.standard].grammar:
            reader.refuse(("envelope",), "a custom format has no envelope", "Remove `envelope`.")
        elif field is None:
            remedy = "It takes group_sender and group_receiver. The envelope's other fields are the partner's settings."
            reader.refuse(("envelope", key), f"`envelope` has no key {key}", remedy)
        elif field in codes:
            reader.refuse(("envelope", key), f"`envelope` sets {key} twice, under two names", "Keep one.")
        else:
            codes[field] = Code(text, reader.file.place("envelope", key))
    return codes


def _after_keys(settings: MapSettings, file: YamlFile) -> dict[str, Code]:
    """A hidden property for each part of the key that `after` names. A document that lacks one is suspended."""
    if settings.after is None:
        return {}
    parts = settings.after.key or ['"' + column.replace('"', '""') + '"' for column in settings.key]
    place = file.place("after", "key")
    return {f"edibatch.after.{index}": Code(f"required({part})", place) for index, part in enumerate(parts)}


def _sending_rules(settings: MapSettings, after_keys: tuple[str, ...], file: YamlFile) -> SendingRules:
    after = settings.after
    return SendingRules(
        settings.missing_rows,
        settings.broadcast,
        After(after.map, after_keys, after.state, file.place("after")) if after else None,
        settings.hold_for,
        settings.on_change == "send",
        Repeat(settings.repeat, file.place("repeat")) if settings.repeat else None,
    )


def _check_replacement_is_marked(root: Loop, reader: ItemReader, key: str) -> None:
    if not names_send_number(root):
        message = "with `on_change: send`, a changed document would go as a second original: nothing uses send_number"
        remedy = "Mark the replacement, as in BEG*{case when send_number > 1 then '05' else '00' end}."
        reader.refuse((key,), message, remedy)


def _check_kind(kind: DocumentType, reader: ItemReader) -> None:
    for key, (pattern, example) in STANDARDS[kind.standard].map_keys.items():
        if not re.fullmatch(pattern, given := getattr(kind, key)):
            message = f"`{given}` is no {key} of {kind.standard.upper()}" if given else f"the map needs `{key}`"
            reader.refuse((key,), message, f"Write it as in {key}: {example}.")


def _repeated_names(root: Loop) -> Iterator[Problem]:
    everything = list(walk([root]))
    groups = [[(item.id, item.place) for item in everything if item.id]]
    for loop in (item for item in everything if isinstance(item, Loop)):
        inner = [item.totals for item in walk(loop.items, into_loops=False) if isinstance(item, Loop)]
        groups.append([(name, code.place) for codes in (loop.values, *inner) for name, code in codes.items()])
    for group in groups:
        seen: dict[str, str] = {}
        for name, place in group:
            if name in seen:
                yield Problem("bad-map", f"the name {name} is already used at {seen[name]}", "Rename one.", place)
            seen.setdefault(name, place)


def _add_variant(maps: dict[str, Map], file: YamlFile) -> None:
    settings = file.validate(VariantSettings)
    if settings.extends not in maps:
        remedy = suggestion(settings.extends, maps)
        raise ConfigError(Problem("bad-map", f"there is no map {settings.extends}", remedy, file.place("extends")))
    base = maps[settings.extends]
    reader = ItemReader(file, notation_of(base.kind))
    changes = {"version": settings.version, "group": settings.group, "schema": settings.schema_name}
    kind = base.kind._replace(**{key: value for key, value in changes.items() if value is not None})  # type: ignore[arg-type]
    _check_kind(kind, reader)
    root = _with_own_block(varied(base.root, settings, reader), kind, base.combine, reader, "extends")
    if base.sending.sends_changes:
        _check_replacement_is_marked(root, reader, "extends")
    for partner in set(settings.partner) & base.variants.keys():
        message = f"{partner} already has a variant of {base.name}, at {base.variants[partner].place}"
        reader.refuse(("partner",), message, "Put the changes in one file.")
    if problems := [*reader.problems, *_repeated_names(root)]:
        raise ConfigError(*problems)
    variants = dict.fromkeys(settings.partner, Variant(file.place("partner"), kind, root))
    maps[base.name] = replace(base, variants={**base.variants, **variants}, digest=file_digest(base.digest, file))
