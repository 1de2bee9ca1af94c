import pytest
from playwright.sync_api import expect, sync_playwright

from tests.app.support.programs import program
from tests.app.support.server import PATIENCE_S

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="package")
def browser():
    chromium = program("chromium")
    expect.set_options(timeout=1000 * PATIENCE_S)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium, args=QUIET) as browser:
        yield browser


@pytest.fixture
def visit(browser, server):
    """Opens a page of the dashboard, signed in unless `token` is None. A script error or a foreign request fails.

    `prepare` gets the page before anything is loaded.
    """
    contexts, faults = [], []

    def visit(path="live", token=server.token, prepare=bool, **options):
        contexts.append(browser.new_context(base_url=server.url, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(1000 * PATIENCE_S)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda sent: sent.url.startswith((server.url, "data:")) or faults.append(sent.url))
        if token:
            page.request.post("/v1/session", data={"token": token})
        prepare(page)
        page.goto(f"/#/{path}")
        return page

    yield visit
    for context in contexts:
        context.pages[0].unroute_all(behavior="ignoreErrors")
        context.close()
    assert faults == []
