import pytest
from playwright.sync_api import sync_playwright

from tests.support.chromium import launch_chromium
from tests.support.console import Console


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as driver:
        yield launch_chromium(driver)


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


@pytest.fixture
def console(page):
    """Fails its test if it leaves its origin, changes anything or breaks its policy."""
    tab = Console(page)
    yield tab
    assert (tab.strays(), tab.violations) == ([], [])
