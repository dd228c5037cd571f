from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import select
from support.as2_partner import As2Partner
from support.endpoints import endpoint, mock_edi, openssl
from support.outbox import codes, payload

from edibatch.core.problems import InputError, UsageError
from edibatch.ledger import tables
from edibatch.ledger.deliveries.repairs import purge
from edibatch.outbound import delivery
from edibatch.runtime.as2.incoming_mdns import receive_mdn

DUPLICATE = "processed/warning: duplicate-document"
LATER = {"receipt_url": "https://edi.example/as2/receipts"}


@pytest.fixture
def partner(identities, tmp_path):
    return As2Partner(identities["partner"], identities["us"], tmp_path)


@pytest.fixture
def server(partner):
    with endpoint(partner) as server:
        yield server


@pytest.fixture
def agree(outbox, server, identities):
    def agree(**keys):
        files = {
            "certificate": identities["us"].certificate,
            "private_key": identities["us"].key,
            "partner_certificate": identities["partner"].certificate,
        }
        as2 = {"sender": "My Co", "receiver": "ACME", **{key: str(path) for key, path in files.items()}, **keys}
        return outbox.port(f"as2+{server.url}/as2", as2=as2)

    agree()
    outbox.seal()
    return agree


def post_mdn(outbox, receipt):
    receive_mdn(outbox.ledger, outbox.root, outbox.ports, *receipt, outbox.now)


@pytest.mark.parametrize(
    ("keys", "layers"),
    [
        ({}, "encrypted signed"),
        ({"compress": True, "sign": "sha512", "encrypt": "aes128"}, "encrypted signed compressed"),
        ({"sign": "sha1", "encrypt": "3des"}, "encrypted signed"),
        ({"sign": "sha384", "encrypt": "none"}, "signed"),
        ({"sign": "none", "encrypt": "aes192"}, "encrypted"),
        ({"sign": "none", "compress": True}, "encrypted compressed"),
        ({"sign": "none", "encrypt": "none", "compress": True}, "compressed"),
        ({"sign": "none", "encrypt": "none", "receipt": "unsigned"}, ""),
    ],
)
def test_openssl_reads_our_bytes_with_their_bare_line_feeds_and_we_verify_its_mdn(outbox, agree, partner, keys, layers):
    agree(**keys)
    assert codes(outbox.deliver()) == []
    assert (partner.payloads, partner.layers) == ([payload(1)], layers.split())
    (receipt,) = outbox.history()[0].receipts
    assert (receipt.disposition, receipt.signed) == ("processed", "receipt" not in keys)
    assert receipt.content.endswith(partner.receipts[0][1])


def test_openssl_reads_our_mime_too(outbox, agree, server, identities):
    agree(encrypt="none")
    outbox.seal(content=lambda number: b"ISA*2~")
    outbox.deliver()
    post = server.posts[1]
    entity = f"Content-Type: {post.headers['Content-Type']}\r\n\r\n".encode() + post.body
    assert openssl("cms", "-verify", "-CAfile", identities["us"].certificate, data=entity).endswith(b"\r\n\r\nISA*2~")
    assert (post.headers["AS2-From"], post.headers["AS2-To"]) == ('"My Co"', "ACME")


@pytest.mark.parametrize(
    "options", ["-noattr", "-crlfeol", "-nocerts -keyid", "-md sha1", "-stream", "-keyopt rsa_padding_mode:pss"]
)
def test_other_forms_of_signature_verify(outbox, agree, partner, options):
    partner.sign_options = options.split()
    partner.disposition = "processed/warning: duplicate-document"
    assert outbox.deliver().delivered


@pytest.mark.parametrize(
    ("fault", "code"),
    [
        ("other MIC", "receipt-digest"),
        ("no MIC", "receipt-digest"),
        ("duplicate at once", "receipt-digest"),
        ("stranger", "receipt-signature"),
        ("unsigned", "receipt-signature"),
        ("altered", "receipt-signature"),
    ],
)
def test_an_mdn_that_says_processed_without_proof_leaves_doubt_and_nothing_is_replayed(
    outbox, agree, partner, server, identities, fault, code
):
    def altered(post):
        status, headers, body = partner(post)
        return status, headers, body.replace(b"Thank", b"Spank")

    partner.wrong_digest = fault == "other MIC"
    partner.quotes_digest = fault not in ("no MIC", "duplicate at once")
    partner.disposition = DUPLICATE if fault == "duplicate at once" else "processed"
    partner.signs_as = {"stranger": identities["stranger"], "unsigned": False}.get(fault)
    server.answer = altered if fault == "altered" else partner
    assert codes(outbox.deliver()) == codes(outbox.deliver()) == [code]
    assert (outbox.states(), len(server.posts)) == (["in_doubt"], 1)


@pytest.mark.parametrize(("answer", "code"), [(200, "receipt-unreadable"), (None, "unreachable"), (502, "http-status")])
def test_a_message_without_an_answer_is_replayed_as_it_was(outbox, agree, partner, server, answer, code):
    server.answer = lambda post: answer
    assert (codes(outbox.deliver()), outbox.delivered_at(1)) == ([code], None)
    server.answer = partner
    agree(encrypt="aes128")
    assert outbox.deliver().delivered
    first, second = server.posts
    assert (first.headers.items(), first.body) == (second.headers.items(), second.body)


def test_a_server_that_takes_messages_and_never_gives_an_mdn_gets_one_replay(outbox, agree, server):
    server.answer = lambda post: 200
    for _ in range(3):
        outbox.deliver()
    assert (outbox.states(), len(server.posts)) == (["in_doubt"], 2)


@pytest.mark.parametrize("later", [False, True], ids=["synchronous", "asynchronous"])
@pytest.mark.parametrize(
    ("disposition", "state"), [(DUPLICATE, "delivered"), ("processed/error: unexpected-processing-error", "in_doubt")]
)
def test_the_answer_to_a_replay(outbox, agree, partner, server, later, disposition, state):
    agree(**LATER if later else {})
    server.answer = lambda post: None
    outbox.deliver()
    server.answer, partner.disposition, partner.quotes_digest = partner, disposition, False
    outbox.deliver()
    if later:
        post_mdn(outbox, partner.receipts[0])
    outbox.deliver()
    assert (outbox.states(), len(server.posts)) == ([state], 2)


@pytest.mark.parametrize("status", [400, 500])
@pytest.mark.parametrize("keys", [{}, LATER], ids=["synchronous", "asynchronous"])
def test_a_negative_mdn_counts_under_an_error_status(outbox, agree, partner, server, status, keys):
    agree(**keys)
    partner.disposition = "processed/error: decryption-failed"
    server.answer = lambda post: partner(post) and (status, *partner.receipts[-1])
    assert codes(outbox.deliver()) == codes(outbox.deliver()) == ["receipt-negative"]
    assert len({post.headers["Message-ID"] for post in server.posts}) == 2


def test_each_message_has_a_connection_of_its_own(outbox, agree, partner, server):
    """This server keeps a connection open, but drops it when a second request comes."""

    def once(handler):
        handler.handle_one_request()
        if not handler.close_connection:
            handler.rfile.read(1)

    server.RequestHandlerClass.protocol_version, server.RequestHandlerClass.handle = "HTTP/1.1", once
    outbox.seal(2)
    assert (codes(outbox.deliver()), len(partner.payloads)) == ([], 3)


def test_an_mdn_for_another_message_does_not_count(outbox, agree, partner, server):
    outbox.deliver()
    outbox.seal(content=lambda number: payload(1))
    server.answer = lambda post: (200, *partner.receipts[0])
    assert codes(outbox.deliver()) == ["receipt-unreadable"]


@pytest.mark.parametrize("signs_as", [None, False], ids=["signed", "unsigned"])
def test_a_refused_message_goes_again_under_a_new_id(outbox, agree, partner, server, signs_as):
    partner.disposition, partner.signs_as = "processed/error: insufficient-message-security", signs_as
    for _ in range(2):
        (problem,) = outbox.deliver().problems
    assert "insufficient-message-security" in problem.message
    partner.disposition, partner.signs_as = "processed", None
    assert outbox.deliver().delivered
    ids = [post.headers["Message-ID"] for post in server.posts]
    assert len(set(ids)) == 3 and [each.message_id for each in outbox.history()[0].receipts] == ids
    with outbox.ledger.read() as connection:
        assert [bool(body) for body in connection.scalars(select(tables.requests.c.body))] == [False, False, True]


def test_a_later_mdn_completes_the_delivery_once_and_holds_up_nothing(outbox, agree, partner):
    agree(**LATER)
    outbox.seal()
    assert outbox.deliver() == delivery.DeliveryReport()
    assert [(each.state, each.count) for each in outbox.undelivered()] == [("awaiting_receipt", 2)]
    for _ in range(2):
        post_mdn(outbox, partner.receipts[1])
    assert outbox.states() == ["awaiting_receipt", "delivered"]
    assert (outbox.delivered_at(2), len(outbox.history(2)[0].receipts)) == (outbox.now, 1)


def test_an_mdn_may_come_before_the_answer_to_the_post(outbox, agree, partner, server):
    agree(**LATER)
    server.answer = lambda post: (partner(post), post_mdn(outbox, partner.receipts[-1]))[0]
    outbox.seal()
    outbox.deliver()
    assert (outbox.states(), len(server.posts)) == (["delivered", "delivered"], 2)


def test_an_earlier_failure_and_a_slightly_slow_clock_do_not_trouble_the_wait(outbox, agree, partner, server):
    agree(**LATER)
    server.answer = lambda post: 503
    outbox.deliver()
    server.answer = partner
    assert codes(outbox.deliver()) == []
    outbox.wait(seconds=-2)
    assert (codes(outbox.deliver()), len(server.posts)) == ([], 2)


def test_an_overdue_mdn_is_shown_and_the_message_replayed_once(outbox, agree, partner, server):
    agree(**LATER, receipt_within="10m")
    outbox.deliver()
    outbox.wait(minutes=9)
    assert (codes(outbox.deliver()), len(server.posts)) == ([], 1)
    outbox.wait(minutes=1)
    assert codes(outbox.deliver()) == ["receipt-overdue"]
    assert [post.body for post in server.posts] == [server.posts[0].body] * 2
    outbox.wait(minutes=10)
    assert (codes(outbox.deliver()), outbox.states(), len(server.posts)) == (["receipt-overdue"], ["in_doubt"], 2)
    post_mdn(outbox, partner.receipts[0])
    assert (codes(outbox.deliver()), outbox.states()) == ([], ["delivered"])


@pytest.mark.parametrize(
    ("fault", "state", "code"),
    [
        ({"wrong_digest": True}, "in_doubt", "receipt-digest"),
        ({"disposition": "failed/failure: no"}, "failing", "receipt-negative"),
        ({"disposition": "failed/failure: no", "signs_as": False}, "in_doubt", "receipt-signature"),
    ],
)
def test_a_later_mdn_can_fail_the_delivery(outbox, agree, partner, fault, state, code):
    agree(**LATER)
    vars(partner).update(fault)
    outbox.deliver()
    post_mdn(outbox, partner.receipts[0])
    assert [(each.state, each.problem.code) for each in outbox.undelivered()] == [(state, code)]


def test_only_the_partner_can_post_an_mdn(outbox, agree, partner, server, identities):
    agree(**LATER)
    outbox.deliver()
    before = outbox.dump()
    for partner.signs_as in (identities["stranger"], False):
        partner(server.posts[0])
    for receipt in [*partner.receipts[1:], ({}, b""), (partner.receipts[0][0], b"x" * 2_000_000)]:
        with pytest.raises(InputError, match="receipt-refused"):
            post_mdn(outbox, receipt)
    assert outbox.dump() == before


def test_a_damaged_mdn_is_refused_or_says_the_same(outbox, agree, partner):
    from edibatch.transports.as2.cms import verify
    from edibatch.transports.as2.keys import partner_certificates
    from edibatch.transports.as2.mdn import read_mdn

    outbox.deliver()
    trusted = partner_certificates(outbox.ports["out"].as2, outbox.root)
    headers, body = partner.receipts[0]
    whole = read_mdn(headers, body)

    @given(st.integers(0, len(body)), st.integers(0, 40), st.binary(max_size=4))
    def damage(start, length, filling):
        signature = whole.signature[: start // 2] + filling + whole.signature[start // 2 + len(filling) :]
        assert not verify(b"other", signature, trusted)
        read = read_mdn(headers, body[:start] + filling + body[start + length :])
        if read and read.is_signed_by(trusted):
            assert (read.message_id, read.disposition, read.digest) == (
                whole.message_id,
                whole.disposition,
                whole.digest,
            )

    damage()


def test_purging_empties_the_request_but_not_while_it_is_needed(outbox, agree, partner):
    agree(**LATER)
    outbox.deliver()
    with outbox.ledger.write() as connection, pytest.raises(UsageError, match="not-yet-delivered"):
        purge(connection, [1])
    post_mdn(outbox, partner.receipts[0])
    with outbox.ledger.write() as connection:
        purge(connection, [1])
        assert connection.scalars(select(tables.requests.c.body)).all() == [None]
    assert outbox.history()[0].receipts


def test_certificates_as_windows_exports_them(outbox, agree, identities):
    us = identities["us"]
    bundle = openssl("pkcs12", "-export", "-in", us.certificate, "-inkey", us.key, "-passout", "pass:hunter2")
    (outbox.root / "us.PFX").write_bytes(bundle)
    (outbox.root / "acme.cer").write_bytes(openssl("x509", "-in", identities["partner"].certificate, "-outform", "DER"))
    files = {"certificate": "us.PFX", "private_key": None, "partner_certificate": "acme.cer"}
    assert [problem.code for problem in agree(**files, passphrase="wrong").check(outbox.root)] == ["bad-key"]
    assert codes(outbox.deliver()) == ["bad-key"]
    assert agree(**files, passphrase="hunter2").check(outbox.root) == []
    assert outbox.deliver().delivered


def test_a_key_that_is_not_the_certificates_is_found_by_check(outbox, agree, identities):
    (problem,) = agree(private_key=str(identities["stranger"].key)).check(outbox.root)
    assert "not the certificate's" in problem.message


@pytest.mark.parametrize(("days", "word"), [(330, None), (340, "expires on"), (370, "expired on")])
def test_a_certificate_warns_before_it_expires(outbox, agree, days, word):
    warnings = agree().warnings(outbox.root, datetime.now(UTC) + timedelta(days=days))
    assert [word in problem.message for problem in warnings] == ([True, True] if word else [])


def test_mock_edi_refuses_what_it_cannot_read_and_we_say_why(outbox, identities):
    with mock_edi() as url:
        as2 = {"sender": "ACME", "receiver": "MOCKEDI", "sign": "none", "receipt": "unsigned"}
        outbox.port(f"as2+{url}/as2", as2={**as2, "partner_certificate": str(identities["partner"].certificate)})
        outbox.seal()
        (problem,) = outbox.deliver().problems
    assert "insufficient-message-security" in problem.message
