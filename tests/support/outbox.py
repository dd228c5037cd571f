"""A ledger with sealed interchanges and nothing before them, for testing delivery alone."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import select

from edibatch.ledger import Ledger, tables
from edibatch.ledger.contents import compress
from edibatch.ledger.sql import add, find_or_add, next_id
from edibatch.outbound import delivery
from edibatch.reports.deliveries import history, undelivered
from edibatch.transports import port_settings

START = datetime(2027, 1, 4, 12, tzinfo=UTC)


def payload(number):
    return f"ISA*{number}~\nbare line feed\r\nand \xff bytes~".encode("latin-1")


class Outbox:
    def __init__(self, root, store=None):
        self.root = root
        self.store = store
        self.ledger = Ledger.open(root, store)
        self.ports = {}
        self.now = START

    def port(self, to, called="out", **keys):
        self.ports[called] = port_settings({"to": str(to), **keys})
        return self.ports[called]

    def seal(self, count=1, *, partner="acme", ports=("out",), content=payload, standard="x12"):
        """Returns the interchanges' ids. Each is named `<id>.edi` and holds `content(id)`."""
        with self.ledger.write() as connection:
            ids = {"standard": standard, "sender": "ME", "receiver": partner, "test": False}
            address = find_or_add(connection, tables.addresses, **ids)
            partner_id = find_or_add(connection, tables.partners, name=partner, address_id=address)
            first = next_id(connection, tables.interchanges)
            for number in range(first, first + count):
                data = content(number)
                sealed = {"sequence": number, "number": number, "control_number": str(number), "sealed_at": self.now}
                owner = {"partner_id": partner_id, "batch_id": 1, "address_id": address}
                sizes = {"documents": 1, "bytes": len(data), "reason": "flush"}
                add(connection, tables.interchanges, id=number, **sealed, **owner, **sizes)
                add(connection, tables.contents, id=number, content=compress(data))
                for port in ports:
                    where = {"partner_id": partner_id, "port": port, "name": f"{number}.edi"}
                    add(connection, tables.deliveries, interchange_id=number, **where)
        return list(range(first, first + count))

    def dispatcher(self, ledger=None):
        return delivery.Dispatcher(ledger or self.ledger, self.root, self.ports, lambda: self.now)

    def deliver(self, **options):
        """One pass by a fresh worker."""
        dispatcher = self.dispatcher()
        try:
            return dispatcher.deliver(**options)
        finally:
            dispatcher.close()

    def wait(self, **length):
        self.now += timedelta(**length)

    def states(self):
        with self.ledger.read() as connection:
            return connection.scalars(select(tables.deliveries.c.state).order_by(tables.deliveries.c.id)).all()

    def delivered_at(self, interchange_id):
        with self.ledger.read() as connection:
            column = tables.interchanges.c
            return connection.scalar(select(column.delivered_at).where(column.id == interchange_id))

    def history(self, interchange_id=1):
        with self.ledger.read() as connection:
            return history(connection, interchange_id)

    def undelivered(self):
        with self.ledger.read() as connection:
            return undelivered(connection)

    def change(self, action, *arguments):
        """Calls `settle`, `redeliver` or `reassign` in a transaction."""
        with self.ledger.write() as connection:
            return action(connection, *arguments, self.now)

    def dump(self):
        """Everything in the ledger, as text."""
        with self.ledger.read() as connection:
            return repr([connection.execute(select(table)).all() for table in tables.metadata.sorted_tables])


def codes(report):
    return [problem.code for problem in report.problems]


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}
