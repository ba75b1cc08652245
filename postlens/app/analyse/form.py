"""The form in which a visitor enters a post and picks a model."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import gradio as gr
from gradio.processing_utils import save_bytes_to_cache

from postlens.app.analyse.panels import file_details_panel
from postlens.app.analyse.screenshot import ScreenshotPanel, frame_for
from postlens.app.analyse.visit import Submission
from postlens.app.events import Updates
from postlens.app.inputs import model_label, photo_input
from postlens.app.library import Library
from postlens.app.server.queue import INSTANT, LATEST
from postlens.checks.date_words import post_date
from postlens.errors import PostlensError
from postlens.post import Post

# Far above the limit on a post's text, so that a truncated text is still refused, yet small enough for a request.
MAX_TYPED_CHARACTERS = 1_000_000


class Form:
    def __init__(self, library: Library, visit: gr.State) -> None:
        self.library, bare = library, dict[str, Any](show_label=False, container=False)
        hint = "Drop, paste or choose a photo or a screenshot"
        self.photo = photo_input("photo", label="Image", show_label=False, height=250, placeholder=hint)
        self.text = gr.Textbox(
            label="Text",
            placeholder="What does the post say?",
            lines=3,
            max_lines=8,
            max_length=MAX_TYPED_CHARACTERS,
            elem_id="text",
            **bare,
        )
        self.date = gr.Textbox(
            label="Posted on", placeholder="Posted on (optional)", max_lines=1, max_length=100, elem_id="date", **bare
        )
        self.button = gr.Button("Analyse", variant="primary", elem_id="analyse")
        with gr.Accordion(self.model_title(library.default), open=False, elem_id="models") as self.picker:
            self.model = gr.Radio(self.models(), value=library.default, label="Model", **bare)
        self.screenshot = ScreenshotPanel(visit, self.photo, self.text)
        file_details_panel(self.photo)
        self.inputs = [self.text, self.date, self.photo, self.model, *self.screenshot.frame]
        self.photo.upload(None, self.date, self.date, js="(date) => (date === postlens.filledDate ? '' : date)")
        self.model.input(self.retitled, self.model, self.picker, **LATEST, **INSTANT)

    def submission(self, text: str | None, date: str | None, path: str | None, model: str, *frame: Any) -> Submission:
        """Validate the values of `self.inputs`, and build a submission from them."""
        if not ((text or "").strip() or path):
            raise PostlensError("Add a post's image or its text first.")
        if date := (date or "").strip():
            post_date(date)  # Raises on a mistyped date, which is better corrected now than reported as a finding.
        return Submission(Post(text or "", path, date=date, frame=frame_for(path, *frame)), model)

    def filled_in(self, post: Post, model: str) -> Updates:
        name = f"photo{Path(post.photo.filename).suffix or '.jpg'}"  # A data set's file names can reveal labels.
        path = save_bytes_to_cache(post.photo.read_bytes(), name, self.photo.GRADIO_CACHE)
        Path(path).touch()  # An earlier copy may be about to expire.
        return {self.photo: path, self.text: post.text, self.date: post.date or "", self.model: model}

    def models(self) -> Sequence[tuple[str, str]]:
        checkpoints = self.library.checkpoints.items()
        return [(f"{model_label(self.library, name)}\n{model.purpose}", name) for name, model in checkpoints]

    def model_title(self, name: str) -> str:
        return f"Model: {self.library.checkpoints[name].nickname}"

    def retitled(self, name: str) -> Updates:
        return gr.update(label=self.model_title(name))
