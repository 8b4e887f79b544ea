import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "these tests need Chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--disable-gpu", "--disable-quic"]
        )


@pytest.fixture
def visit(browser):
    """Opens a report at an address. The test fails if its script does, or if it loads anything."""
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    context.set_default_timeout(20_000)
    page, faults = context.new_page(), []
    page.on("pageerror", faults.append)
    page.on("console", faults.append)  # which tells of all that the page's policy blocks
    page.on("request", lambda request: request.is_navigation_request() or faults.append(request))

    def go(path, address="", width=1280):
        page.set_viewport_size({"width": width, "height": 800})
        page.goto("about:blank")
        page.goto(f"{path.absolute().as_uri()}#{address}")
        return page

    yield go
    context.close()
    assert not faults
