"""`check`: every mistake that can be found before any data flows."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from edibatch.config import Configuration
from edibatch.core.documents import ValueType
from edibatch.core.names import Names
from edibatch.core.problems import ConfigError, InputError, Problem
from edibatch.data.extraction import InboundMap
from edibatch.data.extraction.computed import ComputedColumns, lookup_columns
from edibatch.data.extraction.conformance import check_variant, schemas_for
from edibatch.data.extraction.reader import RowReader
from edibatch.data.mapping import Map
from edibatch.data.mapping.conformance import check_map
from edibatch.data.mapping.renderer import Renderer
from edibatch.ledger.store import open_store
from edibatch.outbound.intake.transforms import load_transform
from edibatch.outbound.routing import Filters
from edibatch.outbound.routing.properties import document_types
from edibatch.runtime.partner_values import missing_partner_values

_NO_SCHEMA_REMEDY = "Write one in schemas/, or bring your own with `edibatch import`."


@dataclass
class Findings:
    problems: list[Problem] = field(default_factory=list)
    notes: list[Problem] = field(default_factory=list)
    """Worth knowing, but no mistake."""

    @property
    def exit_status(self) -> int:
        return 2 if self.problems else 0

    @contextmanager
    def collecting(self, place: str | None = None) -> Iterator[list[Problem]]:
        """Collects the problems that the block adds to the list or raises. `place` is for those that have no line."""
        found: list[Problem] = []
        try:
            yield found
        except (ConfigError, InputError) as error:
            found += error.problems
        for each in found:
            if each.place is None and any(each.message == known.message for known in self.problems):
                continue
            lineless = each.place is None or (place or "").startswith(f"{each.place}:")
            if (placed := replace(each, place=place) if lineless else each) not in self.problems:
                self.problems.append(placed)


def check(root: Path, environment: str | None, now: datetime) -> Findings:
    try:
        return examine(Configuration.load(root, environment), now)
    except ConfigError as error:
        return Findings(list(error.problems))


def examine(configuration: Configuration, now: datetime, only: Collection[str] | None = None) -> Findings:
    """Checks a loaded configuration. With `only`, the sources of the other maps are not opened."""
    findings = Findings()
    _check_connections(configuration, findings, now)
    _check_partners_and_schemas(configuration, findings)
    types = {}
    for name, each in configuration.maps.items():
        _check_map(configuration, each, findings)
        types[name] = _check_sources(configuration, each, findings, now) if only is None or name in only else {}
    for name, inbound in configuration.inbound_maps.items():
        _check_inbound_map(configuration, inbound, findings, now if only is None or name in only else None)
    with findings.collecting() as found:
        filters = Filters(configuration)
        found += filters.check(document_types(configuration, types))
        found += missing_partner_values(configuration, filters)
    return findings


def partner_and_schema_mistakes(configuration: Configuration) -> list[Problem]:
    """The part of `check` that bears on every document, whether a map makes it or it is submitted."""
    findings = Findings()
    _check_partners_and_schemas(configuration, findings)
    return findings.problems


def _check_partners_and_schemas(configuration: Configuration, findings: Findings) -> None:
    with findings.collecting() as found:
        found += configuration.schemas.check()
    for name, partner in configuration.settings.partners.items():
        findings.notes += (
            replace(each, place=configuration.file.place("partners", name)) for each in partner.warnings()
        )
        for schema in partner.schemas:
            with findings.collecting(configuration.file.place("partners", name, "schema")):
                configuration.schemas.get(schema)


def _check_connections(configuration: Configuration, findings: Findings, now: datetime) -> None:
    settings, root, place = configuration.settings, configuration.root, configuration.file.place
    with findings.collecting(place("store")):
        open_store(settings.store, root).close()
    for name, port in settings.ports.items():
        with findings.collecting(place("ports", name)) as found:
            found += port.check(root)
        findings.notes += (replace(each, place=place("ports", name)) for each in port.warnings(root, now))
    for name, inbox in settings.inboxes.items():
        with findings.collecting(place("inboxes", name)) as found:
            found += inbox.check(root)
            load_transform(inbox, root)
        findings.notes += (replace(each, place=place("inboxes", name)) for each in inbox.warnings(root, now))
    with findings.collecting(place("alarms")) as found:
        found += settings.alarms.check(root) if settings.alarms else []


def _check_map(configuration: Configuration, each: Map, findings: Findings) -> None:
    with findings.collecting(each.place) as found:
        partners = configuration.settings.partners.items()
        preferred = {name: partner.schemas for name, partner in partners if partner.standard == each.kind.standard}
        tolerances = [partner.tolerance for name, partner in partners if name in preferred]
        names = Names("partner", {name: partner.party_id for name, partner in partners})
        faults = check_map(each, configuration.schemas, preferred, names)
        found += (fault for fault in faults if not any(tolerance.covers(fault) for tolerance in tolerances))
        if not each.kind.layout and configuration.schemas.find(each.kind) is None:
            message = (
                f"there is no schema for {each.kind.type} {each.kind.version}, so only the checks that need none apply"
            )
            findings.notes.append(Problem("no-schema", message, _NO_SCHEMA_REMEDY, each.place))


def _check_inbound_map(
    configuration: Configuration, each: InboundMap, findings: Findings, now: datetime | None
) -> None:
    """Checks an inbound map against its schemas. Its lookup sources are opened only if `now` is given."""
    partners = configuration.settings.partners
    for variant in each.all_variants:
        names = [name for name in {*(each.partners or partners), *each.variants} if each.variant_for(name) is variant]
        with findings.collecting(variant.place) as found:
            schemas = schemas_for(variant, configuration.schemas, [partners[name].schemas for name in sorted(names)])
            faults = check_variant(variant, schemas)
            found += (fault for fault in faults if not any(partners[name].tolerance.covers(fault) for name in names))
            if not schemas:
                message = f"there is no schema for {variant.kind.type}, so the map's order decides its loops"
                findings.notes.append(Problem("no-schema", message, _NO_SCHEMA_REMEDY, variant.place))
            ports = configuration.settings.ports.values()
            gives_xml = any(port.map == each.name and port.format == "biztalk-xml" for port in ports)
            if gives_xml and all(schema.built_in for schema in schemas):
                message = f"no XSD of {variant.kind.type} is imported, so names such as REF_2 may not be BizTalk's"
                remedy = "Bring the XSD that the application was built on with `edibatch import`."
                findings.notes.append(Problem("no-schema", message, remedy, variant.place))
        if now or not lookup_columns(variant):
            with (
                findings.collecting(variant.place) as found,
                RowReader(configuration.catalog, now or datetime.now(UTC)) as reader,
            ):
                computed = reader.computed_columns(each, variant)
                found += () if isinstance(computed, ComputedColumns) else computed


def _check_sources(configuration: Configuration, each: Map, findings: Findings, now: datetime) -> dict[str, ValueType]:
    """Checks a map against its sources' columns. Returns the types of its properties, as far as they can be told."""
    with findings.collecting(each.place) as found, Renderer(each, configuration.catalog(), now) as renderer:
        found += renderer.check()
        return renderer.property_types
    return {}
