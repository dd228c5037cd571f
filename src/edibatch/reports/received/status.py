"""What of the inbound side needs a person, or is worth knowing."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, func, select

from edibatch.config import Configuration
from edibatch.core.json_output import counted
from edibatch.core.problems import Problem
from edibatch.edi.notation import printable
from edibatch.ledger.received import holds, rows
from edibatch.ledger.received.documents import UNRESOLVED, ReceivedState, Scope, in_received_state
from edibatch.ledger.received_tables import received_documents, received_interchanges, row_sets
from edibatch.ledger.tables import partners
from edibatch.reports.received.documents import count

_own = received_documents.c


@dataclass(frozen=True, slots=True)
class InboundStatus:
    """What waits or needs a person among the documents of one inbound map."""

    map: str
    type: str
    suspended: int
    rejected: int
    """Those that the partner has not sent again."""
    waiting: int
    """Documents whose rows have been given to no port."""
    ports: tuple[str, ...]


def inbound_attention(connection: Connection, configuration: Configuration) -> Iterator[Problem]:
    if found := count(connection, in_received_state(ReceivedState.SUSPENDED)):
        message = f"{counted(found, 'received document is', 'received documents are')} suspended"
        remedy = (
            "`edibatch documents --direction inbound --state suspended` says why. An edit to a map reads them again."
        )
        yield Problem("documents-suspended", message, remedy)
    if found := count(connection, UNRESOLVED):
        message = f"we rejected {counted(found, 'received document')}, which the partner has not sent again"
        remedy = (
            "`edibatch documents --direction inbound --state rejected` says why. Wait, `resume --accept`, or `discard`."
        )
        yield Problem("documents-rejected", message, remedy)
    for name in sorted(holds.held(connection)):
        what = "our acknowledgments are" if name == holds.ACKNOWLEDGMENTS else f"the rows for port {name} are"
        yield Problem("held", f"{what} held", f"`edibatch start {name}` lets them go.")
    yield from (problem for _, problem in rows_without_port(connection, configuration, test=False))


def inbound_maps(connection: Connection, configuration: Configuration) -> list[InboundStatus]:
    if not configuration.inbound_maps:
        return []
    suspended = _count_by_map(connection, configuration.inbound_maps, in_received_state(ReceivedState.SUSPENDED))
    rejected = _count_by_map(connection, configuration.inbound_maps, UNRESOLVED)
    waiting, found = _waiting(connection), []
    for name, each in configuration.inbound_maps.items():
        ports = tuple(port for port, settings in configuration.settings.ports.items() if settings.map == name)
        found.append(InboundStatus(name, each.base.kind.type, suspended[name], rejected[name], waiting[name], ports))
    return found


def inbound_warnings(connection: Connection, configuration: Configuration) -> Iterator[Problem]:
    names = dict(connection.execute(select(partners.c.id, partners.c.name)).all())
    for row in rows.all_unread(connection):
        if (map := configuration.inbound_maps.get(row.map)) and map.digest == row.map_digest:
            what = printable(f"{row.tag} with the qualifier {row.qualifier}" if row.qualifier else row.tag)
            message = f"partner {names[row.partner_id]} sends {what}, which map {row.map} does not read"
            yield Problem("unread-segment", message, "Read it, or list it under `ignore`.", map.place, segment=row.tag)
    yield from (problem for _, problem in rows_without_port(connection, configuration, test=True))


def rows_without_port(
    connection: Connection, configuration: Configuration, *, test: bool
) -> Iterator[tuple[Scope, Problem]]:
    """Yields a problem for each partner and map whose rows no port takes.

    A map that never had a port gets none. It may be there only for `received` sources, or for a program.
    """
    maps, ports = configuration.inbound_maps, configuration.settings.ports.values()
    if not (scopes := [scope for scope in rows.waiting_scopes(connection) if scope.test == test]):
        return
    from edibatch.inbound.exporting import row_ports

    names = dict(connection.execute(select(partners.c.id, partners.c.name)).all())
    for scope in scopes:
        name, partner = scope.map, names[scope.partner_id]
        if partner in configuration.settings.partners and row_ports(configuration, name, partner, test):
            continue
        if name not in maps:
            remedy = f"Their map has gone. Bring it back, or give its successor `renamed_from: {name}`."
        elif test or any(port.map == name and not port.test for port in ports) or rows.has_had_files(connection, name):
            remedy = f"Add a port with `map: {name}`{' and `test: true`' * test}, or `discard --state received`."
        else:
            continue
        own = [row_sets.c[column] == value for column, value in scope._asdict().items()]
        if documents := _waiting(connection, *own).total():
            what = counted(documents, "test document" if test else "document")
            yield scope, Problem("no-port", f"no port takes the rows of {what} from partner {partner}", remedy)


def received_by_partner(connection: Connection) -> dict[str, int]:
    """How many documents each has sent, whatever became of them."""
    query = select(partners.c.name, func.sum(received_interchanges.c.documents)).group_by(partners.c.name)
    query = query.join(received_interchanges, received_interchanges.c.partner_id == partners.c.id)
    return {name: int(documents) for name, documents in connection.execute(query)}


def _waiting(connection: Connection, *conditions: ColumnElement[bool]) -> Counter[str]:
    """By map, the documents whose rows have been given to no port. The conditions are on `row_sets`."""
    in_set = select(func.count()).where(
        _own.id.between(row_sets.c.first_document_id, row_sets.c.last_document_id),
        _own.row_set_id == row_sets.c.id,
        _own.state == ReceivedState.RECEIVED.value,
    )
    # Each set is counted by itself, since grouping the documents would sort them all.
    query = select(row_sets.c.map, func.sum(in_set.scalar_subquery())).where(row_sets.c.export_id.is_(None))
    found = connection.execute(query.where(*conditions).group_by(row_sets.c.map))
    return Counter({map: int(documents) for map, documents in found})


def _count_by_map(connection: Connection, maps: Collection[str], condition: ColumnElement[bool]) -> dict[str, int]:
    counts = select(*(func.count().filter(_own.map == name) for name in maps)).where(condition)
    return dict(zip(maps, connection.execute(counts).one(), strict=True))
