"""Mistakes between the inbound maps and the rest of a configuration."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from edibatch.config.mistakes import unknown_name
from edibatch.config.settings import WorkspaceSettings
from edibatch.core.problems import Problem
from edibatch.core.yamlfile import YamlData
from edibatch.data.extraction import InboundMap
from edibatch.data.mapping import Map
from edibatch.data.mapping.files import same_name
from edibatch.transports.database import DatabasePortSettings


def find_inbound_mistakes(
    file: YamlData, settings: WorkspaceSettings, outbound: Mapping[str, Map], inbound: Mapping[str, InboundMap]
) -> Iterator[Problem]:
    for name, each in inbound.items():
        if name in outbound:
            yield same_name(outbound[name], each)
        for partner in (*each.partners, *each.variants):
            if partner not in settings.partners:
                yield unknown_name("partner", partner, settings.partners, each.variant_for(partner).place)
    for name, inbox in settings.inboxes.items():
        for partner in set(inbox.partners) - settings.partners.keys():
            yield unknown_name("partner", partner, settings.partners, file.place("inboxes", name, "partners"))
    for name, port in settings.ports.items():
        if port.map and port.map not in inbound:
            yield unknown_name("inbound map", port.map, inbound, file.place("ports", name, "map"))
        elif port.map and isinstance(port, DatabasePortSettings):
            known = [shape.name for shape in inbound[port.map].shapes]
            for table in port.tables.keys() - known:
                yield unknown_name(f"table of map {port.map}", table, known, file.place("ports", name, "tables", table))
