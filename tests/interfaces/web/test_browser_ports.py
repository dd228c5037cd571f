"""The console's pages of deliveries, with real servers behind the ports, and the console itself over HTTPS."""

import threading

import pytest
from support.as2_partner import As2Partner
from support.browser import confirm, enter, expect
from support.endpoints import endpoint, make_identity
from support.serving import acknowledgment, eventually, served
from support.sshd import openssh

from edibatch.interfaces.web.server import Certificate


@pytest.fixture(scope="module")
def identities(tmp_path_factory):
    folder = tmp_path_factory.mktemp("identities")
    return make_identity(folder, "us"), make_identity(folder, "partner")


def release(page):
    page.get_by_role("button", name="Release", exact=True).click()
    confirm(page, "Release")


def test_sftp_over_https(page, shop, identities, tmp_path_factory):
    theirs = tmp_path_factory.mktemp("theirs")
    with openssh() as sshd:
        shop.settings["ports"]["out"] = {"to": sshd.url(theirs), **sshd.login}
        shop.add(1)
        shop.run()
        with served(shop.workspace, certificate=Certificate(identities[0].certificate, identities[0].key)) as client:
            enter(page, client)
            assert page.url.startswith("https://") and page.context.cookies()[0]["secure"]
            release(page)
            expect(page.get_by_role("status")).to_contain_text("Interchange 1 to acme was delivered.")
            page.get_by_role("status").get_by_role("link", name="Interchange 1").click()
            expect(page.get_by_label("Deliveries")).to_contain_text("sftp://")
            with page.expect_download() as download:
                page.get_by_role("link", name="Download").click()
            assert download.value.path().read_bytes() == (theirs / "acme-1.edi").read_bytes()

            theirs.rename(theirs.with_suffix(".gone"))
            page.locator("summary", has_text="Resend").click()
            page.get_by_role("button", name="The same file").click()
            confirm(page, "Resend")
            expect(page.locator(".notice.bad[role=status]")).to_contain_text("was not delivered")
            expect(page.locator("h1")).to_have_text("Interchange 1 failing")
            page.get_by_role("link", name="acme", exact=True).first.click()
            expect(page.get_by_label("Ports")).to_contain_text("1 interchange failing")


def test_as2_that_awaits_its_receipt(page, shop, identities, tmp_path_factory):
    us, them = identities
    partner = As2Partner(them, us, tmp_path_factory.mktemp("as2"))
    with endpoint(partner) as theirs, served(shop.workspace) as client:
        files = {"certificate": us.certificate, "private_key": us.key, "partner_certificate": them.certificate}
        as2 = {"sender": "MYCO", "receiver": "ACME", **{name: str(path) for name, path in files.items()}}
        as2["receipt_url"] = str(client.base_url.join("/as2/receipts"))
        shop.settings["ports"]["out"] = {"to": f"as2+{theirs.url}/as2", "as2": as2}
        shop.add(1)
        shop.run()
        enter(page, client)
        release(page)
        expect(page.get_by_role("status")).to_contain_text("was sent, and awaits its receipt")
        expect(page.get_by_label("Latest interchanges")).to_contain_text("awaiting receipt")
        page.get_by_role("link", name="acme", exact=True).click()
        expect(page.get_by_label("Certificates")).to_contain_text("Theirs: CN=partner")
        expect(page.get_by_label("Certificates")).to_contain_text("Ours: CN=us")
        page.get_by_label("Ports").get_by_role("link").click()
        expect(page.get_by_label("Deliveries")).to_contain_text("The receipt is due by")

        headers, body = partner.receipts[0]
        client.post("/as2/receipts", headers=headers, content=body)
        page.reload()
        expect(page.locator("h1")).to_have_text("Interchange 1 delivered")
        expect(page.get_by_label("Deliveries")).to_contain_text("Signed receipt")


def test_a_port_that_hangs_shows_an_attempt_under_way_and_no_buttons(page, local_shop):
    answer = threading.Event()
    with endpoint(lambda post: 503) as theirs:
        local_shop.settings["ports"]["out"] = {"to": theirs.url}
        local_shop.add(1)
        local_shop.flush()
        theirs.answer = lambda post: answer.wait(120) and 200
        local_shop.wait(hours=1)
        with served(local_shop.workspace, passes=True) as client:
            try:
                eventually(lambda: len(theirs.posts) == 2)
                enter(page, client, "/interchanges/1")
                deliveries = page.get_by_label("Deliveries")
                expect(deliveries).to_contain_text("An attempt is under way")
                expect(deliveries).to_contain_text("An earlier attempt failed")
                expect(deliveries).not_to_contain_text("The next is at")
                expect(deliveries.get_by_role("button")).to_have_count(0)
            finally:
                answer.set()


@pytest.mark.parametrize("answered_first", [False, True])
def test_a_997_ends_the_doubt_about_a_delivery(page, shop, answered_first):
    with endpoint(lambda post: None) as theirs, served(shop.workspace) as client:
        shop.settings["ports"]["out"] = {"to": theirs.url}
        shop.add(1)
        shop.flush()
        if answered_first:
            shop.submit(acknowledgment("A"))
        shop.settings["ports"]["out"] = {"to": f"{theirs.url}/elsewhere"}
        shop.run()
        enter(page, client, "/interchanges")
        if not answered_first:
            expect(page.locator("td.state")).to_have_text("in doubt")
            shop.submit(acknowledgment("A"))
        page.get_by_role("link", name="1", exact=True).click()
        expect(page.locator("h1")).to_have_text("Interchange 1 accepted")
        expect(page.get_by_label("Deliveries")).to_contain_text("on the word of the partner's 997")
        assert (shop.workspace.status().attention, len(theirs.posts)) == ((), 1)
