"""Opens the HTML reports in headless Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="session")
def browser():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert program, "install chromium, or set CHROMIUM"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def visit(browser, folder):
    """Opens a page. The test fails if it asks for anything, shows a dialog or logs an error."""
    surprises = []

    def visit(name, **settings):
        page = browser.new_page(offline=True, **settings)
        url = (folder / f"{name}.html").as_uri()
        page.on("request", lambda request: request.url == url or surprises.append(request.url))
        page.on("dialog", lambda dialog: (surprises.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda message: surprises.append(message.text))
        page.on("pageerror", lambda error: surprises.append(error))
        page.goto(url)
        return page

    yield visit
    for context in browser.contexts:
        context.close()
    assert surprises == []
