"""The panels under an answer. Each is filled once per post, when it is first shown."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import gradio as gr

from postlens.app.analyse.visit import Submission, Visit
from postlens.app.events import Result, Updates, scroll_to
from postlens.app.inputs import photo_input
from postlens.app.library import Library
from postlens.app.messages import error_message, loading_messages, message
from postlens.app.server.queue import CAPTIONS, IMAGES, INSTANT, LATEST, SLOW, queued_on
from postlens.detectors.config import CAPTIONER
from postlens.detectors.prediction import Prediction
from postlens.errors import user_message
from postlens.explain.explanation import explain
from postlens.explain.faithfulness import check_by_deletion
from postlens.explain.methods import DEFAULT_METHOD, method_named, method_names
from postlens.explain.what_if import Change, removable_words, what_if
from postlens.photos.metadata import file_details
from postlens.post import MAX_TEXT_CHARACTERS, Photo, Post
from postlens.render import views

MAX_REPORTED_WHAT_IFS = 5  # Each may hold a photo in memory.


class Panel(ABC):
    title: str
    result: gr.HTML

    def __init__(self, library: Library, visit: gr.State) -> None:
        self.library, self.visit = library, visit
        self.lay_out()
        self.parts = list(self.reset(Post()))

    @abstractmethod
    def lay_out(self) -> None: ...

    def reset(self, post: Post) -> Updates:
        """The updates that prepare the panel for a new post. They name every component that `fill` changes."""
        return {self.result: ""}

    def fill(self, submission: Submission) -> Iterator[Updates]:
        """The work that waits until the panel is open."""
        yield from ()


class ComparePanel(Panel):
    title = "Compare models"

    def lay_out(self) -> None:
        self.result = gr.HTML(padding=False, elem_id="comparison")
        self.download = gr.Button("Download the missing models and run them", visible=False)
        self.download.click(self.fill_all, self.visit, [self.result, self.download], show_progress="hidden", **SLOW)

    def reset(self, post: Post) -> Updates:
        return {self.result: "", self.download: gr.update(visible=False)}

    def fill_all(self, visit: Visit) -> Iterator[Updates]:
        yield from visit.while_current(self.fill(visit.current(), download=True))

    def fill(self, submission: Submission, download: bool = False) -> Iterator[Updates]:
        checkpoints = self.library.checkpoints
        missing = {
            name: size for name in checkpoints if not download and (size := self.library.megabytes_to_download(name))
        }
        results: dict[str, Prediction | str] = dict.fromkeys(checkpoints, "Working…")
        results |= {name: f"Needs a download of {size:,} MB." for name, size in missing.items()}

        def show(name: str, result: Prediction | str) -> Updates:
            results[name] = result
            return {
                self.result: views.comparison(checkpoints, results),
                self.download: gr.update(visible=bool(missing)),
            }

        # Models that caption the photo go last, and each result is shown as it comes.
        for name in sorted(checkpoints, key=lambda name: CAPTIONER in checkpoints[name].config.backbones):
            if name not in missing:
                try:
                    yield from (show(name, text) for text, _ in loading_messages(self.library, name))
                    yield show(name, self.library.detector(name).predict(submission.post))
                except Exception as error:
                    yield show(name, user_message(error, "This model"))


class WhatIfPanel(Panel):
    title = "What if"

    def lay_out(self) -> None:
        with gr.Row():
            with gr.Column(min_width=260):
                self.words = gr.Dropdown(label="Remove words", multiselect=True, elem_id="without")
                self.text = gr.Textbox(label="Swap the text for this one", max_length=MAX_TEXT_CHARACTERS)
                qualities = [("No", 0), ("Lightly (85)", 85), ("Clearly (50)", 50), ("Heavily (15)", 15)]
                self.quality = gr.Radio(qualities, value=0, label="Recompress as a JPEG (quality)")
            with gr.Column(min_width=260):
                self.photo = photo_input("other-photo", label="Swap the photo for this one", height=220)
        button = gr.Button("Show before and after")
        self.tried = Result("what-if", [self.words, self.text, self.photo, self.quality])
        with self.tried.part():
            self.result = gr.HTML(padding=False, elem_id="what-if")
        outputs, event_args = [self.result, self.tried.source], self.tried.event_args(self.visit)
        shown = button.click(self.compare, outputs=outputs, **event_args, **queued_on(self.result), **CAPTIONS)
        shown.success(**scroll_to("#what-if"))

    def reset(self, post: Post) -> Updates:
        words = gr.update(choices=removable_words(post.text), value=[])
        return {
            self.words: words,
            self.text: "",
            self.photo: None,
            self.quality: 0,
            self.result: "",
            self.tried.source: "",
        }

    def compare(
        self, visit: Visit, stamp: str, words: list[str] | None, text: str | None, path: str | None, quality: int
    ) -> Iterator[Updates]:
        def result(submission: Submission) -> Iterator[Updates]:
            change = Change(words or (), (text or "").strip(), Photo(path) if path else None, quality)
            tried = what_if(self.library.detector(submission.model), submission.post, change)
            earlier = [each for each in submission.what_ifs if each != tried]
            submission.what_ifs = [*earlier, tried][-MAX_REPORTED_WHAT_IFS:]
            yield {self.result: views.render("what_if", what_if=tried), self.tried.source: stamp}

        yield from visit.while_current(result(visit.current()))


class InsidePanel(Panel):
    title = "Inside the model"

    def lay_out(self) -> None:
        self.result = gr.HTML(padding=False, elem_id="inside")

    def fill(self, submission: Submission) -> Iterator[Updates]:
        detector = self.library.detector(submission.model)
        yield {self.result: views.inside(detector.checkpoint, explain(detector, submission.post))}


class CheckPanel(Panel):
    title = "Test the explanation"

    def lay_out(self) -> None:
        choices = [(method_label(name), name) for name in method_names()]
        method = gr.Radio(choices, value=DEFAULT_METHOD, label="Method")
        button = gr.Button("Run it, and check it by deletion")
        self.tested = Result("check", [method])
        with self.tested.part():
            self.result = gr.HTML(padding=False, elem_id="check")
        outputs, event_args = [self.result, self.tested.source], self.tested.event_args(self.visit)
        button.click(self.check, outputs=outputs, **event_args, show_progress_on=self.result, **SLOW)

    def check(self, visit: Visit, stamp: str, method: str, progress: gr.Progress = gr.Progress()) -> Iterator[Updates]:
        def result(submission: Submission) -> Iterator[Updates]:
            yield {self.result: "", self.tested.source: stamp}
            detector = self.library.detector(submission.model)
            explanation = explain(detector, submission.post, method, lambda done: progress(done, "Explaining"))
            deletions = check_by_deletion(detector, explanation, progress=lambda done: progress(done, "Deleting"))
            shown = "" if method == DEFAULT_METHOD else views.evidence(explanation) + views.shares(explanation)
            yield {self.result: views.check(deletions, explanation.shown_scale) + shown}

        yield from visit.while_current(result(visit.current()))


PANELS: list[type[Panel]] = [ComparePanel, WhatIfPanel, InsidePanel, CheckPanel]


def method_label(name: str) -> str:
    method = method_named(name)
    if name == DEFAULT_METHOD:
        return f"{method.title}, as above"
    return f"{method.title} (slow)" if method.slow else method.title


def file_details_panel(photo: gr.Image) -> None:
    """Add the panel of the uploaded file's details, which works without an analysis."""

    def details(path: str | None, is_open: bool) -> str:
        if not is_open:
            return ""
        try:
            return views.render("file", details=file_details(Photo(path))) if path else message("Add an image first.")
        except Exception as error:
            return error_message(error, "Reading the file's details")

    with gr.Accordion("File details", open=False) as accordion:
        result = gr.HTML(padding=False, elem_id="file")
    is_open = gr.State(False)
    accordion.collapse(lambda: False, None, is_open, **LATEST, **INSTANT)
    for event in accordion.expand(lambda: True, None, is_open, **LATEST, **INSTANT).then, photo.change:
        event(details, [photo, is_open], result, **LATEST, **IMAGES)
