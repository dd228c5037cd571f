"""One configuration in force on a ledger, with its router and its ports."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from datetime import datetime

from sqlalchemy import Connection, select

from edibatch.config import Configuration
from edibatch.core.progress import Progress
from edibatch.ledger import Ledger, active_config
from edibatch.ledger.sql import AnyRow
from edibatch.ledger.tables import addresses
from edibatch.outbound import delivery
from edibatch.outbound.intake.admission import Admission
from edibatch.outbound.intake.reroute import apply_configuration
from edibatch.outbound.routing import Filters, Router

Clock = Callable[[], datetime]


class Pipeline:
    """An edit makes a new one, so a pass sees one configuration throughout. Safe to share between threads."""

    def __init__(self, configuration: Configuration, filters: Filters, ledger: Ledger, clock: Clock) -> None:
        self.configuration, self.filters, self.ledger, self.clock = configuration, filters, ledger, clock
        with ledger.read() as connection:
            found = active_config.recorded(connection, configuration)
        if found:
            self.active_config = found
        else:
            with ledger.write() as connection:
                self.active_config = active_config.record(connection, configuration, now := clock())
                self.reassign_deliveries(connection, now)
        self.router = Router(self.active_config, filters)
        self.dispatcher = delivery.Dispatcher(ledger, configuration.root, configuration.settings.ports, clock)
        self._applied = False

    def is_in_force(self) -> bool:
        with self.ledger.read() as connection:
            return bool(active_config.latest_configuration(connection).id == self.active_config.configuration_id)

    def route_again(self, progress: Progress) -> None:
        """Routes the open copies from an earlier configuration by this one, once."""
        if not self._applied:
            apply_configuration(self.ledger, Admission(self.active_config, self.router), progress)
            self._applied = True

    def close(self) -> None:
        self.dispatcher.close()

    def reassign_deliveries(self, connection: Connection, now: datetime) -> None:
        """Brings those that are unfinished under the ports and file names of this configuration."""
        tests = set(connection.scalars(select(addresses.c.id).where(addresses.c.test)))
        settings = self.configuration.settings
        first_batches = {batch.partner: name for name, batch in reversed(settings.batches.items())}

        def ports_for(sealed: AnyRow) -> Mapping[str, str]:
            # The interchanges of a batch that is gone follow their partner's first batch.
            partner = self.active_config.partner_names.get(sealed.partner_id, "")
            if batch := self.active_config.batch_names.get(sealed.batch_id) or first_batches.get(partner):
                return self.filters.file_names(
                    batch, sealed.control_number, sealed.address_id in tests, sealed.sealed_at
                )
            return {}

        delivery.reassign(connection, ports_for, settings.ports, now)
