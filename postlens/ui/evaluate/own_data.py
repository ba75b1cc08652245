"""The part of the Evaluate tab that scores posts afresh: a visitor's table, or the data that the app was given."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import gradio as gr

from postlens.data import read_upload
from postlens.data.dataset import Dataset, Split
from postlens.data.table import MAX_UPLOADED_POSTS
from postlens.detectors.library import Library
from postlens.errors import PostlensError
from postlens.evaluation.scores import ALL, Scores, score_dataset
from postlens.ui.components import Updates, file_input, message
from postlens.ui.server.lanes import BATCHES

ABOUT = f"A table with the columns text, image and label, of up to {MAX_UPLOADED_POSTS} posts, and a zip of its images."
LABELS = [("“fake” and “real”", ""), *((f"{value} means fake", value) for value in ("0", "1", "true", "false"))]


class OwnData:
    def __init__(
        self,
        library: Library,
        dataset: Dataset | None,
        choices: list[Any],
        results: list[Any],
        show: Callable[[dict[str, Scores], float], Updates],
    ) -> None:
        """`choices` are the tab's two checkpoints, its split and its threshold; `show` fills its `results`."""
        self.library, self.dataset, self.choices, self.show = library, dataset, choices, show
        gr.HTML(message(ABOUT), padding=False)
        with gr.Row():
            self.table = file_input("Table (CSV, TSV, JSON Lines or xlsx)", "own-table")
            self.images = file_input("Images (zip)", "own-images")
        self.fake_label = gr.Radio(LABELS, value="", label="The labels")
        buttons = {gr.Button("Score my table"): {self.table, self.images, self.fake_label}}
        if dataset:
            buttons[gr.Button(f"Score {dataset.source.name}, which the app was started with")] = set()
        self.status = gr.HTML(padding=False, elem_id="own-status")
        for button, inputs in buttons.items():
            button.click(
                self.score, {*inputs, *choices}, [*results, self.status], show_progress_on=self.status, **BATCHES
            )

    def score(self, values: dict[Any, Any], progress: gr.Progress = gr.Progress()) -> Updates:
        *names, split, threshold = (values[choice] for choice in self.choices)
        try:
            dataset = self.dataset if self.dataset and self.table not in values else self.uploaded(values)
            split = split if dataset.split(Split(split)) else ALL
            detectors = [self.library.detector(name) for name in dict.fromkeys(names) if name]
            chosen = {detector.name: score_dataset(detector, dataset, split, progress) for detector in detectors}
        except PostlensError as error:
            return {self.status: message(str(error), "error")}
        done = message(f"{dataset.report()} The figures, for {split} posts, are above.")
        return self.show(chosen, threshold) | {self.status: done}

    def uploaded(self, values: dict[Any, Any]) -> Dataset:
        if not (values[self.table] and values[self.images]):
            raise PostlensError("Add both the table and the zip of its images.")
        return read_upload(Path(values[self.table]), Path(values[self.images]), values[self.fake_label])
