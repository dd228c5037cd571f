from concurrent.futures import ThreadPoolExecutor

import pytest
from support.serving import bearer, codes, served
from support.workspaces import x12

from edibatch import Workspace
from edibatch.runtime.passes import Pass

KEY = {"Idempotency-Key": "first"}
RESEND = {"keys": ["1"], "renumber": True}


@pytest.fixture
def sent(local_shop):
    local_shop.add(1)
    local_shop.flush()
    return local_shop


def test_repeats_at_once_and_at_two_workers_resend_once(shop):
    shop.add(1)
    shop.flush()
    with (
        Workspace(shop.root, lambda: shop.now) as other,
        served(shop.workspace) as one,
        served(other) as two,
        ThreadPoolExecutor() as pool,
    ):
        responses = list(pool.map(lambda client: client.post("/api/resend", json=RESEND, headers=KEY), [one, two] * 3))
    assert len({(each.status_code, each.headers["content-type"], each.text) for each in responses}) == 1
    assert responses[0].json()["sealed"][0]["control_number"] == "2"
    assert sum("idempotent-replayed" in each.headers for each in responses) == 5
    assert shop.sent() == [["P1"], ["P1"]]


def test_a_key_is_for_one_request_of_one_user_for_a_week(client, sent):
    client.post("/api/resend", json=RESEND, headers=KEY)
    assert codes(client.post("/api/resend", json={"control_number": 1}, headers=KEY)) == (422, ["key-reused"])
    assert codes(client.post("/api/batches/orders/stop", headers=KEY)) == (422, ["key-reused"])
    assert codes(client.post("/api/run", headers={"Idempotency-Key": "x" * 256})) == (400, ["bad-request"])
    sent.wait(days=6)
    client.post("/api/resend", json=RESEND, headers=KEY)
    assert len(sent.files()) == 2
    billing = sent.workspace.users("add", "billing", role="operator")
    client.post("/api/resend", json=RESEND, headers=KEY | bearer(billing.token))
    assert len(sent.files()) == 3
    sent.wait(days=2)
    client.post("/api/resend", json=RESEND, headers=KEY)
    assert len(sent.files()) == 4


def test_a_form_is_the_same_request_under_a_new_boundary(client):
    def post():
        return client.post("/api/documents?partner=acme", files={"file": ("a.edi", x12("A"))}, headers=KEY)

    assert [post().json()["documents"]["accepted"] for _ in range(2)] == [1, 1]


def test_a_resend_that_failed_after_it_acted_is_not_done_again(client, sent, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Pass, "send", lambda _: 1 / 0)
        assert client.post("/api/resend", json=RESEND, headers=KEY).status_code == 500
    sent.flush()
    sent.wait(minutes=1)
    assert codes(client.post("/api/resend", json=RESEND, headers=KEY)) == (409, ["request-unfinished"])
    assert len(sent.files()) == 2


def test_documents_whose_post_was_cut_short_are_taken_in_by_the_repeat(client, local_shop, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Workspace, "submit", lambda *_: 1 / 0)
        assert client.post("/api/documents?partner=acme", content=x12("A"), headers=KEY).status_code == 500
    local_shop.wait(minutes=1)
    assert (
        client.post("/api/documents?partner=acme", content=x12("A"), headers=KEY).json()["documents"]["accepted"] == 1
    )


def test_a_purge_clears_the_answer_and_keeps_the_key(client, sent):
    client.post("/api/resend", json=RESEND, headers=KEY)
    sent.wait(days=2)
    sent.workspace.purge("1d")
    assert codes(client.post("/api/resend", json=RESEND, headers=KEY)) == (409, ["request-unfinished"])
