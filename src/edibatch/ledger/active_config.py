"""Which of the ledger's partners and batches the configuration's names stand for, through renamings."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from sqlalchemy import Connection, Table, bindparam, insert, select, update

from edibatch.config import Configuration
from edibatch.config.schedule import in_zone
from edibatch.core.problems import ConfigError, Problem
from edibatch.edi.writing.protocol import EnvelopeAddress
from edibatch.ledger.copies import next_copy_id
from edibatch.ledger.received.keys import KeyColumns, read_keys, record_keys
from edibatch.ledger.received.rows import follow_renames
from edibatch.ledger.sql import AnyRow, add
from edibatch.ledger.tables import NOBODY, addresses, batches, configurations, partners

_LATEST = select(configurations).order_by(configurations.c.id.desc()).limit(1)


class StaleConfiguration(ConfigError):
    """Another worker has brought a newer configuration to the ledger."""

    def __init__(self) -> None:
        message = "another worker has run this ledger with a newer configuration, so this one has stood down"
        remedy = "Bring this workspace up to date. If its configuration is the right one, save edibatch.yaml again."
        super().__init__(Problem("configuration-superseded", message, remedy, "edibatch.yaml"))


@dataclass(frozen=True)
class ActiveConfig:
    """A configuration as the ledger has recorded it."""

    configuration: Configuration
    configuration_id: int
    partner_ids: Mapping[str, int]
    address_ids: Mapping[str, int]
    """By partner name."""
    batch_ids: Mapping[str, int]
    former_partners: Mapping[str, str]
    """Today's name by each earlier one, which waiting documents and old exports may still use."""
    former_batches: Mapping[str, str]
    with_changed_ids: frozenset[str] = frozenset()
    """The partners whose control numbers have started again under other ids."""
    inbound_keys: Sequence[KeyColumns] = ()
    is_recorded: bool = True
    """False for files that differ from the configuration in force. It then has ids only for what the ledger knows."""

    @cached_property
    def partner_names(self) -> dict[int, str]:
        return {id_: name for name, id_ in self.partner_ids.items()}

    @cached_property
    def batch_names(self) -> dict[int, str]:
        return {id_: name for name, id_ in self.batch_ids.items()}

    def id_of(self, partner: str | None) -> int:
        return self.partner_ids.get(partner or "", NOBODY)

    def check_version(self, connection: Connection) -> AnyRow:
        """Raises unless this configuration is still in force. Each transaction that routes or seals calls it first."""
        latest = latest_configuration(connection)
        if latest.id != self.configuration_id:
            raise StaleConfiguration
        return latest

    def mark_applied(self, connection: Connection) -> None:
        """Records that every open copy has been routed by this configuration."""
        self.check_version(connection)
        connection.execute(
            update(configurations).where(configurations.c.id == self.configuration_id).values(applied=True)
        )


def test_addresses(connection: Connection) -> set[int]:
    return set(connection.scalars(select(addresses.c.id).where(addresses.c.test)))


def latest_configuration(connection: Connection) -> AnyRow:
    return connection.execute(_LATEST).one()


def recorded(connection: Connection, configuration: Configuration) -> ActiveConfig | None:
    """The ids that the ledger recorded for this configuration, if it is the one in force."""
    latest = connection.execute(_LATEST).first()
    if latest is None or latest.digest != configuration.digest:
        return None
    return _read(connection, configuration, latest.id)


def unrecorded(connection: Connection, configuration: Configuration, *, to_route: bool) -> ActiveConfig | None:
    """The ids for files that differ from the configuration in force, which stays so. None if they do not differ.

    Also None if documents are `to_route`, and would go elsewhere by these files than by that configuration.
    """
    latest = connection.execute(_LATEST).first()
    if latest is None or latest.digest == configuration.digest:
        return None
    if latest.digest.startswith(configuration.routing_digest):
        return replace(_read(connection, configuration, latest.id), is_recorded=False)
    if to_route:
        return None
    partner_rows, batch_rows = match(connection, configuration)
    address_ids = _address_ids(connection, configuration, partner_rows)
    partner_ids, batch_ids = ({name: row.id for name, row in rows.items()} for rows in (partner_rows, batch_rows))
    return ActiveConfig(configuration, latest.id, partner_ids, address_ids, batch_ids, {}, {}, is_recorded=False)


def _read(connection: Connection, configuration: Configuration, configuration_id: int) -> ActiveConfig:
    partner_rows = connection.execute(select(partners).where(partners.c.configured)).all()
    batch_rows = connection.execute(select(batches).where(batches.c.configured)).all()
    return ActiveConfig(
        configuration,
        configuration_id,
        {row.name: row.id for row in partner_rows},
        {row.name: row.address_id for row in partner_rows},
        {row.name: row.id for row in batch_rows},
        {former: row.name for row in partner_rows for former in row.former_names or ()},
        {former: row.name for row in batch_rows for former in row.former_names or ()},
        frozenset(row.name for row in partner_rows if row.ids_changed),
        tuple(read_keys(connection).values()),
    )


def record(connection: Connection, configuration: Configuration, now: datetime) -> ActiveConfig:
    """Puts a configuration in force, unless it is one that a later edit has already replaced."""
    if active_config := recorded(connection, configuration):
        return active_config
    latest = connection.execute(_LATEST).first()
    seen = connection.scalar(select(configurations.c.id).where(configurations.c.digest == configuration.digest))
    # The embedded ledger has one workspace, whose files are right whatever their times.
    if latest and seen and configuration.settings.store and configuration.edited_at < latest.edited_at:
        raise StaleConfiguration
    partner_rows, batch_rows = match(connection, configuration)
    configuration_id = add(connection, configurations, digest=configuration.digest, edited_at=configuration.edited_at)
    for table in (partners, batches):
        connection.execute(update(table).values(configured=False))
    address_ids, first_copy_id = _address_ids(connection, configuration, partner_rows), next_copy_id(connection)
    new_partners: dict[str, dict[str, Any]] = {name: {"address_id": id_} for name, id_ in address_ids.items()}
    for name, writer in configuration.writers.items():
        if (known := partner_rows.get(name)) is None:
            new_partners[name]["first_copy_id"] = first_copy_id
        elif known.sender and (known.sender, known.receiver) != (writer.address.sender, writer.address.receiver):
            new_partners[name]["ids_changed"] = True
    _save(connection, partners, partner_rows, new_partners)
    partner_ids = dict(connection.execute(select(partners.c.name, partners.c.id).where(partners.c.configured)).all())
    new_batches = {
        name: {"partner_id": partner_ids[batch.partner], **_timing(configuration, name, batch_rows.get(name), now)}
        for name, batch in configuration.settings.batches.items()
    }
    _save(connection, batches, batch_rows, new_batches)
    follow_renames(connection, configuration.inbound_maps)
    record_keys(connection, configuration.inbound_maps, now)
    return _read(connection, configuration, configuration_id)


def match(connection: Connection, configuration: Configuration) -> tuple[dict[str, AnyRow], dict[str, AnyRow]]:
    """By their names in the configuration, the partners and the batches that the ledger already has."""
    ids = [addresses.c[name] for name in ("standard", "sender", "receiver")]
    known = select(partners, *ids).join(addresses, addresses.c.id == partners.c.address_id)
    batch_rows = connection.execute(select(batches).order_by(batches.c.id)).all()
    partner_rows = _match_partners(configuration, connection.execute(known.order_by(partners.c.id)).all(), batch_rows)

    def owner(name: str) -> int | None:
        row = partner_rows.get(configuration.settings.batches[name].partner)
        return row.id if row else None

    settings = configuration.settings.batches
    matching = _Matching(settings, [row for row in batch_rows if row.configured])
    matching.pair(lambda name: (name, owner(name)), lambda row: (row.name, row.partner_id))
    matching.pair(lambda name: (settings[name].renamed_from, owner(name)), lambda row: (row.name, row.partner_id))
    return partner_rows, matching.found


def _match_partners(
    configuration: Configuration, rows: Sequence[AnyRow], batch_rows: Sequence[AnyRow]
) -> dict[str, AnyRow]:
    """A partner that none of these likenesses finds is new, and is not sent what the ledger had before it."""
    new_batches, old_batches = defaultdict(set), defaultdict(set)
    for name, batch in configuration.settings.batches.items():
        new_batches[batch.partner].add(name)
    for row in batch_rows:
        if row.configured:
            old_batches[row.partner_id].add(row.name)

    def new_ids(name: str) -> tuple[str, str, str]:
        return configuration.writers[name].address[:3]

    def old_ids(row: AnyRow) -> tuple[str, str, str]:
        # A custom partner's recorded receiver is only a tag; see _address.
        return row.standard, row.sender, row.receiver if row.sender else ""

    matching = _Matching(configuration.writers, rows)
    matching.pair(lambda name: (name, new_ids(name)), lambda row: (row.name, old_ids(row)))
    matching.pair(lambda name: configuration.settings.partners[name].renamed_from, lambda row: row.name)
    matching.pair(
        lambda name: (new_ids(name), frozenset(new_batches[name])),
        lambda row: (old_ids(row), frozenset(old_batches[row.id])),
    )
    # Ids alone are proof, except that any two custom partners agree on having none.
    matching.pair(new_ids, lambda row: old_ids(row) if row.sender else None)
    matching.pair(lambda name: name, lambda row: row.name if row.configured else None)
    matching.pair(lambda name: name, lambda row: row.name)
    # Renamed in the same edit that changed our own id: the receiver would still get its documents twice.
    matching.pair(
        lambda name: new_ids(name)[::2], lambda row: old_ids(row)[::2] if row.configured and row.sender else None
    )
    return matching.found


class _Matching:
    """Pairs names with rows by one likeness after another, wherever it singles out one of each."""

    def __init__(self, names: Iterable[str], rows: Iterable[AnyRow]) -> None:
        self.names, self.rows = list(names), list(rows)
        self.found: dict[str, AnyRow] = {}

    def pair(self, of_name: Callable[[str], Hashable], of_row: Callable[[AnyRow], Hashable]) -> None:
        names, rows = defaultdict(list), defaultdict(list)
        for name in self.names:
            names[of_name(name)].append(name)
        for row in self.rows:
            rows[of_row(row)].append(row)
        for likeness, alike in names.items():
            if len(alike) == len(rows[likeness]) == 1:
                self.found[alike[0]] = rows[likeness][0]
        taken = {row.id for row in self.found.values()}
        self.names = [name for name in self.names if name not in self.found]
        self.rows = [row for row in self.rows if row.id not in taken]


def _address_ids(connection: Connection, configuration: Configuration, known: Mapping[str, AnyRow]) -> dict[str, int]:
    """By partner name. The addresses that the ledger lacks are added."""

    def stored() -> dict[EnvelopeAddress, int]:
        query = select(addresses.c.id, *(addresses.c[name] for name in EnvelopeAddress._fields))
        return {EnvelopeAddress(*row[1:]): row.id for row in connection.execute(query)}

    wanted = {name: _address(writer.address, name, known.get(name)) for name, writer in configuration.writers.items()}
    ids = stored()
    if new := [address._asdict() for address in dict.fromkeys(wanted.values()) if address not in ids]:
        connection.execute(insert(addresses), new)
        ids = stored()
    return {name: ids[address] for name, address in wanted.items()}


def _address(address: EnvelopeAddress, name: str, known: AnyRow | None) -> EnvelopeAddress:
    """A custom partner has no ids for its counters to belong to, so its first name stands in as the receiver."""
    if not address.sender:
        address = address._replace(receiver=known.receiver if known and not known.sender else name)
    return address


def _timing(configuration: Configuration, name: str, known: AnyRow | None, now: datetime) -> dict[str, Any]:
    batch, zone = configuration.settings.batches[name], configuration.zone(name)
    values: dict[str, Any] = {
        "schedule": batch.release.schedule and f"{batch.release.schedule.text} {zone.key}",
        "active_from": batch.active.start and in_zone(batch.active.start, zone),
    }
    if known is None or known.schedule != values["schedule"]:
        # A new schedule has missed nothing, but its slot of this very minute is still to fire.
        minute = now.replace(second=0, microsecond=0) - timedelta(microseconds=1)
        values["scheduled_to"] = max(minute, known.scheduled_to) if known else minute
    if known is not None and known.active_from != values["active_from"]:
        values["releases"] = 0
    return values


def _save(
    connection: Connection, table: Table, known: Mapping[str, AnyRow], values: Mapping[str, Mapping[str, Any]]
) -> None:
    """Adds or updates the partners or batches with these names, in a few statements however many they are."""
    new, changes = [], defaultdict(list)
    for name, own in values.items():
        if (row := known.get(name)) is None:
            new.append({"name": name, **own})
            continue
        change = {"row": row.id, "name": name, "configured": True, **own}
        if row.name != name:
            change["former_names"] = [*(row.former_names or ()), row.name]
        changes[frozenset(change)].append(change)
    for alike in changes.values():
        connection.execute(update(table).where(table.c.id == bindparam("row")), alike)
    if new:
        connection.execute(insert(table), new)
