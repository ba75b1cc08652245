"""Many posts at once: a table and a zip of its images."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import tee
from pathlib import Path
from typing import Any

import gradio as gr
import pandas as pd

from postlens.analysis import analyse_rows
from postlens.data.archive import ImageArchive
from postlens.data.table import MAX_UPLOADED_POSTS, count_uploaded, stream_posts
from postlens.detectors.library import Library
from postlens.errors import PostlensError
from postlens.ui.components import Updates, download_on, file_input, loading_messages, message
from postlens.ui.server.lanes import BATCHES, INSTANT
from postlens.ui.server.traffic import TRAFFIC
from postlens.ui.server.uploads import KEEP_SECONDS
from postlens.views.spreadsheet import write_rows
from postlens.views.terminal import further_findings

ABOUT = (
    f"A table with the columns text, image and, if you have it, date, of up to {MAX_UPLOADED_POSTS} posts, "
    "and a zip of its images. The model chosen above runs on each."
)
HEADER = ["Row", "Id", "Text", "Summary", "Other findings", "Detector", "Score for fake (%)"]
WIDTHS: list[str | int] = ["70px", "80px", "190px", "240px", "270px", "200px", "120px"]
SHOWN_CHARACTERS = 140
AT_ONCE = 8  # Between these, a cancel takes effect and waiting verdicts go first.

Results = list[dict[str, Any]]


@dataclass
class Batch:
    """Handlers share the object, so a run sees a cancel at once, and the cancel sees what is done."""

    results: Results = field(default_factory=list)
    running: bool = False


class ManyPosts:
    def __init__(self, library: Library, model: gr.Dropdown) -> None:
        self.library, self.batch = library, gr.State(Batch(), time_to_live=KEEP_SECONDS)
        with gr.Accordion("Many posts", open=False):
            gr.HTML(message(ABOUT), padding=False)
            with gr.Row():
                table = file_input("Table (CSV, TSV, JSON Lines or xlsx)", "many-table")
                images = file_input("Images (zip)", "many-images")
            with gr.Row():
                run, cancel = gr.Button("Analyse them all", variant="primary"), gr.Button("Cancel")
            self.status = gr.HTML(padding=False, elem_id="many-status")
            types: list[Any] = ["number", "str", "str", "str", "str", "str", "number"]
            self.table = gr.Dataframe(
                headers=HEADER,
                datatype=types,
                interactive=False,
                wrap=True,
                column_widths=WIDTHS,
                buttons=[],
                visible=False,
                elem_id="many",
            )
            self.save = gr.Button("Download the results", visible=False)
        outputs = [self.status, self.table, self.save, self.batch]
        running = run.click(self.run, [table, images, model], outputs, show_progress_on=self.status, **BATCHES)
        cancel.click(self.cancel, self.batch, outputs, cancels=running, show_progress="hidden", **INSTANT)
        download_on(self.save, self.file, [self.batch], INSTANT)

    def run(self, table: str | None, images: str | None, name: str) -> Iterator[Updates]:
        batch = Batch(running=True)
        yield self.show(batch, "Reading the table…")
        try:
            if not (table and images):
                raise PostlensError("Add both the table and the zip of its images.")
            total = count_uploaded(Path(table))
            rows, copies = tee(stream_posts(Path(table), ImageArchive(Path(images))))
            for news, done in loading_messages(self.library, name):
                yield {self.status: message(news, done=done)}
            results = analyse_rows(self.library.detector(name), rows, size=AT_ONCE)
            for done, (result, row) in enumerate(zip(results, copies, strict=True), 1):
                if not batch.running:
                    yield self.stopped(batch)
                    return
                batch.results.append(result | {"text": getattr(row, "text", "")})
                if done % AT_ONCE == 0:
                    yield {self.status: message(f"{done} of {total} posts…", done=done / total)}
                    TRAFFIC.give_way()
        except PostlensError as error:
            batch.running = False
            yield self.show(batch, str(error), "error")
            return
        batch.running = False
        failed = sum("error" in result for result in batch.results)
        status = f"Done: {total} posts."
        if failed:
            status += f" {failed} could not be read; see why below."
        yield self.show(batch, status)

    def cancel(self, batch: Batch) -> Updates:
        was_running, batch.running = batch.running, False
        return self.stopped(batch) if was_running else {self.status: message("Nothing is running now.")}

    def stopped(self, batch: Batch) -> Updates:
        return self.show(batch, f"Stopped after {len(batch.results)} posts.")

    def show(self, batch: Batch, status: str, kind: str = "note") -> Updates:
        rows = [[number, *cells(result)] for number, result in enumerate(batch.results, 1)]
        return {
            self.status: message(status, kind),
            self.table: gr.update(value=pd.DataFrame(rows, columns=HEADER), visible=bool(rows)),
            self.save: gr.Button(visible=bool(rows)),
            self.batch: batch,
        }

    def file(self, batch: Batch) -> tuple[str, bytes]:
        if not batch.results:
            raise PostlensError("These results have expired on the server; analyse the posts again.")
        signals = dict.fromkeys(name for result in batch.results for name in result.get("signals", {}))
        write_rows(batch.results, file := io.BytesIO(), [*signals, "text"])
        return "postlens-results.csv", file.getvalue()


def cells(result: dict[str, Any]) -> list[Any]:
    text = result["text"]
    if len(text) > SHOWN_CHARACTERS:
        text = f"{text[:SHOWN_CHARACTERS]}…"
    if "error" in result:
        return [result["id"], text, f"Not read. {result['error']}", "", "", None]
    verdict = " ".join([f"{result['verdict'].words}.", *result["reasons"], *result["notes"]])
    score = result["p_fake"] and round(100 * result["p_fake"])
    return [result["id"], text, result["summary"], " ".join(further_findings(result)), verdict, score]
