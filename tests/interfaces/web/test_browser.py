import shutil

import pytest
from support.serving import TOKEN, acknowledgment, served

from edibatch import Workspace

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
CHROMIUM = shutil.which("chromium")
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not installed")


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=60_000)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=FLAGS)


@pytest.fixture
def page(browser):
    """It fails the test on a script's error, or on anything that the content security policy blocks."""
    faults = []
    with browser.new_context(reduced_motion="reduce") as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        yield page
    assert faults == []


def confirm(page, label):
    page.get_by_role("dialog").get_by_role("button", name=label).click()


def test_an_invoice_from_suspended_to_accepted(page, tmp_path):
    workspace = Workspace(tmp_path)
    workspace.init("810")
    settings, lines = tmp_path / "edibatch.yaml", tmp_path / "data/lines.csv"
    settings.write_text("settle: 0s\n" + settings.read_text().replace("schedule: 0 18 * * *", "documents: 10"))
    correct = lines.read_text()
    lines.write_text(correct.replace("41.25", "41.2S"))
    workspace.run()

    with served(workspace, passes=True) as client:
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
        expect(page.locator(".timeline strong")).to_have_text(["Received", "Released", "Delivered", "Acknowledged"])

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
