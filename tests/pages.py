"""What a visitor does in the browser."""

import re

from playwright.sync_api import expect

HOSTILE = '地震 😀 <img src=x onerror="throw 1"> ![a](http://127.0.0.1:1/a.png) $x^{$ ${7*7} {{7*7}} `b` </script>'


def upload(page, data, name="photo.jpg", kind="image/jpeg"):
    with page.expect_response("**/upload?*"):
        page.locator("#photo input[type=file]").set_input_files({"name": name, "mimeType": kind, "buffer": data})
    expect(page.locator("#photo img")).to_be_attached()


def pick_model(page, name):
    page.get_by_label("Model", exact=True).click()
    page.get_by_role("option", name=re.compile(f"· {name}( |$)")).click()


def submit(page, text, model=None):
    if model:
        pick_model(page, model)
    page.locator("#text textarea").fill(text)
    page.locator("#analyse").click()


def shown_probability(page, within="#answer"):
    expect(page.locator(f"{within} [data-p-fake]").last).to_be_visible()
    return float(page.locator(f"{within} [data-p-fake]").last.get_attribute("data-p-fake"))


def unfold(page, title):
    page.get_by_role("button", name=title).click()
