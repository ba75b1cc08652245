import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from postlens import Lookups
from postlens.app.library import Library, offered_checkpoints
from postlens.app.page import start
from postlens.detectors.checkpoint import Checkpoint
from postlens.encoders.captioner import Captioner
from postlens.photos.index import open_indexes

BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome", "msedge")
ONLY_LOOPBACK = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
expect.set_options(timeout=45_000)


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        places = [
            os.environ.get("POSTLENS_TEST_BROWSER"),
            *map(shutil.which, BROWSERS),
            playwright.chromium.executable_path,
        ]
        program = next((place for place in places if place and Path(place).exists()), None)
        if program is None:
            pytest.skip("There is no Chromium on the PATH, and POSTLENS_TEST_BROWSER names none")
        yield playwright.chromium.launch(executable_path=program, args=[ONLY_LOOPBACK])


@pytest.fixture(scope="session")
def library(tiny_checkpoints):
    """Tiny detectors, with BSEAN+ as the default."""
    return Library([Checkpoint.open(tiny_checkpoints[name]) for name in ("bsean-plus", "bsean", "mfffnd")])


@pytest.fixture(scope="session")
def shipped_library(tiny_checkpoints):
    return Library(offered_checkpoints([str(tiny_checkpoints["bsean"])]), Lookups(open_indexes()))


@pytest.fixture(scope="session")
def serve():
    """Starts an app, and returns its address. Closing one waits for its visitors, so all close at the end."""
    apps = []

    def serve(*arguments, **options):
        apps.append(start(*arguments, **options))
        return apps[-1].local_url

    yield serve
    for app in apps:
        app.close()


@pytest.fixture(scope="session")
def address(serve, library):
    return serve(library)


@pytest.fixture(scope="session")
def shipped_address(serve, shipped_library):
    return serve(shipped_library)


@pytest.fixture
def app(page, address):
    page.goto(address)
    expect(page.locator("#analyse")).to_be_visible()
    return page


@pytest.fixture(autouse=True)
def quick_captions(monkeypatch):
    monkeypatch.setattr(Captioner, "generate", lambda _, photos: ["a river"] * len(photos))


@pytest.fixture(scope="session")
def context(browser):
    """One for all tests, so that the browser keeps Gradio's scripts in its cache."""
    return browser.new_context(viewport={"width": 1280, "height": 900}, reduced_motion="reduce")


@pytest.fixture
def page(context):
    """Fails a test whose page throws, or asks anything of a third party."""
    page, faults, asked = context.new_page(), [], []
    page.on("request", lambda request: asked.append(request.url))
    page.on("pageerror", faults.append)
    yield page
    if page.url.startswith("http"):
        page.evaluate("localStorage.clear()")
    page.close()
    assert faults + [url for url in asked if url.startswith("http") and "//127.0.0.1:" not in url] == []
