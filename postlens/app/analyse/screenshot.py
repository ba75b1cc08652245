"""Extracting a screenshot's photo and text for the visitor to correct, and reading a meme's text by OCR."""

from collections.abc import Sequence
from contextlib import suppress
from secrets import token_hex
from typing import Any

import gradio as gr

from postlens.app.events import Result, Updates, in_browser, is_stamp_of, on_move
from postlens.app.inputs import Slider
from postlens.app.messages import as_toast, error_message, message
from postlens.app.server.queue import IMAGES, INSTANT, LATEST, OCR
from postlens.errors import PostlensError
from postlens.photos.layout import cropped
from postlens.photos.screenshot import (
    UNREADABLE,
    Proposal,
    frame_of,
    may_be_screenshot,
    parse_screenshot,
    screen_around,
    words_in,
)
from postlens.post import Box, Photo, Post
from postlens.render import views

# Fills in the OCR text, or only offers it if the box holds the visitor's own. It runs in the browser, since the visitor
# may have typed or changed the image meanwhile.
FILL_IN_TEXT = """(read, photo, text) => {
    const isCurrent = read?.source === postlens.stamp([photo]);
    const isTyped = text?.trim() && text !== postlens.filled.text;
    if (isCurrent && !isTyped) postlens.filled.text = text = read.text;
    return [text, postlens.showIf(isCurrent && read.text && read.text !== text)];
}"""
USE_TEXT = "(read) => [(postlens.filled.text = read.text), postlens.showIf(false)]"
# An answer that was asked for before the screenshot was read lacks its frame and its text.
REDO_EARLY_ANSWER = """(read, photo) => {
    if (read?.source === postlens.stamp([photo]) && photo.path === postlens.analysedPhoto) postlens.analyseAgain();
}"""
WHOLE_IMAGE = [100 * edge for edge in Box()]  # the frame's edges, in percent


class ScreenshotPanel:
    """`frame` lists the inputs of `frame_for`, once `lay_out_tools` has been called."""

    def __init__(self, photo: gr.Image, text: gr.Textbox) -> None:
        self.photo, self.text, self.read_text = photo, text, gr.JSON(visible=False)
        self.result = Result("frame", [photo])
        self.reading = gr.HTML(message("Reading the image…", "waiting"), padding=False, visible=False)
        self.use_text = gr.Button("Replace my text with the text in the image", size="md", visible=False)
        self.use_text.click(None, self.read_text, [text, self.use_text], js=USE_TEXT)
        photo.change(**in_browser({self.use_text: {"visible": False}}))

    def lay_out_tools(self) -> None:
        photo, text, suspected = self.photo, self.text, gr.State("")
        with gr.Accordion("Screenshot or meme", open=False) as self.accordion:
            with self.result.part(visible=False) as self.framing:
                self.preview = gr.HTML(padding=False, elem_id="crop")
                self.edges = [
                    Slider(0, 100, edge, step=0.01, label=f"{name.title()} edge", buttons=[])
                    for name, edge in zip(Box._fields, WHOLE_IMAGE, strict=True)
                ]
                whole = gr.Button("Use the whole image", size="md")
            find = gr.Button("Find the post in this screenshot", size="md")
            read = gr.Button("Read the text in this image", size="md")
        self.frame = [self.result.source, *self.edges]

        # Only an image with the flat colours of UI elements joins the queue for OCR.
        photo.upload(self.suspect, [photo, suspected], suspected, **LATEST, **IMAGES)
        shown = [self.read_text, self.accordion, self.framing, self.preview, *self.frame]
        for event, handler in (suspected.change, self.offer), (find.click, self.find), (read.click, self.read):
            event(**in_browser({self.reading: {"visible": True}}))
            done = event(handler, outputs=shown, **self.result.event_args(), **LATEST, **OCR)
            for on_end in done.success, done.failure:
                on_end(**in_browser({self.reading: {"visible": False}}))
            filled = done.success(None, [self.read_text, photo, text], [text, self.use_text], js=FILL_IN_TEXT)
            if handler == self.offer:
                filled.then(None, [self.read_text, photo], js=REDO_EARLY_ANSWER)
        whole.click(self.use_whole, photo, [self.preview, *self.edges], **LATEST, **INSTANT)
        on_move(self.edges, self.redraw, [photo, *self.edges], self.preview, **LATEST, **INSTANT)

    def suspect(self, path: str | None, last: str) -> str:
        with suppress(PostlensError):  # The drop area says what is wrong with the file.
            if path and may_be_screenshot(Photo(path)):
                return token_hex()
        return last

    def offer(self, stamp: str, path: str | None) -> Updates:
        with as_toast():
            if not (path and (proposal := parse_screenshot(Photo(path))).is_screen):
                return {self.read_text: None}
        if proposal.text is None:
            gr.Info(UNREADABLE, duration=30, title="The text is missing")
        elif not proposal.text:
            gr.Info("We found no text of the post in this screenshot. Type it in, if it has any.")
        return self.show(stamp, path, proposal) | {self.read_text: {"source": stamp, "text": proposal.text or ""}}

    def find(self, stamp: str, path: str | None) -> Updates:
        with as_toast():
            proposal = parse_screenshot(uploaded(path))
        if proposal.text is None:
            gr.Info(UNREADABLE, duration=30, title="The text is missing")
        read = {"source": stamp, "text": proposal.text} if proposal.text else None
        return self.show(stamp, path, proposal) | {self.read_text: read}

    def read(self, stamp: str, path: str | None) -> Updates:
        with as_toast():
            if not (text := words_in(uploaded(path))):
                raise PostlensError(UNREADABLE if text is None else "We found no text in this image.")
        return {self.read_text: {"source": stamp, "text": text}}

    def show(self, stamp: str, path: str | None, proposal: Proposal) -> Updates:
        opened = {
            self.accordion: gr.update(open=True),
            self.framing: gr.update(visible=True),
            self.result.source: stamp,
        }
        return opened | self.set_frame(path, percents_of(proposal.box))

    def use_whole(self, path: str | None) -> Updates:
        return self.set_frame(path, WHOLE_IMAGE)

    def set_frame(self, path: str | None, edges: Sequence[float]) -> Updates:
        return dict[Any, Any](zip(self.edges, edges, strict=True)) | {self.preview: self.redraw(path, *edges)}

    def redraw(self, path: str | None, *edges: float | None) -> str:
        try:
            photo, box = uploaded(path), box_of(edges)
            _, top, _, bottom = window = screen_around(photo, box)
            within = box._replace(top=(box.top - top) / (bottom - top), bottom=(box.bottom - top) / (bottom - top))
            return views.render("crop", photo=cropped(photo, window), box=within)
        except Exception as error:
            return error_message(error, "Drawing the frame")


def frame_for(path: str | None, stamp: str | None, *edges: float | None) -> Box | None:
    """The frame that the visitor set on this upload. `None` if it was set on another, or is `frame_of`'s default."""
    if not (path and is_stamp_of(stamp, path)):
        return None
    return None if list(edges) == percents_of(frame_of(Post(image=path))) else box_of(edges)


def percents_of(box: Box) -> list[float]:
    return [round(100 * edge, 2) for edge in box]


def uploaded(path: str | None) -> Photo:
    if not path:
        raise PostlensError("Add an image first.")
    return Photo(path)


def box_of(percents: Sequence[float | None]) -> Box:
    if None in percents:
        raise PostlensError("Give each edge of the frame a number from 0 to 100.")
    box = Box(*((edge or 0) / 100 for edge in percents))
    if box.right <= box.left or box.bottom <= box.top:
        raise PostlensError("The frame is empty; move its edges apart.")
    return box
