import shutil

import pytest
from playwright.sync_api import sync_playwright

# No name resolves, so neither a page nor the browser itself can leave loopback.
OFFLINE = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


@pytest.fixture(scope="session")
def browser():
    program = shutil.which("chromium")
    assert program, "chromium is not on PATH: run `tools/test browser`"
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=[OFFLINE, "--disable-quic"])


@pytest.fixture
def page(browser):
    """A tab, which fails its test if a script throws or opens a dialog."""
    mishaps = []
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        tab = context.new_page()
        tab.on("pageerror", lambda error: mishaps.append(str(error)))
        tab.on("dialog", lambda dialog: (mishaps.append(dialog.message), dialog.dismiss()))
        yield tab
    assert mishaps == []
