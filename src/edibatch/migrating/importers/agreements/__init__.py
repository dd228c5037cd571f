"""Turns BizTalk's bindings, and agreements in JSON, into partners, batches, ports and inboxes."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from edibatch.data.expression.connection import literal
from edibatch.migrating.importers.agreements import filters, ports
from edibatch.migrating.importers.agreements.batches import batch_filter, convert_batch
from edibatch.migrating.importers.agreements.bindings import read_bindings
from edibatch.migrating.importers.agreements.json_agreements import read_agreements
from edibatch.migrating.importers.agreements.model import Agreement, Application, Section, SendPort
from edibatch.migrating.importers.agreements.partners import CONVERTERS, convert_partner, without_empties
from edibatch.migrating.importers.model import Conversion
from edibatch.migrating.importers.naming import safe_name, unused_name

__all__ = ["convert_application", "read_agreements", "read_bindings"]


def convert_application(application: Application, name: str) -> Conversion:
    """A file for each partner, with its batches and ports, and one for the inboxes, which is called after `name`."""
    return _Converter(application).convert(name)


class _Converter:
    def __init__(self, application: Application) -> None:
        self._application = application
        self._send_ports = {port.name: port for port in application.send_ports}
        self._imported_ports: set[str] = set()
        self._inboxes: dict[str, list[str]] = defaultdict(list)
        """By receive port."""
        self._names: dict[str, set[str]] = defaultdict(set)
        """Those taken in each section, in small letters."""
        self._by_ids: dict[str, str] = {}

    def convert(self, name: str) -> Conversion:
        files: dict[str, Mapping[str, Any]] = {}
        comments: dict[str, Sequence[str]] = {}
        inboxes, notes = self._convert_inboxes()
        if inboxes:
            files[f"partners/{name}-inboxes"] = {"inboxes": inboxes}
            comments[f"partners/{name}-inboxes"] = list(notes)
        agreements = [each for each in self._application.agreements if each.protocol in CONVERTERS]
        counts = Counter(each.partner for each in agreements)
        for agreement in agreements:
            own_notes: list[str] = []
            wanted = agreement.partner if counts[agreement.partner] == 1 else agreement.name
            partner_name = self._take_name("partners", wanted)
            if sections := self._convert_agreement(agreement, partner_name, own_notes):
                files[f"partners/{partner_name}"], comments[f"partners/{partner_name}"] = sections, own_notes
            notes += (f"{partner_name}: {note}" for note in own_notes)
        notes += (_other_protocol(each) for each in self._application.agreements if each.protocol not in CONVERTERS)
        left = (port for port in self._application.send_ports if port.name not in self._imported_ports)
        notes += [*map(ports.unimported_port, left), *self._application.notes]
        if self._by_ids:
            notes.append("The file does not hold the control numbers now in use. Set them with `edibatch numbers`.")
        return Conversion({}, notes=notes, included=files, comments=comments)

    def _take_name(self, section: str, wanted: str) -> str:
        name = unused_name(safe_name(wanted, section.removesuffix("s")), self._names[section])
        self._names[section].add(name.lower())
        return name

    def _convert_inboxes(self) -> tuple[Section, list[str]]:
        """An inbox has its receive port's name, which is what filters ask for."""
        inboxes: Section = {}
        notes: list[str] = []
        for location in self._application.receive_locations:
            name = self._take_name("inboxes", location.port) if ports.is_inbox(location) else None
            if name:
                inboxes[name] = {"from": f"{ports.TRIAL}/in/{name}"}
                self._inboxes[location.port].append(name)
            notes += ports.location_notes(location, name)
        return inboxes, notes

    def _convert_agreement(self, agreement: Agreement, name: str, notes: list[str]) -> dict[str, Section] | None:
        if (partner := convert_partner(agreement, notes)) is None:
            return None
        ids = repr([partner.get(key) for key in ("standard", "sender", "receiver", "test")])
        if (first := self._by_ids.setdefault(ids, name)) != name:
            partner["shares_ids_with"] = first
        batches: Section = {}
        by_biztalk_name: dict[str, str] = {}
        for batch in agreement.sending.each("BatchDescriptions"):
            batch_name = self._take_name("batches", batch.text("Name"))
            batches[batch_name] = {"partner": name, **convert_batch(batch, batch_name, self._inboxes, notes)}
            by_biztalk_name |= dict.fromkeys([batch.text("Name"), batch.text("Id")], batch_name)
        send_ports = self._ports_of(agreement)
        carried = {
            port.name: self._batches_of(port, name, batches, by_biztalk_name, notes)
            for port in send_ports
            if not ports.sends_acknowledgments(port)
        }
        if not batches:
            batches[self._take_name("batches", name)] = {"partner": name, "release": {"documents": 1}}
            notes.append("It has no batch or filter, so what is addressed to it goes at once, a document a file.")
        return {
            "partners": {name: partner},
            "batches": batches,
            "ports": self._convert_ports(name, send_ports, carried, batches, notes),
        }

    def _ports_of(self, agreement: Agreement) -> list[SendPort]:
        """Those that the agreement names, and those whose filter names its party."""
        named = [self._send_ports.get(name) or SendPort(name, "", "", "", []) for name in agreement.send_ports]
        asking = [
            port
            for port in self._application.send_ports
            if port not in named and agreement.partner in filters.required_values(port.filter, filters.PARTY_NAME)
        ]
        return named + asking

    def _batches_of(
        self, port: SendPort, partner: str, batches: Section, by_biztalk_name: Mapping[str, str], notes: list[str]
    ) -> list[str]:
        """Those whose interchanges the port took. For the single documents that it took, one is added to `batches`."""
        asked = [*filters.required_values(port.filter, filters.BATCH_NAME)]
        asked += filters.required_values(port.filter, filters.BATCH_ID)
        taken = [by_biztalk_name[each] for each in asked if each in by_biztalk_name]
        unbatched = filters.about_documents(port.filter)
        if not asked and (len(unbatched) < len(port.filter) or not port.filter):
            taken += dict.fromkeys(by_biztalk_name.values())
        if unbatched:
            sql = batch_filter(unbatched, self._inboxes, safe_name(port.name, "batch"), notes)
            batch = without_empties({"partner": partner, "filter": sql, "release": {"documents": 1}})
            same = (name for name, other in batches.items() if sql and other == batch)
            name = next(same, None) or self._take_name("batches", port.name)
            batches[name] = batch
            taken.append(name)
        return taken

    def _convert_ports(
        self,
        partner: str,
        send_ports: Sequence[SendPort],
        carried: Mapping[str, Sequence[str]],
        batches: Section,
        notes: list[str],
    ) -> Section:
        """`carried` has the batches of each port that is not just for acknowledgments."""
        own = f"partner = {literal(partner)}"
        converted: Section = {}
        for port in send_ports:
            self._imported_ports.add(port.name)
            if port.name not in carried and carried:
                notes.append(f"Send port {port.name} took only acknowledgments. They go through the partner's ports.")
                continue
            name = self._take_name("ports", port.name)
            only = carried.get(port.name) or list(batches)
            condition = own if set(only) == set(batches) else f"{own} and batch in ({', '.join(map(literal, only))})"
            converted[name] = {**ports.convert_port(port, name, notes), "filter": condition}
        uncarried = [name for name in batches if all(each and name not in each for each in carried.values())]
        if not converted or (carried and uncarried):
            name = self._take_name("ports", partner)
            condition = f"{own} and batch in ({', '.join(map(literal, uncarried))})" if converted else own
            converted[name] = {"to": f"{ports.TRIAL}/out/{name}", "filter": condition}
            notes.append(f"The file does not say where all of its batches go, so port {name} is added.")
        return converted


def _other_protocol(agreement: Agreement) -> str:
    ours, theirs = (agreement.sending.part(f"{side}Identity").text("Value") for side in ("Sender", "Receiver"))
    return (
        f"The {agreement.protocol.upper()} agreement {agreement.name} is not imported, since the file holds no"
        f" certificates. When its port goes live, give it `as2:` with `sender: {ours}` and `receiver: {theirs}`."
    )
