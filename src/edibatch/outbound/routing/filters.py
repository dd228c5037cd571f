"""The filters of batches and ports: compiling them, checking them, and which ports each batch has."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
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
        self._reply_ports: dict[tuple[str, bool], list[str]] = {}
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
            batches = self._configuration.settings.batches
            matched = self._match_ports([(each.partner, name) for name, each in batches.items()], test)
            self._ports[test] = dict(zip(batches, matched, strict=True))
        return self._ports[test][batch]

    def reply_ports(self, partner: str, test: bool) -> list[str]:
        """Those that deliver our acknowledgments, which have no batch, or else those of its first batch."""
        if (partner, test) not in self._reply_ports:
            (ports,) = self._match_ports([(partner, None)], test)
            batches = (name for name, each in self._configuration.settings.batches.items() if each.partner == partner)
            self._reply_ports[partner, test] = ports or next((self.ports(batch, test) for batch in batches), [])
        return self._reply_ports[partner, test]

    def _match_ports(self, senders: Sequence[tuple[str, str | None]], test: bool) -> list[list[str]]:
        """For each pair of a partner and a batch."""
        ports = [name for name, port in self._configuration.settings.ports.items() if not port.map]
        matches = dict.fromkeys(ports, [True] * len(senders))
        if senders and (filters := {name: self._of_ports[name] for name in ports if name in self._of_ports}):
            from edibatch.data.expression import evaluate

            results = evaluate(list(filters.values()), self._interchange_properties(senders, test), len(senders))
            if failures := [each for result in results for each in result if isinstance(each, Problem)]:
                raise ConfigError(*dict.fromkeys(failures))
            matches.update(zip(filters, results, strict=True))  # type: ignore[arg-type]
        return [[port for port, matched in matches.items() if matched[index]] for index in range(len(senders))]

    def file_names(self, batch: str, control_number: str, test: bool, sealed_at: datetime) -> dict[str, str]:
        """By port, the name under which it delivers an interchange."""
        partner = self._configuration.settings.batches[batch].partner
        return self._names(self.ports(batch, test), partner, batch, control_number, test, sealed_at)

    def reply_file_names(self, partner: str, control_number: str, test: bool, sealed_at: datetime) -> dict[str, str]:
        """The same for an interchange of our acknowledgments."""
        return self._names(self.reply_ports(partner, test), partner, "acknowledgments", control_number, test, sealed_at)

    def _names(
        self, ports: Sequence[str], partner: str, batch: str, control_number: str, test: bool, sealed_at: datetime
    ) -> dict[str, str]:
        settings = self._configuration.settings
        return {
            port: settings.ports[port].file_name(
                partner=partner,
                batch=batch,
                control_number=control_number,
                test=test,
                standard=settings.partners[partner].standard,
                now=sealed_at.astimezone(self._configuration.zone()),
            )
            for port in ports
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

    def _interchange_properties(self, senders: Sequence[tuple[str, str | None]], test: bool) -> dict[str, Property]:
        settings = self._configuration.settings
        partners = [settings.partners[name] for name, _ in senders]
        batch, partner = Property([name for _, name in senders]), Property([name for name, _ in senders])
        batch_id = properties.of_ids([name and settings.batches[name].id for _, name in senders])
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
