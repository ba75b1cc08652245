"""What the page shows when something fails, and that it carries on."""

import gradio as gr
from playwright.sync_api import expect

from postlens.app.analyse import tab
from tests.made_up import MP4, encoded, picture
from tests.pages import shown_probability, submit, upload


def test_a_detector_that_raises_leaves_no_progress_line_and_offers_no_retry(app, failing_detector):
    upload(app, encoded(picture(0), "JPEG"))
    for model in "tiny-bsean-plus", "tiny-mfffnd":  # Only the first goes through the batcher.
        submit(app, f"crash {model}", model)
        expect(app.locator("#findings")).to_contain_text("The analysis of this post failed")
        expect(app.locator("#outcome")).not_to_contain_text("again")
        submit(app, "a storm")
        assert 0 < shown_probability(app) < 1


def test_an_explanation_that_raises_costs_the_evidence_alone(app, monkeypatch):
    monkeypatch.setattr(tab, "explain", lambda *_: 1 / 0)
    upload(app, encoded(picture(0), "JPEG"))
    submit(app, "a storm")
    expect(app.locator("#evidence")).to_contain_text("The explanation of this post failed")
    assert 0 < shown_probability(app) < 1


def test_a_video_and_a_lone_link_are_told_what_to_do(app):
    submit(app, "https://x.example/someone/status/1")
    expect(app.locator("#answer")).to_contain_text("We open no links")
    app.locator("#photo input[type=file]").set_input_files({"name": "clip.mp4", "mimeType": "video/mp4", "buffer": MP4})
    expect(app.locator("#post")).to_contain_text("'clip.mp4' is a video; take a screenshot of it instead.")


def test_handlers_add_nothing_to_an_app_that_is_being_built(page, address):
    with gr.Blocks() as other:
        page.goto(address)
        upload(page, encoded(picture(0), "JPEG"))
        submit(page, "a storm")
        shown_probability(page)
    assert other.blocks == {}
