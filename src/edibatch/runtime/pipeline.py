"""One configuration on a ledger, with its router and its ports."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Self

from sqlalchemy import Connection

from edibatch.config import Configuration
from edibatch.core.problems import Problem
from edibatch.core.progress import Progress
from edibatch.inbound.exporting import ports_of_row_file
from edibatch.ledger import Ledger, active_config, checkouts, incidents
from edibatch.ledger.active_config import ActiveConfig, test_addresses
from edibatch.ledger.interchanges import NO_BATCH
from edibatch.ledger.received import holds
from edibatch.ledger.sql import AnyRow
from edibatch.outbound import delivery
from edibatch.outbound.intake.admission import Admission
from edibatch.outbound.intake.reroute import apply_configuration
from edibatch.outbound.routing import Filters, Router
from edibatch.reports.attention import alarms, attention, document_alarms, documents_marker

Clock = Callable[[], datetime]


class Pipeline:
    """An edit makes a new one, so a pass sees one configuration throughout. Safe to share between threads."""

    def __init__(self, active: ActiveConfig, filters: Filters, ledger: Ledger, clock: Clock) -> None:
        self.active_config, self.filters, self.ledger, self.clock = active, filters, ledger, clock
        self.configuration = configuration = active.configuration
        self.router = Router(active, filters)
        self.dispatcher = delivery.Dispatcher(ledger, configuration.root, configuration.settings.ports, clock)
        self._applied = not active.is_recorded
        self.holds: Mapping[int, Problem] = {}
        """By batch id, why the last release could not send what was due."""
        self._documents_told: object = None

    @classmethod
    def put_in_force(cls, configuration: Configuration, filters: Filters, ledger: Ledger, clock: Clock) -> Self:
        """Records the configuration in the ledger, unless it is the one in force already."""
        with ledger.read() as connection:
            has_moved = checkouts.check(connection, configuration)
            found = active_config.recorded(connection, configuration)
        if found and not has_moved:
            return cls(found, filters, ledger, clock)
        with ledger.write() as connection:
            pipeline = cls(active_config.record(connection, configuration, now := clock()), filters, ledger, clock)
            pipeline.reassign_deliveries(connection, now)
            ports, earlier = configuration.settings.ports, checkouts.renamed_ports(connection, configuration)
            holds.follow_renames(connection, ports, [name for name in ports.keys() - earlier if ports[name].map])
            if checkouts.check(connection, configuration):
                checkouts.record(connection, configuration)
        return pipeline

    def is_in_force(self) -> bool:
        with self.ledger.read() as connection:
            return bool(active_config.latest_configuration(connection).id == self.active_config.configuration_id)

    def route_again(self, progress: Progress) -> None:
        """Routes the open copies from an earlier configuration by this one, once."""
        if not self._applied:
            apply_configuration(self.ledger, Admission(self.active_config, self.router, self.clock()), progress)
            self._applied = True

    def review(self, now: datetime) -> list[Problem]:
        """Finds what needs a person, apart from incidents, and tells the webhook what it has not been told."""
        configuration, partner_ids = self.configuration, self.active_config.partner_ids
        webhook = configuration.settings.alarms
        with self.ledger.read() as connection:
            found = attention(connection, configuration, partner_ids, now)
            # Listing fifty thousand suspended documents takes a second, so it is done only when they have changed.
            marker = documents_marker(connection) if webhook else None
            raised = alarms(connection, configuration, partner_ids, now) if webhook else []
            raised += [self._hold_alarm(*each) for each in self.holds.items()]
            raised += document_alarms(connection) if marker != self._documents_told else []
        failing = delivery.send_alarms(self.ledger, webhook, raised, now, configuration.root) if webhook else []
        self._documents_told = marker
        incidents.report(self.ledger, "webhook", "", failing, now)
        return found

    def _hold_alarm(self, batch_id: int, problem: Problem) -> delivery.Alarm:
        batch = self.active_config.batch_names[batch_id]
        summary = f"batch {batch} is held: {problem.message}"
        return delivery.Alarm("batch", f"{batch_id} {problem.message}", summary, {"name": batch, "code": problem.code})

    def close(self) -> None:
        self.dispatcher.close()

    def reassign_deliveries(self, connection: Connection, now: datetime, settled: int | None = None) -> None:
        """Brings those that are unfinished under the ports and file names of this configuration."""
        tests = test_addresses(connection)
        settings = self.configuration.settings
        first_batches = {batch.partner: name for name, batch in reversed(settings.batches.items())}

        def ports_for(sealed: AnyRow) -> Mapping[str, str]:
            if not (partner := self.active_config.partner_names.get(sealed.partner_id)):
                return {}
            if "export_id" in sealed._fields:
                return ports_of_row_file(self.configuration, sealed, partner)
            number, test = sealed.file_number or sealed.control_number, sealed.address_id in tests
            if sealed.batch_id == NO_BATCH:
                return self.filters.reply_file_names(partner, number, test, sealed.sealed_at)
            # The interchanges of a batch that is gone follow their partner's first batch.
            if batch := self.active_config.batch_names.get(sealed.batch_id) or first_batches.get(partner):
                return self.filters.file_names(batch, number, test, sealed.sealed_at)
            return {}

        same_place = checkouts.renamed_ports(connection, self.configuration)
        delivery.reassign(connection, ports_for, settings.ports, same_place, settled, now)
