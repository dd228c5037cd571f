"""The console in a real browser: what depends on its script, and its main paths on both stores."""

from support.browser import confirm, enter, expect
from support.serving import TOKEN, acknowledgment, served
from support.workspaces import x12

from edibatch import Workspace


def test_an_invoice_from_suspended_to_accepted(page, tmp_path, store):
    workspace = Workspace(tmp_path)
    workspace.init("810")
    settings, lines = tmp_path / "edibatch.yaml", tmp_path / "data/lines.csv"
    more = "settle: 0s\n" + (f"store: {store}\n" if store else "")
    settings.write_text(more + settings.read_text().replace("schedule: 0 18 * * *", "documents: 10"))
    correct = lines.read_text()
    lines.write_text(correct.replace("41.25", "41.2S"))
    workspace.run()

    with workspace, served(workspace, passes=True) as client:
        page.goto(str(client.base_url))
        page.get_by_label("Token").fill(TOKEN)
        page.get_by_label("Your name").fill("Billing")
        page.get_by_role("button", name="Log in").click()

        expect(page.get_by_label("Needs attention")).to_contain_text("1 document is suspended")
        page.get_by_role("link", name="See why").click()
        page.get_by_role("link", name="INV-9001").click()
        expect(page.locator("mark").first).to_have_text("41.2S")
        expect(page.locator(".elements .faulty").first).to_contain_text("IT104Unit price")
        expect(page.get_by_label("Problems")).to_contain_text("data/lines.csv, row 3")

        lines.write_text(correct)
        expect(page.locator("h1")).to_have_text("INV-9001 waiting")  # The page refreshes itself.
        expect(page.locator("mark")).to_have_count(0)

        page.get_by_role("link", name="Overview").click()
        expect(page.get_by_label("Batches")).to_contain_text("2 of 10")
        page.get_by_role("button", name="Release", exact=True).click()
        confirm(page, "Release")
        page.get_by_role("link", name="acme 1").click()
        with page.expect_download() as download:
            page.get_by_role("link", name="Download").click()
        assert download.value.suggested_filename == "acme-1.edi"
        assert download.value.path().read_bytes() == (tmp_path / "out/acme/acme-1.edi").read_bytes()
        assert b"IT1*2*4*CA*41.25*" in download.value.path().read_bytes()

        (answer := tmp_path / "997.edi").write_text(acknowledgment("A", "A", type_="810", functional_id="IN"))
        page.get_by_role("link", name="Submit").click()
        page.get_by_label("Files").set_input_files(answer)
        page.get_by_role("button", name="Submit").click()
        expect(page.get_by_role("status")).to_contain_text(
            "997.edi: 1 acknowledgment read. Interchange 1 to acme now has 2 accepted"
        )
        page.get_by_role("searchbox").fill("INV-9001")
        page.keyboard.press("Enter")
        page.get_by_role("link", name="INV-9001").click()
        expect(page.locator("h1")).to_have_text("INV-9001 accepted")
        expect(page.locator(".timeline strong")).to_have_text(
            ["Received", "Suspended", "Released", "Delivered", "Acknowledged"]
        )

        page.get_by_role("link", name="Audit").click()
        expect(page.locator("td.lead")).to_have_text(["submit", "download", "release", "login"])
        expect(page.get_by_role("cell", name="Billing (127.0.0.1)")).to_have_count(4)


def test_bulk_discard_and_stopping_on_a_phone(page, client, local_shop):
    local_shop.add("x" * 200, 2, qty="x")
    local_shop.add(3)
    local_shop.run()
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(f"{client.base_url}/#token={TOKEN}")
    page.locator("summary", has_text="Stop").click()
    assert TOKEN not in page.url
    page.get_by_role("button", name="Stop and hold").click()
    expect(page.get_by_role("button", name="Start")).to_be_visible()

    for path in (
        "/",
        "/suspended",
        "/documents/1",
        "/audit",
        "/interchanges",
        "/partners/acme",
        "/api",
        "/documents?state=suspended",
    ):
        page.goto(f"{client.base_url}{path}")
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path

    page.get_by_label("Tick 2").check()
    page.get_by_role("button", name="Discard").click()
    confirm(page, "Cancel")
    assert len(local_shop.codes()) == 2
    page.get_by_role("button", name="Discard").click()
    confirm(page, "Discard")
    expect(page.get_by_role("status")).to_contain_text("1 document discarded.")
    assert [state for _, state in local_shop.states()] == ["suspended", "discarded", "waiting"]


def test_the_printed_link_asks_for_a_name_and_a_users_link_takes_over(page, client, local_shop):
    enter(page, client)
    page.get_by_text("Give your name").click()
    page.get_by_label("Your name").fill("Dispatch")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".visitor")).to_have_text("Dispatch")
    page.goto(f"{client.base_url}/audit#token={local_shop.workspace.users('add', 'billing').token}")
    expect(page.locator(".who :is(.visitor, .badge)")).to_have_text(["billing", "read-only"])
    expect(page.get_by_role("link", name="Submit")).to_have_count(0)


def test_back_restores_no_ticks(page, client, local_shop):
    local_shop.add(1, 2, 3, qty="x")
    local_shop.run()
    enter(page, client, "/documents?state=suspended")
    page.get_by_label("Tick 3").check()
    page.get_by_role("button", name="Discard").click()
    expect(page.get_by_role("dialog")).to_contain_text("Discard 1 document (3)?")
    confirm(page, "Discard")
    expect(page.get_by_role("status")).to_contain_text("1 document discarded.")
    page.get_by_label("Tick 2").check()
    page.get_by_role("link", name="Audit").click()
    local_shop.add(4, qty="x")
    local_shop.run()
    page.go_back()
    expect(page.get_by_label("Tick 2")).to_be_visible()
    expect(page.locator(".tick input:checked")).to_have_count(0)


def test_a_page_says_when_it_stops_refreshing_and_a_question_keeps_its_documents(page, client, local_shop):
    local_shop.add(1)
    local_shop.add(2, 3, qty="x")
    local_shop.run()
    page.clock.install()
    enter(page, client, "/suspended")
    page.locator("h1").select_text()
    page.clock.run_for(6000)
    expect(page.get_by_role("alert")).to_contain_text("stopped refreshing")
    page.evaluate("getSelection().empty()")
    page.clock.run_for(6000)
    expect(page.get_by_role("alert")).to_have_count(0)

    page.get_by_role("button", name="Discard all").click()
    local_shop.add(1, qty="x")
    local_shop.run()
    page.clock.run_for(6000)
    expect(page.locator("#paused")).to_be_visible()
    expect(page.get_by_role("dialog")).to_contain_text("2 documents (3, 2)")
    confirm(page, "Discard all")
    expect(page.get_by_role("status")).to_contain_text("2 documents discarded.")
    assert list(local_shop.codes()) == ["1"]


def test_mending_rejections_and_finding_it_in_the_audit_trail(page, shop):
    shop.add(1, 2)
    shop.flush()
    shop.submit(acknowledgment("R", "R"))
    shop.add(1, qty="1O")
    with served(shop.workspace) as client:
        enter(page, client, "/documents/1", shop.workspace.users("add", "billing", role="operator").token)
        page.locator("summary", has_text="Resend").click()
        page.get_by_role("button", name="Rebuilt").click()
        confirm(page, "Resend")
        expect(page.locator(".notice.bad[role=status]")).to_contain_text("Nothing was sent.")

        page.get_by_role("link", name="1", exact=True).last.click()
        page.get_by_role("button", name="Resend rejected").click()
        expect(page.get_by_role("dialog")).to_contain_text("1 rejected document")
        confirm(page, "Resend rejected")
        expect(page.locator(".notice.good")).to_contain_text("Interchange 2 to acme was delivered.")
        expect(page.get_by_role("link", name="went again in 2")).to_be_visible()

        page.get_by_role("link", name="Audit").click()
        page.get_by_label("Who").fill("billing")
        page.get_by_label("Action").select_option("resend")
        page.get_by_label("From").fill("2027-01-04")
        page.get_by_role("button", name="Search").click()
        expect(page.locator("td.lead")).to_have_text(["resend --rebuild", "resend failed", "resend --rebuild"])
        expect(page.locator("td .links")).to_have_text(["2 for acme", "1 for acme", "1 for acme"])
        with page.expect_download() as download:
            page.get_by_role("link", name="Export CSV").click()
        assert download.value.path().read_text("utf-8-sig").count('"billing"') == 3


def test_release_then_stop_asks_first_and_each_file_gets_its_result(page, client, local_shop, tmp_path):
    local_shop.save()
    enter(page, client, "/submit")
    (good := tmp_path / "good.edi").write_text(x12("A"))
    (bad := tmp_path / "bad.edi").write_text("hello")
    page.get_by_label("Files").set_input_files([good, bad])
    page.get_by_label("Send to").select_option("acme")
    page.get_by_role("button", name="Submit").click()
    expect(page.get_by_role("status")).to_contain_text(["good.edi: 1 document taken in.", "bad.edi: refused."])

    page.get_by_role("link", name="Overview").click()
    page.locator("summary", has_text="Stop").click()
    page.get_by_role("button", name="Release, then stop").click()
    expect(page.get_by_role("dialog")).to_contain_text("Send 1 document from orders to acme, and then stop it?")
    assert local_shop.sent() == []
    confirm(page, "Release, then stop")
    expect(page.get_by_label("Batches")).to_contain_text("Nothing goes while it is stopped")
    assert local_shop.sent() == [["A"]]
