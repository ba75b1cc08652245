"""The Evaluate tab.

The part of the Evaluate tab that reads posts to score afresh: a visitor's table, or the data given to the app.

The Evaluate tab. It opens on the stored predictions, and needs no data set and no model for them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from secrets import token_hex
from typing import Any, NamedTuple

import gradio as gr

from postlens.app.analyse.tab import AnalyseTab
from postlens.app.evaluate.figures import Figures
from postlens.app.evaluate.papers import Papers
from postlens.app.events import Result, Updates, revealing
from postlens.app.inputs import file_input, hidden_text, model_choices
from postlens.app.library import Library
from postlens.app.messages import error_message, message
from postlens.app.server.queue import BATCHES, INSTANT, LATEST
from postlens.data import read_upload
from postlens.data.dataset import Dataset, Split
from postlens.data.table import MAX_UPLOADED_POSTS, AmbiguousLabel
from postlens.detectors.checkpoint import Checkpoint
from postlens.errors import PostlensError, sentence_for
from postlens.evaluation.scores import ALL, score_dataset, stored_scores, with_posts
from postlens.evaluation.wording import held_out_posts, parts_by_source
from postlens.render.views import evaluation as tables

ABOUT = f"A table with the columns text, image and label, of up to {MAX_UPLOADED_POSTS} posts, and a zip of its images."


class OwnData:
    def __init__(
        self, given: Dataset | None, desk: gr.State, use: Callable[[Any, Dataset], Updates], outputs: list[Any]
    ) -> None:
        """`use` takes the value of `desk` and the posts, and returns updates of `outputs`."""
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
            **self.result.asking(desk, self.fake_label),
            show_progress_on=table,
            **BATCHES,
        )
        if given:
            button = gr.Button(f"Score {given.source.name}, which the app was started with")
            button.click(lambda desk: use(desk, given), desk, outputs, **LATEST, **INSTANT)

    def read(self, desk: Any, fake_label: str | None, stamp: str, table: str | None, images: str | None) -> Updates:
        try:
            if not table:
                raise PostlensError("Add a table first.")
            dataset = read_upload(Path(table), Path(images) if images else None, fake_label or "")
            updates = self.use(desk, dataset) | {self.status: ""}
        except AmbiguousLabel as error:
            choices = [(f"{choice} means fake", choice) for choice in error.choices]
            updates = {
                self.status: message(f"{error.fault}."),
                self.fake_label: gr.update(choices=choices, visible=True),
            }
        except Exception as error:
            updates = {self.status: error_message(error, "Reading the table")}
        return updates | {self.result.source: stamp}


OWN = "Yours: "


class Choice(NamedTuple):
    first: str
    second: str
    source: str
    split: str


@dataclass
class Desk:
    """One visitor's. Handlers share the object, so a slow one can see that its figures are no longer wanted."""

    own: Dataset | None = None
    wanted: Choice | None = None


class EvaluateTab:
    def __init__(
        self, tab: gr.Tab, library: Library, dataset: Dataset | None, analyse: AnalyseTab, results: Path | None
    ) -> None:
        """`results` is a folder from `postlens reproduce`. Whoever gives one comes for it, so it goes first."""
        self.library, self.dataset, desk = library, dataset, gr.State(Desk())
        self.sources = sorted({name for each in library.checkpoints.values() for name in sources_of(each)})
        self.due = hidden_text()  # It changes when there are posts to score, in another lane.
        if results:
            Papers(tab, results, dataset)
        with gr.Row(elem_id="choices"):
            names, narrow = model_choices(library), dict[str, Any](filterable=False, min_width=230)
            first = gr.Dropdown(names, value=library.default, label="Model to evaluate", **narrow)
            second = gr.Dropdown([("Nothing", ""), *names], value="", label="Compare with", **narrow)
            self.source = gr.Dropdown(self.sources, value=self.first_source(), label="Posts", **narrow)
            split = gr.Radio(["test", "validation"], value="test", label="Split", min_width=230)
        self.status = gr.HTML(padding=False, elem_id="scored")
        with gr.Column(min_width=0) as self.shown:
            self.figures = Figures(library, analyse)
        with gr.Accordion("How often does each check warn?", open=False):
            gr.HTML(tables.warnings(), padding=False, elem_id="warnings")
        if not results:
            Papers(tab, None, dataset)
        with gr.Accordion("Your own data", open=False):
            OwnData(dataset, desk, self.use, [self.source, self.due, self.status, self.shown])

        choices: list[Any] = [first, second, self.source, split]
        inputs = [desk, self.figures.threshold, *choices]
        outputs = [*self.figures.parts, self.status, self.shown, self.source, self.due]
        changes = [tab.select, *(each.change for each in choices)]
        gr.on(changes, self.choose, inputs, outputs, **LATEST, **INSTANT)
        self.due.change(**revealing("#choices"))
        scoring = dict[str, Any](show_progress_on=self.status, trigger_mode="always_last", **BATCHES)
        self.due.change(self.score, inputs, outputs, **scoring)

    def first_source(self) -> str:
        own = sources_of(self.library.checkpoints[self.library.default])
        return self.dataset.source.name if self.dataset and self.dataset.source.name in own else max(own)

    def use(self, desk: Desk, dataset: Dataset) -> Updates:
        """A visitor's posts become one more choice of posts, and stay chosen until another is."""
        desk.own, name = dataset, OWN + dataset.source.name
        desk.wanted = desk.wanted and desk.wanted._replace(source=name)
        return self.scoring() | {self.source: gr.update(choices=[name, *self.sources], value=name)}

    def scoring(self) -> Updates:
        return {self.due: token_hex(), self.status: message("Scoring…"), self.shown: gr.update(visible=False)}

    def choose(self, desk: Desk, threshold: float | None, *chosen: str) -> Any:
        if (choice := Choice(*chosen)) == desk.wanted:
            return gr.skip()
        desk.wanted = choice
        if choice.source.startswith(OWN):
            return self.scoring()
        # The choice of posts gives way to the checkpoints: to those that both store, or else the first.
        checkpoints = [self.library.checkpoints[name] for name in choice[:2] if name]
        own = [sources_of(each) for each in checkpoints]
        possible = set.intersection(*own) or own[0]
        source = choice.source if choice.source in possible else max(possible)
        desk.wanted = choice._replace(source=source)
        if lacking := [each for each in checkpoints if choice.split not in set(each.predictions.split)]:
            return self.failed(f"{lacking[0].nickname} has no {choice.split} posts; choose the other split.")
        stored = {
            each.name: with_posts(stored_scores(each, choice.split, source), self.dataset) for each in checkpoints
        }
        moved = message(f"These are the posts of {source}: a model is scored here only on the data that it comes with.")
        return self.figures.show(stored, threshold) | {
            self.source: source,
            self.status: "" if source == choice.source else moved,
            self.shown: gr.update(visible=True),
        }

    def score(
        self,
        desk: Desk,
        threshold: float | None,
        first: str,
        second: str,
        source: str,
        split: str,
        progress: gr.Progress = gr.Progress(),
    ) -> Any:
        choice, dataset = Choice(first, second, source, split), desk.own
        if not (dataset and source.startswith(OWN)):
            return gr.skip()

        def is_wanted() -> bool:
            return desk.wanted == choice and desk.own is dataset

        def go_on(done: float) -> None:
            if not is_wanted():  # Others wait for this lane.
                raise PostlensError("The choice has changed.")
            progress(done)

        try:
            split = split if dataset.split(Split(split)) else ALL
            detectors = [self.library.detector(name) for name in dict.fromkeys(choice[:2]) if name]
            scored = {detector.name: score_dataset(detector, dataset, split, go_on) for detector in detectors}
            status = message(tables.what_was_scored(dataset, scored[first], choice.split))
            updates = self.figures.show(scored, threshold) | {self.status: status, self.shown: gr.update(visible=True)}
        except Exception as error:
            updates = self.failed(sentence_for(error, "Scoring the table"))
        return updates if is_wanted() else gr.skip()

    def failed(self, sentence: str) -> Updates:
        return {self.status: message(sentence, "error"), self.shown: gr.update(visible=False)}


def sources_of(checkpoint: Checkpoint) -> set[str]:
    """Not those that only helped to train and validate it."""
    return set(parts_by_source(checkpoint, held_out_posts(checkpoint)))
