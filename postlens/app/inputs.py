"""The input components that several tabs share."""

import json
from abc import ABCMeta
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

import gradio as gr
from gradio.data_classes import FileData, ImageData

from postlens.app.events import Updates
from postlens.app.library import Library
from postlens.app.messages import error_message
from postlens.app.server.queue import IMAGES
from postlens.post import Photo
from postlens.render.views.templating import photo_uri

SEND_CHOICE = """element.addEventListener("click", (event) => {
    const chosen = event.target.closest("[data-choice]");
    if (!chosen) return;
    postlens.ignoreNextTap();
    // Otherwise the keyboard focus would be lost when the button is re-rendered.
    if (!event.detail) Object.assign(element, {tabIndex: -1}).focus({preventScroll: true});
    trigger("click", {choice: chosen.dataset.choice});
});"""
ComponentT = TypeVar("ComponentT")


def _with_preprocess(base: type[ComponentT], preprocess: Callable[[Any, Any], Any]) -> type[ComponentT]:
    """Subclass a Gradio component to override `preprocess`, since every update rebuilds a component from its class.

    Gradio's metaclass is bypassed, because it would write a file.
    """
    members = {"preprocess": preprocess, "__module__": base.__module__}
    return ABCMeta.__new__(cast(Any, type(base)), base.__name__, (base,), members)


def _uploaded_path(_: object, payload: ImageData | FileData | None) -> str | None:
    return payload.path if payload else None


def _within_range(slider: gr.Slider, typed: object) -> float | None:
    return typed if isinstance(typed, int | float) and slider.minimum <= typed <= slider.maximum else None


# Gradio's File leaves an empty file, its Image opens the upload before we do, and its Slider raises on a bad number.
File, Image = _with_preprocess(gr.File, _uploaded_path), _with_preprocess(gr.Image, _uploaded_path)
Slider = _with_preprocess(gr.Slider, _within_range)
# For choosing a model: the library checks the name, since it may have gained models since the page was built.
Radio = _with_preprocess(gr.Radio, lambda _, name: name)
Dropdown = _with_preprocess(gr.Dropdown, lambda _, name: name)


def file_input(label: str, elem_id: str | None = None, **options: Any) -> gr.File:
    return File(label=label, height=140, min_width=260, elem_id=elem_id, **options)


def photo_input(elem_id: str, **options: Any) -> gr.Image:
    """A drop area that gives handlers the path of the unmodified upload, and previews the image as we decode it."""
    sources: list[Any] = ["upload", "clipboard"]
    options |= {"sources": sources, "buttons": [], "elem_id": elem_id, "elem_classes": "pl-drop"}
    drop_area = Image(type="filepath", image_mode=None, **options)
    note = gr.HTML(visible=False, padding=False)

    def preview(path: str | None) -> Updates:
        try:
            # Browsers cannot show HEIC or TIFF. CSS swaps the displayed image and leaves the upload unchanged.
            style = path and f"<style>#{elem_id} img {{ content: url({photo_uri(Photo(path), 480)}) }}</style>"
        except Exception as error:
            return gr.update(value=error_message(error, "Opening the image"), visible=True)
        return gr.update(value=style or "", visible="hidden")

    drop_area.change(preview, drop_area, note, show_progress="hidden", **IMAGES)
    return drop_area


def choices_html(value: str = "", **options: Any) -> gr.HTML:
    """HTML in which a click on an element with `data-choice` fires `click`, with that attribute as `choice`."""
    return gr.HTML(value, js_on_load=SEND_CHOICE, padding=False, **options)


class Switch:
    """A row of radio buttons, each of which shows one panel. Unlike tabs, they wrap on a phone."""

    def __init__(self, label: str, titles: Sequence[str]) -> None:
        self.choice = gr.Radio(titles, value=titles[0], label=label, show_label=False, elem_classes="pl-switch")

    def panel(self, title: str) -> gr.Column:
        column = gr.Column(visible=title == self.choice.value, min_width=0)
        show = f"(chosen) => ({{__type__: 'update', visible: chosen === {json.dumps(title)}}})"
        self.choice.change(None, self.choice, column, js=show)
        return column


def model_choices(library: Library) -> list[tuple[str, str]]:
    return [(checkpoint.nickname, name) for name, checkpoint in library.checkpoints.items()]


def model_label(library: Library, name: str) -> str:
    megabytes = library.megabytes_to_download(name)
    return library.checkpoints[name].nickname + (f" (downloads {megabytes:,} MB)" if megabytes else "")
