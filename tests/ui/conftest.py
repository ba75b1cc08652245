import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from postlens.ui import start
from postlens.workflows.library import Library

BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome", "msedge")
expect.set_options(timeout=45_000)


@pytest.fixture(scope="package")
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
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="package")
def library(tiny_checkpoints):
    return Library.with_shipped([str(tiny_checkpoints["bsean"])])


@pytest.fixture(scope="package")
def address(library):
    app = start(library)
    yield app.local_url
    app.close()


@pytest.fixture
def page(browser):
    """Fails a test whose page throws, or asks anything of a third party."""
    context, faults = browser.new_context(viewport={"width": 1280, "height": 900}), []
    context.route(
        lambda url: url.startswith("http") and "//127.0.0.1:" not in url,
        lambda route: (faults.append(route.request.url), route.abort()),
    )
    page = context.new_page()
    page.on("pageerror", faults.append)
    yield page
    context.close()
    assert faults == []
