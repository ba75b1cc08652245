from playwright.sync_api import expect

from postlens import Detector
from postlens.teaching.cases import Casebook, stored_answer
from postlens.teaching.quiz import Lesson
from postlens.ui.classroom import tab as classroom_tab
from tests.pages import shown_probability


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
    expect(page.locator("#quiz .pl-summary")).to_contain_text("The claim is unchecked")
    press(page, "Next post")
    expect(page.locator("#quiz")).to_contain_text("Post 2 of 8")
    page.reload()
    page.get_by_role("tab", name="Classroom").click()
    expect(page.locator("#quiz")).to_contain_text("Post 2 of 8")
    press(page, "Real, sure")
    press(page, "Finish here")
    expect(page.locator("#quiz")).to_contain_text("You: right on 1 of 2; sure 2 times, right 1.")
    expect(page.locator("#quiz")).to_contain_text("The model: right on")


def test_a_teacher_leads_a_phone_through_a_post(page, browser, serve, library, monkeypatch):
    monkeypatch.setattr(classroom_tab, "POLL_SECONDS", 0.3)
    book = Casebook()
    address = serve(library, book, lesson := Lesson(lambda: book.quiz), host="127.0.0.1")
    phone = browser.new_context(viewport={"width": 375, "height": 700}).new_page()
    try:
        page.goto(f"{address}?teacher={lesson.key}")
        expect(page.locator("#invitation")).to_contain_text(address.rstrip("/"))
        expect(page).to_have_url(address)
        phone.goto(f"{address}?teacher=guess")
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


def test_only_the_opposite_verdict_wins_the_game(page, shipped_address):
    page.goto(shipped_address)
    page.get_by_role("tab", name="Classroom").click()
    page.get_by_role("button", name="Fool the model").click()
    expect(page.locator("#goal")).to_contain_text("Make it say Resembles the fake posts")
    for text, outcome in [
        ("Die Rakete steht seit gestern auf der Rampe", "Not yet"),
        ("My grumpy kitten", "You fooled it"),
    ]:
        page.locator("#game-text textarea").fill(text)
        page.get_by_role("button", name="Try it").click()
        expect(page.locator("#game")).to_contain_text(outcome)
