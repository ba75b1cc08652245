"""The Analyse tab's components: the form for a post and a model, and the area for their answer."""

from pathlib import Path
from typing import Any

import gradio as gr
from gradio.processing_utils import save_bytes_to_cache

from postlens.app.analyse.fact_checks import FactChecksPanel, FeedJob
from postlens.app.analyse.hub import HubPanel
from postlens.app.analyse.panels import PANELS, file_details_panel
from postlens.app.analyse.screenshot import ScreenshotPanel, frame_for
from postlens.app.events import Result, Updates
from postlens.app.inputs import Radio, Switch, choices_html, model_choices, photo_input
from postlens.app.library import Library
from postlens.app.messages import message
from postlens.checks.date_words import typed_date
from postlens.errors import PostlensError
from postlens.post import Post

# Far above the limit on a post's text, so that a truncated text is still refused, yet small enough for a request.
MAX_TYPED_CHARACTERS = 1_000_000
CHANGED = "The post or the model has changed. Press Analyse for a new answer."
PHOTO_LOST = "Your photo is missing: its upload did not finish, or the server no longer has it. Add it again."
WHY = "Why this score"


class Form:
    def __init__(self, library: Library, can_add_models: bool) -> None:
        with gr.Column(elem_id="post", min_width=0):
            self.lay_out_post(library)
        with gr.Column(elem_id="tools", min_width=0):
            self.screenshot.lay_out_tools()
            file_details_panel(self.photo)
            if can_add_models:
                HubPanel(library, self.model)
        self.inputs = [self.model, self.text, self.date, self.photo, *self.screenshot.frame]

    def lay_out_post(self, library: Library) -> None:
        bare = dict[str, Any](show_label=False, container=False)
        hint = "Drop, paste or choose a photo or a screenshot"
        self.photo = photo_input("photo", label="Image", show_label=False, height=205, placeholder=hint)
        self.photo_lost = gr.HTML(message(PHOTO_LOST, "error"), visible=False, padding=False)
        self.text = gr.Textbox(
            label="Text",
            placeholder="What does the post say?",
            lines=2,
            max_lines=4,
            max_length=MAX_TYPED_CHARACTERS,
            elem_id="text",
            **bare,
        )
        self.screenshot: ScreenshotPanel = ScreenshotPanel(self.photo, self.text)
        with gr.Row(elem_id="submit"):
            hint = "Date posted (optional)"
            self.date = gr.Textbox(
                label="Posted on", placeholder=hint, max_lines=1, max_length=100, elem_id="date", **bare
            )
            self.button = gr.Button("Analyse", variant="primary", elem_id="analyse")
        self.model = Radio(
            model_choices(library), value=library.default, label="Model", elem_id="models", elem_classes="pl-switch"
        )
        self.about_model = gr.HTML(padding=False, elem_id="about-model")

    @staticmethod
    def post(text: str | None, date: str | None, path: str | None, *frame: Any) -> Post:
        """The post that the values of `inputs`, after the model, describe."""
        if not ((text or "").strip() or path):
            raise PostlensError("Add a post's image or its text first.")
        return Post(text or "", path, date=typed_date((date or "").strip()), frame=frame_for(path, *frame))

    def filled_in(self, post: Post, model: str) -> Updates:
        name = f"photo{Path(post.photo.filename).suffix or '.jpg'}"  # A data set's file names can reveal labels.
        path = save_bytes_to_cache(post.photo.read_bytes(), name, self.photo.GRADIO_CACHE)
        Path(path).touch()  # An earlier copy may be about to expire.
        return {self.photo: path, self.text: post.text, self.date: post.date or "", self.model: model}


class AnswerArea:
    """Its parts are always there. The style sheet hides those that have no answer to go with."""

    def __init__(self, library: Library, visit: gr.State, form: Form, feed: FeedJob | None) -> None:
        self.result = Result("answer", form.inputs)
        self.status = gr.HTML(visible=False, padding=False, elem_id="status")
        self.result.notice(CHANGED)
        with self.result.part(elem_id="answer"):
            self.findings = gr.HTML(padding=False, elem_id="findings")
            with gr.Column(elem_id="detector", min_width=0):
                self.verdict = choices_html()
                self.evidence = choices_html(elem_id="evidence")
        with self.result.part():
            self.steps = choices_html(elem_id="steps")
        self.fact_checks = feed and FactChecksPanel(feed, self.steps)
        with self.result.part():
            with gr.Column(elem_id="details", min_width=0):
                self.switch = Switch("More on this verdict", [WHY, *(panel.title for panel in PANELS)])
                with self.switch.panel(WHY):
                    self.why = gr.HTML(padding=False, elem_id="why")
                    self.signals = gr.HTML(padding=False, elem_id="signals")
                self.panels = {}
                for panel in PANELS:
                    with self.switch.panel(panel.title):
                        self.panels[panel.title] = panel(library, visit)
            self.report = gr.Button("Download a report", size="md", elem_id="report")

        emptied = [self.result.source, self.verdict, self.evidence, self.steps, self.why]
        self.waiting: Updates = {self.findings: message("Analysing…", "waiting"), **dict.fromkeys(emptied, "")}
        self.panel_parts = [part for panel in self.panels.values() for part in panel.parts]
        self.parts = [*self.waiting, self.signals, *self.panel_parts]
