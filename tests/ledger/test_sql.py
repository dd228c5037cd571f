from contextlib import closing
from datetime import UTC, datetime

import pytest
from sqlalchemy import delete, select

from edibatch.ledger import Ledger
from edibatch.ledger.bulk import add_many
from edibatch.ledger.sql import add, among, find_or_add, next_id, pages
from edibatch.ledger.tables import events, kinds, packs, triggers

NOW = datetime(2027, 1, 4, 15, 30, 1, 2, tzinfo=UTC)
AWKWARD = ["", "tab\there", "two\r\nlines", "back\\slash", r"\N", r"\.", "100%s", "'\"", "Malmö 🙂", "007", "NULL"]


@pytest.fixture
def connection(tmp_path, store):
    with closing(Ledger.open(tmp_path, store)) as ledger, ledger.write() as connection:
        yield connection


def test_bulk_text_comes_back_as_it_went_whether_shared_or_not(connection):
    ids = [None, *range(1, len(AWKWARD))]
    for shared in AWKWARD:
        add_many(connection, events, {"detail": AWKWARD, "copy_id": ids}, {"at": NOW, "actor": shared, "action": "a"})
    rows = connection.execute(select(events.c.actor, events.c.detail, events.c.copy_id, events.c.at).order_by("id"))
    assert rows.all() == [(a, b, id_, NOW) for a in AWKWARD for b, id_ in zip(AWKWARD, ids, strict=True)]
    for text in AWKWARD:
        assert set(connection.scalars(select(events.c.detail).where(among(events.c.detail, [text])))) == {text}


@pytest.mark.parametrize(("text", "kept"), [("a\0b", r"a\x00b"), ("caf\udce9", r"caf\udce9")])
def test_text_that_a_store_cannot_hold_is_spelled_out_and_found_again(connection, text, kept):
    add(connection, events, at=NOW, actor=text, action="a", detail=text)
    add_many(connection, events, {"detail": [text, "other"]}, {"at": NOW, "actor": text, "action": "a"})
    found = select(events.c.detail).where(among(events.c.detail, [text]), events.c.actor == text)
    assert connection.scalars(found).all() == [kept, kept]


def test_a_unique_value_may_be_longer_than_an_index_entry(connection):
    long = "".join(str(hash((number, 1))) for number in range(1000))
    ids = [find_or_add(connection, kinds, type="850", kind=kind) for kind in (long, long + "x", long)]
    assert ids == [1, 2, 1]


def test_counted_ids_go_on_however_the_rows_are_added(connection):
    add_many(connection, packs, {"content": [bytes(range(256)), b""]})
    add_many(connection, packs, {"id": [next_id(connection, packs)], "content": [b"\\"]})
    assert add(connection, packs, content=b"d") == 4
    add_many(connection, packs, {"content": [b"%d" % number for number in range(30)]})
    rows = [row for page in pages(connection, select(packs), packs) for row in page]
    assert [row.id for row in rows] == list(range(1, 35))
    assert [row.content for row in rows[:4]] == [bytes(range(256)), b"", b"\\", b"d"]


def test_a_new_trigger_is_never_taken_for_one_that_was_applied(connection):
    first = add(connection, triggers, batch_id=1, action="release", actor="a")
    connection.execute(delete(triggers))
    assert add(connection, triggers, batch_id=1, action="release", actor="a") > first
