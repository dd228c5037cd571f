import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

from support.serving import acknowledgment, codes, eventually, served
from support.workspaces import control_message, x12

from edibatch import Workspace
from edibatch.interfaces.web.submissions import Submissions
from edibatch.outbound.intake.uploads import Upload
from edibatch.runtime.outcome import Outcome

BAD_DATE = ("850", "PO", "BEG*00*SA*BAD**20270231~PO1*1*1*EA*1~")


def counts(tally):
    return tally["accepted"], tally["suspended"], tally["skipped"]


def test_an_answer_means_that_the_documents_are_in_the_ledger(shop):
    with served(shop.workspace) as client:
        first = client.post("/api/documents?partner=acme", content=x12("A", BAD_DATE)).json()
        with Workspace(shop.root) as another:
            stored = {each.key: each.state for each in another.documents()}
        again = client.post("/api/documents?partner=acme", content=x12("A", BAD_DATE)).json()
        traced = client.get(f"/api/trace/{first['files'][0]['keys'][0]}").json()
    assert stored == dict(zip(first["files"][0]["keys"], ["waiting", "suspended"], strict=True))
    assert (counts(first["documents"]), counts(again["documents"])) == ((1, 1, 0), (0, 1, 1))
    assert first["documents"]["suspensions"][0]["problems"][0]["element"] == "BEG05"
    assert traced[0]["segments"][0] == "BEG*00*SA*A**20270102"


def test_the_ways_to_post_a_file_and_its_properties(client, local_shop):
    for number, kind in enumerate(["application/x-www-form-urlencoded", "application/json", "application/edi-x12"], 1):
        client.post("/api/documents?set=partner=acme", content=x12("R", number=number), headers={"Content-Type": kind})
    client.post(
        "/api/documents?EDI.BatchName=orders", content=x12("N", number=4), headers={"X-File-Name": "/etc/n.edi"}
    )
    files = [("file", ("C:\\x\\a.edi", x12("A", number=5))), ("file", ("b.edi", x12("B", number=6)))]
    client.post("/api/documents", files=files, data={"partner": "acme"})
    client.post("/api/batches/orders/release")
    assert local_shop.sent() == [["R", "R", "R", "N", "A", "B"]]
    submitted = client.get("/api/audit?action=submit").json()["items"]
    assert [each["detail"].split(":")[0] for each in submitted] == ["b.edi", "a.edi", "n.edi", *["request"] * 3]
    assert {each["actor"] for each in submitted} == {"API (127.0.0.1)"}


def test_what_is_refused_stores_nothing(client, local_shop):
    for query, body, code in [
        ("", "", "not-edi"),
        ("", "name,price\n", "not-edi"),
        ("", x12("A")[:-30], "cut-short"),
        ("?partnr=acme", x12("A"), "unknown-name"),
        ("?inbox=erp", x12("A"), "unknown-name"),
        ("?set=BTS.ReceivePortName=erp", x12("A"), "unknown-name"),
        ("?set=acme", x12("A"), "bad-request"),
        ("?partner=acme&partner=other", x12("A"), "bad-request"),
    ]:
        assert codes(client.post(f"/api/documents{query}", content=body)) == (400, [code])
    assert codes(client.post("/api/documents", files={"path": (None, "orders.csv")})) == (400, ["bad-request"])
    assert local_shop.states() == []


def test_posts_that_share_a_transaction_each_get_their_own_result(local_shop):
    acme = {"partner": "acme"}
    posts = [(x12("A", "B"), acme), (x12(BAD_DATE, "C", number=2), acme), (x12("A", "B"), acme), ("junk", acme)]

    async def post_together(posts):
        submissions = Submissions(local_shop.workspace)
        work = (submissions.submit([Upload("post", text.encode(), given)]) for text, given in posts)
        return await asyncio.gather(*work, return_exceptions=True)

    *taken, refused = asyncio.run(post_together(posts))
    assert [counts(vars(each.documents)) for each in taken] == [(2, 0, 0), (1, 1, 0), (0, 0, 2)]
    assert [len(each.documents.suspensions) for each in taken] == [0, 1, 0]
    assert refused.problems[0].code == "not-edi"

    mistaken, good = asyncio.run(post_together([(x12("D", number=3), {"nope": "1"}), (x12("E", number=4), acme)]))
    assert (mistaken.problems[0].code, good.documents.accepted) == ("unknown-name", 1)


def test_many_clients_lose_and_double_nothing(local_shop):
    local_shop.batch["release"] = {"documents": 10}
    with served(local_shop.workspace, passes=True) as client, ThreadPoolExecutor(16) as pool:

        def post(number):
            return client.post("/api/documents?partner=acme", content=x12(f"P{number}", number=number)).json()

        results = list(pool.map(post, [*range(1, 61)] * 2))
        eventually(lambda: len(local_shop.files()) == 6)
    assert sum(each["documents"]["accepted"] for each in results) == 60
    assert sorted(order for file in local_shop.sent() for order in file) == sorted(f"P{n}" for n in range(1, 61))


def test_a_post_wakes_the_release_thread(local_shop, monkeypatch):
    monkeypatch.setattr("edibatch.runtime.service.TICK_SECONDS", 3600)
    local_shop.batch["release"] = {"documents": 1}
    with served(local_shop.workspace, passes=True) as client:
        for number in (1, 2, 3):
            client.post("/api/documents?partner=acme", content=x12("A", number=number))
            assert eventually(lambda: f"acme-{number}.edi" in local_shop.files())  # noqa: B023


def test_control_messages_and_acknowledgments(local_shop):
    local_shop.settings["settle"] = "0s"
    with served(local_shop.workspace, passes=True) as client:
        client.post("/api/documents?partner=acme", content=x12("A", "B"))
        client.post("/api/documents", content=control_message(BatchName="orders"))
        eventually(lambda: client.get("/api/documents?state=delivered").json()["items"])
        answer = client.post("/api/documents", content=acknowledgment("A", "R")).json()
    assert answer["files"][0]["acknowledgments"] == 1
    assert [state for _, state in local_shop.states()] == ["accepted", "rejected"]


def test_rows_for_a_map_keep_their_digits(client, local_shop):
    row = '{"id": %d, "partner": "acme", "po": "J%d", "date": "2027-01-02", "qty": %s, "store": "A"}'
    listed = client.post("/api/maps/order/rows", content=f"[{row % (1, 1, '0.1234567890123')}]")
    named = client.post(
        "/api/maps/order/rows", content=f'{{"orders": [{row % (1, 1, "0.1234567890123")}, {row % (2, 2, "null")}]}}'
    )
    assert counts(listed.json()["documents"]) == (1, 0, 0)
    assert named.json()["documents"]["skipped"] == 1
    client.post("/api/batches/orders/release")
    assert "PO1*1*0.1234567890123*EA" in local_shop.files()["acme-1.edi"]


def test_large_bodies_of_rows_are_decoded_one_at_a_time_and_small_ones_pass_them(client, monkeypatch):
    entered, go_on = [], threading.Event()

    def submit_rows(workspace, map, rows):
        entered.append(map)
        assert map == "small" or go_on.wait(60)
        return Outcome()

    monkeypatch.setattr(Workspace, "submit_rows", submit_rows)
    monkeypatch.setattr("edibatch.interfaces.web.bodies._LARGE_BYTES", 5)
    with ThreadPoolExecutor() as pool:
        large = [pool.submit(client.post, "/api/maps/large/rows", json=[{"id": 1}]) for _ in range(3)]
        try:
            eventually(lambda: entered)
            assert [client.post("/api/maps/small/rows", json=[]).status_code for _ in range(3)] == [200] * 3
            assert entered == ["large", "small", "small", "small"]
        finally:
            go_on.set()
        assert [each.result().status_code for each in large] == [200] * 3


def test_rows_that_fit_no_map(client, local_shop):
    for body in ('{"orders": "orders.csv"}', '"orders.csv"', "[1]", '[{"id": 1, "id": 2}]', "{}", "[{", "[" * 100_000):
        assert codes(client.post("/api/maps/order/rows", content=body)) == (400, ["bad-json"])
    assert codes(client.post("/api/maps/ordr/rows", json=[])) == (404, ["not-found"])
    assert codes(client.post("/api/maps/order/rows", json={"other": []})) == (400, ["unknown-source"])
    assert client.post("/api/maps/order/rows", json=[{"id": 1}]).status_code == 400
    assert local_shop.states() == []
