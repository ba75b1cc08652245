import re
import threading
from concurrent.futures import ThreadPoolExecutor
from html import escape
from pathlib import Path

import pytest
from playwright.sync_api import expect

from benchmarks.edits import screen
from benchmarks.measuring import new_uploads
from benchmarks.visitor import Visitor
from postlens import Detector, Photo, Post, analyse
from postlens.app.analyse import tab as analyse_tab
from postlens.app.analyse.examples import EXAMPLES, showcase
from postlens.app.server.queue import BATCHER, VERDICTS
from postlens.encoders.captioner import Captioner
from postlens.explain.explanation import explain
from postlens.explain.report import make_report
from postlens.photos.layout import cropped
from postlens.post import Box
from postlens.render import views
from tests.made_up import dated, encoded, picture, rotated_by_exif, with_xmp
from tests.pages import (
    HOSTILE,
    all_answers_received,
    paste,
    pick_model,
    shown_probability,
    submit,
    switch_to,
    unfold,
    upload,
)
from tests.screens import TEXT, x_screen

_, VOLCANO, *_, NORWAY = (example.post for example in showcase())


@pytest.mark.parametrize(
    ("model", "signal", "readings"),
    [
        ("tiny-bsean", "gate_image", ["SDC deviation", "SDC text gate", "SDC image gate"]),
        ("tiny-mfffnd", "consistency", ["Generated caption", "Consistency", "DCT: traces of compression"]),
    ],
)
def test_an_upload_gets_the_verdict_that_python_gives(app, library, model, signal, readings):
    data, text = rotated_by_exif(picture(1, (600, 200))), "Sharks in the flooded streets 🦈"
    upload(app, data)
    submit(app, text, model)
    shown, expected = shown_probability(app), library.detector(model).predict(Post(text, data))
    assert shown == pytest.approx(expected.p_fake, abs=1e-6)
    expect(app.locator("#answer")).to_contain_text(expected.verdict.words)
    expect(app.locator("#answer")).to_contain_text("about events it never saw")
    expect(app.locator(".pl-readings")).to_contain_text(f"{expected.signals[signal]:.2f}")
    expect(app.locator(".pl-readings b:not([style])")).to_contain_text(readings)
    expect(heatmap := app.locator("#evidence .pl-layer")).to_be_visible()
    assert heatmap.bounding_box()["width"] / heatmap.bounding_box()["height"] == pytest.approx(3, rel=0.02)
    app.locator(".pl-key summary").click()
    app.get_by_label("Show the plain photo").check()
    expect(heatmap).to_be_hidden()


def test_an_example_runs_in_one_click_and_the_verdict_does_not_wait_for_the_explanation(
    page, shipped_address, shipped_library, monkeypatch
):
    app, library = page, shipped_library
    app.goto(shipped_address)
    allowed = threading.Event()
    monkeypatch.setattr(analyse_tab, "explain", lambda *arguments: allowed.wait(90) and explain(*arguments))
    app.get_by_role("button", name=VOLCANO.text).click()
    assert shown_probability(app) == pytest.approx(library.detector(library.default).predict(VOLCANO).p_fake)
    expect(app.locator("#evidence")).to_contain_text("Working out")
    allowed.set()
    expect(app.locator("#evidence")).to_contain_text("volcano")


def test_a_chinese_post_is_offered_the_weibo_models_in_one_click(page, shipped_address, shipped_library):
    post = Post("火箭已经在发射台上，今天晚上发射", EXAMPLES[0].path)
    page.goto(shipped_address)
    upload(page, post.photo.read_bytes())
    submit(page, post.text)
    expect(page.locator(".pl-offers button")).to_have_text(["BSEAN for Weibo", "MFFFND-Co for Weibo"])
    page.locator(".pl-offers button").first.dblclick()
    expect(page.locator("#answer")).to_contain_text("Prediction of BSEAN for Weibo")
    assert shown_probability(page) == pytest.approx(shipped_library.detector("bsean-weibo").predict(post).p_fake)
    expect(page.locator(".pl-offers")).to_have_count(0)
    submit(page, EXAMPLES[0].text)
    expect(page.locator(".pl-offers button").first).to_contain_text("BSEAN+ all-round")


def test_a_hidden_panel_does_no_work_and_an_open_one_follows_the_next_post(page, address, monkeypatch):
    drawn, inside = [], views.inside
    monkeypatch.setattr(views, "inside", lambda *arguments: drawn.append(arguments) or inside(*arguments))
    page.goto(address)
    page.get_by_role("button", name=VOLCANO.text).click()
    expect(page.locator("#evidence")).to_contain_text("volcano")
    assert drawn == []
    switch_to(page, "Inside the model")
    expect(gates := page.locator("#inside .pl-plot")).to_be_visible()
    gates.evaluate("plot => plot.classList.add('stale')")
    page.get_by_role("button", name=NORWAY.text).click()
    expect(page.locator("#inside .pl-plot:not(.stale)")).to_be_visible()


def test_comparing_shows_fast_results_before_the_caption_is_done(app, library, monkeypatch):
    allowed = threading.Event()
    monkeypatch.setattr(Captioner, "generate", lambda _, photos: allowed.wait(90) and ["a slow caption"] * len(photos))
    fast = [name for name in library.checkpoints if not library.detector(name).model.captioner]
    upload(app, encoded(picture(2), "JPEG"))
    submit(app, "A storm")
    switch_to(app, "Compare models")
    expect(app.locator("#comparison [data-p-fake]")).to_have_count(len(fast))
    allowed.set()
    expect(app.locator("#comparison [data-p-fake]")).to_have_count(len(library.checkpoints))
    expect(app.locator("#comparison")).to_contain_text("BSEAN+ asks whether")


def test_a_slow_answer_never_lands_on_a_later_post(app, library, monkeypatch):
    library.detector("tiny-bsean")
    allowed = threading.Event()
    monkeypatch.setattr(Captioner, "generate", lambda _, photos: allowed.wait(90) and ["a slow caption"] * len(photos))
    upload(app, encoded(picture(8), "JPEG"))
    submit(app, "The earlier post", "tiny-mfffnd")
    pick_model(app, "tiny-bsean")
    app.get_by_role("button", name=VOLCANO.text).click()
    expect(app.locator("#evidence")).to_contain_text("volcano")
    with all_answers_received(app):
        allowed.set()
    expect(app.locator("#answer")).to_contain_text("BSEAN · tiny-bsean")
    expect(app.locator("#evidence")).to_contain_text("volcano")


def test_a_waiting_visitor_sees_their_place(app, address, library, monkeypatch):
    def held_up(*arguments):
        running.release()
        return allowed.wait(90) and analyse(*arguments)

    library.detector(library.default)
    analyse, running, allowed = BATCHER.analyse, threading.Semaphore(0), threading.Event()
    monkeypatch.setattr(BATCHER, "analyse", held_up)
    with ThreadPoolExecutor(VERDICTS["concurrency_limit"]) as others:
        for each in new_uploads(VERDICTS["concurrency_limit"]):
            others.submit(Visitor(address).ask, each)
            assert running.acquire(timeout=60)
        app.get_by_role("button", name=NORWAY.text).click()
        try:
            expect(app.locator("#answer").get_by_text("queue: 1/1")).to_be_visible(timeout=15_000)
        finally:
            allowed.set()
    assert shown_probability(app) == pytest.approx(library.detector(library.default).predict(NORWAY).p_fake)


def test_a_pasted_image_replaces_the_one_before(app, library):
    upload(app, encoded(picture(3), "JPEG"))
    pasted = encoded(picture(4))
    paste(app, pasted)
    expect(app.locator("#photo img[src*=pasted]")).to_be_attached()
    submit(app, "hoax", "tiny-bsean")
    assert shown_probability(app) == pytest.approx(library.detector("tiny-bsean").predict(Post("hoax", pasted)).p_fake)


def test_a_heic_is_shown_and_a_file_that_is_no_image_gets_a_sentence(app):
    upload(app, (Path(__file__).parent.parent / "halves_rotated.heic").read_bytes(), "phone.heic", "image/heic")
    app.wait_for_function("getComputedStyle(document.querySelector('#photo img')).content.includes('data:image')")
    upload(app, b"%PDF-1.7", "notes.jpg")
    submit(app, "hoax", "tiny-bsean")
    expect(app.locator("#answer")).to_contain_text("'notes.jpg' is not a JPEG")


def test_a_posts_text_stays_text_through_every_fold_and_the_report(app, library, tmp_path):
    data = encoded(picture(5), "JPEG")
    upload(app, data)
    submit(app, HOSTILE, "tiny-bsean")
    expect(app.locator("#evidence .pl-text")).to_have_text(HOSTILE)

    switch_to(app, "Inside the model")
    app.locator("#inside").get_by_role("button", name="震").click()
    expect(app.locator("#inside output")).to_contain_text(["Weights run from"] * 2)

    switch_to(app, "What if")
    app.locator("#without input").click()
    app.get_by_role("option", name="onerror").click()
    app.keyboard.press("Escape")
    app.get_by_label("Clearly (50)").check()
    app.get_by_role("button", name="Show before and after").click()
    changed = Post(HOSTILE.replace("onerror", " "), Post(image=data).photo.recompressed(50))
    assert shown_probability(app, "#what-if") == pytest.approx(library.detector("tiny-bsean").predict(changed).p_fake)
    expect(app.locator("#what-if .pl-text").first).to_have_text(HOSTILE)

    with app.expect_download(timeout=90_000) as download:
        app.locator("#report").click()
    download.value.save_as(tmp_path / "report.html")
    app.goto((tmp_path / "report.html").as_uri())
    expect(app.locator(".pl-evidence .pl-text")).to_have_text(HOSTILE)
    assert app.locator("img:not([src^='data:']), a:not(.pl-next a), link").count() == 0


def test_no_update_is_lost_when_several_reach_the_page_at_once(page, address, library):
    library.detector(library.default)
    # A tab in the background handles all waiting messages in one go, and so may a slow phone.
    page.add_init_script("Object.defineProperty(document, 'visibilityState', {value: 'hidden'})")
    page.route("**/queue/data?*", lambda route: route.fulfill(response=route.fetch(timeout=90_000)))
    page.goto(address)
    page.get_by_role("button", name=VOLCANO.text).click()
    expect(page.locator("#evidence")).to_contain_text("volcano")
    switch_to(page, "What if")
    page.locator("#without input").click()
    expect(page.get_by_role("option", name="volcano")).to_be_visible()
    page.unroute_all(behavior="wait")


def test_a_slow_method_runs_on_request_and_is_checked(app):
    upload(app, encoded(picture(6), "JPEG"))
    submit(app, "hoax in the city", "tiny-bsean")
    switch_to(app, "Test the explanation")
    app.get_by_label("Integrated gradients (slow)").check()
    app.get_by_role("button", name="Run it").click()
    expect(app.locator("#check")).to_contain_text("than chance")
    expect(app.locator("#check")).to_contain_text("Completeness error")


def test_a_screenshot_is_framed_and_read_and_the_visitors_corrections_count(app, library):
    data = encoded(x_screen(EXAMPLES[0].post().photo.upright(), dark=True)[0])
    upload(app, data, "screen.png", "image/png")
    expect(app.locator("#text textarea")).to_have_value(TEXT)
    app.get_by_label("number input for Left edge").fill("40")
    expect(app.locator("#crop i[style$=' 40.0%']")).to_be_visible()
    edges = [float(app.get_by_label(f"number input for {edge} edge").input_value()) / 100 for edge in Box._fields]
    submit(app, "hoax city", "tiny-bsean")
    framed = Post("hoax city", cropped(Photo(data), Box(*edges)))
    assert shown_probability(app) == pytest.approx(library.detector("tiny-bsean").predict(framed).p_fake, abs=1e-6)
    unfold(app, "File details")
    expect(app.locator("#file")).to_contain_text("PNG, 1,080 by 2,200 pixels")
    app.get_by_role("button", name=VOLCANO.text).click()
    expect(app.locator("#evidence")).to_contain_text("volcano")
    assert shown_probability(app) == pytest.approx(library.detector("tiny-bsean").predict(VOLCANO).p_fake)


def test_a_long_screenshot_is_framed_too_unless_the_visitor_wants_it_whole(app):
    upload(app, encoded(screen(12_000)(EXAMPLES[0].post().photo.upright())), "long.png", "image/png")
    expect(app.locator("#text textarea")).to_have_value("Look at what has just happened here")
    submit(app, "hoax city", "tiny-bsean")
    expect(app.locator("#answer")).to_contain_text("Only the photo in this image was judged")
    app.get_by_role("button", name="Use the whole image").click()
    expect(app.locator("#crop i[style^='inset: 0']")).to_be_attached()
    expect(app.locator("#answer")).to_be_hidden()
    app.locator("#analyse").click()
    expect(app.locator("#answer")).to_contain_text("11 times as long as wide")


@pytest.mark.parametrize("model", ["tiny-bsean-plus", "tiny-bsean"])
def test_pointing_at_a_word_or_tabbing_to_it_shows_its_attention_without_a_request(app, model):
    pick_model(app, model)
    app.get_by_role("button", name="A doctored photo").click()
    heading, asked = app.locator(".pl-gaze h2"), []
    expect(heading).to_have_text(f"SIE attention for {app.locator('.pl-word[aria-pressed=true]').inner_text()}")
    app.wait_for_timeout(500)  # for the request that fills the open panel
    app.on("request", lambda request: "queue/join" in request.url and asked.append(request))
    for index, action in (1, "hover"), (0, "focus"), (1, "click"):
        getattr(word := app.locator("#evidence .pl-word").nth(index), action)()
        expect(heading).to_have_text(f"SIE attention for {word.inner_text()}")
        expect(app.locator(".pl-spotlight")).to_have_attribute("src", word.get_attribute("data-layer"))
    assert asked == []


def test_findings_lead_open_onto_their_evidence_and_follow_the_date(app):
    upload(app, dated(picture(9), "2017:08:31 11:20:45"))
    submit(app, "report from the city, pictured today", "tiny-bsean")
    expect(app.locator("#answer .pl-summary")).to_contain_text("The claim is unchecked, but the photo's file says")
    app.get_by_label("Posted on").fill("soon")
    app.locator("#analyse").click()
    expect(app.locator("#answer")).to_contain_text("'soon' is not a date")
    expect(app.locator("#evidence .pl-layer")).to_be_visible()
    app.get_by_label("Posted on").fill("today")
    app.locator("#analyse").click()
    expect(app.locator("#answer .pl-is-warning .pl-summary")).to_contain_text("taken on 31 August 2017")
    expect(evidence := app.get_by_text("A file's date can be edited")).to_be_hidden()
    app.locator("[data-check=date] summary").click()
    expect(evidence).to_be_visible()
    summary, verdict = (app.locator(f"#answer .pl-{part}").bounding_box() for part in ("summary", "verdict"))
    assert summary["y"] < verdict["y"]
    app.get_by_role("button", name=NORWAY.text).click()
    expect(app.get_by_label("Posted on")).to_have_value("")


def test_a_photo_alone_gets_an_answer_a_report_and_a_copy_and_its_caption_stays_text(app):
    app.context.grant_permissions(["clipboard-read", "clipboard-write"])
    upload(app, with_xmp(picture(10), f"<x:description>{escape(HOSTILE)}</x:description>"))
    app.locator("#analyse").click()
    expect(app.locator("[data-check=file_caption] summary")).to_contain_text(HOSTILE)
    app.get_by_role("button", name="Copy the photo").click()
    expect(app.locator(".pl-next")).to_contain_text("Copied.")
    width = (
        "async () => (await createImageBitmap(await (await navigator.clipboard.read())[0].getType('image/png'))).width"
    )
    assert app.evaluate(width) == 160
    with app.expect_download() as download:
        app.locator("#report").click()
    assert escape("<img src=x") in download.value.path().read_text(encoding="utf-8")

    app.evaluate("delete Navigator.prototype.clipboard")  # as over a classroom's plain HTTP
    with app.expect_download() as download:
        app.get_by_role("button", name="Copy the photo").click()
    assert Photo(download.value.path()).header[:2] == ("PNG", (160, 120))


def test_a_report_works_on_its_own(page, tiny_checkpoints, post, tmp_path):
    detector = Detector.from_pretrained(tiny_checkpoints["mfffnd"])
    (tmp_path / "report.html").write_text(
        views.report(detector.checkpoint, analyse(post, detector), make_report(detector, explain(detector, post))),
        encoding="utf-8",
    )
    page.goto((tmp_path / "report.html").as_uri())
    page.locator(".pl-attention").get_by_role("button", name="storm", exact=True).click()
    expect(page.locator("output")).to_contain_text("Weights run from")
    for part in "Frequency", "traces of compression", "than chance", "without “", "quality 50":
        expect(page.locator("body")).to_contain_text(part)


def test_a_papers_model_shows_its_output_and_its_flat_attention_leads_to_that_of_bsean_plus(page, shipped_address):
    page.goto(shipped_address)
    pick_model(page, "tiny-bsean")
    page.get_by_role("button", name="A doctored").click()
    expect(page.locator("#answer [data-output]")).to_have_text(re.compile(r"(fake|real), .*%"))
    expect(page.locator("#evidence")).to_contain_text("nothing in its loss ties a word to a region")
    page.get_by_role("button", name="Compare BSEAN+'s attention").click()
    expect(page.locator("#evidence")).to_contain_text("Bright is where the model looked")
    expect(page.locator("#answer [data-output]")).to_have_count(0)


def test_an_upload_is_encoded_before_analyse_is_pressed_and_only_once(app, library, monkeypatch):
    image, [(text, data)], encoded_posts = library.detector(library.default).model.image, new_uploads(1), []
    monkeypatch.setattr(
        image, "encode", lambda posts, encode=image.encode: encoded_posts.extend(posts) or encode(posts)
    )
    upload(app, data)
    assert any(encoded_posts or app.wait_for_timeout(20) for _ in range(1000))
    submit(app, text)
    expect(app.locator("#evidence .pl-text:not([inert])")).to_contain_text(text)
    assert [post.photo for post in encoded_posts] == [Photo(data)]
