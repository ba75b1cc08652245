"""The "How it works" tab: one model as a diagram, with a post flowing through it."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import gradio as gr

from postlens.app.analyse.examples import EXAMPLES, showcase
from postlens.app.analyse.tab import AnalyseTab
from postlens.app.analyse.visit import Visit
from postlens.app.events import Result, Updates, keep_over_reloads, scroll_to
from postlens.app.inputs import Dropdown, Slider, model_label
from postlens.app.library import Library
from postlens.app.messages import as_toast, error_message, loading_messages, message
from postlens.app.server.queue import CAPTIONS, INSTANT, LATEST, queued_on
from postlens.errors import PostlensError
from postlens.experiments.results import read_results
from postlens.explain.trace import saved_once_and_twice, trace_of
from postlens.post import MAX_TEXT_CHARACTERS, Post
from postlens.render import views
from postlens.render.views.diagram import diagram, saves

OWN_POST, FITTING_POST = "The post that you analysed", "A photo that fits its text"
AN_EXAMPLE_INSTEAD = "Your post has no {}, and a model needs both a text and an image. This diagram follows an example."


class HowTab:
    def __init__(
        self, app: gr.Blocks, tab: gr.Tab, library: Library, analyse: AnalyseTab, own_results: Path | None
    ) -> None:
        self.library = library
        self.results = ({"Your results on ": read_results(own_results)} if own_results else {}) | {"": read_results()}
        self.examples = {FITTING_POST: EXAMPLES[4].post(), **dict(showcase())}
        self.followed = gr.State(None)  # the stamp of the Analyse tab's answer when this tab was last opened
        with gr.Row():
            self.model = Dropdown(
                self.models(), value=library.default, label="Model to look into", filterable=False, min_width=260
            )
            self.post = gr.Dropdown(
                list(self.examples), value=FITTING_POST, label="Post to follow", filterable=False, min_width=260
            )
        self.note = gr.HTML(padding=False, elem_id="followed")
        self.diagram = gr.HTML(padding=False, elem_id="diagram")
        chosen = [analyse.visit, self.model, self.post]

        with gr.Column(elem_id="knob-saves"):
            with gr.Row():
                first = Slider(10, 100, 50, step=5, label="Quality of the earlier save")
                last = Slider(10, 100, 85, step=5, label="Quality of the last save")
            save = gr.Button("Compare one JPEG save with two")
            saving = Result("saves", [self.model, self.post, first, last])
            with saving.part():
                self.saved = gr.HTML(padding=False, elem_id="saves")
        with gr.Column(elem_id="knob-caption"):
            self.caption = gr.Textbox(label="Write another caption", max_lines=1, max_length=MAX_TEXT_CHARACTERS)
            recaption = gr.Button("Ask the model again")
            captioning = Result("caption", [self.model, self.post, self.caption])
            with captioning.part():
                self.recaptioned = gr.HTML(padding=False, elem_id="recaptioned")

        keep_over_reloads(app, "how", [self.model])
        shown = [self.diagram, self.saved, self.caption, self.recaptioned, self.model]
        tab.select(
            self.follow,
            [analyse.visit, self.followed],
            [self.model, self.post, self.note, self.followed],
            **LATEST,
            **INSTANT,
        )
        gr.on(
            [self.followed.change, self.model.change, self.post.change], self.show, chosen, shown, **LATEST, **CAPTIONS
        )
        for triggers, handler, result, output in (
            ([save.click], self.save, saving, self.saved),
            ([recaption.click, self.caption.submit], self.recaption, captioning, self.recaptioned),
        ):
            event_args = result.event_args(analyse.visit)
            outputs = [output, result.source]
            done = gr.on(triggers, handler, outputs=outputs, **event_args, **queued_on(output), **CAPTIONS)
            done.success(**scroll_to(f"#{output.elem_id}"))

    def models(self) -> list[tuple[str, str]]:
        return [(model_label(self.library, name), name) for name in self.library.checkpoints]

    def follow(self, visit: Visit, followed: str | None) -> Updates:
        """If a post was analysed since this tab was last opened, select that post and its model."""
        submission, models = visit.submission, gr.update(choices=self.models())
        if followed == (stamp := visit.stamp if submission else ""):
            return {self.model: models}
        updates = {self.model: models, self.followed: stamp, self.note: ""}
        if submission and submission.has_score:
            post = gr.update(choices=[OWN_POST, *self.examples], value=OWN_POST)
            return updates | {self.post: post, self.model: models | {"value": submission.model}}
        if submission:
            updates[self.note] = message(AN_EXAMPLE_INSTEAD.format(*submission.post.missing_parts))
        return updates | {self.post: gr.update(choices=list(self.examples), value=FITTING_POST)}

    def show(self, visit: Visit, model: str, title: str) -> Iterator[Updates]:
        cleared: Updates = {self.saved: "", self.recaptioned: ""}  # Sent twice, since a late result may refill them.
        yield cleared | {self.diagram: message("Following the post through the model…")}
        try:
            post = self.chosen_post(visit, title)
            for status, done in loading_messages(self.library, model):
                yield {self.diagram: message(status, done=done)}
            detector = self.library.detector(model)
            caption = trace_of(detector, post)[0].post.caption
            drawn = diagram(detector, post, self.results)
            yield cleared | {
                self.diagram: drawn,
                self.caption: caption or "",
                self.model: gr.update(choices=self.models()),
            }
        except Exception as error:
            yield {self.diagram: error_message(error, "Following this post")}

    def save(
        self, visit: Visit, stamp: str, model: str, title: str, first: float | None, last: float | None
    ) -> tuple[str, str]:
        with as_toast():
            if first is None or last is None:
                raise PostlensError("Give both qualities, from 10 to 100.")
            detector, post = self.library.detector(model), self.chosen_post(visit, title)
            return saves(saved_once_and_twice(detector, post, round(first), round(last))), stamp

    def recaption(self, visit: Visit, stamp: str, model: str, title: str, caption: str | None) -> tuple[str, str]:
        with as_toast():
            if not (caption or "").strip():
                raise PostlensError("Write a caption first.")
            detector, post = self.library.detector(model), self.chosen_post(visit, title)
            before, after = (trace_of(detector, version)[1] for version in (post, replace(post, caption=caption)))
            return views.render("recaptioned", before=before, after=after), stamp

    def chosen_post(self, visit: Visit, title: str) -> Post:
        if title in self.examples:
            return self.examples[title]
        if not visit.submission:
            raise PostlensError("Your post is no longer here; analyse it again, or choose another.")
        return visit.submission.post
