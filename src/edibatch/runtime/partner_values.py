"""The part of `check` that finds a trading partner without a value that one of its maps needs."""

from __future__ import annotations

from collections.abc import Iterator

from edibatch.config import Configuration
from edibatch.core.problems import Problem
from edibatch.data.expression import evaluate
from edibatch.data.mapping import Map
from edibatch.outbound.routing import Filters, properties


def missing_partner_values(configuration: Configuration, filters: Filters) -> Iterator[Problem]:
    for each in configuration.maps.values():
        for partner in _may_receive(configuration, filters, each) if each.partner_value_places else ():
            for name, place in each.required_partner_values(partner).items():
                if name not in each.partners[partner].values:
                    message = f"partner {partner} has no value {name}, which map {each.name} needs at {place}"
                    remedy = f'Add it, as in `values: {{{name}: 1043}}`, or `{name}: ""` if the partner has none.'
                    yield Problem(
                        "missing-partner-value", message, remedy, configuration.file.place("partners", partner)
                    )


def _may_receive(configuration: Configuration, filters: Filters, each: Map) -> list[str]:
    """The partners that the map can address, and that have a batch whose filter does not rule its documents out."""
    named = each.partner_names.named(each.constant_partner) if each.constant_partner else set(each.partners)
    known = properties.constants(
        {"map": each.name, **{name: getattr(each.kind, name) for name in properties.OF_KIND}}, 1
    )
    certain = {batch: test for batch, test in filters.of_batches.items() if test.names <= known.keys()}
    verdicts = dict(zip(certain, evaluate(list(certain.values()), known, 1), strict=True))
    takers = {batch.partner for name, batch in configuration.settings.batches.items() if verdicts.get(name) != [False]}
    return [partner for partner in each.partners if partner in named and partner in takers]
