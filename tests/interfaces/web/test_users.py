import json
import re

import pytest
from click.testing import CliRunner
from support.serving import TOKEN, bearer, codes, connect, log_in, served

from edibatch import UsageError
from edibatch.interfaces.cli.app import app


def trail(client):
    return [(each["actor"], each["action"]) for each in client.get("/api/audit").json()["items"]]


def test_a_users_token_acts_under_their_name_until_they_are_removed(shop):
    billing, shipping = shop.workspace.users("add", "Billing", role="operator"), shop.workspace.users("add", "shipping")
    with served(shop.workspace) as client, connect(client.base_url) as browser:
        assert client.post("/api/batches/orders/stop", headers=bearer(billing.token)).status_code == 200
        assert codes(client.post("/api/batches/orders/start", headers=bearer(shipping.token))) == (403, ["read-only"])
        assert client.get("/api/status", headers=bearer(shipping.token)).status_code == 200
        csrf = log_in(browser, billing.token, name="someone else")
        browser.post("/name", data={"name": "someone else", "csrf": csrf})
        browser.post("/batches/start", data={"batch": "orders", "csrf": csrf})
        assert trail(client)[:3] == [("Billing", "start"), ("Billing", "login"), ("Billing", "stop")]
        assert ">Billing</strong>" in browser.get("/").text

        shop.workspace.users("remove", "billing")
        shop.workspace.users("add", "Billing", role="operator")
        assert browser.get("/").status_code == 401
        assert client.get("/api/status", headers=bearer(billing.token)).status_code == 401


def test_the_token_is_printed_once_and_kept_nowhere(local_shop):
    def edibatch(*arguments):
        return CliRunner().invoke(app, ["-C", str(local_shop.workspace.root), "users", *arguments]).output

    token = re.search(r"Token: (\S+)", edibatch("add", "billing", "--role", "operator"))[1]
    assert re.search(r"billing +operator", edibatch())
    assert json.loads(edibatch("--json")).keys() == {"name", "role", "added_at"}
    assert not any(token.encode() in path.read_bytes() for path in local_shop.root.rglob("*") if path.is_file())
    assert edibatch("remove", "billing") == "Removed billing.\n"
    assert edibatch().startswith("No users.")


@pytest.mark.parametrize(
    ("action", "name", "role", "code"),
    [
        ("add", "BILLING", None, "user-exists"),
        ("add", "API (127.0.0.1)", None, "usage"),
        ("add", "two\nlines", None, "usage"),
        ("add", " ", None, "usage"),
        ("add", "shipping", "admin", "usage"),
        ("remove", "biling", None, "not-found"),
    ],
)
def test_what_users_refuses(local_shop, action, name, role, code):
    local_shop.workspace.users("add", "billing")
    with pytest.raises(UsageError, match=code):
        local_shop.workspace.users(action, name, role=role)


def test_logging_in_again_ends_the_earlier_login(person):
    log_in(person)
    earlier = dict(person.cookies)
    log_in(person)
    with connect(person.base_url) as stale:
        stale.cookies = earlier
        assert (stale.get("/").status_code, person.get("/").status_code) == (401, 200)


def test_someone_who_came_by_the_link_is_asked_for_a_name(client, person):
    csrf = log_in(person, TOKEN, name="")
    assert "Give your name" in person.get("/").text
    person.post("/name", data={"name": "Dispatch", "csrf": csrf})
    person.post("/batches/hold", data={"batch": "orders", "csrf": csrf})
    assert trail(client)[0] == ("Dispatch (127.0.0.1)", "stop --hold")
    assert "Give your name" not in person.get("/").text


def test_a_viewer_gets_no_submit_form(person, local_shop):
    log_in(person, local_shop.workspace.users("add", "shipping").token)
    page = person.get("/submit")
    assert (page.status_code, 'type="file"' in page.text) == (403, False)
