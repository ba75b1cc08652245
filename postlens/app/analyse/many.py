"""Batch analysis of an uploaded table of posts, with a zip of its images."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr

from postlens.analysis import analyse_rows
from postlens.app.events import Result, Updates, download_on
from postlens.app.inputs import file_input
from postlens.app.library import Library
from postlens.app.messages import loading_messages, message
from postlens.app.server.queue import INSTANT, PRIORITY_GATE, TABLE_JOBS
from postlens.app.server.requests import KEEP_SECONDS
from postlens.data.images import ImageArchive
from postlens.data.table import MAX_UPLOADED_POSTS, count_uploaded, entries, omissions, stream_posts
from postlens.errors import PostlensError, user_message
from postlens.evaluation.wording import counted
from postlens.render import views
from postlens.render.spreadsheet import WRITERS, with_input_cells, write_for_readers

ABOUT = (
    f"A table of up to {MAX_UPLOADED_POSTS} posts, with a text column and optionally image and date. "
    "If it names images, add them as a zip. The model chosen above reads each post."
)
CHUNK_SIZE = 8  # posts; between chunks, a cancel takes effect and waiting verdicts go first

Results = list[dict[str, Any]]


@dataclass
class Batch:
    """One run over a table. Handlers share the object, so `run` sees a cancel at once, and `cancel` the results."""

    results: Results = field(default_factory=list)
    running: bool = False
    about: str = ""  # names the table and the model, for status messages


class ManyPosts:
    def __init__(self, app: gr.Blocks, library: Library, model: gr.Radio) -> None:
        self.library, self.batch = library, gr.State(Batch(), time_to_live=KEEP_SECONDS)
        with gr.Accordion("Many posts", open=False):
            gr.HTML(message(ABOUT), padding=False)
            with gr.Row():
                table = file_input("Table (CSV, TSV, JSON Lines or xlsx)", "many-table")
                images = file_input("Images (zip)", "many-images")
            with gr.Row():
                run, cancel = gr.Button("Analyse them all", variant="primary"), gr.Button("Cancel")
            self.result = Result("many", [table, images])
            self.result.notice("The files have changed. Press “Analyse them all” for their results.")
            with self.result.part():
                self.status = gr.HTML(padding=False, elem_id="many-status")
                with gr.Row(visible=False) as self.saving:
                    for suffix, kind in zip(WRITERS, ("Excel", "CSV"), strict=True):
                        save = gr.Button(f"Download the results ({kind})", size="md")
                        download_on(save, partial(self.file, suffix), [self.batch], INSTANT)
                self.table = gr.HTML(padding=False, elem_id="many")
        outputs, event_args = [self.status, self.table, self.saving, self.batch], self.result.event_args(model)
        running = run.click(
            self.run, outputs=[*outputs, self.result.source], **event_args, show_progress_on=self.status, **TABLE_JOBS
        )
        cancel.click(self.cancel, self.batch, outputs, cancels=running, show_progress="hidden", **INSTANT)

    def run(self, name: str, stamp: str, table: str | None, images: str | None) -> Iterator[Updates]:
        batch = Batch(running=True)
        yield self.show(batch, "Reading the table…") | {self.result.source: stamp}
        try:
            if not table:
                raise PostlensError("Add a table first.")
            path, total = Path(table), count_uploaded(Path(table))
            if not images and any(entry.cell("image") for entry in entries(path)):
                raise PostlensError("The table names images; add the zip that holds them.")
            rows, left_out = stream_posts(path, ImageArchive(Path(images)) if images else None), omissions(path)
            for status, done in loading_messages(self.library, name):
                yield {self.status: message(status, done=done)}
            detector = self.library.detector(name)
            batch.about = f"of '{path.name}', with {detector.checkpoint.nickname}"
            results = with_input_cells(
                analyse_rows(detector, self.library.lookups, rows, size=CHUNK_SIZE), entries(path)
            )
            for done, result in enumerate(results, 1):
                if not batch.running:
                    yield self.stopped(batch)
                    return
                batch.results.append(result)
                if done % CHUNK_SIZE == 0:
                    yield {self.status: message(f"{done} of {total} posts…", done=done / total)}
                    PRIORITY_GATE.yield_to_verdicts()
        except Exception as error:
            batch.running = False
            yield self.show(batch, user_message(error, "The analysis of this table"), "error")
            return
        batch.running = False
        failed = sum("error" in result for result in batch.results)
        unanswered = [f"{failed} got no answer; see why below."] if failed else []
        yield self.show(batch, " ".join([f"Done: {counted(total, 'post')} {batch.about}.", *unanswered, *left_out]))

    def cancel(self, batch: Batch) -> Updates:
        was_running, batch.running = batch.running, False
        if not was_running:
            gr.Info("Nothing is running now.")
        return self.stopped(batch) if was_running else {self.batch: batch}

    def stopped(self, batch: Batch) -> Updates:
        return self.show(batch, f"Stopped after {counted(len(batch.results), 'post')} {batch.about}".strip() + ".")

    def show(self, batch: Batch, status: str, kind: str = "note") -> Updates:
        return {
            self.status: message(status, kind),
            self.table: views.many(batch.results),
            self.saving: gr.update(visible=bool(batch.results)),
            self.batch: batch,
        }

    def file(self, suffix: str, batch: Batch) -> tuple[str, bytes]:
        if not batch.results:
            raise PostlensError("These results have expired on the server; analyse the posts again.")
        write_for_readers(batch.results, suffix, file := io.BytesIO())
        return f"postlens-results{suffix}", file.getvalue()
