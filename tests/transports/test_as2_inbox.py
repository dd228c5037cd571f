"""Receiving AS2 from pyas2lib, OpenSSL and mock-edi, through the real HTTP server."""

import base64
import hashlib
import re
import ssl
import subprocess
import sys
from itertools import count

import httpx
import pytest
from sqlalchemy import select
from support.endpoints import endpoint, mock_edi, openssl
from support.faults import Crash, failing_step
from support.serving import acknowledgment, connect, eventually, served
from support.workspaces import Shop

from edibatch.commands.as2 import receive_post
from edibatch.core import limits
from edibatch.ledger import schema

SECURE = {"sign": True, "encrypt": True, "enc_alg": "aes_256_cbc", "mdn_mode": "SYNC", "mdn_digest_alg": "sha256"}
ANSWER = acknowledgment("A")


def agreement(ours, theirs, sender="MYCO", receiver="ACME", **keys):
    files = {"certificate": ours.certificate, "private_key": ours.key, "partner_certificate": theirs.certificate}
    return {"sender": sender, "receiver": receiver, **{key: str(path) for key, path in files.items()}, **keys}


def expecting_an_answer(shop, identities):
    """One order has gone to acme, whose 997 is to come by AS2."""
    as2 = agreement(identities["us"], identities["partner"])
    shop.settings["inboxes"] = {"acme": {"from": "as2", "partners": ["acme"], "as2": as2}}
    shop.add(1)
    shop.flush()
    return shop


@pytest.fixture
def mine(local_shop, identities):
    return expecting_an_answer(local_shop, identities)


@pytest.fixture
def post(mine):
    with served(mine.workspace) as operator, connect(operator.base_url) as partner:

        def post(headers, body):
            mine.save()
            return partner.post("/as2", headers=headers, content=body)

        post.url = str(operator.base_url)
        yield post


def demand(shop, **keys):
    shop.settings["inboxes"]["acme"]["as2"].update(keys)


def disposition(body):
    return re.search(rb"Disposition: automatic-action/MDN-sent-automatically; (.*)\r", body)[1].decode()


def everything(shop):
    """All that the ledger holds, and the names of all files."""
    with shop.workspace.runtime.ledger().read() as connection:
        rows = [connection.execute(select(table)).all() for table in schema.metadata.sorted_tables]
    return repr(rows), sorted(shop.root.rglob("*"))


def is_answered(shop):
    return shop.states() == [("1", "accepted")]


def incidents(shop):
    return [each.problems[0].code for each in shop.workspace.status().incidents]


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"compress": True, "digest_alg": "sha512", "enc_alg": "aes_128_cbc"},
        {"digest_alg": "sha1", "mdn_digest_alg": "sha1", "enc_alg": "tripledes_192_cbc"},
        {"sign_alg": "rsassa_pss"},
        {"mdn_digest_alg": None},
    ],
)
def test_pyas2lib_is_read_and_accepts_our_mdn_with_its_mic(mine, post, pyas2, keys):
    response = post(*pyas2.message(ANSWER.replace("~", "~\n"), **{**SECURE, **keys}))
    assert pyas2.verdict(response.headers, response.content) == ["processed", None]
    assert b"Received-Content-MIC" in response.content and is_answered(mine)


@pytest.mark.parametrize(("ours", "theirs"), [("sign", "sign"), ("encrypt", "encrypt")])
def test_less_security_is_taken_only_when_the_inbox_says_so(mine, post, pyas2, ours, theirs):
    message = pyas2.message(ANSWER, **{**SECURE, theirs: False})
    assert disposition(post(*message).content) == "processed/error: insufficient-message-security"
    demand(mine, **{ours: "none"})
    response = post(*message)
    assert pyas2.verdict(response.headers, response.content) == ["processed", None]
    assert is_answered(mine)


def from_openssl(signer, recipient, *options, payload=ANSWER):
    """The headers and body of a message, and the part that it signs."""
    content = b"Content-Type: application/edi-x12\r\n\r\n" + payload.encode()
    signed = openssl("cms", "-sign", "-signer", signer.certificate, "-inkey", signer.key, data=content)
    encrypting = ["-encrypt", "-binary", "-outform", "DER", "-aes256", "-recip", recipient.certificate, *options]
    headers = {
        "AS2-From": "ACME",
        "AS2-To": '"MYCO"',
        "Message-ID": "<1@acme.example>",
        "Content-Type": "application/pkcs7-mime; smime-type=enveloped-data",
        "Disposition-Notification-To": "edi@acme.example",
        "Disposition-Notification-Options": (
            "signed-receipt-protocol=optional, pkcs7-signature; signed-receipt-micalg=optional, md5, SHA-256"
        ),
    }
    return headers, openssl("cms", *encrypting, data=signed), content


@pytest.mark.parametrize("options", ["", "-stream", "-keyid", "-keyopt rsa_padding_mode:oaep"])
def test_openssl_is_read_and_verifies_our_mdn(mine, post, identities, options):
    headers, body, content = from_openssl(identities["partner"], identities["us"], *options.split())
    response = post(headers, body)
    entity = f"Content-Type: {response.headers['Content-Type']}\r\n\r\n".encode() + response.content
    report = openssl("cms", "-verify", "-CAfile", identities["us"].certificate, data=entity)
    assert b"MIC: %s, SHA-256" % base64.b64encode(hashlib.sha256(content).digest()) in report
    assert (disposition(report), response.headers["AS2-To"], is_answered(mine)) == ("processed", "ACME", True)


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("signed by a stranger", "authentication-failed"),
        ("encrypted for a stranger", "decryption-failed"),
        ("for another name", "authentication-failed"),
        ("from another name", "authentication-failed"),
        ("altered", "authentication-failed"),
        ("cut short", "decryption-failed"),
        ("empty", "decryption-failed"),
        ("too large", "unexpected-processing-error"),
    ],
)
def test_a_bad_message_gets_a_negative_mdn_and_stores_nothing(mine, post, identities, monkeypatch, fault, reason):
    signer = identities["stranger" if fault == "signed by a stranger" else "partner"]
    recipient = identities["stranger" if fault == "encrypted for a stranger" else "us"]
    headers, body, _ = from_openssl(signer, recipient)
    headers |= {"for another name": {"AS2-To": "OTHER"}, "from another name": {"AS2-From": "OTHER"}}.get(fault, {})
    bodies = {"altered": body[:900] + bytes([body[900] ^ 1]) + body[901:], "cut short": body[:-100], "empty": b""}
    monkeypatch.setattr(limits, "AS2_MESSAGE_BYTES", 100_000)
    before = everything(mine)
    response = post(headers, {**bodies, "too large": body + bytes(5_000_000)}.get(fault, body))
    assert (response.status_code, disposition(response.content)) == (200, f"processed/error: {reason}")
    assert everything(mine) == before


def test_a_message_that_expands_past_the_limit_is_rejected(mine, post, pyas2, monkeypatch):
    monkeypatch.setattr(limits, "AS2_MESSAGE_BYTES", 100_000)
    response = post(*pyas2.message(ANSWER + " " * 200_000, **SECURE, compress=True))
    assert pyas2.verdict(response.headers, response.content) == ["processed/error", "unexpected-processing-error"]
    assert not is_answered(mine)


def test_without_a_synchronous_mdn_the_status_tells_a_rejection(mine, post, pyas2):
    assert post(*pyas2.message(ANSWER)).status_code == 400
    assert post({}, ANSWER).json()["errors"][0]["code"] == "not-as2"
    response = post(*pyas2.message(ANSWER, **{**SECURE, "mdn_mode": None}))
    assert (response.status_code, response.content, is_answered(mine)) == (200, b"", True)


def test_a_repeat_is_answered_again_and_adds_nothing_but_a_reused_id_is_not_lost(mine, post, identities):
    message = from_openssl(identities["partner"], identities["us"])[:2]
    post(*message)
    before = everything(mine)
    assert (disposition(post(*message).content), everything(mine)) == ("processed", before)
    mine.add(2)
    mine.flush()
    post(*from_openssl(identities["partner"], identities["us"], payload=acknowledgment("A", group=2, number=2))[:2])
    assert mine.states() == [("1", "accepted"), ("2", "accepted")]


def test_a_payload_that_cannot_be_read_is_kept_and_needs_attention(mine, post, pyas2):
    assert disposition(post(*pyas2.message("not EDI", **SECURE)).content) == "processed"
    mine.run()
    (kept,) = mine.root.glob(".edibatch/inboxes/acme/failed/*-orders.edi")
    assert kept.read_text() == "not EDI" and len(incidents(mine)) == 1
    kept.write_text(ANSWER)
    kept.rename(kept.parents[1] / kept.name)
    mine.run()
    assert (is_answered(mine), incidents(mine)) == (True, [])


def test_a_fault_of_ours_gets_no_mdn_and_tells_a_stranger_nothing(mine, post, pyas2):
    demand(mine, private_key="secret-place.key")
    response = post(*pyas2.message(ANSWER, **SECURE))
    assert response.status_code == 503 and b"secret-place" not in response.content


def test_a_partner_cannot_send_in_anothers_name(mine, post, pyas2):
    mine.add_partner("globex")
    mine.settings["inboxes"]["acme"]["partners"] = ["globex"]
    post(*pyas2.message(ANSWER, **SECURE))
    assert ("1", "delivered") in mine.states()


def test_check_wants_partners_and_distinct_names(mine):
    inboxes = mine.settings["inboxes"]
    inboxes["other"] = dict(inboxes["acme"])
    assert [each.code for each in mine.workspace.check().problems] == ["same-as2-names"]
    inboxes["other"]["as2"] = {**inboxes["acme"]["as2"], "receiver": "OTHER"}
    assert mine.workspace.check().problems == []
    del inboxes["other"]["partners"]
    assert "needs `partners`" in mine.workspace.check().problems[0].message


@pytest.fixture
def mdn_server():
    with endpoint() as server:
        yield server


def later(pyas2, server, **keys):
    return pyas2.message(ANSWER, **{**SECURE, "mdn_mode": "ASYNC", "mdn_url": f"{server.url}/mdn", **keys})


def test_an_asynchronous_mdn_is_posted_after_the_commit(mine, post, pyas2, mdn_server):
    seen = []
    mdn_server.answer = lambda _: seen.append(is_answered(mine)) or 200
    response = post(*later(pyas2, mdn_server))
    assert (response.status_code, response.content, eventually(lambda: seen)) == (200, b"", [True])
    assert pyas2.verdict(mdn_server.posts[0].headers, mdn_server.posts[0].body) == ["processed", None]


def test_an_mdn_that_cannot_be_posted_needs_attention_until_it_is(mine, post, pyas2, mdn_server):
    mdn_server.answer = lambda _: 503
    post(*later(pyas2, mdn_server))
    assert eventually(lambda: incidents(mine)) == ["mdn-failing"]
    mdn_server.answer = lambda _: 200
    eventually(lambda: mine.run() and not incidents(mine))
    mine.run()
    assert [each.body for each in mdn_server.posts] == [mdn_server.posts[0].body] * 2


def test_a_crash_at_any_step_sends_no_early_mdn_and_loses_none(tmp_path, store, identities, pyas2, mdn_server):
    with expecting_an_answer(Shop(tmp_path, store), identities) as shop:
        for step in count(1):
            shop.add(step)
            shop.flush()
            mdn_server.posts.clear()
            mdn_server.answer = lambda _: 200 if shop.states()[-1][1] == "accepted" else 500
            payload = acknowledgment("A", group=step, number=step)
            message = pyas2.message(payload, **{**SECURE, "mdn_mode": "ASYNC"}, mdn_url=mdn_server.url)
            context, reply = shop.workspace.context, None
            with failing_step(step, Crash) as fault:
                reply = receive_post(context, *message)
            if reply is None:  # The partner had no response, and posts again. We die before posting the MDN.
                receive_post(context, *message)
            shop.run()
            assert (len(mdn_server.posts), incidents(shop), shop.states()[-1][1]) == (1, [], "accepted")
            if not fault.happened:
                break
    assert step > 3


@pytest.mark.parametrize("case", ["unsigned", "forged", "replayed", "not listed", "not HTTP"])
def test_a_stranger_cannot_choose_where_an_mdn_is_posted(mine, post, pyas2, mdn_server, identities, case):
    headers, body = later(pyas2, mdn_server, sign=case != "unsigned")
    if case == "unsigned":
        demand(mine, sign="none")
    elif case == "forged":
        demand(mine, partner_certificate=str(identities["stranger"].certificate))
    elif case == "replayed":
        post({name: value for name, value in headers.items() if name != "receipt-delivery-option"}, body)
        headers["Message-ID"] = "<another@acme.example>"
    elif case == "not listed":
        demand(mine, receipt_hosts="as2.acme.example")
    else:
        headers["receipt-delivery-option"] = "mailto:edi@acme.example"
    response = post(headers, body)
    mine.run()
    assert mdn_server.posts == []
    expected = (
        (400, "processed/error: authentication-failed", []) if case == "forged" else (200, "processed", ["mdn-address"])
    )
    assert (response.status_code, disposition(response.content), incidents(mine)) == expected


def test_a_listed_host_gets_the_mdn_of_an_unsigned_message(mine, post, pyas2, mdn_server):
    demand(mine, sign="none", receipt_hosts="127.0.0.1")
    post(*later(pyas2, mdn_server, sign=False))
    assert eventually(lambda: mdn_server.posts)[0].path == "/mdn"


def test_our_own_port_is_read_and_its_mdn_may_come_to_the_same_address(mine, post, identities, tmp_path_factory):
    with Shop(tmp_path_factory.mktemp("acme")) as theirs:
        as2 = agreement(identities["partner"], identities["us"], "ACME", "MYCO", compress=True)
        theirs.settings["ports"] = {"out": {"to": f"as2+{post.url}/as2", "as2": as2}}
        theirs.acme.update(sender=mine.acme["receiver"], receiver=mine.acme["sender"])
        with served(theirs.workspace) as client, endpoint():  # The endpoint keeps any proxy out of it.
            as2["receipt_url"] = f"{client.base_url}/as2"
            theirs.add(7)
            theirs.flush()
            eventually(lambda: theirs.states() == [("7", "delivered")])


def test_mock_edi_takes_our_order_and_answers_by_as2(local_shop):
    shop, plain = local_shop, {"sender": "ACME", "receiver": "MOCKEDI", "sign": "none", "encrypt": "none"}
    ids = {"sender": {"qualifier": "ZZ", "id": "ACME"}, "receiver": {"qualifier": "ZZ", "id": "MOCKEDI"}}
    shop.acme.update(test=True, **ids)
    shop.map["segments"][1] = "PO1*1*{num(qty)}*EA*12.5**VP*WIDGET-001"
    shop.settings["inboxes"] = {"acme": {"from": "as2", "partners": ["acme"], "as2": plain}}
    with mock_edi() as url, connect(url) as mock:
        shop.settings["ports"] = {"out": {"to": f"as2+{url}/as2", "as2": {**plain, "receipt": "unsigned"}}}
        with served(shop.workspace) as client:
            mock.patch("/_mock/partners/ACME", json={"as2_url": f"{client.base_url}/as2"}).raise_for_status()
            shop.add(1)
            shop.flush()
            eventually(lambda: ("1", "accepted") in shop.states())
            eventually(lambda: {each["status"] for each in mock.get("/_mock/outbox").json()} == {"delivered"})


def test_serve_has_a_port_for_as2_alone_and_speaks_tls(mine, identities):
    us = identities["us"]
    options = ["--port", "0", "--as2-port", "0", "--tls-certificate", us.certificate, "--tls-key", us.key]
    command = [sys.executable, "-m", "edibatch", "-C", mine.root, "serve", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            console = process.stdout.readline().split()[-1]
            as2 = next(line for line in process.stdout if "AS2" in line).split()[-1]
            with httpx.Client(verify=ssl.create_default_context(cafile=us.certificate), trust_env=False) as client:
                headers, body, _ = from_openssl(identities["partner"], us)
                assert disposition(client.post(as2, headers=headers, content=body, timeout=60).content) == "processed"
                for path in ("/", "/login", "/healthz", "/api/status", "/static/console.css", "/openapi.json"):
                    assert client.get(as2.removesuffix("/as2") + path).status_code == 404
                assert client.get(f"{console}/healthz").status_code == 200
        finally:
            process.terminate()
    assert is_answered(mine)
