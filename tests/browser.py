"""A real Chromium for the tests of pages. Import both fixtures into a directory's conftest.py."""

import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import sync_playwright

_CHROMIUM_EXECUTABLES = ["chromium", "chromium-browser", "google-chrome"]
_OFFLINE_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
_TIMEOUT_MILLISECONDS = 90_000  # for a loaded machine


@pytest.fixture(scope="session")
def chromium():
    """The executable, not a running browser: Playwright's event loop would break asyncio.run in later tests."""
    executable = next(filter(None, map(shutil.which, _CHROMIUM_EXECUTABLES)), None)
    if not executable:
        pytest.skip("Chromium is not on the PATH")
    return executable


@pytest.fixture
def page(chromium):
    """A fresh tab, in English and UTC, that reaches only loopback."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=_OFFLINE_FLAGS)
        context = browser.new_context(
            locale="en-US", timezone_id="UTC", viewport={"width": 1400, "height": 1000}
        )
        context.set_default_timeout(_TIMEOUT_MILLISECONDS)
        context.route(lambda url: urlsplit(url).hostname != "127.0.0.1", lambda route: route.abort())
        yield context.new_page()
        browser.close()


def submit_login(page, url, name, password):
    """Open the workbench at `url` in a real Airflow, signing in as `name` with `password`."""
    page.goto(url)
    page.locator("input[name=username]").fill(name)
    page.locator("input[name=password]").fill(password)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("link", name="Sign out").wait_for()
