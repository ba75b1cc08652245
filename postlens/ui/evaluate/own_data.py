"""The part of the Evaluate tab that reads posts to score afresh: a visitor's table, or the data given to the app."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import gradio as gr

from postlens.data import read_upload
from postlens.data.dataset import Dataset
from postlens.data.table import MAX_UPLOADED_POSTS, AmbiguousLabel
from postlens.errors import PostlensError
from postlens.ui.components import Updates, error_message, file_input, message
from postlens.ui.results import Result
from postlens.ui.server.lanes import BATCHES, INSTANT, LATEST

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
