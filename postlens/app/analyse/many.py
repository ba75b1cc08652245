"""Batch analysis of an uploaded table of posts, with a zip of its images."""

import hashlib
import io
import json
import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any, Self

import gradio as gr

from postlens.analysis import analyse_rows
from postlens.app.events import Result, Updates, download_on, hidden_text
from postlens.app.inputs import file_input
from postlens.app.library import Library
from postlens.app.messages import as_toast, loading_messages, message
from postlens.app.server.queue import INSTANT, PRIORITY_GATE, TABLE_JOBS
from postlens.app.server.requests import upload_folder
from postlens.data.images import ImageArchive
from postlens.data.table import MAX_UPLOADED_POSTS, count_uploaded, entries, omissions, stream_posts
from postlens.errors import PostlensError, user_message
from postlens.evaluation.wording import counted
from postlens.render import views
from postlens.render.spreadsheet import WRITERS, input_cells, other_columns, write_for_readers

ABOUT = (
    f"A table of up to {MAX_UPLOADED_POSTS} posts, with a text column and optionally image and date. "
    "If it names images, add them as a zip. The model chosen above reads each post."
)
CHUNK_SIZE = 8  # posts; between chunks, a cancel takes effect and waiting verdicts go first

# The key is kept until the browser tab is closed, so no other visitor has it, even on the same computer.
KEEP_KEY_JS = "(key) => postlens.keep('many', [key])"
KEPT_KEY_JS = "() => postlens.kept('many', [''])"

Row = dict[str, Any]


@dataclass
class Batch:
    """One run over a table. It is saved among the uploads, so it outlives a reload and is deleted with its table."""

    about: str  # names the table and the model
    omissions: list[str]
    columns: list[str]  # the table's other columns, which the download keeps
    inputs: list[Row]
    results: list[Row] = field(default_factory=list)  # of the first inputs, or of all

    @classmethod
    def open(cls, key: str | None) -> Self | None:
        with suppress(OSError, ValueError, TypeError):  # It has expired, and at most its last lines are there.
            *whole_lines, _ = saved_at(key).read_bytes().split(b"\n")
            start, *results = map(json.loads, whole_lines)
            return cls(**start | {"results": results})
        return None

    @property
    def is_partial(self) -> bool:
        return len(self.results) < len(self.inputs)

    @property
    def status(self) -> str:
        total = f"{counted(len(self.inputs), 'post')} {self.about}"
        if self.is_partial:
            return f"Stopped after {len(self.results)} of {total}."
        failed = sum("error" in result for result in self.results)
        unanswered = [f"{failed} got no answer; see why below."] if failed else []
        return " ".join([f"Done: {total}.", *unanswered, *self.omissions])

    def file(self, suffix: str) -> tuple[str, bytes]:
        """The download. If it is partial, its name says so, and so does each post that was not reached."""
        done, total = len(self.results), len(self.inputs)
        stopped = {"error": f"These results are partial: the analysis stopped after {done} of {total} posts."}
        rows = [*self.results, *(cells | stopped for cells in self.inputs[done:])]
        write_for_readers(rows, self.columns, suffix, file := io.BytesIO())
        return f"postlens-results{f'-partial-{done}-of-{total}' * self.is_partial}{suffix}", file.getvalue()


def saved_at(key: str | None) -> Path:
    """The key comes from the browser, so it is hashed, and can name no other file."""
    return upload_folder() / f"{hashlib.sha256(ascii(key).encode()).hexdigest()}.jsonl"


def save_line(key: str, line: Row, uploaded: float) -> None:
    """Append to a saved batch, and date the file back to the table's upload, from which its time is counted."""
    with suppress(FileNotFoundError):  # It has just expired.
        with saved_at(key).open("a", encoding="ascii") as file:
            file.write(f"{json.dumps(line)}\n")
        os.utime(saved_at(key), (uploaded, uploaded))


class ManyPosts:
    def __init__(self, app: gr.Blocks, library: Library, model: gr.Radio) -> None:
        self.library, self.key = library, hidden_text()
        wanted = gr.State(set())  # the key of the run that may go on; a set, so that `run` sees a cancel at once
        with gr.Accordion("Many posts", open=False) as self.panel:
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
                        download_on(save, partial(self.file, suffix), [self.key], INSTANT)
                self.table = gr.HTML(padding=False, elem_id="many")
        outputs = [self.status, self.table, self.saving, self.key, self.result.source, self.panel]
        quickly: dict[str, Any] = {"outputs": outputs, "show_progress": "hidden", **INSTANT}
        begun = run.click(self.begin, **self.result.event_args(wanted), **quickly)
        # Gradio's `cancels` is not used, since it leaves the button dead. A run stops once it is no longer wanted.
        inputs = [wanted, self.key, model, table, images]
        begun.success(self.run, inputs, outputs, show_progress_on=self.status, trigger_mode="multiple", **TABLE_JOBS)
        cancel.click(self.cancel, [wanted, self.key], **quickly)
        self.key.change(None, self.key, js=KEEP_KEY_JS)
        app.load(None, None, self.key, js=KEPT_KEY_JS).then(self.restore, **self.result.event_args(self.key), **quickly)

    def begin(self, wanted: set[str], stamp: str, table: str | None, _: str | None) -> Updates:
        with as_toast():
            if not table:  # A reload empties the inputs, and a stray press must not cost the results that it restored.
                raise PostlensError("Add a table first.")
        wanted.clear()
        wanted.add(key := secrets.token_urlsafe())
        return self.show("Reading the table…") | {self.key: key, self.result.source: stamp}

    def run(self, wanted: set[str], key: str, name: str, table: str, images: str | None) -> Iterator[Updates]:
        steps = self.analyse(key, name, table, images, lambda: key in wanted)
        yield from takewhile(lambda _: key in wanted, steps) if key in wanted else ()
        wanted.discard(key)
        yield gr.skip()  # Otherwise Gradio would end by sending the last update again.

    def analyse(
        self, key: str, name: str, table: str, images: str | None, is_wanted: Callable[[], bool]
    ) -> Iterator[Updates]:
        batch = None
        try:
            path, total = Path(table), count_uploaded(Path(table))
            if not images and any(entry.cell("image") for entry in entries(path)):
                raise PostlensError("The table names images; add the zip that holds them.")
            rows = stream_posts(path, ImageArchive(Path(images)) if images else None)
            columns, uploaded = other_columns(entries(path)), path.stat().st_mtime
            about = f"of '{path.name}', with {self.library.checkpoints[name].nickname}"
            batch = Batch(about, omissions(path), columns, [input_cells(entry, columns) for entry in entries(path)])
            save_line(key, asdict(batch), uploaded)
            for status, done in loading_messages(self.library, name):
                yield {self.status: message(status, done=done)}
            results = analyse_rows(self.library.detector(name), self.library.lookups, rows, size=CHUNK_SIZE)
            for done, (result, cells) in enumerate(zip(results, batch.inputs, strict=True), 1):
                if not is_wanted():
                    return
                batch.results.append(result | cells)
                save_line(key, batch.results[-1], uploaded)
                if done % CHUNK_SIZE == 0:
                    yield {self.status: message(f"{done} of {total} posts…", done=done / total)}
                    PRIORITY_GATE.yield_to_verdicts()
        except Exception as error:
            yield self.show(user_message(error, "The analysis of this table"), batch, "error")
        else:
            yield self.show(batch.status, batch)

    def cancel(self, wanted: set[str], key: str) -> Updates:
        if not wanted:
            gr.Info("Nothing is running now.")
            return gr.skip()
        wanted.clear()
        return self.show(batch.status if (batch := Batch.open(key)) else "Stopped before the first post.", batch)

    def restore(self, key: str, stamp: str, *_: str | None) -> Updates:
        if not (batch := Batch.open(key)):
            return gr.skip()
        return self.show(batch.status, batch) | {self.result.source: stamp, self.panel: gr.update(open=True)}

    def show(self, status: str, batch: Batch | None = None, kind: str = "note") -> Updates:
        results = batch.results if batch else []
        return {
            self.status: message(status, kind),
            self.table: views.many(results),
            self.saving: gr.update(visible=bool(results)),
        }

    def file(self, suffix: str, key: str) -> tuple[str, bytes]:
        if not (batch := Batch.open(key)):
            raise PostlensError("These results have expired on the server; analyse the posts again.")
        return batch.file(suffix)
