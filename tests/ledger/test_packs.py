"""A body that is sealed as it is stored is kept once, in its interchange, and serves as any other does."""

import pytest
from sqlalchemy import delete, select, update
from support.workspaces import partner

from edibatch import LedgerError
from edibatch.ledger.contents import decompress
from edibatch.ledger.tables import contents, packs

EDIFACT = {
    "standard": "edifact",
    "type": "ORDERS",
    "version": "D:96A:UN",
    "segments": ["BGM+220+{po}", "DTM+137:20270102:102", "LIN+1", "QTY+21:{qty}", "UNS+S"],
}


@pytest.fixture
def shop(shop, monkeypatch):
    monkeypatch.setattr("edibatch.outbound.release.releaser._WORTH_SEALING", 1)
    monkeypatch.setattr("edibatch.outbound.intake.insert.DOCUMENTS", 4)
    shop.batch["release"] = {"documents": 3}
    return shop


def in_packs(shop, text):
    with shop.workspace.session.ledger().read() as connection:
        stored = connection.scalars(select(packs.c.content)).all()
    return any(text.encode() in body for each in stored for body in decompress(each).split(b"\0")[2:])


def body(shop, key):
    return shop.workspace.trace(str(key))[0].segments


def test_only_a_pack_that_has_gone_whole_does_without_its_bodies(shop):
    shop.add(*range(1, 8))
    shop.run()
    assert [in_packs(shop, f"P{key}") for key in range(1, 8)] == [False] * 4 + [True] * 3
    assert [body(shop, key)[0] for key in range(1, 8)] == [f"BEG*00*SA*P{key}**20270102" for key in range(1, 8)]
    assert shop.workspace.verify().exit_status == 0


@pytest.mark.parametrize(
    ("settings", "po", "kept_once"),
    [
        ({}, "a?'b+c:'UNH+1", True),
        ({"syntax": "UNOY:4", "delimiters": {"suffix": "\r\n"}, "ung": True}, "a*b?", True),
        ({"transliterate": True, "syntax": "UNOB:3"}, "Malmö", True),
        ({}, "Malmö", False),
        ({"decimal": ","}, "P", False),
    ],
)
def test_a_document_is_sent_again_as_it_was(shop, settings, po, kept_once):
    shop.map.update(EDIFACT)
    shop.settings["partners"]["acme"] = partner(standard="edifact", **settings)
    shop.add(1, 2, 3, po=po, qty="1.500")
    shop.run()
    assert in_packs(shop, "QTY") != kept_once
    shop.workspace.resend(1, renumber=True)
    first, again = (text[text.index("UNH") : text.rindex("UNT")] for text in shop.files().values())
    assert again == first


def test_a_change_that_leaves_the_body_alone_is_still_no_change(shop):
    shop.add(1, 2, 3)
    shop.run()
    shop.add(1, qty="1.0")
    shop.add(2, qty="2")
    shop.run()
    assert shop.codes() == {"2": ["changed-after-release"]}


def test_a_purge_spares_the_rest_of_the_pack_and_what_waits_to_go_again(shop):
    shop.add(*range(1, 7))
    shop.run()
    shop.workspace.stop("orders", hold=True)
    shop.workspace.resend(keys=["1"], renumber=True)
    with shop.workspace.session.ledger().write() as connection:
        connection.exec_driver_sql("update interchanges set sealed_at = 0 where id = 1")
    assert shop.workspace.purge(older_than="1d").interchanges == 1
    assert (body(shop, 2), body(shop, 4)[0]) == ((), "BEG*00*SA*P4**20270102")
    shop.workspace.start("orders")
    assert shop.sent()[2:] == [["P1"]]
    assert shop.workspace.verify().exit_status == 0


def test_damaged_or_missing_bytes_are_named_and_nothing_wrong_is_sent(shop):
    shop.add(*range(1, 7))
    shop.run()
    with shop.workspace.session.ledger().write() as connection:
        connection.execute(update(contents).where(contents.c.id == 1).values(content=b"damaged"))
    with pytest.raises(LedgerError, match="content-lost"):
        shop.workspace.resend(1, renumber=True)
    with shop.workspace.session.ledger().write() as connection:
        connection.execute(delete(contents).where(contents.c.id == 1))
    assert [problem.code for problem in shop.workspace.verify().problems] == ["content-lost"]
    assert shop.workspace.resend(1, renumber=True).exit_status == 1
    assert len(shop.files()) == 2
