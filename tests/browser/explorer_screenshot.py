"""Remakes docs/inspect.png: `python -m tests.browser.explorer_screenshot`."""

import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.support.chromium import launch_chromium
from tests.support.inspection import FULL_ROOT, inspect

PICTURE = Path(__file__).parents[2] / "docs" / "inspect.png"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        saved = Path(folder) / "root.html"
        saved.write_text(inspect(FULL_ROOT, "--html"))
        # Text smoothed in grey makes a smaller file.
        browser = launch_chromium(driver, "--disable-lcd-text")
        page = browser.new_page(viewport={"width": 1280, "height": 680})
        page.goto(saved.as_uri())
        for text in ("add_snapshot", "added-records"):
            page.fill("#search", text)
            page.press("#search", "Enter")
        page.fill("#search", "")
        page.locator("#path button", has_text="add_snapshot").click()
        page.screenshot(path=PICTURE)


if __name__ == "__main__":
    main()
