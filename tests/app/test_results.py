"""Nothing on the page belongs to other input than the page holds."""

import re
import threading
from dataclasses import replace
from pathlib import Path

import pytest
from playwright.sync_api import expect

from postlens import Post
from postlens.app.analyse import screenshot, tab
from postlens.app.analyse.examples import EXAMPLES, showcase
from postlens.photos.screenshot import Proposal
from postlens.post import Box
from tests.made_up import encoded, picture
from tests.pages import downloaded, paste, pick_model, shown_probability, submit, switch_to, upload
from tests.screens import TEXT, x_screen


@pytest.fixture(scope="module")
def screen():
    return encoded(x_screen(EXAMPLES[0].post().photo.upright(), dark=True)[0])


def test_an_answer_and_its_report_leave_when_any_input_changes_and_return_when_it_is_put_back(app):
    def expect_answer(shown):
        for part in "#answer", "#report", ".pl-next", "#signals":
            expect(app.locator(part)).to_be_visible(visible=shown)
        expect(app.get_by_text("The post or the model has changed")).to_be_visible(visible=not shown)

    upload(app, encoded(picture(1), "JPEG"))
    submit(app, "hoax", "tiny-bsean")
    expect_answer(True)
    for change, other, same in [
        (app.locator("#text textarea").fill, "hoax!", "hoax"),
        (app.get_by_label("Posted on").fill, "2020-01-01", ""),
    ]:
        change(other)
        expect_answer(False)
        change(same)
        expect_answer(True)
    upload(app, encoded(picture(2), "JPEG"))
    expect_answer(False)
    pick_model(app, "tiny-mfffnd")
    expect(app.locator("#answer")).to_contain_text("tiny-mfffnd")
    expect_answer(True)


def test_a_reload_keeps_the_photo_or_says_that_it_is_gone(app):
    photo, notice = app.locator("#photo img"), app.get_by_text("Your photo is missing")
    upload(app, encoded(picture(1), "JPEG"))
    submit(app, "hoax", "tiny-bsean")
    before = shown_probability(app)
    app.reload()
    expect(photo).to_be_attached()
    app.locator("#analyse").click()
    assert shown_probability(app) == before

    Path(photo.get_attribute("src").partition("file=")[2]).unlink()
    app.reload()
    expect(notice).to_be_visible()
    upload(app, encoded(picture(2), "JPEG"))
    expect(notice).to_be_hidden()
    app.locator("#photo").get_by_role("button", name="Remove").click()
    submit(app, "a text alone")
    expect(app.locator("#answer")).to_contain_text("has no image")
    expect(notice).to_be_hidden()

    app.route("**/upload?*", lambda route: route.abort())
    paste(app, encoded(picture(3)))
    app.locator("#analyse").click()
    expect(notice).to_be_visible()


def test_a_what_if_takes_a_paste_goes_into_the_report_and_ends_with_its_post(app):
    upload(app, encoded(picture(1), "JPEG"))
    submit(app, "hoax in the city", "tiny-bsean")
    switch_to(app, "What if")
    app.get_by_label("Swap the text").fill("quite other words")
    paste(app, encoded(picture(2)))
    expect(app.locator("#other-photo img[src*=pasted]")).to_be_attached()
    expect(app.locator("#photo img[src*=pasted]")).to_have_count(0)
    app.get_by_role("button", name="Show before and after").click()
    expect(result := app.locator("#what-if").get_by_text("with another text, with another photo")).to_be_visible()
    assert "quite other words" in downloaded(app, "Download a report").path().read_text(encoding="utf-8")
    app.get_by_label("Clearly (50)").check()
    expect(result).to_be_hidden()

    submit(app, "another post")
    expect(app.locator("#evidence")).to_contain_text("another post")
    expect(app.get_by_label("Swap the text")).to_have_value("")
    expect(app.locator("#other-photo img")).to_have_count(0)
    expect(app.get_by_label("No", exact=True)).to_be_checked()
    expect(app.get_by_role("textbox", name="Textbox")).to_have_count(0)  # the label of those that hold a stamp
    assert "quite other words" not in downloaded(app, "Download a report").path().read_text(encoding="utf-8")


def test_a_cases_date_goes_with_its_photo_and_a_typed_one_stays(app, monkeypatch):
    dated = replace(showcase()[1].post, date="2013-04-17")
    monkeypatch.setattr(tab, "showcase", lambda: [showcase()[1]._replace(post=dated)])
    date = app.locator("#date input")
    app.locator(".pl-examples button").first.click()
    expect(app.locator("#evidence .pl-text")).to_be_visible()
    expect(date).to_have_value("2013-04-17")
    upload(app, encoded(picture(1), "JPEG"))
    expect(date).to_have_value("")
    date.fill("2020-01-31")
    upload(app, encoded(picture(2), "JPEG"))
    app.wait_for_timeout(300)
    expect(date).to_have_value("2020-01-31")


def test_an_answer_that_came_before_a_screenshot_was_read_is_redone(app, library, screen, monkeypatch):
    allowed, read = threading.Event(), Proposal(Box(0.1, 0.2, 0.9, 0.5), TEXT, True)
    monkeypatch.setattr(screenshot, "parse_screenshot", lambda _: allowed.wait(60) and read)
    upload(app, screen, "screen.png", "image/png")
    expect(app.get_by_text("Reading the image")).to_be_visible()
    app.locator("#analyse").click()
    expect(app.locator("#answer")).to_contain_text("Can't tell")
    allowed.set()
    expected = library.detector(library.default).predict(Post(TEXT, screen, frame=read.box))
    assert shown_probability(app) == pytest.approx(expected.p_fake, abs=1e-6)
    expect(app.get_by_text("Reading the image")).to_be_hidden()

    app.get_by_label("number input for Top edge").fill("")
    expect(app.locator("#crop")).to_contain_text("a number from 0 to 100")
    expect(app.locator("#answer")).to_be_hidden()
    app.get_by_label("number input for Top edge").blur()  # which makes it 0
    expect(app.locator("#crop img")).to_be_visible()


def test_a_screenshots_text_replaces_ours_but_never_the_visitors_own(app, screen, monkeypatch):
    allowed, text = threading.Event(), app.locator("#text textarea")
    read = Proposal(Box(top=0.5), "Its own text", True)
    monkeypatch.setattr(screenshot, "parse_screenshot", lambda _: allowed.wait(60) and read)
    text.fill("My own words")
    upload(app, screen, "first.png", "image/png")
    expect(app.get_by_text("Reading the image")).to_be_visible()
    upload(app, encoded(picture(3), "JPEG"))
    allowed.set()
    expect(app.get_by_text("Reading the image")).to_be_hidden()
    expect(app.locator("#crop")).to_be_hidden()

    allowed.clear()
    upload(app, screen, "second.png", "image/png")
    expect(app.get_by_text("Reading the image")).to_be_visible()
    app.locator("#analyse").click()
    expect(app.locator("#evidence .pl-text")).to_have_text("My own words")
    allowed.set()
    expect(use_text := app.get_by_role("button", name="Replace my text")).to_be_visible()
    expect(text).to_have_value("My own words")
    use_text.click()
    expect(text).to_have_value("Its own text")

    read = read._replace(text="")
    upload(app, screen, "third.png", "image/png")
    expect(text).to_have_value("")
    app.get_by_role("button", name="Read the text in this image").click()
    expect(text).to_have_value(re.compile(re.escape(TEXT)))
