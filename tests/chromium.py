"""Installs a Chromium for the browser tests, if there is none."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.browser import NAMES, on_path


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
