"""A configuration in force on a ledger, with the stages that commands are made of."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from datetime import datetime

from sqlalchemy import Connection, select

from edibatch.config import Configuration
from edibatch.core.progress import Progress, silent
from edibatch.ledger import Ledger, active_config
from edibatch.ledger.sql import AnyRow
from edibatch.ledger.tables import addresses
from edibatch.outbound import delivery
from edibatch.outbound.intake.admission import Admission
from edibatch.outbound.intake.reroute import apply_configuration
from edibatch.outbound.release import Releaser, triggers
from edibatch.outbound.routing import Filters, Router
from edibatch.reports.attention import alarms, attention
from edibatch.runtime.outcome import Outcome

Clock = Callable[[], datetime]


class Engine:
    """Safe to share between threads."""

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
        """The open copies from an earlier configuration. Nothing is admitted or sealed before this."""
        if not self._applied:
            apply_configuration(self.ledger, Admission(self.active_config, self.router), progress)
            self._applied = True

    def admission(self, outcome: Outcome, progress: Progress = silent) -> Admission:
        """Counts into `outcome`."""
        self.route_again(progress)
        return Admission(self.active_config, self.router, outcome.documents)

    def release_full_batches(self, outcome: Outcome, now: datetime, first_copy: int) -> None:
        """Seals the interchanges that a pass has filled since `first_copy`, and starts their delivery."""
        for sealed in Releaser(self.ledger, self.active_config, self.filters, now).release_full(first_copy):
            outcome.sealed += sealed
            self.start_deliveries(outcome)

    def start_deliveries(self, outcome: Outcome) -> None:
        """They go on beside the caller's next work. `deliver` sees to the rest, and reports."""
        outcome.delivered += self.dispatcher.deliver(patient=False, ignore_backoff=False).delivered

    def release(
        self,
        outcome: Outcome,
        now: datetime,
        stored_triggers: Iterable[int] = (),
        *,
        flush: bool = False,
        progress: Progress = silent,
    ) -> None:
        """Seals what the rules make due, then what each trigger does. Delivery starts as soon as anything is sealed."""
        releaser = Releaser(self.ledger, self.active_config, self.filters, now)

        def seal() -> None:
            for sealed in releaser.release():
                outcome.sealed += sealed
                self.start_deliveries(outcome)
                progress("releasing", sum(each.documents for each in sealed))

        seal()
        for trigger in stored_triggers:
            with self.ledger.write() as connection:
                self.active_config.fence(connection)
                if problem := triggers.apply_stored(connection, self.active_config, trigger, now):
                    outcome.attention.append(problem)
            seal()
        if flush and releaser.flush():
            seal()
        outcome.attention += releaser.holds.values()

    def deliver(self, outcome: Outcome, *, patient: bool = True) -> None:
        report = self.dispatcher.deliver(patient=patient, ignore_backoff=patient)
        outcome.delivered += report.delivered
        outcome.attention += report.problems

    def review(self, outcome: Outcome, now: datetime) -> None:
        """Finds what needs a person, and tells the webhook what it has not been told."""
        webhook = self.configuration.settings.alarms
        with self.ledger.read() as connection:
            outcome.attention += attention(connection, self.configuration, self.active_config.partner_ids, now)
            raised = alarms(connection, self.configuration, self.active_config.partner_ids, now) if webhook else []
        if webhook:
            outcome.attention += delivery.send_alarms(self.ledger, webhook, raised, now, self.configuration.root)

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
