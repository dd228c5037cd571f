import pytest
from support.serving import connect, served


@pytest.fixture
def client(local_shop):
    """A program with the token. No passes run beside it."""
    with served(local_shop.workspace) as made:
        yield made


@pytest.fixture
def person(client):
    """A browser that has not logged in."""
    with connect(client.base_url) as made:
        yield made


@pytest.fixture(scope="module")
def browser():
    """For one module at a time, since Playwright runs an event loop in the tests' own thread."""
    from support.browser import chromium

    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    """It fails the test on a script's error, or on anything that the content security policy blocks."""
    faults = []
    with browser.new_context(reduced_motion="reduce", ignore_https_errors=True) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        yield page
    assert faults == []
