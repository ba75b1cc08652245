"""The Analyse tab: a post goes in, the answer comes first, and the evidence follows."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import gradio as gr

from postlens.analysis import analyse
from postlens.app.analyse.examples import showcase
from postlens.app.analyse.fact_checks import FactChecksPanel, FeedJob
from postlens.app.analyse.form import Form
from postlens.app.analyse.many import ManyPosts
from postlens.app.analyse.panels import PANELS
from postlens.app.analyse.visit import Submission, Visit
from postlens.app.cases.casebook import Case
from postlens.app.events import Result, Updates, download_on, in_browser, keep_over_reloads, scroll_to
from postlens.app.inputs import Switch, choices_html, model_label
from postlens.app.library import Library
from postlens.app.messages import as_toast, error_message, loading_messages, message
from postlens.app.server.queue import (
    BATCHER,
    CAPTIONS,
    DECODING,
    EXPLANATIONS,
    INSTANT,
    LATEST,
    LOAD_STATUS,
    PRIORITY_GATE,
    SLOW,
    VERDICTS,
    queued_on,
)
from postlens.app.server.requests import KEEP_SECONDS
from postlens.explain.explanation import explain
from postlens.explain.report import make_report
from postlens.post import Post
from postlens.render import views

CHANGED = "The post or the model has changed. Press Analyse for a new answer."
NO_ANSWER = "The server did not answer: it may be busy, or out of reach. Press Analyse to try again."
WHY = "Why this score"


class AnalyseTab:
    """Holds components only. What a visitor is looking at lives in the `visit` state of their own session.

    A handler passes work on to another concurrency group by setting a `gr.State` to `Visit.turn`.
    """

    id = "analyse"

    def __init__(
        self,
        app: gr.Blocks,
        tabs: gr.Tabs,
        library: Library,
        feed: FeedJob | None,
        case_of: Callable[[Post], Case | None],
    ) -> None:
        self.tabs, self.library, self.case_of = tabs, library, case_of
        self.visit = gr.State(Visit(), time_to_live=KEEP_SECONDS)
        # Created outside the hidden columns, inside which a state would report a change at every update.
        self.deferred, self.answered, triggers = gr.State(0), gr.State(0), [gr.State(0) for _ in PANELS]
        with gr.Column(elem_id="desk"):
            with gr.Column(elem_id="post", min_width=0):
                self.form = Form(library, self.visit)
            examples = choices_html(views.render("examples", examples=showcase()), elem_id="examples")
            with gr.Column(elem_id="outcome", min_width=0):
                self.lay_out_answer(app, feed, triggers)
        ManyPosts(app, library, self.form.model)

        form, status = self.form, self.status
        self.outputs = [self.visit, self.result.source, form.model, form.picker, self.deferred, self.answered]
        self.outputs += [self.findings, self.verdict, self.evidence, self.steps, self.why, self.signals]
        self.outputs += [self.card, self.details, self.saving, *triggers]
        self.outputs += [part for panel in self.panels for part in panel.blank]
        keep_over_reloads(app, "post", [form.text, form.date])
        app.load(self.watch_default, None, [status, form.model], show_progress="hidden", **LOAD_STATUS)
        self.deferred.change(self.answer_slowly, self.visit, self.outputs, **queued_on(self.findings), **CAPTIONS)
        explained = [self.evidence, self.why]
        self.answered.change(self.explain, self.visit, explained, **queued_on(self.evidence), **EXPLANATIONS)
        self.switch.choice.change(self.look_at, [self.visit, self.switch.choice], triggers, **LATEST, **INSTANT)
        for event in form.button.click, form.text.submit, form.date.submit, form.screenshot.read_too_late.change:
            self.analyse_on(event)
        for offering in self.verdict, *(panel.result for panel in self.panels if panel.offers_a_model):
            self.analyse_on(offering.click(self.offered_model, None, form.model, **LATEST, **INSTANT).success)
        self.open_on(examples.click, self.chosen_example, [form.model])

    def lay_out_answer(self, app: gr.Blocks, feed: FeedJob | None, triggers: Sequence[gr.State]) -> None:
        self.result = Result("answer", self.form.inputs)
        self.status = gr.HTML(visible=False, padding=False, elem_id="status")
        self.result.notice(CHANGED)
        with self.result.part(elem_id="answer"):
            self.findings = gr.HTML(padding=False, elem_id="findings")
            with gr.Column(visible=False, elem_id="detector", min_width=0) as self.card:
                self.verdict = choices_html()
                self.evidence = gr.HTML(padding=False, elem_id="evidence")
        with self.result.part():
            self.steps = gr.HTML(padding=False)
        if feed:
            FactChecksPanel(app, feed)
        with self.result.part():
            with gr.Column(visible=False, min_width=0) as self.details:
                self.switch = Switch("More on this verdict", [WHY, *(panel.title for panel in PANELS)])
                with self.switch.panel(WHY):
                    self.why = gr.HTML(padding=False, elem_id="why")
                    self.signals = gr.HTML(padding=False, elem_id="signals")
                self.panels = []
                for panel_class, trigger in zip(PANELS, triggers, strict=True):
                    with self.switch.panel(panel_class.title):
                        self.panels.append(panel_class(self.library, self.visit, trigger))
            with gr.Column(visible=False, min_width=0) as self.saving:
                download_on(
                    gr.Button("Download a report", size="md", elem_id="report"), self.report, [self.visit], SLOW
                )

    def analyse_on(self, event: Callable[..., Any]) -> None:
        # The browser clears the old answer by itself, since the server may have a queue.
        cleared: Updates = {
            self.findings: {"value": message("Analysing…", "waiting")},
            self.form.picker: {"open": False},
        }
        cleared |= {part: {"value": ""} for part in (self.result.source, self.steps)}
        cleared |= {part: {"visible": False} for part in (self.card, self.details, self.saving)}
        event(None, js="() => { postlens.typed = null; postlens.reveal('#outcome') }")
        event(**in_browser(cleared))
        event_args = self.result.event_args(self.visit, self.switch.choice)
        answered = event(self.analyse, outputs=self.outputs, **event_args, **queued_on(self.findings), **VERDICTS)
        answered.success(**scroll_to("#outcome"))
        answered.failure(**in_browser({self.findings: {"value": message(NO_ANSWER, "error")}}))

    def open_on(self, click: Callable[..., Any], choose: Callable[[Any, str], tuple[Post, str]], state: Any) -> None:
        """On a click in a `choices_html`, bring this tab forward, and analyse the post and model that are chosen."""

        def fill_in(value: Any, clicked: gr.EventData) -> Updates:
            with as_toast():
                return self.filled_in(*choose(value, clicked.choice))

        self.fill_on(click, fill_in, state)

    def fill_on(self, event: Callable[..., Any], fill_in: Callable[..., Updates], inputs: Any = None) -> None:
        outputs = [self.tabs, self.form.photo, self.form.text, self.form.date, self.form.model]
        filled = event(fill_in, inputs, outputs, **LATEST, **INSTANT)
        # Remember the filled-in date, so that the form clears it when another photo is uploaded.
        filled.success(None, self.form.date, js="(date) => { postlens.filledDate = date }")
        self.analyse_on(filled.success)

    def filled_in(self, post: Post, model: str) -> Updates:
        return {self.tabs: gr.update(selected=self.id), **self.form.filled_in(post, model)}

    def chosen_example(self, model: str, choice: str) -> tuple[Post, str]:
        return showcase()[int(choice)].post, model

    def offered_model(self, clicked: gr.EventData) -> str:
        return clicked.choice

    def watch_default(self) -> Iterator[Updates]:
        try:
            for text, done in loading_messages(self.library, self.library.default):
                yield {self.status: gr.update(value=message(text, done=done), visible=True)}
            yield {self.status: gr.update(visible=False), self.form.model: gr.update(choices=self.form.models())}
        except Exception as error:
            yield {self.status: gr.update(value=error_message(error, "Loading the model"), visible=True)}

    def analyse(self, visit: Visit, view: str, stamp: str, *values: Any) -> Iterator[Updates]:
        visit.begin_turn(view, stamp)
        yield from visit.while_current(self.starting(visit, values))

    def starting(self, visit: Visit, values: Sequence[Any]) -> Iterator[Updates]:
        turn = visit.turn
        # Gradio lets a state expire only if it has been an output.
        cleared: Updates = {self.visit: visit, self.result.source: visit.stamp}
        cleared |= dict.fromkeys([self.verdict, self.evidence, self.steps, self.why], "")
        cleared |= {part: blank for panel in self.panels for part, blank in panel.blank.items()}
        hidden = {part: gr.update(visible=False) for part in (self.card, self.details, self.saving)}
        yield cleared | hidden | {self.findings: message("Analysing…", "waiting")}
        try:
            with DECODING:
                visit.asked = submission = self.form.submission(*values)
            updates: Updates = {self.form.picker: self.form.retitled(submission.model)}
            if self.library.is_quick(submission.model):
                with PRIORITY_GATE.verdict():
                    updates |= self.answering(visit, turn, submission)
                yield updates
            else:
                yield updates | {self.deferred: turn}
        except Exception as error:
            yield {self.findings: error_message(error, "The analysis of this post")}

    def answer_slowly(self, visit: Visit) -> Iterator[Updates]:
        def updates(turn: int, submission: Submission) -> Iterator[Updates]:
            try:
                for text, done in loading_messages(self.library, submission.model):
                    yield {self.findings: message(text, done=done)}
                yield self.answering(visit, turn, submission) | {self.form.model: gr.update(choices=self.form.models())}
            except Exception as error:
                yield {self.findings: error_message(error, "The analysis of this post")}

        waiting = None if visit.submission else visit.asked
        yield from visit.while_current(updates(visit.turn, waiting) if waiting else [gr.skip()])

    def answering(self, visit: Visit, turn: int, submission: Submission) -> Updates:
        post, detector = submission.post, self.library.detector(submission.model)
        # Captioning takes seconds, so such a model bypasses the batcher, whose other posts must not wait.
        analysis = (analyse if detector.model.captioner else BATCHER.analyse)(post, detector, self.library.lookups)
        others = [] if post.missing_parts else self.library.models_for_language(detector.name, post.text)
        offers = {other.name: model_label(self.library, other.name) for other in others}
        case = self.case_of(post)
        updates: Updates = {
            self.result.source: visit.stamp,
            self.findings: views.findings(analysis, case),
            self.card: gr.update(visible=True),
            self.verdict: views.verdict(detector.checkpoint, analysis.prediction, offers, bool(case and case.label)),
            self.steps: views.next_steps(analysis),
            self.saving: gr.update(visible=True),
        }
        if visit.turn != turn:
            return updates
        visit.submission, visit.has_verdict = submission, analysis.prediction.p_fake is not None
        if not visit.has_verdict:
            return updates
        return updates | {
            self.details: gr.update(visible=True),
            self.evidence: message("Working out which words and regions mattered…", "waiting"),
            self.signals: views.signals(detector.checkpoint, analysis.prediction),
            self.answered: turn,
            **{panel.trigger: turn for panel in self.panels if panel.title == visit.view},
        }

    def look_at(self, visit: Visit, view: str) -> Any:
        visit.view = view
        return {
            panel.trigger: visit.turn for panel in self.panels if panel.title == view and visit.has_verdict
        } or gr.skip()

    def explain(self, visit: Visit) -> Iterator[Updates]:
        def evidence(submission: Submission) -> Iterator[Updates]:
            PRIORITY_GATE.yield_to_verdicts()
            try:
                explanation = explain(self.library.detector(submission.model), submission.post)
                yield {self.evidence: views.evidence(explanation), self.why: views.shares(explanation)}
            except Exception as error:
                yield {self.evidence: error_message(error, "The explanation of this post")}

        yield from visit.while_current(evidence(visit.current()) if visit.has_verdict else [gr.skip()])

    def report(self, visit: Visit) -> tuple[str, bytes]:
        post, model = visit.current()
        detector = self.library.detector(model)
        contents = make_report(detector, explain(detector, post), visit.what_ifs) if visit.has_verdict else None
        analysis = analyse(post, detector, self.library.lookups)
        return "postlens-report.html", views.report(detector.checkpoint, analysis, contents).encode()
