"""What a visitor sees: on a laptop, on phones, in the dark, and without a mouse."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from postlens.app.analyse.examples import showcase
from tests.pages import open_tab, switch_to

OFF_SCREEN = """() => [...document.querySelectorAll("[role=tab], .pl :is(td, p, h2, summary), .js-plotly-plot")]
    .filter((each) => each.checkVisibility() && each.getBoundingClientRect().right > innerWidth)
    .map((each) => each.textContent)"""


def every_view(page):
    """Yields once each is drawn."""
    expect(page.locator("#analyse")).to_be_visible()
    yield "the first screen"
    page.get_by_role("button", name="An old photo").click()
    expect(page.locator("#evidence .pl-layer")).to_be_visible()
    assert page.locator("#photo").get_by_role("button", name="Remove").bounding_box()["width"] >= 44
    page.locator(".pl-quiet > summary").click()
    yield "an answer"
    for tab, part in ("How it works", ".pl-block"), ("Cases", "#cases article"), ("Classroom", ".pl-guesses"):
        open_tab(page, tab)
        expect(page.locator(part).first).to_be_visible()
        yield tab
    switch_to(page, "Fool the model")
    expect(page.locator("#goal .pl-card img")).to_be_visible()
    assert min(page.locator(f"#goal .pl-card {part}").first.bounding_box()["width"] for part in ("img", "p")) > 200
    yield "the game"
    open_tab(page, "Evaluate")
    page.locator("#matrices button").first.click()
    expect(page.locator("#posts li").first).to_be_in_viewport()
    yield "Evaluate"


def test_a_laptop_shows_the_whole_answer_at_once(page, shipped_address):
    def expect_all_in_view():
        parts = "#photo img", "#text textarea", "#models", ".pl-answer", "#answer .pl-verdict", ".pl-readings"
        for part in *parts, "#evidence .pl-layer", ".pl-spotlight", "#evidence .pl-text":
            expect(page.locator(part)).to_be_in_viewport(ratio=0.99)

    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto(shipped_address)
    for title, post in showcase()[::-1]:
        page.get_by_role("button", name=title).click()
        expect(page.locator("#evidence .pl-text")).to_have_text(post.text)
        expect_all_in_view()
    page.get_by_role("radio", name="MFFFND-Co for Weibo").check()  # which analyses the post again
    expect(page.locator(".pl-readings")).to_contain_text("Generated caption")
    expect_all_in_view()


@pytest.mark.parametrize(("width", "theme"), [(320, None), (390, "dark"), (1280, "light")])
def test_every_view_fits_the_screen_and_passes_axe(page, shipped_address, width, theme):
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=theme)
    page.goto(shipped_address)
    for view in every_view(page):
        assert (view, page.evaluate(OFF_SCREEN), page.get_by_role("tab").count()) == (view, [], 5)
        if theme:
            page.wait_for_timeout(300)  # for colours that fade in
            assert (results := Axe().run(page)).violations_count == 0, f"{view}: {results.generate_report()}"


def test_a_swipe_over_a_chart_does_not_zoom_it(page, shipped_address):
    page.goto(f"{shipped_address}?tab=evaluate")
    expect((chart := page.locator(".js-plotly-plot").first).locator(".point").first).to_be_visible()
    before, box = chart.locator(".xtick").all_text_contents(), chart.bounding_box()
    page.mouse.move(box["x"] + 150, box["y"] + 100)
    page.mouse.down()
    page.mouse.move(box["x"] + 300, box["y"] + 200, steps=5)
    page.mouse.up()
    assert chart.locator(".xtick").all_text_contents() == before
    expect(chart.locator(".modebar")).to_be_hidden()


def test_the_keyboard_alone_gets_an_answer_and_keeps_its_place_in_the_quiz(app):
    def tab_to(name):
        for _ in range(40):
            app.keyboard.press("Tab")
            if name in app.evaluate("document.activeElement.ariaLabel ?? document.activeElement.textContent"):
                return app.keyboard.press("Enter")
        pytest.fail(f"Tab never reaches {name}")

    tab_to("The wrong photo")
    expect(app.locator("#evidence .pl-layer")).to_be_visible()
    tab_to("Prediction of")
    expect(app.get_by_text("This model learned from")).to_be_visible()
    app.get_by_role("tab", name="Classroom").press("Enter")
    expect(app.locator(".pl-guesses")).to_be_visible()
    tab_to("Real, sure")
    expect(app.locator("#quiz")).to_contain_text("You said")
    app.keyboard.press("Tab")
    expect(app.get_by_role("button", name="Next post")).to_be_focused()
