import csv
import io

from prometheus_client.parser import text_string_to_metric_families
from support.as2_partner import As2Partner
from support.endpoints import endpoint, make_identity
from support.serving import acknowledgment, codes, connect, served
from support.workspaces import x12


def keys(client, query):
    return [each["key"] for each in client.get(f"/api/documents?{query}").json()["items"]]


def test_search_and_paging(shop):
    shop.settings["timezone"] = "America/Chicago"
    shop.add_partner("bolt")
    shop.add("a1", "a_2")
    shop.flush()
    shop.wait(hours=12)  # Past midnight in UTC, but not in Chicago.
    shop.add("b1", partner="bolt")
    shop.run()
    shop.wait(hours=12)
    shop.add("ab2", qty="x")
    shop.run()
    with served(shop.workspace) as client:
        for query, expected in {
            "key=&partner=&since=": ["ab2", "b1", "a_2", "a1"],
            "key=+a1+": ["a1"],
            "key=A*": ["ab2", "a_2", "a1"],
            "key=a_*": ["a_2"],
            "partner=bolt": ["b1"],
            "batch=orders&state=delivered": ["a_2", "a1"],
            "state=released": [],
            "cause=not-a-number": ["ab2"],
            "control_number=000000001": ["a_2", "a1"],
            "type=810": [],
            "until=2027-01-04": ["b1", "a_2", "a1"],
            "since=2027-01-05": ["ab2"],
        }.items():
            assert keys(client, query) == expected, query
        first = client.get("/api/documents?limit=2").json()
        last = client.get(f"/api/documents?limit=2&before={first['next']}").json()
        assert ([each["key"] for each in last["items"]], last["next"]) == (["a_2", "a1"], None)
        assert [(each["code"], each["count"]) for each in client.get("/api/suspended").json()] == [("not-a-number", 1)]
        assert codes(client.get("/api/documents?partner=bolts")) == (404, ["not-found"])
        assert codes(client.get("/api/documents?stat=waiting")) == (400, ["bad-request"])
        for page in ("/", "/suspended", "/interchanges", "/interchanges/1", "/documents/1", "/audit", "/metrics"):
            assert client.get(page).status_code == 200


def test_triggers(client, local_shop):
    local_shop.add(1)
    local_shop.run()
    client.post("/api/batches/orders/stop?hold=true")
    assert [each["code"] for each in client.post("/api/batches/orders/release").json()["attention"]] == ["batch-held"]
    [batch] = client.get("/api/status").json()["batches"]
    assert (batch["state"], batch["waiting"], local_shop.sent()) == ("stopped", 1, [])
    client.post("/api/batches/orders/start")
    assert client.post("/api/batches/orders/release").json()["sealed"][0]["documents"] == 1
    assert local_shop.sent() == [["P1"]]
    assert codes(client.post("/api/batches/order/release")) == (404, ["not-found"])


def test_repairs_and_their_trail(client, local_shop):
    local_shop.add(1, 2)
    local_shop.flush()
    local_shop.add(1, 2, qty=5)
    local_shop.run()
    assert codes(client.post("/api/discard", json={"filter": "true"})) == (400, ["bad-request"])
    assert codes(client.post("/api/discard", json={"keys": [], "partner": "acme"})) == (400, ["bad-request"])
    none_of_them = {"keys": [], "control_number": 1, "renumber": True}
    assert codes(client.post("/api/resend", json=none_of_them)) == (400, ["bad-request"])
    assert codes(client.post("/api/discard", json={})) == (400, ["usage"])
    assert client.post("/api/discard", json={"keys": [1]}).json()["documents"][0]["state"] == "discarded"
    assert client.post("/api/resume", content='{"all": true}').json()["documents"][0]["key"] == "2"
    assert client.post("/api/numbers/acme", json={"interchange": 7}).json()[0]["interchange"] == 7
    client.post("/api/run?flush=true")
    client.post("/api/resend", json={"control_number": 7, "renumber": True})
    assert list(local_shop.files()) == ["acme-1.edi", "acme-7.edi", "acme-8.edi"]

    download = client.get("/api/interchanges/1/download")
    assert download.content == (local_shop.root / "out/acme-1.edi").read_bytes()
    assert download.headers["content-disposition"] == 'attachment; filename="acme-1.edi"'
    trail = [each["action"] for each in client.get("/api/audit").json()["items"]]
    assert trail == ["download", "resend --renumber", "run --flush", "numbers", "resume", "discard"]


def test_upkeep(client, local_shop):
    local_shop.add(1)
    local_shop.flush()
    assert client.get("/api/check").json()["problems"] == []
    assert client.get("/api/verify").status_code == 200
    [report] = client.post("/api/validate", content=x12(("850", "PO", "BEG*00*SA*A**20270231~PO1*1*1*EA*1~"))).json()[
        "files"
    ]
    assert report["invalid"][0]["problems"][0]["element"] == "BEG05"
    local_shop.wait(days=100)
    client.post("/api/purge", json={"older_than": "90d"})
    assert codes(client.get("/api/interchanges/1/download")) == (404, ["not-found"])
    assert "purged" in client.get("/documents/1").text
    assert "Download" not in client.get("/interchanges/1").text


def test_interchanges_count_the_latest_word(shop):
    shop.add(1, 2, 3)
    shop.flush()
    with served(shop.workspace) as client:
        assert len(client.get("/api/interchanges?stage=unanswered").json()["items"]) == 1
        client.post("/api/documents", content=acknowledgment("A", "R", "R"))
        client.post("/api/discard", json={"keys": ["3"]})
        client.post("/api/documents", content=acknowledgment("A", "A", "R", number=2))
        history = client.get("/api/interchanges/1").json()
        assert (history["interchange"]["accepted"], history["interchange"]["rejected"]) == (2, 1)
        assert [each["segments"][0] for each in history["acknowledgments"]] == ["AK1*PO*1"] * 2
        assert client.get("/api/interchanges?stage=unanswered").json()["items"] == []
    shop.wait(days=1)
    days = shop.workspace.reports.traffic_by_day(3)
    assert [(each.sent, each.accepted, each.rejected) for each in days.values()] == [(0, 0, 0), (3, 2, 1), (0, 0, 0)]


def test_the_export_has_every_page_and_no_formula(client, local_shop, monkeypatch):
    monkeypatch.setattr("edibatch.interfaces.web.exports._AT_ONCE", 2)
    local_shop.add("=1+1", "@x", "-2", 'a,"b";=3', "Malmö", po="P")
    local_shop.run()
    rows = list(csv.DictReader(io.StringIO(client.get("/api/documents.csv").content.decode("utf-8-sig"))))
    assert [row["key"] for row in rows] == ["Malmö", 'a,"b";=3', "'-2", "'@x", "'=1+1"]
    assert codes(client.get("/api/documents.csv?partner=nobody")) == (404, ["not-found"])


def test_prometheus_reads_the_metrics(client, local_shop):
    local_shop.settings["batches"] = {'a "b"': local_shop.batch}
    local_shop.add(1)
    local_shop.flush()
    local_shop.add(2, 3)
    local_shop.add(4, qty="x")
    local_shop.run()
    local_shop.wait(minutes=2)
    families = text_string_to_metric_families(client.get("/metrics").text)
    found = {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}
    assert found["edibatch_waiting_documents", 'a "b"'] == 2
    assert found["edibatch_oldest_waiting_seconds", 'a "b"'] == 120
    assert found["edibatch_suspended_documents", "not-a-number"] == 1
    assert found["edibatch_released_documents_total", "acme"] == 1


def test_health_follows_the_ledger(client, person, local_shop):
    assert person.get("/healthz").json() == {"status": "ok"}
    local_shop.workspace.close()
    (local_shop.root / ".edibatch").rename(local_shop.root / "elsewhere")
    assert (person.get("/healthz").status_code, person.get("/healthz").json()) == (503, {"status": "unavailable"})
    assert codes(client.post("/api/documents?partner=acme", content=x12("A"))) == (503, ["ledger-missing"])
    assert client.get("/").status_code == 503


def test_a_signed_receipt_needs_no_token(local_shop, tmp_path_factory):
    folder = tmp_path_factory.mktemp("as2")
    us, them = make_identity(folder, "us"), make_identity(folder, "partner")
    with endpoint(partner := As2Partner(them, us, folder)) as theirs:
        files = {"certificate": us.certificate, "private_key": us.key, "partner_certificate": them.certificate}
        as2 = {"sender": "MYCO", "receiver": "ACME", **{name: str(path) for name, path in files.items()}}
        with served(local_shop.workspace) as client, connect(client.base_url) as stranger:
            as2["receipt_url"] = str(client.base_url.join("/as2/receipts"))
            local_shop.settings["ports"]["out"] = {"to": f"as2+{theirs.url}/as2", "as2": as2}
            local_shop.add(1)
            local_shop.flush()
            headers, body = partner.receipts[0]
            forged = stranger.post("/as2/receipts", headers=headers, content=body.replace(b"processed", b"Processed"))
            assert (codes(forged), local_shop.states()) == ((400, ["receipt-refused"]), [("1", "released")])
            assert stranger.post("/as2/receipts", headers=headers, content=body).status_code == 200
            assert local_shop.states() == [("1", "delivered")]
            assert "Signed receipt" in client.get("/interchanges/1").text


def test_a_long_queue_that_is_held_is_counted_but_not_measured(client, local_shop, monkeypatch):
    def gauges():
        return {each["rule"]: each["value"] for each in client.get("/api/status").json()["batches"][0]["gauges"]}

    monkeypatch.setattr("edibatch.reports.status._MEASURED_WHILE_HELD", 2)
    local_shop.batch["release"] = {"documents": 10, "groups": 5}
    local_shop.add(1, 2, 3)
    local_shop.run()
    assert gauges() == {"documents": 3, "groups": 1}
    client.post("/api/batches/orders/stop", json={"hold": True})
    assert gauges() == {"documents": 3}
