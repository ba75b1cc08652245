"""The Evaluate tab. It opens on the stored predictions, which need neither a data set nor a loaded model."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from secrets import token_hex
from typing import Any, NamedTuple

import gradio as gr

from postlens.app.analyse.tab import AnalyseTab
from postlens.app.evaluate.figures import MetricsPanel
from postlens.app.evaluate.papers import Papers
from postlens.app.events import Result, Updates, hidden_text, scroll_to
from postlens.app.inputs import Switch, file_input, model_choices
from postlens.app.library import Library
from postlens.app.messages import error_message, message
from postlens.app.server.queue import INSTANT, LATEST, TABLE_JOBS
from postlens.data import read_upload
from postlens.data.dataset import Dataset
from postlens.data.table import MAX_UPLOADED_POSTS, AmbiguousLabel
from postlens.detectors.checkpoint import Checkpoint
from postlens.errors import PostlensError, user_message
from postlens.evaluation.scores import score_dataset, stored_scores, with_posts
from postlens.evaluation.wording import held_out_posts, parts_by_source
from postlens.render.views import evaluation as tables

MODELS, CLAIMS = "How good is a model?", "The papers' claims, retested"
OWN = "Yours: "  # prefix that marks a visitor's data in the list of sources
NO_MODEL = ("Nothing", "")
ABOUT = f"A table with the columns text, image and label, of up to {MAX_UPLOADED_POSTS} posts, and a zip of its images."


class OwnData:
    """The panel that picks new posts to score: a visitor's table, or the data set that the app was started with."""

    def __init__(
        self, given: Dataset | None, state: gr.State, use: Callable[[Any, Dataset], Updates], outputs: list[Any]
    ) -> None:
        """`use` takes the value of `state` and the posts, and returns updates of `outputs`."""
        self.use = use
        gr.HTML(message(ABOUT), padding=False)
        with gr.Row():
            table = file_input("Table (CSV, TSV, JSON Lines or xlsx)", "own-table")
            images = file_input("Images (zip)", "own-images")
        self.result = Result("own", [table, images])
        with self.result.part():
            self.status = gr.HTML(padding=False, elem_id="own-status")
        self.fake_label = gr.Radio(label="Which label means fake?", visible=False)
        table.change(lambda: gr.update(value=None, visible=False), None, self.fake_label, **LATEST, **INSTANT)
        gr.on(
            [gr.Button("Score my table", variant="primary").click, self.fake_label.input],
            self.read,
            outputs=[*outputs, self.status, self.fake_label, self.result.source],
            **self.result.event_args(state, self.fake_label),
            show_progress_on=table,
            **TABLE_JOBS,
        )
        if given:
            button = gr.Button(f"Score {given.source.name}, which the app was started with")
            button.click(lambda state: use(state, given), state, outputs, **LATEST, **INSTANT)

    def read(self, state: Any, fake_label: str | None, stamp: str, table: str | None, images: str | None) -> Updates:
        try:
            if not table:
                raise PostlensError("Add a table first.")
            dataset = read_upload(Path(table), Path(images) if images else None, fake_label or "")
            updates = self.use(state, dataset) | {self.status: ""}
        except AmbiguousLabel as error:
            choices = [(f"{choice} means fake", choice) for choice in error.choices]
            updates = {
                self.status: message(f"{error.fault}."),
                self.fake_label: gr.update(choices=choices, visible=True),
            }
        except Exception as error:
            updates = {self.status: error_message(error, "Reading the table")}
        return updates | {self.result.source: stamp}


class Choice(NamedTuple):
    first: str
    second: str
    source: str
    split: str


@dataclass
class EvaluateState:
    """One visitor's state. Handlers share the object, so a slow one can see that its metrics are no longer wanted."""

    own: Dataset | None = None
    wanted: Choice | None = None


class EvaluateTab:
    def __init__(
        self, tab: gr.Tab, library: Library, dataset: Dataset | None, analyse: AnalyseTab, results: Path | None
    ) -> None:
        """`results` is a folder from `postlens reproduce`. If given, it is what the user came for, so it goes first."""
        self.library, self.dataset = library, dataset
        switch = Switch("What to evaluate", [CLAIMS, MODELS] if results else [MODELS, CLAIMS])
        with switch.panel(MODELS):
            self.lay_out_models(tab, analyse)
        with switch.panel(CLAIMS):
            Papers(tab.select if results else switch.choice.change, results, dataset)

    def lay_out_models(self, tab: gr.Tab, analyse: AnalyseTab) -> None:
        state = gr.State(EvaluateState())
        self.trigger = hidden_text()  # Changing it starts `score`, in another concurrency group.
        with gr.Row(elem_id="choices"):
            names, narrow = model_choices(self.library), dict[str, Any](filterable=False, min_width=230)
            self.first = gr.Dropdown(names, value=self.library.default, label="Model to evaluate", **narrow)
            self.second = gr.Dropdown([NO_MODEL, *names], value="", label="Compare with", **narrow)
            self.source = gr.Dropdown(self.sources(), value=self.first_source(), label="Posts", **narrow)
            split = gr.Radio(["test", "validation"], value="test", label="Split", min_width=230)
        self.status = gr.HTML(padding=False, elem_id="scored")
        with gr.Column(min_width=0) as self.shown:
            self.metrics = MetricsPanel(analyse)
        with gr.Accordion("How often does each check warn?", open=False):
            gr.HTML(tables.warnings(), padding=False, elem_id="warnings")
        with gr.Accordion("Your own data", open=False):
            OwnData(self.dataset, state, self.use, [self.source, self.trigger, self.status, self.shown])

        choices: list[Any] = [self.first, self.second, self.source, split]
        inputs = [state, self.metrics.threshold, self.metrics.chart_title, *choices]
        outputs = [*self.metrics.parts, self.status, self.shown, self.source, self.trigger]
        tab.select(self.offer, state, [self.first, self.second, self.source], **LATEST, **INSTANT)
        changes = [tab.select, *(control.change for control in choices)]
        gr.on(changes, self.choose, inputs, outputs, **LATEST, **INSTANT)
        self.trigger.change(**scroll_to("#choices"))
        scoring = dict[str, Any](show_progress_on=self.status, trigger_mode="always_last", **TABLE_JOBS)
        self.trigger.change(self.score, inputs, outputs, **scoring)

    def offer(self, state: EvaluateState) -> Updates:
        """List what the library has now, since checkpoints can be added while the app runs."""
        names = model_choices(self.library)
        return {
            self.first: gr.update(choices=names),
            self.second: gr.update(choices=[NO_MODEL, *names]),
            self.source: gr.update(choices=self.sources(state.own)),
        }

    def sources(self, own: Dataset | None = None) -> list[str]:
        stored = {name for checkpoint in list(self.library.checkpoints.values()) for name in sources_of(checkpoint)}
        return [*([OWN + own.source.name] if own else []), *sorted(stored)]

    def first_source(self) -> str:
        sources = sources_of(self.library.checkpoints[self.library.default])
        return self.dataset.source.name if self.dataset and self.dataset.source.name in sources else max(sources)

    def use(self, state: EvaluateState, dataset: Dataset) -> Updates:
        """Add a visitor's data set to the list of sources, select it, and start scoring it."""
        state.own, name = dataset, OWN + dataset.source.name
        state.wanted = state.wanted and state.wanted._replace(source=name)
        return self.start_scoring() | {self.source: gr.update(choices=self.sources(dataset), value=name)}

    def start_scoring(self) -> Updates:
        return {self.trigger: token_hex(), self.status: message("Scoring…"), self.shown: gr.update(visible=False)}

    def choose(self, state: EvaluateState, threshold: float | None, chart: str | None, *chosen: str) -> Any:
        if (choice := Choice(*chosen)) == state.wanted:
            return gr.skip()
        state.wanted = choice
        if choice.source.startswith(OWN):
            return self.start_scoring()
        # Fall back to a source for which both checkpoints store predictions, or else to one of the first checkpoint.
        checkpoints = [self.library.checkpoints[name] for name in choice[:2] if name]
        sources = [sources_of(checkpoint) for checkpoint in checkpoints]
        possible = set.intersection(*sources) or sources[0]
        source = choice.source if choice.source in possible else max(possible)
        state.wanted = choice._replace(source=source)
        if lacking := [each for each in checkpoints if choice.split not in set(each.predictions.split)]:
            return self.failed(f"{lacking[0].nickname} has no {choice.split} posts; choose the other split.")
        stored = {
            each.name: with_posts(stored_scores(each, choice.split, source), self.dataset) for each in checkpoints
        }
        moved = message(f"These are the posts of {source}: a model is scored here only on the data that it comes with.")
        return self.metrics.show(stored, threshold, chart) | {
            self.source: source,
            self.status: "" if source == choice.source else moved,
            self.shown: gr.update(visible=True),
        }

    def score(
        self,
        state: EvaluateState,
        threshold: float | None,
        chart: str | None,
        first: str,
        second: str,
        source: str,
        split: str,
        progress: gr.Progress = gr.Progress(),
    ) -> Any:
        choice, dataset = Choice(first, second, source, split), state.own
        if not (dataset and source.startswith(OWN)):
            return gr.skip()

        def is_wanted() -> bool:
            return state.wanted == choice and state.own is dataset

        def report_progress(done: float) -> None:
            if not is_wanted():  # Stop early, since other requests wait for this concurrency group.
                raise PostlensError("The choice has changed.")
            progress(done)

        try:
            detectors = [self.library.detector(name) for name in dict.fromkeys(choice[:2]) if name]
            scored = {detector.name: score_dataset(detector, dataset, split, report_progress) for detector in detectors}
            status = message(tables.what_was_scored(dataset, scored[first]))
            updates = self.metrics.show(scored, threshold, chart) | {
                self.status: status,
                self.shown: gr.update(visible=True),
            }
        except Exception as error:
            updates = self.failed(user_message(error, "Scoring the table"))
        return updates if is_wanted() else gr.skip()

    def failed(self, sentence: str) -> Updates:
        return {self.status: message(sentence, "error"), self.shown: gr.update(visible=False)}


def sources_of(checkpoint: Checkpoint) -> set[str]:
    """The sources of a checkpoint's held-out posts. Sources used only to train and validate it are left out."""
    return set(parts_by_source(checkpoint, held_out_posts(checkpoint)))
