"""A GPT in the page, in Chromium. It needs a built site, in _build/html."""

import statistics
import threading
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.browser import launch
from logitbook.models.text import TALE
from logitbook.serving import site_server

SITE = Path("_build/html")
IDLE = "#gpt-form[aria-busy=false]"
# Reading a height makes the browser work out styles and layout before the clock stops.
STAGE_CHANGES = """async () => {
    const times = [];
    for (const stage of [0, 1, 2].flatMap(() => [...document.getElementsByName("stage")])) {
        await new Promise(requestAnimationFrame);
        const started = performance.now();
        stage.click();
        document.body.offsetHeight;
        times.push(performance.now() - started);
    }
    return times;
}"""
PASSAGE = """async () => {
    const started = performance.now();
    let [last, longestGap] = [started, 0];
    document.getElementById("gpt-passage").click();
    while (document.getElementById("gpt-form").ariaBusy === "true") {
        await new Promise(requestAnimationFrame);
        [last, longestGap] = [performance.now(), Math.max(longestGap, performance.now() - last)];
    }
    return [last - started, longestGap];
}"""


def main() -> None:
    with site_server(SITE, 0) as server, sync_playwright() as playwright:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page = launch(playwright).new_page()
        page.goto(f"http://127.0.0.1:{server.server_port}/gpt.html")
        size = sum(path.stat().st_size for path in (SITE / "gpt").rglob("*") if path.is_file())
        print(f"Model, tokenizer and scripts: {size / 1e6:.2f} MB")
        for name, prompt in (("A short prompt", TALE[:40]), ("A full window", TALE)):
            page.fill("#gpt-prompt", prompt)
            page.wait_for_selector(IDLE)
            changes = page.evaluate(STAGE_CHANGES)
            milliseconds, gap = page.evaluate(PASSAGE)
            print(
                f"{name}: a change of stage takes {statistics.median(changes):.1f} ms, at worst "
                f"{max(changes):.1f}; {100_000 / milliseconds:.0f} tokens a second, from the click "
                f"to the last redraw; longest gap between frames {gap:.0f} ms"
            )
        server.shutdown()


if __name__ == "__main__":
    main()
