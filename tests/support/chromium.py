"""Debian's Chromium, headless."""

import shutil

from playwright.sync_api import Browser, Playwright

# No name resolves, so neither a page nor the browser itself can leave loopback.
_OFFLINE = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-quic"]


def launch_chromium(driver: Playwright, *flags: str) -> Browser:
    program = shutil.which("chromium")
    assert program, "chromium is not on PATH: run `tools/test browser`"
    return driver.chromium.launch(executable_path=program, args=[*_OFFLINE, *flags])
