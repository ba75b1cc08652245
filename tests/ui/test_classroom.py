import shutil

import pytest
from playwright.sync_api import expect

from postlens import Detector
from postlens.data.fetch import Differences
from postlens.ui import start
from postlens.workflows import cases
from postlens.workflows.cases import Casebook, stored_answer
from postlens.workflows.quiz import Lesson
from tests.ui.test_analyse import shown_probability


def press(page, name):
    page.locator("#quiz").get_by_role("button", name=name, exact=True).click()


def test_the_quiz_survives_a_reload_runs_no_model_and_ends_with_both_records(page, address, library, monkeypatch):
    library.detector(library.default)
    monkeypatch.setattr(Detector, "predict_many", None)
    page.goto(address)
    page.get_by_role("tab", name="Classroom").click()
    expect(page.locator("#quiz")).not_to_contain_text("This post is")
    press(page, "Real, sure")
    expect(page.locator("#quiz")).to_contain_text("That is right")
    assert shown_probability(page, "#quiz") == stored_answer(Casebook().quiz[0]).prediction.p_fake
    expect(page.locator("#quiz .pl-layer")).to_be_visible()
    press(page, "Next post")
    expect(page.locator("#quiz")).to_contain_text("Post 2 of 8")
    page.reload()
    page.get_by_role("tab", name="Classroom").click()
    expect(page.locator("#quiz")).to_contain_text("Post 2 of 8")
    press(page, "Real, sure")
    press(page, "Finish here")
    expect(page.locator("#quiz")).to_contain_text("You: right on 1 of 2; sure 2 times, right 1.")
    expect(page.locator("#quiz")).to_contain_text("The model: right on")


def test_a_teacher_leads_a_phone_through_a_post(page, browser, library):
    book = Casebook()
    app = start(library, book, lesson := Lesson(lambda: book.quiz), host="127.0.0.1")
    phone = browser.new_context(viewport={"width": 375, "height": 700}).new_page()
    try:
        page.goto(f"{app.local_url}?teacher={lesson.key}")
        expect(page.locator("#invitation")).to_contain_text(app.local_url.rstrip("/"))
        expect(page).to_have_url(app.local_url)
        phone.goto(f"{app.local_url}?teacher=guess")
        press(phone, "Fake, sure")
        expect(page.locator("#quiz")).to_contain_text("1 vote")
        phone.reload()
        expect(phone.locator("#quiz [aria-pressed=true]")).to_have_text("Fake, sure")

        phone.locator("#quiz button").last.evaluate("button => button.dataset.choice = 'reveal example-1'")
        with phone.expect_response(lambda response: "reveal" in (response.request.post_data or "")) as refused:
            phone.locator("#quiz button").last.click()
        assert ("Only the teacher" in refused.value.text(), lesson.turn("").revealed) == (True, False)
        press(page, "Show the answer")
        expect(phone.locator("#quiz")).to_contain_text("That is wrong")
        page.reload()
        press(page, "Next post")
        expect(phone.locator("#quiz")).to_contain_text("Post 2 of 8")
        assert lesson.key not in phone.content()
    finally:
        phone.context.close()
        app.close()


def test_only_the_opposite_verdict_wins_the_game(page, address):
    page.goto(address)
    page.get_by_role("tab", name="Classroom").click()
    page.get_by_role("button", name="Fool the model").click()
    expect(page.locator("#goal")).to_contain_text("Make it say Resembles fake posts")
    for text, outcome in [
        ("Die Rakete steht seit gestern auf der Rampe", "Not yet"),
        ("My grumpy kitten", "You fooled it"),
    ]:
        page.locator("#game-text textarea").fill(text)
        page.get_by_role("button", name="Try it").click()
        expect(page.locator("#game")).to_contain_text(outcome)


@pytest.fixture
def fetching(library, real_data, tmp_path, monkeypatch):
    """An app whose fetch copies our MediaEval."""

    def fetch(out, *_):
        shutil.copytree(real_data / "mediaeval2016", out)
        return Differences()

    monkeypatch.setattr(cases, "fetched_folder", lambda: tmp_path / "mediaeval2016")
    monkeypatch.setattr(cases, "fetch_mediaeval", fetch)
    app = start(library)
    yield app.local_url
    app.close()


def test_real_cases_lead_once_fetched_a_link_opens_one_and_browsing_takes_a_click(page, fetching):
    page.goto(fetching)
    page.get_by_role("tab", name="Cases").click()
    expect(page.locator("#cases article")).to_have_count(6)
    page.get_by_role("button", name="Fetch the real posts").click()
    expect(page.locator("#cases article").first).to_contain_text("The paper's BSEAN: fake")
    expect(page.locator("#cases article").nth(1)).to_contain_text("Its photo was in training")

    page.get_by_role("button", name="Browse a data set").click()
    expect(page.locator("#browsed img")).to_have_count(0)
    page.get_by_role("button", name="I understand").click()
    expect(page.locator("#browsed img")).to_have_count(24)

    page.locator("#cases article").nth(2).get_by_role("link").click()
    expect(page.locator("#answer")).to_contain_text("already circulating in 2015, about the Nepal earthquake")
    expect(page.locator("#answer")).to_contain_text(
        "514 photos of mediaeval2016, 2011 to 2016. No match proves nothing"
    )
