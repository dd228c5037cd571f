import io
from dataclasses import asdict

import pytest
from sqlalchemy import select
from support.interchanges import NOW, ORDER, body

from edibatch import edi
from edibatch.core.documents import Chunk
from edibatch.ledger import Ledger, tables
from edibatch.ledger.bulk import add_many
from edibatch.ledger.contents import compress
from edibatch.ledger.packs import kind_text, pack
from edibatch.ledger.sql import add, find_or_add, next_id
from edibatch.outbound.acknowledgments.recording import AnswerQueue


@pytest.fixture
def sent(store, tmp_path):
    ledger = Ledger.open(tmp_path, store)
    yield Sent(ledger)
    ledger.close()


class Sent:
    """A ledger, with interchanges put into it as sealing and delivery leave them."""

    def __init__(self, ledger):
        self.ledger = ledger
        self.content = b""

    def send(self, partner, *sizes, kind=ORDER, number=1, text=None, delivered_at=NOW):
        """A group of each size, numbered from `number` as the interchange is. Returns the interchange's id."""
        writer, text = partner.writer(), text or body("BEG|00|SA|PO-1", "PO1|1|12|EA")
        first = writer.document_numbers.start
        groups = [edi.OutgoingGroup(number + by, first, [kind] * size, [text] * size) for by, size in enumerate(sizes)]
        self.content = writer.interchange(number, groups, NOW)
        with self.ledger.write() as connection:
            interchange_id = add(
                connection,
                tables.interchanges,
                partner_id=1,
                batch_id=1,
                address_id=find_or_add(connection, tables.addresses, **writer.address._asdict()),
                sequence=next_id(connection, tables.interchanges),
                number=number,
                control_number=writer.interchange_numbers.text(number),
                documents=sum(sizes),
                bytes=len(self.content),
                reason="flush",
                sealed_at=NOW,
                delivered_at=delivered_at,
            )
            add(connection, tables.contents, id=interchange_id, content=compress(self.content))
            for group in groups:
                _add_group(connection, interchange_id, writer, group)
        return interchange_id

    def receive(self, text):
        [chunk] = edi.read(io.BytesIO(text.encode()), "answer.edi")
        indexes = [index for index, kind in enumerate(chunk.kinds) if edi.is_acknowledgment(kind)]
        answers, notices = AnswerQueue(self.ledger, NOW), []
        answers.add(chunk, indexes, notices)
        answers.commit()
        return notices

    def column(self, column):
        with self.ledger.read() as connection:
            return connection.scalars(select(column).order_by(column.table.c.id)).all()

    def states(self):
        """A letter for each copy: Accepted, Rejected, or - for unanswered."""
        return "".join(
            {"accepted": "A", "rejected": "R"}.get(state, "-") for state in self.column(tables.copies.c.state)
        )

    def problems(self):
        return self.column(tables.copies.c.problems)


def _add_group(connection, interchange_id, writer, group):
    kind, text, count = group.kinds[0], group.bodies[0], len(group.bodies)
    kind_id = find_or_add(connection, tables.kinds, type=kind.type, kind=kind_text(kind))
    group_id = add(
        connection,
        tables.groups,
        interchange_id=interchange_id,
        number=writer.group_numbers and group.number,
        control_number=writer.group_numbers and writer.group_numbers.text(group.number),
        kind_id=kind_id,
        documents=count,
        first_document=group.first_document,
        numbering=asdict(writer.document_numbers),
    )
    pack_id = add(
        connection, tables.packs, content=compress(pack(Chunk([""], [kind], [text], "orders", [1]), [text], None))
    )
    required = [column for column in tables.copies.c if not column.nullable and column.name not in ("id", "key")]
    shared = {
        column.name: False if column.type.python_type is bool else 0
        for column in required
        if column.name != "received_at"
    }
    shared |= {"state": "released", "received_at": NOW, "kind_id": kind_id, "group_id": group_id, "pack_id": pack_id}
    add_many(connection, tables.copies, {"key": [f"{group_id}-{index}" for index in range(count)]}, shared)
