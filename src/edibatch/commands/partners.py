"""One trading partner at a glance, for the console and the API."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime, timedelta

from edibatch.commands.context import Context
from edibatch.commands.numbers import Numbers
from edibatch.commands.repairs.numbers import NextNumbers
from edibatch.commands.status import ShowStatus
from edibatch.inbound.exporting import row_ports
from edibatch.reports import partners, traffic
from edibatch.reports.deliveries import Undelivered
from edibatch.reports.received.interchanges import count_since
from edibatch.reports.status import BatchStatus


@dataclass(frozen=True, slots=True)
class PartnerPort:
    name: str
    destination: str
    """Without its secrets."""
    waiting: tuple[Undelivered, ...]


@dataclass(frozen=True, slots=True)
class Certificate:
    file: str
    role: str
    """`ours` or `theirs`."""
    subject: str
    expires_at: datetime


@dataclass(frozen=True, slots=True)
class PartnerSummary:
    name: str
    standard: str
    our_id: str
    their_id: str
    test: bool
    acknowledge_within_seconds: float | None
    sent: traffic.Traffic
    """Since the ledger began."""
    received: int
    """Documents, likewise."""
    owed: tuple[partners.Owed, ...]
    batches: tuple[BatchStatus, ...]
    ports: tuple[PartnerPort, ...]
    certificates: tuple[Certificate, ...]
    next_numbers: NextNumbers


def summary(context: Context, name: str) -> PartnerSummary:
    pipeline, status = context.runtime.pipeline("look"), ShowStatus().run(context)
    configuration = pipeline.configuration
    name = configuration.require("partner", name, configuration.settings.partners)
    within: timedelta | None = configuration.settings.partners[name].acknowledge_within
    address = configuration.writers[name].address
    batches = tuple(each for each in status.batches if each.partner == name)
    queues = [each for each in status.deliveries if each.partner == name]
    port_names = [port for batch in batches for port in pipeline.filters.ports(batch.name, address.test)]
    port_names += (
        port for map in configuration.inbound_maps for port in row_ports(configuration, map, name, address.test)
    )
    ports = []
    for port in dict.fromkeys([*port_names, *(each.port for each in queues)]):
        settings = configuration.settings.ports.get(port)
        destination = settings.for_partner(name).destination if settings else "no longer configured"
        ports.append(PartnerPort(port, destination, tuple(each for each in queues if each.port == port)))
    inboxes = [each for each in configuration.settings.inboxes.values() if name in each.partners]
    in_use = [*(configuration.settings.ports[port] for port in port_names), *inboxes]
    certificates = {Certificate(*each): None for settings in in_use for each in settings.certificates(context.root)}
    with pipeline.ledger.read() as connection:
        sent = traffic.by_partner(connection, name).get(name, traffic.Traffic(0, 0, 0))
        received = count_since(connection, name, None)
        owed = tuple(partners.owed(connection, name, within, context.now()))
    [numbers] = Numbers(name).run(context)
    return PartnerSummary(
        name=name,
        standard=address.standard,
        our_id=address.sender,
        their_id=address.receiver,
        test=address.test,
        acknowledge_within_seconds=within.total_seconds() if within else None,
        sent=sent,
        received=received,
        owed=owed,
        batches=batches,
        ports=tuple(ports),
        certificates=tuple(certificates),
        next_numbers=numbers,
    )
