"""The rows of an inbox's documents are kept until those have gone, so correcting the cause and running is enough."""

import pytest
from sqlalchemy import select

from edibatch.ledger.intake_tables import feeds

HEADER = "id,partner,po,date,qty,store,note\n"


def drop(shop, *rows, name="orders.csv"):
    shop.write(f"in/{name}", HEADER + "".join(f"{row}\n" for row in rows))


def kept(shop):
    with shop.workspace.runtime.ledger().read() as connection:
        return connection.scalars(select(feeds.c.name)).all()


@pytest.fixture
def inbox(shop):
    shop.settings["sources"] = {"units": shop.write("units.csv", "a,b\nA,EA\n").name}
    shop.settings["inboxes"] = {"erp": {"from": "in", "source": "orders"}}
    shop.map["segments"][1] = "PO1*1*{num(qty)}*{lookup('units', 'a', 'b', store)}*1"
    drop(shop, "1,acme,P1,2027-01-02,1,A,", "2,acme,P2,2027-01-02,1,B,")
    return shop


def test_a_corrected_lookup_rebuilds_them_and_then_the_file_is_let_go(inbox):
    inbox.flush()
    inbox.write("units.csv", "a,b\nA,EA\nZ,CA\n")
    inbox.flush()
    [document] = inbox.workspace.documents("suspended")
    assert (document.problems[0].source, document.problems[0].row, kept(inbox)) == (
        "in/orders.csv",
        3,
        ["in/orders.csv"],
    )
    inbox.write("units.csv", "a,b\nA,EA\nB,CA\n")
    assert inbox.flush().exit_status == 0
    assert (inbox.sent(), kept(inbox)) == ([["P1"], ["P2"]], [])


def test_they_go_once_a_source_that_was_away_is_back_unchanged(inbox):
    inbox.run()
    (inbox.root / "units.csv").rename(inbox.root / "away.csv")
    assert (inbox.flush().exit_status, inbox.sent()) == (1, [])
    (inbox.root / "away.csv").rename(inbox.root / "units.csv")
    inbox.flush()
    assert inbox.sent() == [["P1"]]


def test_lines_that_arrive_later_complete_them(inbox):
    inbox.settings["sources"]["lines"] = inbox.write("lines.csv", "id,n\n").name
    inbox.map["segments"][1] = {"for_each": "lines", "match": "id", "segments": ["PO1*1*{n}*EA*1"]}
    inbox.flush()
    inbox.write("lines.csv", "id,n\n1,5\n2,6\n")
    assert inbox.flush().exit_status == 0
    assert inbox.sent() == [["P1", "P2"]]


def test_later_rows_for_a_key_win_over_those_that_were_kept(inbox):
    inbox.map["where"] = "note is distinct from 'cancelled'"
    inbox.run()
    drop(inbox, "1,acme,P1,2027-01-02,1,A,cancelled", "2,acme,NEW,2027-01-02,1,A,", name="later.csv")
    inbox.run()
    inbox.map["segments"].append("CTT*1")
    inbox.flush()
    assert (inbox.sent(), inbox.codes()) == ([["NEW"]], {"1": ["row-missing"]})
    assert "CTT*1~" in inbox.files()["acme-1.edi"]


def test_a_discarded_one_comes_back_by_todays_map(inbox):
    inbox.run()
    inbox.workspace.discard("1", "2")
    inbox.map["segments"].append("CTT*1")
    inbox.flush()
    inbox.workspace.resume("1", discarded=True)
    inbox.flush()
    assert "CTT*1~" in inbox.files()["acme-1.edi"]


def test_a_map_that_no_longer_fits_a_kept_file_suspends_its_documents(inbox):
    inbox.run()
    inbox.map["segments"].append("CTT*{lines}")
    inbox.flush()
    assert inbox.codes()["1"] == ["awaiting-rebuild", "missing-column"]
    inbox.map["segments"].pop()
    inbox.flush()
    assert inbox.sent() == [["P1"]]
