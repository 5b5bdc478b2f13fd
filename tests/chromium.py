"""Finds a Chromium for the browser tests. Run as a script, it installs one if there is none."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

# The first has no windows to set up, which saves a second on each page.
NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def on_path():
    return next(filter(None, map(shutil.which, NAMES)), None)


def launch(playwright):
    """With no Chromium on PATH, Playwright uses its own download."""
    return playwright.chromium.launch(executable_path=on_path(), args=QUIET)


def install():
    if on_path():
        return
    if hasattr(os, "geteuid") and os.geteuid() == 0 and shutil.which("apt-get"):
        # What it recommends is over a hundred packages, with services for printers among them.
        packages = ["--no-install-recommends", NAMES[0], "fonts-liberation"]
        commands = [["apt-get", "update"], ["apt-get", "install", "--yes", *packages]]
    else:
        with sync_playwright() as playwright:
            if Path(playwright.chromium.executable_path).exists():
                return
        commands = [[sys.executable, "-m", "playwright", "install", "chromium"]]
    environment = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
    for command in commands:
        if subprocess.run(command, env=environment, check=False).returncode:
            sys.exit(
                f"`{' '.join(command)}` failed. The tests need Chromium on PATH: install it with "
                "your package manager (`apt install chromium`), then run `make test` again."
            )


if __name__ == "__main__":
    install()
