"""Retake the README's screenshot and animation from the running app.

From the root of a clone: .venv/bin/python -m docs.tools.screenshots
"""

import io
import shutil
from collections.abc import Iterator
from typing import Any

from PIL import Image
from playwright.sync_api import Page, sync_playwright

from benchmarks.serving import running_app
from docs.tools.tables import DOCS

WORDS = ("cat", "rocket")
WORD_MILLISECONDS = 1600


def frames(page: Page) -> Iterator[Image.Image]:
    """The two maps and the text below them, with the pointer on each of the `WORDS` in turn."""
    maps: Any = page.locator(".pl-maps").bounding_box()
    text: Any = page.locator(".pl-text").bounding_box()
    clip: Any = {"x": maps["x"] - 12, "y": maps["y"] - 4, "width": maps["width"] + 24}
    clip["height"] = text["y"] + text["height"] + 4 - clip["y"]
    for word in WORDS:
        page.locator(f".pl-word[data-word={word}]").hover()
        yield Image.open(io.BytesIO(page.screenshot(clip=clip, animations="disabled")))


if __name__ == "__main__":
    with running_app() as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.set_default_timeout(120_000)
        page.goto(address)
        page.wait_for_function("window.postlens?.isOpen")
        page.locator("#examples [data-choice]").first.click()
        page.locator(".pl-text:not([inert])").wait_for()
        page.wait_for_timeout(1000)  # for Gradio's progress indicator to fade
        page.screenshot(path=DOCS / "analyse.png")
        first, *rest = frames(page)
        first.save(DOCS / "attention.webp", save_all=True, append_images=rest, duration=WORD_MILLISECONDS, quality=95)
