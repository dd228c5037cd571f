"""The filters of batches and ports: compiling them, checking them, and which ports each batch has."""

from __future__ import annotations

from collections.abc import Container, Mapping
from datetime import datetime
from typing import TYPE_CHECKING

from edibatch.config import Configuration
from edibatch.core.documents import Property
from edibatch.core.problems import ConfigError, Problem, suggestion
from edibatch.outbound.routing import properties

if TYPE_CHECKING:
    from edibatch.data.expression import Filter


def parse_filter(text: str, place: str, declared: Container[str]) -> Filter:
    """SQL, in which statements pasted from BizTalk may stand. `declared` has the names of the properties."""
    from edibatch.data.expression import Filter
    from edibatch.migrating.biztalk.filters import as_sql

    return Filter(as_sql(text, declared), place)


class Filters:
    """Raises a ConfigError with every mistake in them."""

    def __init__(self, configuration: Configuration) -> None:
        self._configuration = configuration
        self._problems: list[Problem] = []
        self._ports: dict[bool, dict[str, list[str]]] = {}
        settings = configuration.settings
        self.of_batches = self._compile("batches", {name: batch.filter for name, batch in settings.batches.items()})
        self._of_ports = self._compile("ports", {name: port.filter for name, port in settings.ports.items()})
        self._problems += self.check(properties.document_types(configuration))
        for each in self._of_ports.values():
            self._problems += each.check(properties.INTERCHANGE_TYPES)
        self._problems += self._reserved_names()
        if problems := self._problems or self._batches_without_port():
            raise ConfigError(*dict.fromkeys(problems))

    def check(self, types: properties.Types) -> list[Problem]:
        """What is wrong with the batches' filters and partitions, if the properties have these types."""
        problems = [problem for each in self.of_batches.values() for problem in each.check(types)]
        for batch, settings in self._configuration.settings.batches.items():
            place = self._configuration.file.place("batches", batch, "partition_by")
            problems += [
                Problem("unknown-name", f"nothing declares a property {name}", suggestion(name, types), place)
                for name in settings.partition_by
                if properties.canonical(name) not in types
            ]
        return problems

    def ports(self, batch: str, test: bool) -> list[str]:
        """Those that deliver an interchange. It keeps its own `test` when its partner's is switched."""
        if test not in self._ports:
            self._ports[test] = self._match_ports(test)
        return self._ports[test][batch]

    def _match_ports(self, test: bool) -> dict[str, list[str]]:
        settings = self._configuration.settings
        matches = dict.fromkeys(settings.ports, [True] * len(settings.batches))
        if self._of_ports and settings.batches:
            from edibatch.data.expression import evaluate

            known = self._interchange_properties(test)
            results = evaluate(list(self._of_ports.values()), known, len(settings.batches))
            if failures := [each for result in results for each in result if isinstance(each, Problem)]:
                raise ConfigError(*dict.fromkeys(failures))
            matches.update(zip(self._of_ports, results, strict=True))  # type: ignore[arg-type]
        return {
            batch: [port for port, matched in matches.items() if matched[index]]
            for index, batch in enumerate(settings.batches)
        }

    def file_names(self, batch: str, control_number: str, test: bool, sealed_at: datetime) -> dict[str, str]:
        """By port, the name under which it delivers an interchange."""
        settings = self._configuration.settings
        partner = settings.batches[batch].partner
        return {
            port: settings.ports[port].file_name(
                partner=partner,
                batch=batch,
                control_number=control_number,
                test=test,
                standard=settings.partners[partner].standard,
                now=sealed_at.astimezone(self._configuration.zone()),
            )
            for port in self.ports(batch, test)
        }

    def _compile(self, section: str, texts: Mapping[str, str | None]) -> dict[str, Filter]:
        compiled = {}
        declared = {*properties.document_types(self._configuration), *properties.INTERCHANGE_TYPES}
        for name, text in texts.items():
            if text is None:
                continue
            try:
                compiled[name] = parse_filter(text, self._configuration.file.place(section, name, "filter"), declared)
            except ConfigError as error:
                self._problems += error.problems
        return compiled

    def _interchange_properties(self, test: bool) -> dict[str, Property]:
        settings = self._configuration.settings
        batches = settings.batches.values()
        partners = [settings.partners[batch.partner] for batch in batches]
        batch, partner = Property(list(settings.batches)), Property([batch.partner for batch in batches])
        batch_id = properties.of_ids([batch.id for batch in batches])
        return {
            **dict(zip(properties.BATCH, (batch, batch, batch_id, batch_id), strict=True)),
            **dict.fromkeys(properties.PARTNER, partner),
            "edi.destinationpartyid": properties.of_ids([each.party_id for each in partners]),
            **properties.encodings([each.standard for each in partners]),
            **dict.fromkeys(properties.FLAGS, Property(["false"] * len(partners), "boolean")),
            "standard": Property([each.standard for each in partners]),
            "test": Property([str(test).lower()] * len(partners), "boolean"),
        }

    def _reserved_names(self) -> list[Problem]:
        configuration = self._configuration
        declared = [(name, configuration.file.place("properties")) for name in configuration.settings.properties]
        for inbox, settings in configuration.settings.inboxes.items():
            declared += [
                (name, configuration.file.place("inboxes", inbox, "properties")) for name in settings.properties
            ]
        declared += [(name, each.place) for each in configuration.maps.values() for name in each.property_names]
        return [
            Problem("reserved-property", f"edibatch itself sets the property {name}", "Use another name.", place)
            for name, place in declared
            if properties.canonical(name) in properties.GIVEN
        ]

    def _batches_without_port(self) -> list[Problem]:
        settings = self._configuration.settings
        return [
            Problem(
                "no-port",
                f"no port's filter matches batch {batch}, so it could not be delivered",
                "Add a port for it, or correct a port's filter.",
                self._configuration.file.place("batches", batch),
            )
            for batch, each in settings.batches.items()
            if not self.ports(batch, settings.partners[each.partner].test)
        ]
