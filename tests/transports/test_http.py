import threading

import pytest
from support.databases import free_port
from support.endpoints import endpoint
from support.outbox import codes, payload


def test_each_interchange_is_posted_in_order_under_its_own_key(outbox):
    with endpoint() as server:
        outbox.port(f"{server.url}/in?site=7", user="me", password="pw", headers={"X-Key": "k"})
        outbox.seal(3, standard="edifact")
        assert codes(outbox.deliver()) == []
    assert [post.body for post in server.posts] == [payload(1), payload(2), payload(3)]
    assert len({post.headers["Idempotency-Key"] for post in server.posts}) == 3
    first = server.posts[0]
    assert (first.path, first.headers["Content-Type"]) == ("/in?site=7", "application/edifact")
    assert (first.headers["Authorization"], first.headers["X-Key"]) == ("Basic bWU6cHc=", "k")
    assert first.headers.get_filename() == "1.edi" and "Transfer-Encoding" not in first.headers


@pytest.mark.parametrize(
    ("answer", "code", "state"),
    [
        (None, "unreachable", "unconfirmed"),
        (503, "http-status", "unconfirmed"),
        (401, "http-status", "pending"),
        ((307, {"Location": "/elsewhere"}, b""), "http-status", "pending"),
    ],
)
def test_a_retry_has_the_same_key_and_nothing_overtakes_it(outbox, answer, code, state):
    with endpoint(lambda post: answer) as server:
        outbox.port(server.url)
        outbox.seal(2)
        assert (codes(outbox.deliver()), outbox.states()) == ([code], [state, "pending"])
        server.answer = lambda post: 204
        assert codes(outbox.deliver()) == []
    assert [post.body for post in server.posts] == [payload(1), payload(1), payload(2)]
    assert server.posts[0].headers["Idempotency-Key"] == server.posts[1].headers["Idempotency-Key"]


def test_a_silent_server_times_out(outbox):
    over = threading.Event()
    with endpoint(lambda post: over.wait(20) and None) as server:
        outbox.port(server.url, timeout="0.2s")
        outbox.seal()
        (problem,) = outbox.deliver().problems
        over.set()
    assert "no answer within 0.2s" in problem.message


def test_tls_is_verified_both_ways(outbox, identities):
    us, partner = identities["us"], identities["partner"]
    (outbox.root / "client.pem").write_bytes(us.certificate.read_bytes() + us.key.read_bytes())
    with endpoint(tls=partner, clients=us) as server:
        outbox.seal()
        for trust in ({}, {"ca_file": str(identities["stranger"].certificate)}):
            outbox.port(server.url, client_certificate="client.pem", **trust)
            assert codes(outbox.deliver()) == ["tls-certificate"]
        assert server.posts == []
        outbox.port(server.url, ca_file=str(partner.certificate), client_certificate="client.pem")
        assert outbox.deliver().delivered


def test_secrets_reach_no_error_log_or_ledger_even_when_echoed(outbox, caplog):
    caplog.set_level("DEBUG")
    with endpoint(lambda post: (400, {}, f"{post.path} {post.headers}".encode())) as server:
        outbox.port(server.url.replace("//", "//me:hunter2@") + "/in?token=hunter2", headers={"X-Key": "hunter2"})
        outbox.seal()
        report = outbox.deliver()
    assert "answered 400 Bad Request" in report.problems[0].message
    assert "hunter2" not in repr(report) + outbox.dump() + caplog.text


def test_a_wrong_address_can_be_corrected_but_an_unanswered_post_is_then_in_doubt(outbox):
    with endpoint(lambda post: None) as first, endpoint() as second:
        outbox.seal()
        outbox.port(f"http://127.0.0.1:{free_port()}")
        assert codes(outbox.deliver()) == ["unreachable"]
        outbox.port(first.url)
        outbox.deliver()
        outbox.port(second.url)
        assert codes(outbox.deliver()) == ["in-doubt"]
    assert (len(first.posts), len(second.posts)) == (1, 0)
