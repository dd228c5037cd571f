"""Mistakes between the inbound maps and the rest of a configuration."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from edibatch.config.settings import WorkspaceSettings
from edibatch.core.problems import Problem, suggestion
from edibatch.core.yamlfile import YamlData
from edibatch.data.extraction import InboundMap
from edibatch.data.mapping import Map
from edibatch.data.mapping.files import same_name


def find_inbound_mistakes(
    file: YamlData, settings: WorkspaceSettings, outbound: Mapping[str, Map], inbound: Mapping[str, InboundMap]
) -> Iterator[Problem]:
    for name, each in inbound.items():
        if name in outbound:
            yield same_name(outbound[name], each)
        for partner in (*each.partners, *each.variants):
            if partner not in settings.partners:
                yield _unknown("partner", partner, settings.partners, each.variant_for(partner).place)


def _unknown(what: str, name: str, known: Iterable[str], place: str) -> Problem:
    return Problem("unknown-name", f"there is no {what} named {name}", suggestion(name, known), place)
