"""Chromium, kept to loopback."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright
from support.serving import TOKEN

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]

expect.set_options(timeout=60_000)


@contextmanager
def chromium():
    program = shutil.which("chromium") or pytest.skip("chromium is not installed")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=FLAGS)


def enter(page, client, path="/", token=TOKEN):
    """Logs in as the printed link does."""
    page.goto(f"{client.base_url}{path}#token={token}")
    expect(page.get_by_role("button", name="Log out")).to_be_visible()


def confirm(page, label):
    page.get_by_role("dialog").get_by_role("button", name=label).click()
