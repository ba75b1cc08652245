"""The Analyse tab's handlers. A post goes through one chain of events: `answer`, `explain`, then `fill_panel`."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import gradio as gr

from postlens.analysis import Analysis, analyse
from postlens.app.analyse.examples import showcase
from postlens.app.analyse.fact_checks import FeedJob
from postlens.app.analyse.layout import WHY, AnswerArea, Form
from postlens.app.analyse.many import ManyPosts
from postlens.app.analyse.visit import Submission, Visit
from postlens.app.cases.casebook import Case
from postlens.app.events import Updates, download_on, in_browser, keep_over_reloads, scroll_to
from postlens.app.inputs import choices_html, model_choices, model_label
from postlens.app.library import Library
from postlens.app.messages import as_toast, error_message, loading_messages, message
from postlens.app.server.queue import (
    BATCHER,
    CAPTIONING,
    CAPTIONS,
    DECODING,
    EXPLANATIONS,
    INSTANT,
    LATEST,
    LOAD_STATUS,
    LOOK_AHEAD,
    OVERLAPPING,
    PRIORITY_GATE,
    SLOW,
    VERDICTS,
    queued_on,
)
from postlens.app.server.requests import KEEP_SECONDS
from postlens.detectors.checkpoint import DEFAULT
from postlens.explain.explanation import explain
from postlens.explain.report import make_report
from postlens.post import Post
from postlens.render import views

NO_ANSWER = "The server did not answer: it may be busy, or out of reach. Press Analyse to try again."


class AnalyseTab:
    """Holds components only. What a visitor is looking at lives in the `visit` state of their own session."""

    id = "analyse"

    def __init__(
        self,
        app: gr.Blocks,
        tabs: gr.Tabs,
        library: Library,
        feed: FeedJob | None,
        case_of: Callable[[Post], Case | None],
        can_add_models: bool,
    ) -> None:
        self.tabs, self.library, self.case_of = tabs, library, case_of
        self.visit = gr.State(Visit(), time_to_live=KEEP_SECONDS)
        with gr.Column(elem_id="desk"):
            self.form = form = Form(library, can_add_models)
            examples = choices_html(views.render("examples", examples=showcase()), elem_id="examples")
            with gr.Column(elem_id="outcome", min_width=0):
                self.area = area = AnswerArea(library, self.visit, form, feed)
        ManyPosts(app, library, form.model)

        restored = keep_over_reloads(app, "post", [form.text, form.date, form.photo, form.model])
        for event in restored.then, form.photo.change, form.button.click:
            event(None, form.photo, form.photo_lost, js="(photo) => postlens.showIf(postlens.lacksPhoto(photo))")
        form.photo.clear(None, js="() => postlens.expectPhoto(false)")
        form.photo.upload(None, form.date, form.date, js="(date) => (date === postlens.filled.date ? '' : date)")
        form.photo.upload(self.look_ahead, [form.photo, form.model], **LATEST, **LOOK_AHEAD)
        app.load(self.watch_default, None, [area.status, form.model], show_progress="hidden", **LOAD_STATUS)
        for event in restored.then, form.model.change:
            event(self.about_model, form.model, form.about_model, **LATEST, **INSTANT)
        picked = form.model.input(self.about_model, form.model, form.about_model, **LATEST, **INSTANT)
        picked.success(
            None, form.about_model, js="(about) => about.includes('data-download') || postlens.analyseAgain()"
        )

        for event in form.button.click, form.text.submit, form.date.submit:
            self.analyse_on(event)
        for offering in area.verdict, area.evidence:
            self.analyse_on(offering.click(self.offered_model, None, form.model, **LATEST, **INSTANT).success)
        self.open_on(examples.click, lambda model, choice: (showcase()[int(choice)].post, model), form.model)
        self.fill_panel_on(area.switch.choice.change)
        download_on(area.report, self.report, [self.visit], SLOW)

    def analyse_on(self, event: Callable[..., Any]) -> None:
        form, area = self.form, self.area
        event(None, form.photo, js="(photo) => { postlens.analysedPhoto = photo?.path; postlens.reveal('#outcome') }")
        # The browser clears the old answer by itself, since the server may have a queue.
        event(**in_browser({part: {"value": value} for part, value in area.waiting.items()}))
        answered = event(
            self.answer,
            outputs=[self.visit, form.about_model, *area.parts],
            **area.result.event_args(self.visit),
            **queued_on(area.findings) | OVERLAPPING,
            **VERDICTS,
        )
        answered.failure(**in_browser({area.findings: {"value": message(NO_ANSWER, "error")}}))
        answered.success(**scroll_to("#outcome"))
        explained = answered.success(
            self.explain, self.visit, [area.evidence, area.why], **queued_on(area.evidence), **EXPLANATIONS
        )
        self.fill_panel_on(explained.then)

    def fill_panel_on(self, event: Callable[..., Any]) -> None:
        inputs = [self.visit, self.area.switch.choice]
        event(self.fill_panel, inputs, self.area.panel_parts, **LATEST | OVERLAPPING, **CAPTIONS)

    def open_on(self, click: Callable[..., Any], choose: Callable[[Any, str], tuple[Post, str]], state: Any) -> None:
        """On a click in a `choices_html`, bring this tab forward, and analyse the post and model that are chosen."""

        def fill_in(value: Any, clicked: gr.EventData) -> Updates:
            return self.filled_in(choose, value, clicked.choice)

        self.fill_on(click, fill_in, state)

    def fill_on(self, event: Callable[..., Any], fill_in: Callable[..., Updates], inputs: Any) -> None:
        form = self.form
        filled = event(fill_in, inputs, [self.tabs, form.photo, form.text, form.date, form.model], **LATEST, **INSTANT)
        filled.success(None, [form.text, form.date], js="(text, date) => { postlens.filled = { text, date } }")
        self.analyse_on(filled.success)

    def filled_in(self, choose: Callable[[Any, str], tuple[Post, str]], value: Any, choice: str) -> Updates:
        with as_toast():
            return {self.tabs: gr.update(selected=self.id), **self.form.filled_in(*choose(value, choice))}

    def offered_model(self, clicked: gr.EventData) -> str:
        return clicked.choice

    def about_model(self, name: str) -> str:
        checkpoint = self.library.checkpoints.get(name)
        megabytes = checkpoint and self.library.megabytes_to_download(name)
        return views.render("model", checkpoint=checkpoint, megabytes=megabytes)

    def watch_default(self) -> Iterator[Updates]:
        status = self.area.status
        yield {self.form.model: gr.update(choices=model_choices(self.library))}
        try:
            for text, done in loading_messages(self.library, self.library.default):
                yield {status: gr.update(value=message(text, done=done), visible=True)}
            yield {status: gr.update(visible=False)}
        except Exception as error:
            yield {status: gr.update(value=error_message(error, "Loading the model"), visible=True)}

    def look_ahead(self, path: str | None, model: str) -> None:
        """Encode an upload and look it up while its visitor is still typing, so that the answer finds both cached."""
        with suppress(Exception):  # The answer meets the same fault, and reports it.
            if (detector := self.library.loaded(model)) and not detector.model.captioner:
                with DECODING:
                    post = Post("blank", path)
                BATCHER.analyse(post, detector, self.library.lookups)

    def answer(self, visit: Visit, stamp: str, model: str, *values: Any) -> Iterator[Updates]:
        area = self.area

        def updates() -> Iterator[Updates]:
            # Gradio lets a state expire only if it has been an output.
            yield area.waiting | {self.visit: visit, area.result.source: stamp}
            try:
                with DECODING:
                    post = self.form.post(*values)
                for text, done in loading_messages(self.library, model):
                    yield {area.findings: message(text, done=done)}
                analysis = self.analysis_of(post, model)
                submission = Submission(post, model, has_score=analysis.prediction.p_fake is not None)
                if visit.stamp == stamp:
                    visit.submission = submission
                yield self.showing(submission, analysis) | {area.result.source: stamp}
            except Exception as error:
                yield {area.findings: error_message(error, "The analysis of this post")}

        visit.stamp, visit.submission = stamp, None
        yield from visit.while_current(updates())

    def analysis_of(self, post: Post, model: str) -> Analysis:
        detector = self.library.detector(model)
        if detector.model.captioner:  # A caption takes seconds, which the batcher's other posts must not wait for.
            with CAPTIONING:
                return analyse(post, detector, self.library.lookups)
        with PRIORITY_GATE.verdict():
            return BATCHER.analyse(post, detector, self.library.lookups)

    def showing(self, submission: Submission, analysis: Analysis) -> Updates:
        area, post, model, prediction = self.area, submission.post, submission.model, analysis.prediction
        checkpoint, case = self.library.checkpoints[model], self.case_of(post)
        others = self.library.models_for_language(model, post.text) if submission.has_score else []
        offers = {other.name: model_label(self.library, other.name) for other in others}
        updates: Updates = {
            self.form.about_model: self.about_model(model),
            area.findings: views.findings(analysis, case),
            area.verdict: views.verdict(checkpoint, prediction, offers, labelled=bool(case and case.label)),
            area.steps: views.next_steps(analysis, area.fact_checks.offers(self.library) if area.fact_checks else {}),
        }
        if submission.has_score:
            updates[area.evidence] = message("Working out which words and regions mattered…", "waiting")
            updates[area.signals] = views.signals(checkpoint, prediction)
            for panel in area.panels.values():
                updates |= panel.reset(post)
        return updates

    def explain(self, visit: Visit) -> Iterator[Updates]:
        def updates() -> Iterator[Updates]:
            if submission := visit.claim(WHY):
                PRIORITY_GATE.yield_to_verdicts()
                try:
                    explanation = explain(self.library.detector(submission.model), submission.post)
                    offer, why = DEFAULT if DEFAULT in self.library.checkpoints else "", views.shares(explanation)
                    for evidence in views.evidence_in_steps(explanation, offer):
                        yield {self.area.evidence: evidence, self.area.why: why}
                except Exception as error:
                    yield {self.area.evidence: error_message(error, "The explanation of this post")}

        yield from visit.while_current(updates())

    def fill_panel(self, visit: Visit, title: str) -> Iterator[Updates]:
        submission = visit.claim(title) if title in self.area.panels else None
        yield from visit.while_current(self.area.panels[title].fill(submission) if submission else [])

    def report(self, visit: Visit) -> tuple[str, bytes]:
        submission = visit.current()
        post, detector = submission.post, self.library.detector(submission.model)
        contents = make_report(detector, explain(detector, post), submission.what_ifs) if submission.has_score else None
        analysis = analyse(post, detector, self.library.lookups)
        return "postlens-report.html", views.report(detector.checkpoint, analysis, contents).encode()
