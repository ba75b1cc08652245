"""The Analyse tab: a post goes in, the answer comes first, and the evidence follows."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import gradio as gr
from gradio.processing_utils import save_bytes_to_cache

from postlens import views
from postlens.analysis import analyse
from postlens.checks.date_words import post_date
from postlens.detectors.library import Library
from postlens.errors import PostlensError
from postlens.explain.explanation import explain
from postlens.explain.report import make_report
from postlens.post import Post
from postlens.teaching.showcase import showcase
from postlens.ui.analyse.fact_checks import FactChecksPanel, FeedJob
from postlens.ui.analyse.folds import CheckFold, CompareFold, InsideFold, WhatIfFold, file_fold
from postlens.ui.analyse.many import ManyPosts
from postlens.ui.analyse.screenshot import ScreenshotPanel
from postlens.ui.analyse.visit import Submission, Visit
from postlens.ui.components import Updates, as_toast, choices_html, download_on, loading_messages, message, photo_input
from postlens.ui.server.lanes import CAPTIONS, EXPLANATIONS, INSTANT, LATEST, SLOW, VERDICTS, WATCHING, queued_on
from postlens.ui.server.traffic import TRAFFIC
from postlens.ui.server.uploads import KEEP_SECONDS
from postlens.ui.server.zero_gpu import lend_for_caption

INVITATION = "Add a post's image, its text or both, then press Analyse. The answer will appear here."
MAX_TYPED = 1_000_000  # Far past the limit, so that a cut text is still refused, and within what a request may hold.
SHOW_ANSWER = """() => {
    window.postlensTyped = null;
    document.querySelector("#answer").scrollIntoView({behavior: "smooth", block: "start"});
}"""


class AnalyseTab:
    """Holds components only. What a visitor is looking at lives in the `visit` state of their own session.

    A handler passes work on to another lane by setting a state to the number of the visitor's turn.
    """

    id = "analyse"

    def __init__(self, app: gr.Blocks, tabs: gr.Tabs, library: Library, feed: FeedJob | None) -> None:
        self.tabs, self.library, self.visit = tabs, library, gr.State(Visit(), time_to_live=KEEP_SECONDS)
        self.open_folds = gr.State(set())  # It outlives a visit that expires.
        self.deferred, self.answered = gr.State(0), gr.State(0)
        with gr.Row():
            with gr.Column():
                hint = "Drop or paste an image or a screenshot, or click to choose one"
                self.photo = photo_input("photo", label="Image", height=220, placeholder=hint)
                self.text = gr.Textbox(
                    label="Text", lines=2, max_lines=8, max_length=MAX_TYPED, placeholder="What it says", elem_id="text"
                )
                self.date = gr.Textbox(
                    label="Posted on (optional)",
                    placeholder="Such as 2027-01-31",
                    max_lines=1,
                    max_length=100,
                    elem_id="date",
                )
                self.screenshot = ScreenshotPanel(self.visit, self.photo, self.text)
                self.model = gr.Dropdown(self.choices(), value=library.default, label="Model", filterable=False)
                button = gr.Button("Analyse", variant="primary", elem_id="analyse")
            with gr.Column():
                self.status = gr.HTML(visible=False, padding=False, elem_id="status")
                self.answer = choices_html(message(INVITATION), elem_id="answer")
                if feed:
                    FactChecksPanel(app, feed)
                examples = choices_html(views.render("examples", examples=showcase()))
        # Outside the hidden column, where a state would report a change at every update.
        dues = {fold: gr.State(0) for fold in (CompareFold, WhatIfFold, InsideFold, CheckFold)}
        with gr.Column(visible=False) as self.details:
            self.evidence = gr.HTML(padding=False, elem_id="evidence")
            self.signals = gr.HTML(padding=False, elem_id="signals")
            self.folds = [fold(library, self.visit, self.open_folds, due) for fold, due in dues.items()]
        with gr.Column(visible=False) as self.saving:
            download_on(gr.Button("Download a report", elem_id="report"), self.report, [self.visit], SLOW)
        file_fold(self.photo)
        ManyPosts(library, self.model)

        self.results = [
            self.answer,
            self.details,
            self.saving,
            self.evidence,
            self.signals,
            self.model,
            self.deferred,
            self.answered,
        ]
        self.results += [self.visit, *(part for fold in self.folds for part in (fold.result, fold.due))]
        app.load(self.watch_default, None, [self.status, self.model], show_progress="hidden", **WATCHING)
        self.deferred.change(self.answer_slowly, self.visit, self.results, **queued_on(self.answer), **CAPTIONS)
        self.answered.change(self.explain, self.visit, self.evidence, **queued_on(self.evidence), **EXPLANATIONS)
        self.analyse_on(button.click)
        self.analyse_on(self.text.submit)
        self.analyse_on(self.date.submit)
        self.analyse_on(self.answer.click(self.offered_model, None, self.model, **LATEST, **INSTANT).success)
        self.open_on(examples.click, self.chosen_example, [self.model])

    def analyse_on(self, event: Callable[..., Any]) -> None:
        inputs = [self.visit, self.open_folds, self.text, self.date, self.photo, self.model, *self.screenshot.edges]
        event(self.analyse, inputs, self.results, **queued_on(self.answer), **VERDICTS).then(None, js=SHOW_ANSWER)

    def open_on(self, click: Callable[..., Any], choose: Callable[[Any, str], tuple[Post, str]], state: Any) -> None:
        """On a click in a `choices_html`, bring this tab forward, and analyse the post and model that are chosen."""

        def fill_in(value: Any, clicked: gr.EventData) -> Updates:
            with as_toast():
                return self.filled_in(*choose(value, clicked.choice))

        self.fill_on(click, fill_in, state)

    def fill_on(self, event: Callable[..., Any], fill_in: Callable[..., Updates], inputs: Any = None) -> None:
        outputs = [self.tabs, self.photo, self.text, self.date, self.model]
        self.analyse_on(event(fill_in, inputs, outputs, **LATEST, **INSTANT).success)

    def filled_in(self, post: Post, model: str) -> Updates:
        name = f"photo{Path(post.photo.filename).suffix or '.jpg'}"  # A data set's names give labels away.
        path = save_bytes_to_cache(post.photo.read_bytes(), name, self.photo.GRADIO_CACHE)
        Path(path).touch()  # An earlier copy may be about to expire.
        fields = {self.photo: path, self.text: post.text, self.date: post.date or "", self.model: model}
        return {self.tabs: gr.Tabs(selected=self.id), **fields}

    def chosen_example(self, model: str, choice: str) -> tuple[Post, str]:
        return showcase()[int(choice)].post, model

    def offered_model(self, clicked: gr.EventData) -> str:
        return clicked.choice

    def choices(self) -> list[tuple[str, str]]:
        return [(self.label(name), name) for name in self.library.checkpoints]

    def label(self, name: str) -> str:
        megabytes = self.library.megabytes_to_download(name)
        download = f" (downloads {megabytes:,} MB)" if megabytes else ""
        return f"{self.library.checkpoints[name].title} · {name}{download}"

    def watch_default(self) -> Iterator[Updates]:
        try:
            for text, done in loading_messages(self.library, self.library.default):
                yield {self.status: gr.HTML(message(text, done=done), visible=True)}
            yield {self.status: gr.HTML(visible=False), self.model: gr.update(choices=self.choices())}
        except PostlensError as error:
            yield {self.status: gr.HTML(message(str(error), "error"), visible=True)}

    def analyse(
        self,
        visit: Visit,
        open_folds: set[str],
        text: str | None,
        date: str | None,
        path: str | None,
        name: str,
        *edges: float,
    ) -> Iterator[Updates]:
        visit.begin_turn(open_folds)
        yield from visit.while_current(self.starting(visit, text or "", (date or "").strip(), path, name, edges))

    def starting(
        self, visit: Visit, text: str, date: str, path: str | None, name: str, edges: Sequence[float]
    ) -> Iterator[Updates]:
        turn = visit.turn
        # Gradio lets a state expire only if it has been an output.
        cleared: Updates = {self.visit: visit, **{fold.result: "" for fold in self.folds}}
        hidden = {part: gr.Column(visible=False) for part in (self.details, self.saving)}
        yield cleared | hidden | {self.answer: message("Analysing…")}
        try:
            if not (text.strip() or path):
                raise PostlensError("Add a post's image or its text first.")
            if date:
                post_date(date)  # A slip is better put right now than reported among the findings.
            submission = Submission(self.screenshot.framed(visit, Post(text, path, date=date), path, edges), name)
            if self.library.is_quick(name):
                with TRAFFIC.verdict():
                    updates = self.answering(visit, turn, submission)
            else:
                visit.deferred, updates = submission, {self.deferred: turn}
            yield updates
        except PostlensError as error:
            yield {self.answer: message(str(error), "error")}

    def answer_slowly(self, visit: Visit) -> Iterator[Updates]:
        def updates(turn: int, submission: Submission) -> Iterator[Updates]:
            try:
                for news, done in loading_messages(self.library, submission.model):
                    yield {self.answer: message(news, done=done)}
                lend_for_caption(self.library.detector(submission.model), submission.post)
                yield self.answering(visit, turn, submission) | {self.model: gr.update(choices=self.choices())}
            except PostlensError as error:
                yield {self.answer: message(str(error), "error")}

        yield from visit.while_current(updates(visit.turn, visit.deferred) if visit.deferred else [gr.skip()])

    def answering(self, visit: Visit, turn: int, submission: Submission) -> Updates:
        detector = self.library.detector(submission.model)
        analysis = analyse(submission.post, detector)
        others = (
            [] if submission.post.missing_parts else self.library.better_readers(detector.name, submission.post.text)
        )
        offers = {each.name: self.label(each.name) for each in others}
        updates: Updates = {
            self.answer: views.answer(detector.checkpoint, analysis, offers),
            self.saving: gr.Column(visible=True),
        }
        if visit.turn != turn:
            return updates
        visit.submission, visit.has_verdict = submission, analysis.prediction.p_fake is not None
        if not visit.has_verdict:
            return updates
        return updates | {
            self.details: gr.Column(visible=True),
            self.evidence: message("Working out which words and regions mattered…"),
            self.signals: views.signals(detector.checkpoint, analysis.prediction),
            self.answered: turn,
            **{fold.due: turn for fold in self.folds if fold.title in visit.open_folds},
        }

    def explain(self, visit: Visit) -> Iterator[str]:
        def evidence(submission: Submission) -> Iterator[str]:
            TRAFFIC.give_way()
            yield views.evidence(explain(self.library.detector(submission.model), submission.post))

        yield from visit.while_current(evidence(visit.current()) if visit.has_verdict else [gr.skip()])

    def report(self, visit: Visit) -> tuple[str, bytes]:
        post, model = visit.current()
        detector = self.library.detector(model)
        contents = make_report(detector, explain(detector, post)) if visit.has_verdict else None
        return "postlens-report.html", views.report(detector.checkpoint, analyse(post, detector), contents).encode()
