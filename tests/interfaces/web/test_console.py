import html
import re
from datetime import date, timedelta

import pytest
from support.console import text_of
from support.serving import acknowledgment, log_in, served
from support.workspaces import partner, x12

from edibatch import Workspace
from edibatch.interfaces.web.console.chart import chart
from edibatch.reports.annotated import SEGMENTS_AT_ONCE
from edibatch.reports.traffic import Traffic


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
        "/partners": "acme",
        "/partners/acme": "All that was delivered has been answered",
        "/partners/acne": "Did you mean acme?",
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


@pytest.mark.parametrize("path", ["/documents?partner=acme&since=2027-02-30", "/audit?actor=acme&until=20271-01-01"])
def test_a_mistyped_date_is_named_beside_the_form_as_it_was_filled_in(client, local_shop, path):
    local_shop.run()
    page = client.get(path).text
    assert "is not a valid date" in page and 'aria-invalid="true"' in page
    assert re.search('value="acme"( selected| placeholder)', page) and "Bad request" not in page


def test_rejections_are_counted_alike_everywhere(client, local_shop):
    local_shop.add(*range(1, 7))
    local_shop.flush()
    local_shop.submit(acknowledgment(*"RRRRRR"))
    local_shop.workspace.resend(keys=1, renumber=True)
    local_shop.workspace.discard(2)
    overview = client.get("/").text
    assert "4 documents were rejected" in overview
    assert "Rejected 4 Resent or discarded 2" in text_of(overview)
    link = html.unescape(re.search(r'href="(/documents\?state=rejected[^"]*)"', overview)[1])
    assert "4 documents, latest first" in client.get(link).text
    for path in ("/documents?state=rejected", "/documents/1", "/interchanges/1"):
        assert '<a href="/interchanges/2">went again in 2</a>' in client.get(path).text, path


@pytest.mark.parametrize(
    ("settings", "action", "said"),
    [
        ({}, None, "When it is released by hand or by a trigger"),
        ({"release": {"documents": 5}}, None, "When full"),
        (
            {"release": {"age": "1h"}},
            "hold",
            "Nothing goes while it is stopped Once started: when the oldest is old enough",
        ),
        (
            {"release": {"documents": 2}, "active": {"from": "2027-01-06 15:30"}},
            None,
            "It starts in 2 d Wed 06 Jan, 15:30 , and then goes when full",
        ),
        ({"active": {"until": "2027-01-01"}}, None, "Nothing goes: its active range is over"),
        (
            {"release": {"documents": 3}, "partition_by": "store"},
            None,
            "of 2 partitions Each partition when it is full",
        ),
        ({"release": {"age": "1h"}, "partition_by": "store"}, None, "The oldest partition in 1 h"),
    ],
)
def test_when_a_batch_goes_next(client, local_shop, settings, action, said):
    local_shop.batch.update(settings)
    local_shop.add(1, 2)
    local_shop.add(3, store="B")
    if action:
        local_shop.workspace.stop("orders", hold=True)
    local_shop.run()
    assert said in text_of(client.get("/").text)


def test_documents_that_wait_for_their_map_are_not_said_to_go_with_the_batch(client, local_shop):
    local_shop.batch["release"] = {"age": "1m"}
    local_shop.map["hold_for"] = "10m"
    local_shop.add(1)
    local_shop.run()
    assert re.search("All wait for .*unchanged.* Then: when the oldest is old enough", text_of(client.get("/").text))


def test_a_timeline_keeps_earlier_suspensions(shop):
    for values in ({"qty": "x"}, {"qty": "y"}, {"date": "soon"}, {}):
        shop.add(1, **values)
        shop.run()
        shop.wait(minutes=1)
    [trace] = shop.workspace.trace(1)
    assert [(step.at.minute, step.detail) for step in trace.timeline if step.what == "suspended"] == [
        (32, "until this time, for not-a-number"),
        (33, "until this time, for not-a-date"),
    ]


def test_a_timeline_gives_the_documents_own_verdict(client, local_shop):
    local_shop.add(1, 2)
    local_shop.flush()
    local_shop.submit(acknowledgment("A", "R"))
    for copy_id, verdict, other in [(1, "accepted", "rejected"), (2, "rejected", "accepted")]:
        [*_, last] = client.get(f"/api/documents/{copy_id}").json()["timeline"]
        assert f"this document is {verdict}" in last["detail"] and other not in last["detail"]


def test_a_partners_page(shop):
    shop.acme["acknowledge_within"] = "1h"
    shop.add_partner("bolt")
    shop.add(1)
    shop.add(9, partner="bolt")
    shop.flush()
    shop.wait(hours=2)
    shop.add(2, 3)
    shop.flush()
    with served(shop.workspace) as client:
        page = text_of(client.get("/partners/acme").text)
        summary = client.get("/api/partners/acme").json()
    for words in ("Sent 3", "2 owed, 1 overdue", "due 1 h ago overdue", "out Nothing waits here", "Next interchange 3"):
        assert words in page
    assert "bolt" not in page
    assert [each["control_number"] for each in summary["owed"]] == ["1", "2"]


def test_the_export_is_in_the_zone_of_its_filter(client, local_shop):
    local_shop.settings["timezone"] = "Asia/Tokyo"
    local_shop.add(1)
    local_shop.run()
    assert "2027-01-05T00:30:00+09:00" in client.get("/documents.csv?since=2027-01-05").text


def test_a_purged_interchange_offers_no_download(client, local_shop):
    local_shop.add(1)
    local_shop.flush()
    assert "Download" in client.get("/interchanges").text
    local_shop.wait(days=2)
    local_shop.workspace.purge("1d")
    assert "Download" not in client.get("/interchanges").text


def test_remedies_name_the_buttons(client, local_shop):
    local_shop.add(1)
    local_shop.flush()
    local_shop.add(1, qty=2)
    local_shop.run()
    for path in ("/suspended", "/documents/2"):
        page = text_of(client.get(path).text)
        assert "Resume sends it" in page and "edibatch resume" not in page and "edibatch discard" not in page


def test_the_api_has_a_page_with_every_route(client):
    page = text_of(client.get("/api").text)
    assert [path for path in client.get("/openapi.json").json()["paths"] if path not in page] == []
    assert "renumber JSON body: boolean The same documents, under new control numbers." in page


def test_the_chart_is_to_scale():
    days = [Traffic(0, 0, 0), Traffic(130, 50, 30), Traffic(75, 75, 0)]
    drawn = chart({date(2027, 1, 1) + timedelta(index): each for index, each in enumerate(days)})
    assert list(drawn.rules) == [0, 50, 100, 150]
    assert drawn.total == Traffic(205, 125, 30)
    parts = [[(part.name, round(part.top), round(part.height)) for part in bar.parts] for bar in drawn.bars]
    assert parts == [[], [("accepted", 67, 33), ("unanswered", 33, 33), ("unresolved", 13, 20)], [("accepted", 50, 50)]]


def test_every_page_names_the_environment_and_the_workspace(tmp_path):
    root = tmp_path / "shop"
    root.mkdir()
    for name in ("edibatch.yaml", "edibatch.prod.yaml"):
        (root / name).write_text("timezone: UTC\n")
    with Workspace(root, env="prod") as workspace, served(workspace) as client:
        assert "prod · shop" in text_of(client.get("/audit").text)
