"""Bodies are kept in packs, from where they are shown, sent again and purged."""

import multiprocessing

import pytest
from sqlalchemy import update
from support.workspaces import Shop, partner

from edibatch.core.documents import Chunk, DocumentType
from edibatch.ledger.contents import compress
from edibatch.ledger.packs import RecentPacks, new_pack
from edibatch.ledger.tables import contents

EDIFACT = {
    "standard": "edifact",
    "type": "ORDERS",
    "version": "D:96A:UN",
    "segments": ["BGM+220+{po}", "DTM+137:20270102:102", "LIN+1", "QTY+21:{qty}", "UNS+S"],
}


@pytest.fixture
def shop(shop, monkeypatch):
    monkeypatch.setattr("edibatch.outbound.intake.insert.DOCUMENTS", 4)
    shop.batch["release"] = {"documents": 3}
    return shop


def body(shop, key):
    return shop.workspace.trace(str(key))[0].segments


@pytest.mark.parametrize(
    ("settings", "po"),
    [
        ({}, "a?'b+c:'UNH+1"),
        ({"syntax": "UNOY:4", "delimiters": {"suffix": "\r\n"}, "ung": True}, "a*b?"),
        ({"transliterate": True, "syntax": "UNOB:3"}, "Malmö"),
        ({}, "Malmö"),
        ({"decimal": ","}, "P"),
    ],
)
def test_a_document_is_sent_again_as_it_was(shop, settings, po):
    shop.map.update(EDIFACT)
    shop.settings["partners"]["acme"] = partner(standard="edifact", **settings)
    shop.add(1, 2, 3, po=po, qty="1.500")
    shop.run()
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
    with shop.workspace.runtime.ledger().write() as connection:
        connection.exec_driver_sql("update interchanges set sealed_at = 0 where id = 1")
    assert shop.workspace.purge(older_than="1d").interchanges == 1
    assert (body(shop, 2), body(shop, 4)[0]) == ((), "BEG*00*SA*P4**20270102")
    shop.workspace.start("orders")
    assert shop.sent()[2:] == [["P1"]]
    assert shop.workspace.verify().exit_status == 0


def test_documents_whose_interchange_is_damaged_can_go_again_under_a_new_number(shop):
    shop.add(1, 2, 3)
    shop.run()
    with shop.workspace.runtime.ledger().write() as connection:
        connection.execute(update(contents).values(content=b"damaged"))
    assert [problem.code for problem in shop.workspace.verify().problems] == ["content-lost"]
    shop.workspace.resend(1, renumber=True)
    assert shop.sent() == [["P1", "P2", "P3"]] * 2


def send_many(root):
    with Shop(root) as shop:
        shop.add(*range(2000))
        assert shop.flush().documents.accepted == 2000


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="the system cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_process_can_run_after_its_parent_has(tmp_path):
    send_many(tmp_path / "parent")
    child = multiprocessing.get_context("fork").Process(target=send_many, args=[tmp_path / "child"])
    child.start()
    child.join(120)
    child.kill()
    assert child.exitcode == 0


def test_a_recent_pack_is_used_only_for_the_very_content_that_is_stored():
    kind = DocumentType("x12", "850", "004010")
    rolled_back, stored = (new_pack(Chunk([""], [kind], [text], "orders", [1]), [text], None) for text in "AB")
    recent = RecentPacks()
    recent.replace([1, 2], [compress(rolled_back.encoded()), compress(stored.encoded())], [rolled_back, stored])
    assert recent.pack(1, compress(stored.encoded())).bodies == ["B"]
    assert recent.pack(2, compress(stored.encoded())) is stored
