import pytest
from playwright.sync_api import expect

from postlens.app.cases import casebook
from tests.mediaeval_mirror import mirror_of
from tests.pages import pick, pick_model, switch_to


@pytest.fixture
def fetching(serve, shipped_library, real_data, tmp_path, monkeypatch):
    """An app that fetches from our copy of MediaEval."""
    monkeypatch.setattr(casebook, "fetched_folder", lambda: tmp_path / "mediaeval2016")
    with mirror_of(real_data / "mediaeval2016") as mirror:
        yield serve(shipped_library, casebook.Casebook(mirror=mirror.url))


def test_real_cases_lead_once_fetched_a_link_opens_one_and_browsing_says_when_it_has_only_a_part(page, fetching):
    page.goto(fetching)
    page.get_by_role("tab", name="Cases").click()
    expect(figure := page.locator(".pl-figure-9")).to_contain_text("cannot ship")
    expect(figure.locator(".pl-layer")).to_have_count(6)
    stored = figure.locator(".pl-two").all_inner_texts()
    page.get_by_role("button", name="Fetch the real tweets").click()
    expect(figure.locator("article").first).to_contain_text("Cedar tree cloud")
    expect(figure.locator("article").first).to_contain_text("The paper reports: fake")
    expect(figure).not_to_contain_text("cannot ship")
    assert figure.locator(".pl-two").all_inner_texts() == stored
    assert "Fake, 94%" in stored[0]

    switch_to(page, "Browse a data set")
    expect(page.locator("#browsed img")).to_have_count(0)
    page.get_by_role("button", name="I understand").click()
    expect(page.locator("#browsed")).to_contain_text("only a part of MediaEval: 491 of its photos")
    (fetch_all := page.get_by_role("button", name="Fetch all of MediaEval")).click()
    expect(page.locator("#browsed")).to_contain_text("14,533 posts")
    expect(page.locator("#browsed")).not_to_contain_text("only a part")
    expect(fetch_all).to_be_hidden()
    expect(page.locator("#browsed img")).to_have_count(24)

    page.get_by_role("button", name="Next").click()
    expect(page.locator("#pages")).to_contain_text("Page 2 of")
    pick(page, "Event", "sandy")
    pick(page, "Show", "wrong way")
    expect(page.locator("#browsed")).to_contain_text("We cannot say: none of these")

    switch_to(page, "Case studies")
    page.locator("#cases article").nth(2).get_by_role("link").click()
    expect(page.locator("#answer .pl-summary")).to_have_text(
        "This photo was shared in 2015 with false claims about the Nepal earthquake."
    )
    expect(page.locator(".pl-lesson")).to_contain_text("authors' BSEAN said: real, with 56.9% confidence")
    expect(page.locator("#date input, #date textarea")).to_have_value("2015-05-05")


def test_a_case_keeps_its_lesson_and_its_address_for_just_as_long_as_it_is_shown(page, address):
    page.goto(f"{address}?case=satire")
    expect(page.locator(".pl-lesson")).to_contain_text("Satire: the fit check flags a joke")
    expect(page).to_have_url(f"{address}?case=satire")
    page.locator("#text textarea").press("x")
    expect(page).to_have_url(address)
    pick_model(page, "tiny-bsean")
    page.get_by_role("tab", name="Cases").click()
    expect(page).to_have_url(f"{address}?tab=cases")
    page.get_by_role("button", name="Fooled: a hoax").click()
    expect(page.locator(".pl-lesson")).to_contain_text("Fooled: a hoax")
    expect(page.locator("#answer")).to_contain_text("Prediction of BSEAN · tiny-bsean")
    expect(page).to_have_url(f"{address}?case=fooled")
    page.get_by_role("button", name="The wrong photo").click()
    expect(page.locator("#evidence")).to_contain_text("volcano")
    expect(page).to_have_url(address)
