import threading

import pytest
from playwright.sync_api import expect

from postlens.analysis import analyse
from postlens.app.server.queue import BATCHER
from tests.pages import pick, submit


@pytest.fixture
def tab(page, address):
    page.goto(address)
    page.get_by_role("tab", name="How it works").click()
    expect(page.locator("#diagram")).to_contain_text("espresso")
    return page


def open_panel(page):
    return page.locator(".pl-panel:visible")


def test_it_follows_the_post_that_was_analysed_and_keeps_the_block_over_a_change_of_post(tab):
    tab.get_by_role("tab", name="Analyse").click()
    tab.get_by_role("button", name="The wrong photo").click()
    score = tab.locator("#answer [data-p-fake]").get_attribute("data-p-fake")
    tab.get_by_role("tab", name="How it works").click()
    expect(tab.locator("#diagram")).to_contain_text("volcano")
    tab.get_by_role("radio", name="The verdict").click()
    assert float(open_panel(tab).locator("[data-p-fake]").get_attribute("data-p-fake")) == pytest.approx(
        float(score), abs=1e-5
    )
    pick(tab, "Post to follow", "A false claim")
    expect(tab.locator("#diagram")).to_contain_text("Norway")
    expect(open_panel(tab).get_by_role("heading").first).to_have_text("The verdict")


def test_a_look_at_the_tab_while_an_answer_is_awaited_does_not_lose_that_post(page, address, monkeypatch):
    looked = threading.Event()
    monkeypatch.setattr(BATCHER, "analyse", lambda *arguments: looked.wait(30) and analyse(*arguments))
    page.goto(address)
    page.get_by_role("button", name="The wrong photo").click()
    expect(page.locator("#answer")).to_contain_text("Analysing")
    page.get_by_role("tab", name="How it works").click()
    expect(page.locator("#diagram")).to_contain_text("espresso")
    looked.set()
    page.get_by_role("tab", name="Analyse").click()
    expect(page.locator("#answer [data-p-fake]")).to_be_attached()
    page.get_by_role("tab", name="How it works").click()
    expect(page.locator("#diagram")).to_contain_text("volcano")


def test_it_says_why_a_text_alone_is_not_followed_and_keeps_its_model_over_a_reload(tab):
    tab.get_by_role("tab", name="Analyse").click()
    submit(tab, "A text alone")
    expect(tab.locator("#answer")).to_contain_text("has no image")
    tab.get_by_role("tab", name="How it works").click()
    expect(tab.locator("#followed")).to_contain_text("Your post has no image")
    pick(tab, "Model to look into", "tiny-mfffnd")
    expect(block := tab.get_by_role("radio", name="frequency branch")).to_be_visible()
    tab.reload()
    expect(block).to_be_visible()


def test_the_keyboard_walks_the_blocks_and_turns_the_gates(tab):
    pick(tab, "Model to look into", "BSEAN · tiny-bsean")
    tab.get_by_role("radio", name="(BMMN)").click()
    expect(open_panel(tab)).to_contain_text("bsean.bmmn.BMMN")
    expect(open_panel(tab).locator("output")).to_contain_text("Weights run from")
    for _ in range(2):
        tab.keyboard.press("ArrowRight")
    expect(open_panel(tab)).to_contain_text("Semantic Deviation Calibration")
    score, gate = open_panel(tab).locator("[data-shows=score]"), tab.get_by_role("slider", name="Text gate")
    before = score.inner_text()
    for slider in gate, tab.get_by_role("slider", name="Image gate"):
        slider.press("Home")
    expect(score).not_to_have_text(before)
    tab.get_by_role("slider", name="Deviation").press("End")
    expect(open_panel(tab).locator("output")).to_have_text(["2.00", "0.00 fixed", "0.00 fixed"])
    tab.get_by_role("button", name="Reset").click()
    expect(score).to_have_text(before)
    expect(open_panel(tab).locator("output").last).not_to_contain_text("fixed")


def test_the_photo_is_saved_twice_and_the_caption_edited_and_a_slip_is_no_dead_end(tab):
    pick(tab, "Model to look into", "tiny-mfffnd")
    save, caption = tab.get_by_role("button", name="Compare one JPEG save"), tab.get_by_label("Write another caption")
    tab.get_by_role("radio", name="frequency branch").click()
    expect(caption).to_be_hidden()
    expect(save).to_be_in_viewport()
    save.click()
    expect(tab.locator("#saves h4")).to_have_text(["Saved once, at quality 85", "Saved twice, at 50 and then 85"])
    tab.get_by_role("radio", name="A caption of").click()
    expect(save).to_be_hidden()
    expect(caption).to_have_value("a river")
    expect(caption).to_be_in_viewport()
    caption.fill(" ")
    caption.press("Enter")
    expect(tab.get_by_text("Write a caption first")).to_be_visible()
    caption.fill("<i>a storm</i>")
    caption.press("Enter")
    expect(tab.locator("#recaptioned q")).to_have_text(["a river", "<i>a storm</i>"])
    pick(tab, "Post to follow", "A false claim")
    expect(tab.locator("#recaptioned q")).to_have_count(0)
    expect(tab.locator("#diagram")).to_contain_text("Norway")
    expect(caption).to_be_visible()


def test_on_a_phone_the_diagram_runs_downward_and_nothing_sticks_out(tab):
    pick(tab, "Model to look into", "tiny-mfffnd")
    tab.set_viewport_size({"width": 320, "height": 700})
    first, last = (tab.get_by_role("radio", name=name) for name in ("The post's photo", "The verdict"))
    tab.get_by_role("radio", name="frequency branch").click()
    assert last.bounding_box()["y"] > first.bounding_box()["y"] + 250
    assert tab.evaluate("document.documentElement.scrollWidth") <= 320
