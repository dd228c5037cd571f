import logging
import re

import pytest
from support.serving import READ_TOKEN, TOKEN, bearer, codes, log_in
from support.workspaces import x12

from edibatch import UsageError
from edibatch.core import limits
from edibatch.interfaces.web import access, api, app, as2, logs
from edibatch.interfaces.web.console import actions, document_pages, interchange_pages, pages, partner_pages

ROUTES = [
    (method, re.sub(r"\{[^}]+\}", "1", route.path))
    for module in (api, app, as2, pages, document_pages, interchange_pages, partner_pages, actions)
    for route in module.router.routes
    for method in route.methods
]


def test_every_route_but_three_needs_the_token(person):
    for headers in (
        {},
        bearer("wrong"),
        bearer(TOKEN[:-1]),
        {"Authorization": TOKEN},
        {"Authorization": b"Bearer \xe9"},
    ):
        asked = [*ROUTES, ("GET", "/openapi.json"), ("GET", "/nowhere")]
        let_in = [path for method, path in asked if person.request(method, path, headers=headers).status_code != 401]
        assert set(let_in) == {"/healthz", "/as2", "/as2/receipts"}
    assert person.get("/api/status").headers["www-authenticate"] == "Bearer"


def test_a_reader_looks_and_changes_nothing(person):
    acting = [path for method, path in ROUTES if method == "POST" and not path.startswith(("/as2", "/logout", "/name"))]
    assert {person.post(path, headers=bearer(READ_TOKEN)).status_code for path in acting} == {403}
    assert person.get("/api/status", headers=bearer(READ_TOKEN)).status_code == 200
    csrf = log_in(person, READ_TOKEN)
    assert "Release" not in person.get("/").text
    assert person.post("/batches/release", data={"batch": "orders", "csrf": csrf}).status_code == 403


def test_a_cookie_acts_only_with_its_own_form(person, local_shop):
    local_shop.add(1)
    local_shop.run()
    earlier, csrf = log_in(person), log_in(person)
    form = {"batch": "orders", "shown": re.search(r'name="shown" value="([^"]+)"', person.get("/").text)[1]}
    for given in ({}, {"csrf": earlier}, {"csrf": "é"}):
        assert person.post("/batches/release", data={**form, **given}).status_code == 403
    assert person.post("/api/batches/orders/release").status_code == 401
    assert local_shop.sent() == []
    assert person.post("/batches/release", data={**form, "csrf": csrf}).status_code == 303
    assert local_shop.sent() == [["P1"]]
    assert person.get("/api/audit").json()["items"][0]["actor"] == "Dispatch (127.0.0.1)"


def test_logging_in_and_out(person):
    assert person.post("/login", data={"token": "wrong"}).status_code == 401
    assert 'value="/documents?state=waiting"' in person.get("/documents?state=waiting").text
    for back, expected in {
        "/audit?a=b": "/audit?a=b",
        "//x.invalid": "/",
        "/\\x": "/",
        "/\t/x": "/",
        "x:y": "/",
    }.items():
        response = person.post("/login", data={"token": TOKEN, "back": back})
        assert response.headers["location"] == expected
    cookie = response.headers["set-cookie"]
    assert ("HttpOnly" in cookie, "SameSite=lax" in cookie, TOKEN in cookie) == (True, True, False)
    csrf, kept = log_in(person), dict(person.cookies)
    person.post("/logout", data={"csrf": csrf})
    person.cookies = kept
    assert person.get("/").status_code == 401


def test_logins_expire_and_readers_crowd_out_no_operator(monkeypatch):
    monkeypatch.setattr(limits, "CONSOLE_SESSIONS", 3)
    logins = access.Logins()
    operator, *readers = [logins.open(access.Visitor(role, "")) for role in ("operator", *["viewer"] * 3)]
    assert [bool(logins.find(key)) for key in (operator, *readers)] == [True, False, True, True]
    logins.find(operator).seen -= access.IDLE_SECONDS + 1
    assert logins.find(operator) is None


def test_tokens_from_the_environment(monkeypatch):
    monkeypatch.setenv("EDIBATCH_TOKEN", "")
    monkeypatch.setenv("EDIBATCH_READ_TOKEN", "")
    tokens = access.Tokens.from_environment()
    assert (tokens.generated, len(tokens.operator), tokens.role(b"")) == (True, 43, None)
    monkeypatch.setenv("EDIBATCH_TOKEN", "same")
    monkeypatch.setenv("EDIBATCH_READ_TOKEN", "same")
    with pytest.raises(UsageError, match="same-tokens"):
        access.Tokens.from_environment()


def test_a_body_past_the_limit_is_refused(client, person, local_shop, monkeypatch):
    monkeypatch.setattr(limits, "REQUEST_BYTES", 1000)
    monkeypatch.setattr(limits, "RESPONSE_BYTES", 100)
    body = x12("A").encode().ljust(1001)
    assert codes(client.post("/api/documents?partner=acme", content=body)) == (413, ["too-large"])
    assert codes(client.post("/api/documents?partner=acme", content=iter([body[:600], body[600:]]))) == (
        413,
        ["too-large"],
    )
    assert person.post("/as2/receipts", content=body[:101]).status_code == 413
    assert local_shop.states() == []
    assert client.post("/api/documents?partner=acme", content=body[:1000]).status_code == 200


def test_every_answer_has_the_policy(client, person):
    for response in (client.get("/"), client.get("/nowhere"), person.get("/"), person.get("/static/console.js")):
        policy = response.headers["content-security-policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy
        assert response.headers["x-content-type-options"] == "nosniff"


def test_a_failure_is_logged_without_what_it_quotes(client, monkeypatch, caplog):
    def fail(request, _):
        raise KeyError(request.key)

    monkeypatch.setattr("edibatch.commands.trace.ShowTrace.run", fail)
    with caplog.at_level(logging.INFO, "edibatch"):
        assert codes(client.get("/api/trace/PRIVATE")) == (500, ["internal-error"])
    [record] = [each for each in caplog.records if each.name == "edibatch"]
    for line in (logs.JsonFormatter().format(record), logs.TextFormatter().format(record)):
        assert ("KeyError" in line, "command_routes.py" in line, "PRIVATE" in line, "\n" in line) == (
            True,
            True,
            False,
            False,
        )
