"""What a visitor waits for in a real browser: from pressing Analyse on a new upload to each part of the answer.

From the root of a clone: .venv/bin/python -m benchmarks.page DATA [--json]
It needs Chromium, which shares the cores with the app. The posts are real, and new to the app.
"""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

from playwright.sync_api import Page, sync_playwright

from postlens import Post
from postlens.data import read_dataset

from .models import bare_seconds, warm_pair
from .reporting import print_rows
from .serving import running_app

POSTS = 12
SOURCES = {"short titles": "fakeddit", "long captions": "verite"}
PARTS = {"verdict": ".pl-detector", "heatmap": ".pl-evidence img", "words": ".pl-text.pl-words:not([inert])"}
TIME_THE_PARTS = """async (selectors) => {
    const start = performance.now();
    document.querySelector("#analyse").click();
    return Promise.all(selectors.map(async (selector) => {
        while (!document.querySelector(selector)?.checkVisibility()) {
            if (performance.now() - start > 120000) throw new Error(`${selector} did not appear`);
            await new Promise((tick) => setTimeout(tick, 10));
        }
        return (performance.now() - start) / 1000;
    }));
}"""


def waits(page: Page, address: str, post: Post) -> list[float]:
    page.goto(address)
    page.wait_for_function("window.postlens?.isOpen")
    page.locator("#text textarea").fill(post.text)
    file: Any = {"name": "photo.jpg", "mimeType": "image/jpeg", "buffer": post.photo.read_bytes()}
    with page.expect_response("**/upload?*"):
        page.locator("#photo input[type=file]").set_input_files(file)
    page.wait_for_timeout(1000)  # A visitor takes at least this long to reach the button.
    return page.evaluate(TIME_THE_PARTS, list(PARTS.values()))


def rows(data: Path) -> Iterator[dict[str, Any]]:
    _, plain = warm_pair(None)
    with running_app() as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for kind, folder in SOURCES.items():
            posts = list({each.post.photo: each.post for each in read_dataset(data / folder).examples}.values())
            times = []
            for post in posts[:: len(posts) // (POSTS + 1)][: POSTS + 1]:
                with browser.new_page() as page:
                    times.append(waits(page, address, post))
                times[-1].append(min(bare_seconds(plain, post) for _ in range(3)))  # The first meets a closing page.
            *shown, bare = map(median, zip(*times[1:], strict=True))  # The first post waits for the model to load.
            for part, seconds in zip(PARTS, shown, strict=True):
                yield {"posts": kind, "part": part, "seconds": seconds, "baseline_seconds": bare}


if __name__ == "__main__":
    line = "{posts}, to the {part}: {seconds:.2f} s, against {baseline_seconds:.2f} s for the bare backbones"
    print_rows(rows(Path(sys.argv[1])), line.format)
