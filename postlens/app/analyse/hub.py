"""Adding a checkpoint from the Hugging Face Hub to the running app. Only the app's owner is offered this."""

from collections.abc import Iterator
from concurrent.futures import wait

import gradio as gr

from postlens.app.events import Result, Updates, scroll_to
from postlens.app.inputs import model_choices
from postlens.app.library import Library, in_background
from postlens.app.messages import error_message, loading_messages, message
from postlens.app.server.queue import LATEST, SLOW
from postlens.detectors.checkpoint import Checkpoint, HubCheckpoint
from postlens.evaluation.wording import track_record
from postlens.hub import downloads


class HubPanel:
    def __init__(self, library: Library, picker: gr.Radio) -> None:
        self.library, self.picker = library, picker
        with gr.Accordion("Load a model from the Hugging Face Hub", open=False):
            hint = "user/repo or user/repo@revision"
            box = gr.Textbox(label="Hub repo", placeholder=hint, max_lines=1, max_length=300, container=False)
            find = gr.Button("Look it up", size="md")
            self.result = Result("hub", [box])
            with self.result.part(elem_id="hub"):
                self.status = gr.HTML(padding=False)
                self.confirm = gr.Button("Download and add it", variant="primary", size="md", visible=False)
        outputs, event_args = [self.status, self.confirm, self.result.source], self.result.event_args()
        found = gr.on([find.click, box.submit], self.look_up, outputs=outputs, **event_args, **LATEST, **SLOW)
        found.then(**scroll_to("#hub"))
        self.confirm.click(self.add, box, [self.status, self.confirm, picker], show_progress="hidden", **SLOW)

    def look_up(self, stamp: str, reference: str | None) -> Iterator[Updates]:
        yield self.show(message("Asking the Hub…", "waiting")) | {self.result.source: stamp}
        try:
            found = HubCheckpoint.find(reference or "")
            checkpoint, learned = found.checkpoint, found.checkpoint.config.learned
            sizes = [f"{found.megabytes:,} MB for the checkpoint"]
            sizes += [
                f"{each.megabytes or 'an unknown number of'} MB for {each.id}" for each in checkpoint.missing_backbones
            ]
            about = f"This is a {checkpoint.title} model, trained on {learned.posts:,} posts of {learned.data}."
            yield self.show(message(f"{about} Adding it downloads {', and '.join(sizes)}."), can_add=True)
        except Exception as error:
            yield self.show(error_message(error, "Looking up this repo"))

    def add(self, reference: str | None) -> Iterator[Updates]:
        yield self.show(message("Asking the Hub…", "waiting"))
        try:
            found = HubCheckpoint.find(reference or "")
            download = in_background(found.download)
            while not wait([download], timeout=0.5).done:
                done = downloads.get(found.repo, 0) / 1e6
                text = f"Downloading {found.repo}: {done:,.0f} of {found.megabytes:,} MB."
                yield self.show(message(text, done=done / found.megabytes))
            yield from self.load(download.result())
        except Exception as error:
            yield self.show(error_message(error, "Adding this model"))

    def load(self, checkpoint: Checkpoint) -> Iterator[Updates]:
        track_record(checkpoint)  # raises if its predictions, which Evaluate needs, cannot be read
        name = self.library.add(checkpoint)
        try:
            yield from (self.show(message(text, done=done)) for text, done in loading_messages(self.library, name))
        except Exception:
            self.library.remove(name)
            raise
        added = (
            f"{checkpoint.nickname} is chosen above. It is also in Compare models and Evaluate, until the app stops."
        )
        yield self.show(message(added)) | {self.picker: gr.update(choices=model_choices(self.library), value=name)}

    def show(self, status: str, can_add: bool = False) -> Updates:
        return {self.status: status, self.confirm: gr.update(visible=can_add)}
