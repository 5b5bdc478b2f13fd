"""Finds a Chromium, for the benchmarks and the tests."""

import shutil

from playwright.sync_api import Browser, Playwright

# The first has no windows to set up, which saves a second on each page.
NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def on_path() -> str | None:
    return next(filter(None, map(shutil.which, NAMES)), None)


def launch(playwright: Playwright) -> Browser:
    """With no Chromium on PATH, Playwright uses its own download."""
    return playwright.chromium.launch(executable_path=on_path(), args=QUIET)
