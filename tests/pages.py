"""What a visitor does in the browser."""

import base64
import re
from contextlib import contextmanager

from playwright.sync_api import expect

HOSTILE = '地震 😀 <img src=x onerror="throw 1"> ![a](http://127.0.0.1:1/a.png) $x^{$ ${7*7} {{7*7}} `b` </script>'


def upload(page, data, name="photo.jpg", kind="image/jpeg", area="#photo"):
    with page.expect_response("**/upload?*"):
        page.locator(f"{area} input[type=file]").set_input_files({"name": name, "mimeType": kind, "buffer": data})
    expect(page.locator(f"{area} img")).to_be_attached()


def upload_files(page, prefix, **paths):
    for name, path in paths.items():
        page.locator(f"#{prefix}-{name} input[type=file]").set_input_files(path)
        expect(page.locator(f"#{prefix}-{name} a[download]")).to_be_visible()


def paste(page, data):
    page.evaluate(
        """(data) => {
            const clipboardData = new DataTransfer();
            clipboardData.items.add(new File([Uint8Array.fromBase64(data)], "pasted.png", {type: "image/png"}));
            document.body.dispatchEvent(new ClipboardEvent("paste", {clipboardData, bubbles: true}));
        }""",
        base64.b64encode(data).decode(),
    )


def pick(page, label, option):
    (box := page.get_by_label(label, exact=True)).click()
    page.locator(f"#{box.get_attribute('aria-controls')}").get_by_role("option", name=option).click()


def pick_model(page, name):
    page.locator("#models").get_by_role("radio", name=re.compile(f"· {name}$")).check()


def switch_to(page, title):
    page.get_by_role("radio", name=title).check()


def open_tab(page, title):
    page.get_by_role("tab", name=title).click()


def tap_twice(button):
    """As a finger does: on the same spot, and late enough for the page to have changed."""
    button.hover()
    for pause in 350, 700:
        button.page.mouse.down()
        button.page.mouse.up()
        button.page.wait_for_timeout(pause)


def downloaded(page, button):
    with page.expect_download(timeout=90_000) as download:
        page.get_by_role("button", name=button).click()
    return download.value


def submit(page, text, model=None):
    if model:
        pick_model(page, model)
    page.locator("#text textarea").fill(text)
    page.locator("#analyse").click()


def shown_probability(page, within="#answer"):
    expect(page.locator(f"{within} [data-p-fake]").last).to_be_attached()
    return float(page.locator(f"{within} [data-p-fake]").last.get_attribute("data-p-fake"))


def unfold(page, title):
    page.get_by_role("button", name=title).click()


@contextmanager
def all_answers_received(page):
    """Gradio ends a page's stream of events once every handler that it waits for has answered."""
    ended = []
    for ending in "requestfinished", "requestfailed":
        page.on(ending, lambda request: "/queue/data" in request.url and ended.append(request))
    yield
    assert any(ended or page.wait_for_timeout(20) for _ in range(2000))
    page.evaluate("new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))")
