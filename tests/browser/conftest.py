from pathlib import Path

import pytest
from playwright.sync_api import expect

from benchmarks.harness import chromium, firefox, serving
from tests.browser.actions import DOWNLOADS

expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def browser(pytestconfig):
    with firefox(Path(DOWNLOADS.name)) if pytestconfig.option.firefox else chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def server():
    with serving() as server:
        yield server
        assert "Traceback" not in server.log.read_text()


@pytest.fixture
def viewer(browser, server):
    """Opens a link in a fresh browser, which must stay at that address and throw no errors."""
    contexts, problems = [], []

    def open_link(link, address=server.url, size=(1280, 720), **options):
        context = browser.new_context(viewport={"width": size[0], "height": size[1]}, **options)
        contexts.append(context)
        page = context.new_page()
        page.set_default_timeout(60_000)
        own = (f"{address}/", f"ws{address[4:]}/", "data:", "blob:")
        for event in ("request", "websocket"):
            page.on(event, lambda to: to.url.startswith(own) or problems.append(to.url))
        page.on("pageerror", lambda error: problems.append(error))
        page.goto(f"{address}/{link}")
        page.locator(".lab-card[data-drawn]").wait_for()
        return page

    yield open_link
    for context in contexts:
        context.close()
    assert not problems
