"""The console's pages and buttons for what partners send, and the page that follows an order in both directions."""

import csv
import io

import pytest
from support.browser import confirm, enter, expect
from support.console import Console
from support.serving import acknowledgment, connect, served
from support.supplier import Supplier, interchange, order

from edibatch import Workspace


@pytest.fixture
def supplier(tmp_path):
    with Supplier(tmp_path) as made:
        yield made


@pytest.fixture
def client(supplier):
    with served(supplier.workspace) as made:
        yield made


@pytest.fixture
def console(client):
    with connect(client.base_url) as person:
        yield Console(person)


def test_did_the_order_come_and_what_answered_it(page, tmp_path, store):
    with Supplier(tmp_path, store) as supplier, served(supplier.workspace) as client:
        supplier.map |= {"type": "855", "segments": ["BAK*00*AD*{po}*{ccyymmdd(date)}"]}
        supplier.receive("PO-1002", "PO-1003")
        supplier.add(7, po="PO-1002")
        supplier.flush()
        supplier.submit(acknowledgment("A", group=2, type_="855", functional_id="PR"))
        enter(page, client)
        page.get_by_role("searchbox").fill("po-1002")
        page.keyboard.press("Enter")
        expect(page.locator("tbody tr")).to_contain_text(["to acme", "from acme"])
        with page.expect_download() as download:
            page.get_by_role("link", name="Export CSV").click()
        rows = csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig")))
        exported = [(row["key"], row["direction"], row["references"]) for row in rows]
        assert exported == [("7", "outbound", "PO-1002"), ("PO-1002", "inbound", "PO-1002")]

        page.get_by_role("link", name="Follow this number").click()
        expect(page.locator("h2")).to_have_text(["850 PO-1002 from acme delivered", "855 7 to acme accepted"])
        expect(page.get_by_label("850 PO-1002")).to_contain_text("Our 997")
        page.get_by_role("link", name="850 PO-1002").click()
        expect(page.get_by_label("Rows of lines")).to_contain_text("MUG")
        page.get_by_role("button", name="Give rows again").click()
        confirm(page, "Give rows again")
        expect(page.get_by_role("status")).to_contain_text("orders-2.csv was delivered.")
        assert supplier.taken() == ["PO-1002", "PO-1003", "PO-1002"]


def test_the_default_example_is_searched_by_its_order_numbers(tmp_path):
    with Workspace(tmp_path) as workspace:
        workspace.init()
        workspace.run(flush=True)
        with served(workspace) as client:
            assert "1 document, latest first" in client.get("/documents?key=PO-1002").text


def test_a_received_interchange_leads_to_its_file_its_documents_and_our_997(console, client, supplier):
    supplier.receive("P1", "P2", number=55)
    assert "55 acme 2" in console.text("/interchanges/received")
    page = console.text("/interchanges/received/1")
    assert "997, in interchange 1 delivered" in page and "P1" in page and "P2" in page
    assert b"BEG*00*SA*P2" in client.get("/documents/1/download").content
    assert "our 997" in console.text("/interchanges") and "our 997" in console.text("/")
    assert list(console.buttons("/interchanges/1")) == ["The same file"]
    assert "No interchange matches" in console.text("/interchanges?stage=unanswered")
    partner = console.text("/partners/acme")
    assert "2 documents in these 14 days, 2 in all" in partner and "0 owed" in partner and "erp erp" in partner


def test_accepting_a_rejected_order_and_resuming_a_duplicate(console, client, supplier):
    supplier.receive(order("P1", "PO1*1*2*EA*3.5**VP*MUG", "CTT*9"), "P2")
    supplier.receive("P2")
    assert "direction=inbound" in client.get("/").text.partition("state=rejected")[2].partition('"')[0]
    assert "Why we rejected it" in console.text("/documents/1")
    assert console.press("/documents/1", "Accept").startswith("1 document taken in.")
    for path in ("/suspended", "/documents/3"):
        question = console.buttons(path)["Resume"].question
        assert "second copy" in question or "twice" in question
    assert console.press("/suspended", "Resume").startswith("1 document taken in.")
    supplier.run()
    assert sorted(supplier.taken()) == ["P1", "P2", "P2"]
    assert "P1 from acme" in console.text("/audit?text=P1")


def test_a_file_of_rows_is_settled_and_a_hold_is_lifted(console, client, supplier):
    supplier.write("erp/lines-1.csv", "in the way")
    supplier.workspace.stop("acknowledgments")
    supplier.receive("P1")
    [held] = supplier.workspace.status().deliveries
    assert f'href="/deliveries/{held.delivery_id}"' in client.get("/").text
    (supplier.root / "erp/lines-1.csv").unlink()
    assert console.press(f"/deliveries/{held.delivery_id}", "Send afresh") == "lines-1.csv was delivered."
    assert supplier.replies() == []
    assert console.press("/", "Start").startswith("The hold on acknowledgments is lifted.")
    assert len(supplier.replies()) == 1


def test_lifting_a_hold_says_that_its_files_could_not_be_delivered(console, supplier):
    supplier.workspace.stop("erp")
    supplier.receive("P1")
    supplier.write("erp", "in the way")
    start = console.buttons("/")["Start"]
    assert "the folder erp cannot be written" in start.press()
    assert "warning" in start.notices[0].classes


def test_a_submitted_order_gets_its_result(console):
    def submit():
        return console.press("/submit", "Submit", files={"file": ("o.edi", interchange(order("P1"), number=9))})

    assert submit() == "o.edi: 1 inbound document received. Interchange 9"
    assert submit() == "o.edi: 1 inbound document already known."
