from playwright.sync_api import expect

from postlens import Detector
from postlens.app.cases.casebook import Casebook, stored_answer
from postlens.app.classroom import tab as classroom_tab
from postlens.app.classroom.quiz import Lesson
from tests.made_up import encoded, picture
from tests.pages import open_tab, switch_to, tap_twice, upload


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
    expect(page.locator("#quiz")).to_contain_text(stored_answer(Casebook().quiz[0]).prediction.headline)
    expect(page.locator("#quiz .pl-layer")).to_be_visible()
    expect(page.locator("#quiz .pl-summary")).to_contain_text("The claim is unchecked")
    press(page, "Next post")
    expect(page.locator("#quiz")).to_contain_text("Post 2 of 8")
    page.reload()
    expect(page.get_by_text("Post 2 of 8")).to_be_visible()
    press(page, "Real, sure")
    press(page, "Next post")
    expect(page.locator("#quiz")).to_contain_text("Post 3 of 8")
    press(page, "Finish here")
    press(page, "Start again")
    press(page, "Keep the record")
    expect(page.get_by_role("button", name="Start again", exact=True)).to_be_visible()
    expect(page.locator("#quiz")).to_contain_text("You: right on 1 of 2; sure 2 times, right 1.")
    expect(page.locator("#quiz")).to_contain_text("The model: right on")
    press(page, "Start again")
    press(page, "Erase it and start again")
    expect(page.locator("#quiz")).to_contain_text("Post 1 of 8")


def test_a_teacher_leads_a_phone_through_a_post(page, browser, serve, library, monkeypatch):
    monkeypatch.setattr(classroom_tab, "POLL_SECONDS", 0.3)
    book = Casebook()
    address = serve(library, book, lesson := Lesson(lambda: book.quiz), host="127.0.0.1")
    phone = browser.new_context(viewport={"width": 375, "height": 700}).new_page()
    try:
        page.goto(f"{address}?teacher={lesson.key}")
        expect(page.locator("#invitation")).to_contain_text(address.rstrip("/"))
        expect(page).to_have_url(address)
        phone.goto(f"{address}?teacher=of-an-earlier-start")
        expect(phone.locator("#quiz")).to_contain_text("no longer leads the class")
        press(phone, "Join as a pupil")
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
    switch_to(page, "Fool the model")
    expect(page.locator("#goal")).to_contain_text("Make it say Strong signs of a fake")
    for text, outcome in [
        ("Die Rakete steht seit gestern auf der Rampe", "Not flipped"),
        ("My grumpy kitten", "You flipped the verdict"),
    ]:
        page.locator("#game-text textarea").fill(text)
        page.get_by_role("button", name="Try it").click()
        expect(page.locator("#game")).to_contain_text(outcome)


def test_a_second_tap_lands_on_nothing(app):
    open_tab(app, "Classroom")
    tap_twice(app.get_by_role("button", name="Fake, not sure"))
    expect(app.locator("#quiz")).to_contain_text("You said: fake, not sure")
    tap_twice(app.get_by_role("button", name="Next post"))
    expect(app.locator("#quiz")).to_contain_text("Post 2 of 8")
    expect(app.locator("#quiz")).not_to_contain_text("You said")


def test_a_lesson_gives_no_answer_away_skips_one_post_at_a_time_and_links_for_pupils(page, serve, library):
    book = Casebook()
    address = serve(library, book, lesson := Lesson(lambda: book.made_up[1:]), host="127.0.0.1")
    lesson.addresses = ["http://classroom.invalid:7860"]
    page.goto(f"{address}?teacher={lesson.key}&case=satire")
    expect(page.locator(".toast-body")).to_contain_text("That post is in the quiz")
    page.locator(".toast-close").click()
    tap_twice(page.get_by_role("button", name="Skip this post"))
    assert lesson.turn("").card_index == 1
    switch_to(page, "Fool the model")
    expect(page.locator("#goal [data-choice=mismatch]")).to_be_visible()
    expect(page.locator("#goal [data-choice=fooled]")).to_have_count(0)
    open_tab(page, "Cases")
    expect(page.locator("#cases .pl-cases article")).to_have_count(2)
    expect(page.locator("#cases .pl-cases a").first).to_have_attribute(
        "href", "http://classroom.invalid:7860/?case=match"
    )

    open_tab(page, "Classroom")
    switch_to(page, "Real or fake?")
    press(page, "Finish here")
    press(page, "Start again")
    expect(page.locator("#quiz")).to_contain_text("That erases the class's votes")
    switch_to(page, "Fool the model")
    page.locator("#goal [data-choice=fooled]").click()
    expect(page.locator("#game-text textarea")).to_have_value(book.find("fooled").shown_text)
    lesson.lead(lesson.key, "restart", "")
    expect(page.locator("#goal [data-choice=fooled]")).to_have_count(0)
    expect(page.locator("#game-text textarea")).to_have_value(book.find("match").shown_text)


def test_a_drop_area_that_a_handler_has_passed_over_still_names_a_bad_file(app):
    open_tab(app, "Classroom")
    switch_to(app, "Fool the model")
    expect(app.locator("#game-text textarea")).not_to_be_empty()
    with app.expect_response(lambda response: "/gradio_api/" in response.url):
        app.locator("#goal [aria-pressed=true]").click()  # which deals nothing new
    upload(app, b"%PDF-1.7", "notes.jpg", area="#game-photo")
    expect(app.get_by_text("'notes.jpg' is not a JPEG")).to_be_visible()


def test_the_game_keeps_a_rewrite_over_a_cut_in_the_network_and_nothing_for_the_next_post(app):
    open_tab(app, "Classroom")
    switch_to(app, "Fool the model")
    cards, text = app.locator("#goal [data-choice]"), app.locator("#game-text textarea")
    cards.nth(1).click()
    expect(text).to_have_value(Casebook().find("mismatch").shown_text)
    text.fill("My own words")
    cards.nth(1).click()
    app.context.set_offline(True)
    try:
        app.get_by_role("button", name="Try it").click()
        expect(app.locator(".toast-body").first).to_be_visible()
    finally:
        with app.expect_event("load"):  # Gradio reloads once it is back.
            app.context.set_offline(False)
    expect(text).to_have_value("My own words")
    expect(cards.nth(1)).to_have_attribute("aria-pressed", "true")

    upload(app, encoded(picture(0), "JPEG"), area="#game-photo")
    app.get_by_role("button", name="Try it").click()
    expect(outcome := app.locator("#game").get_by_text("with another text, with another photo")).to_be_visible()
    cards.first.click()
    expect(app.locator("#game-photo img")).to_have_count(0)
    expect(outcome).to_be_hidden()
