import re
from datetime import date, timedelta

import pytest
from support.serving import acknowledgment, log_in
from support.workspaces import partner, x12

from edibatch.interfaces.web.console.chart import chart
from edibatch.reports.annotated import SEGMENTS_AT_ONCE
from edibatch.reports.traffic import Traffic


@pytest.fixture
def press(person):
    """Sends a form, and returns the notice on the page that follows."""
    csrf = log_in(person)

    def press(path, files=None, **fields):
        page = person.post(path, data={"csrf": csrf, **fields}, files=files, follow_redirects=True)
        return " ".join(re.sub("<.*?>", "", re.search(r'role="status">(.*?)</div>', page.text, re.S)[1]).split())

    return press


def marks(client, copy_id):
    return re.findall(r'<mark title="(\S+)[^>]*>(.*?)</mark>', client.get(f"/documents/{copy_id}").text)


def test_pages_of_an_empty_ledger(client):
    for path, words in {
        "/": "Nothing needs attention",
        "/documents": "No documents yet",
        "/documents?key=1": "keys that contain 1",
        "/suspended": "Nothing is suspended",
        "/interchanges": "Nothing has been sent",
        "/audit": "Nothing is recorded",
        "/documents/1": "no document 1",
        "/documents?since=soon": "valid date",
    }.items():
        assert words in client.get(path).text, path


def test_text_stays_text(client, person, local_shop):
    tag = "<img src=x>"
    local_shop.add(f'"{tag}', po=tag, qty=f"`{tag}`", store=tag)
    local_shop.run()
    log_in(person, name=tag)
    client.post("/api/documents", content=x12(tag.replace(">", "")), headers={"X-File-Name": tag})
    for path in ("/documents", f'/documents?key="{tag}', "/documents/1", "/documents/2", "/suspended", "/audit"):
        page = person.get(path).text
        assert ("&lt;img src=x" in page, "<img src=x" in page) == (True, False), path


def test_each_fault_is_marked_on_its_element(client, local_shop):
    local_shop.settings["partners"]["nordic"] = partner("NORDIC", standard="edifact")
    local_shop.settings["batches"]["to-nordic"] = {"partner": "nordic"}
    local_shop.submit(x12(("850", "PO", "BEG*00*SA*A~PO1*1*x*EA*1~")), partner="acme")
    local_shop.submit(
        "UNB+UNOC:3+A+B+270104:1530+1'UNH+1+ORDERS:D:96A:UN'BGM+220+1'DTM+137:20270231:102'UNS+S'UNT+5+1'UNZ+1+1'",
        partner="nordic",
    )
    assert marks(client, 1) == [("BEG05", ""), ("PO102", "x")]
    assert marks(client, 2) == [("DTM01-2", "20270231")]
    assert "<th>PO102</th><td>Quantity" in client.get("/documents/1").text


def test_a_long_document_opens_at_its_fault(client, local_shop):
    lines = "".join(f"PO1*{line}*{'x' if line == 900 else 1}*EA*1~" for line in range(1, 2000))
    local_shop.submit(x12(("850", "PO", f"BEG*00*SA*A**20270102~{lines}")), partner="acme")
    assert marks(client, 1) == [("PO102", "x")]
    first = client.get("/documents/1?start=0").text
    assert (first.count('<details class="segment'), "<mark" in first) == (SEGMENTS_AT_ONCE, False)


def test_a_bulk_repair_reaches_only_what_the_page_showed(person, press, local_shop):
    local_shop.add(1, 2, qty="x")
    local_shop.add(3, date="soon", qty="x")
    local_shop.run()
    before = re.search(
        r'value="not-a-number"><input type="hidden" name="before" value="(\d+)"', person.get("/suspended").text
    )
    local_shop.add(4, qty="x")
    local_shop.run()
    assert "2 documents checked again, and still" in press("/suspended/resume", cause="not-a-number", before=before[1])
    assert press("/suspended/discard", cause="not-a-number", before=before[1]) == "2 documents discarded."
    assert list(local_shop.codes()) == ["3", "4"]


def test_a_stale_page_discards_nothing_that_was_mended(press, local_shop):
    local_shop.add(1, qty="x")
    local_shop.add(2, qty="x")
    local_shop.run()
    local_shop.add(1)
    local_shop.run()
    assert "Tick the documents" in press("/documents/discard")
    assert "Nothing was changed" in press("/documents/discard", id=1)
    assert local_shop.states() == [("1", "waiting"), ("2", "suspended")]
    press("/documents/discard", id=1, state="waiting")
    assert press("/documents/restore", id=1) == "1 document resumed."


def test_resending(press, local_shop):
    local_shop.add(1, 2, 3)
    local_shop.flush()
    (local_shop.root / "out/acme-1.edi").unlink()
    press("/interchanges/1/resend", how="same")
    assert "1 acknowledgment read" in press("/submit", files={"file": ("997.edi", acknowledgment("A", "R", "A"))})
    local_shop.add(2, po="FIXED")
    local_shop.save()
    press("/interchanges/1/resend", how="rebuild", rejected=True)
    press("/interchanges/1/resend", how="renumber", document=3)
    assert local_shop.sent() == [["P1", "P2", "P3"], ["FIXED"], ["P3"]]
    assert "could not be done" in press("/interchanges/9/resend", how="same")


def test_an_interchange_is_not_resent_in_place_of_another_with_its_number(person, press, local_shop):
    local_shop.acme["test"] = True
    local_shop.add(1)
    local_shop.flush()
    local_shop.acme["test"] = False
    local_shop.add(2)
    local_shop.flush()
    assert ("Resend" in person.get("/interchanges/1").text, "Resend" in person.get("/interchanges/2").text) == (
        False,
        True,
    )
    assert "now has this number" in press("/interchanges/1/resend", how="renumber")
    assert len(local_shop.files()) == 2


def test_a_held_delivery_is_shown_and_settled(person, press, local_shop):
    local_shop.write("out/acme-1.edi", "in the way")
    local_shop.add(1)
    local_shop.flush()
    assert 'href="/interchanges/1">See delivery' in person.get("/").text
    local_shop.add_partner("bolt")
    local_shop.add(2, partner="bolt")
    local_shop.run()
    assert (
        press("/batches/release", batch="to-bolt")
        == "Batch to-bolt was triggered. 1 document released in 1 interchange."
    )
    press("/deliveries/1/settle", arrived=True)
    assert local_shop.states() == [("1", "delivered"), ("2", "delivered")]


def test_the_chart_is_to_scale():
    days = [Traffic(0, 0, 0), Traffic(130, 50, 30), Traffic(75, 75, 0)]
    drawn = chart({date(2027, 1, 1) + timedelta(index): each for index, each in enumerate(days)})
    assert list(drawn.rules) == [0, 50, 100, 150]
    assert drawn.total == Traffic(205, 125, 30)
    parts = [[(part.name, round(part.top), round(part.height)) for part in bar.parts] for bar in drawn.bars]
    assert parts == [[], [("accepted", 67, 33), ("unanswered", 33, 33), ("rejected", 13, 20)], [("accepted", 50, 50)]]
