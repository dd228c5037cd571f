"""Outbound maps that read received tables. Each is changed so that one partner's rows join no other's document."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from edibatch.config.settings import WorkspaceSettings
from edibatch.core.problems import ConfigError, Problem, suggestion
from edibatch.core.yamlfile import YamlData
from edibatch.data.expression.connection import literal
from edibatch.data.extraction import InboundMap
from edibatch.data.mapping.model import Code, Item, Loop, Map, Segment
from edibatch.data.sources.received import NAME_THE_SENDER, RECIPIENT, SENDER, ReceivedTable, unknown_recipient

_NAME_THE_PARTNER = ("partner", "edi.destinationpartyname", "edi.destinationpartyid")
"""The properties that address a document to a partner."""


def received_tables(
    file: YamlData, settings: WorkspaceSettings, inbound: Mapping[str, InboundMap]
) -> dict[str, ReceivedTable]:
    """By source, the table that its `received` names, as `lines` or `customer-order.lines`. Raises ConfigError."""
    tables = {}
    for source, named in ((name, each.received) for name, each in settings.sources.items() if each.received):
        try:
            tables[source] = replace(received_table(named, inbound), test=bool(settings.sources[source].test))
        except LookupError as error:
            message, place = f"no inbound map has a table named {named}", file.place("sources", source, "received")
            raise ConfigError(Problem("unknown-name", message, str(error), place)) from None
    return tables


def received_table(name: str, inbound: Mapping[str, InboundMap]) -> ReceivedTable:
    """Finds a table of the inbound maps by name. Raises LookupError, with a suggestion."""
    shapes = [(each.name, shape) for each in inbound.values() for shape in each.shapes]
    if not (own := [(map, shape) for map, shape in shapes if name in (shape.name, f"{map}.{shape.name}")]):
        raise LookupError(suggestion(name, {shape.name for _, shape in shapes}))
    columns = {column.lower(): (column, type_) for _, shape in own for column, type_ in shape.all_columns.items()}
    return ReceivedTable(own[0][1].name, [map for map, _ in own], dict(columns.values()))


def kept_to_partner(map: Map, received: Collection[str], settings: WorkspaceSettings) -> Map:
    """The map with a condition on each loop over a received source. Raises ConfigError if the partner is not known."""
    if not received or map.all_sources.isdisjoint(received):
        return map
    properties, place = dict(map.properties), map.place
    addressed = next((properties[name].text for name in _NAME_THE_PARTNER if name in properties), None)
    recipient: str | None = None
    if map.for_each in received:
        recipient = f"{_quoted(map.for_each)}.{SENDER}"
        if not addressed and "batch" not in properties:
            properties["partner"] = Code(f"{_quoted(map.for_each)}.partner", place)
    elif addressed:
        recipient = _name_of(addressed, settings)
    elif len(settings.partners) == 1:
        recipient = literal(next(iter(settings.partners)).lower())

    def changed(root: Loop) -> Loop:
        values = {**root.values, RECIPIENT: Code(recipient, place)} if recipient else root.values
        return replace(root, values=values, items=_restricted(root.items, received, is_known=bool(recipient)))

    roots = {root: changed(root) for root in map.roots}
    variants = {partner: replace(variant, root=roots[variant.root]) for partner, variant in map.variants.items()}
    return replace(map, root=roots[map.root], variants=variants, properties=properties)


def _restricted(items: Sequence[Item], received: Collection[str], *, is_known: bool) -> tuple[Item, ...]:
    changed: list[Item] = []
    for item in items:
        if not isinstance(item, Segment):
            item = replace(item, items=_restricted(item.items, received, is_known=is_known))
        if isinstance(item, Loop) and _may_mix_partners(item, received):
            if not is_known:
                raise ConfigError(unknown_recipient(item.place))
            own_rows = f"{SENDER} = {RECIPIENT}"
            where = (
                Code(f"{own_rows} and ({item.where.text}\n)", item.where.place)
                if item.where
                else Code(own_rows, item.place)
            )
            item = replace(item, where=where)
        changed.append(item)
    return tuple(changed)


def _may_mix_partners(loop: Loop, received: Collection[str]) -> bool:
    """Whether a loop is over a received source, and its `match` does not already keep it to one sender."""
    is_received = loop.source is not None and loop.source.text in received
    return is_received and NAME_THE_SENDER.isdisjoint(own.text.lower() for own, _ in loop.match)


def _name_of(addressed: str, settings: WorkspaceSettings) -> str:
    """SQL for the partner that a property names, by its name in any case or by its `party_id`."""
    word = f"lower(trim(concat({addressed}\n)))"
    ids = {partner.party_id: name for name, partner in settings.partners.items() if partner.party_id}
    cases = " ".join(f"when {literal(id_.lower())} then {literal(name.lower())}" for id_, name in ids.items())
    return f"case {word} {cases} else {word} end" if cases else word


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
