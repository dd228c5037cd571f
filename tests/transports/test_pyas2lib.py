"""Sending to an AS2 server that we did not write."""

import httpx
import pytest
from support.endpoints import endpoint
from support.outbox import codes

PAYLOAD = b"ISA*1~\r\nand \xff bytes~"


@pytest.fixture
def send(outbox, pyas2, identities):
    """Makes one attempt, which reaches pyas2lib at the given path. The port's own address stays the same."""

    def forward(post):
        try:
            url = f"{pyas2.url}/as2/{relay.behaviour}"
            answer = httpx.post(url, headers=dict(post.headers), content=post.body, trust_env=False, timeout=60)
        except httpx.RemoteProtocolError:
            return None
        return 200, {"Content-Type": answer.headers["Content-Type"]}, answer.content

    def send(behaviour="", **keys):
        relay.behaviour = behaviour
        us, partner = identities["us"], identities["partner"]
        files = {"certificate": us.certificate, "private_key": us.key, "partner_certificate": partner.certificate}
        as2 = {"sender": "MYCO", "receiver": "ACME", **{key: str(path) for key, path in files.items()}, **keys}
        outbox.port(f"as2+{relay.url}/as2", as2=as2)
        return codes(outbox.deliver()), outbox.states()[0]

    pyas2.processed()
    outbox.seal(content=lambda number: PAYLOAD)
    with endpoint(forward) as relay:
        yield send


@pytest.mark.parametrize(
    "keys", [{}, {"compress": True, "sign": "sha512", "encrypt": "aes128"}, {"sign": "sha1", "encrypt": "3des"}]
)
def test_it_reads_our_message_and_we_verify_its_mdn(send, pyas2, keys):
    assert send(**keys) == ([], "delivered")
    assert pyas2.processed() == [PAYLOAD]


def test_a_message_that_it_refused_is_sent_anew_and_processed(send, pyas2):
    for _ in range(2):
        assert send("distrust") == (["receipt-negative"], "pending")
    assert pyas2.processed() == []
    assert send() == ([], "delivered")
    assert pyas2.processed() == [PAYLOAD]


def test_its_duplicate_warning_after_a_lost_answer_means_arrived(send, pyas2, outbox):
    assert send("lose") == (["unreachable"], "unconfirmed")
    assert send() == ([], "delivered")
    assert pyas2.processed() == [PAYLOAD]
    assert "duplicate" in outbox.history()[0].receipts[0].disposition
