"""Small pieces that every tab needs."""

import base64
import json
from abc import ABCMeta
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import wait
from contextlib import contextmanager
from typing import Any, TypeVar, cast

import gradio as gr
from gradio.data_classes import FileData, ImageData
from markupsafe import escape

from postlens import views
from postlens.detectors.library import Library
from postlens.errors import sentence_for
from postlens.post import Photo
from postlens.ui.server.lanes import IMAGES, Lane
from postlens.views.rendering import photo_uri

SEND_CHOICE = """element.addEventListener("click", (event) => {
    const chosen = event.target.closest("[data-choice]");
    if (!chosen) return;
    postlens.ignoreNextTap();
    // A keyboard would otherwise lose its place when the button is drawn anew.
    if (!event.detail) Object.assign(element, {tabIndex: -1}).focus({preventScroll: true});
    trigger("click", {choice: chosen.dataset.choice});
});"""
SAVE_FILE = """(packed) => {
    const slash = packed.indexOf("/");
    const bytes = Uint8Array.from(atob(packed.slice(slash + 1)), (character) => character.charCodeAt(0));
    const link = {href: URL.createObjectURL(new Blob([bytes])), download: packed.slice(0, slash)};
    Object.assign(document.createElement("a"), link).click();
}"""

# Handlers return `gr.update`, never a component: one made in a handler joins any app that is being built meanwhile.
Updates = dict[Any, Any]
Kind = TypeVar("Kind")


def _handing_over(kind: type[Kind], preprocess: Callable[[Any, Any], Any]) -> type[Kind]:
    """A subclass, since any update builds a component anew from its class. Gradio's metaclass would write a file."""
    members = {"preprocess": preprocess, "__module__": kind.__module__}
    return ABCMeta.__new__(cast(Any, type(kind)), kind.__name__, (kind,), members)


def _uploaded_path(_: object, payload: ImageData | FileData | None) -> str | None:
    return payload.path if payload else None


def _within_range(slider: gr.Slider, typed: object) -> float | None:
    return typed if isinstance(typed, int | float) and slider.minimum <= typed <= slider.maximum else None


# Gradio's own leave an empty file behind, open an image before we do, and raise at an empty or impossible number.
File, Image = _handing_over(gr.File, _uploaded_path), _handing_over(gr.Image, _uploaded_path)
Slider = _handing_over(gr.Slider, _within_range)


def file_input(label: str, elem_id: str | None = None, **options: Any) -> gr.File:
    return File(label=label, height=140, min_width=260, elem_id=elem_id, **options)


def photo_input(elem_id: str, **options: Any) -> gr.Image:
    """A drop area that hands over the uploaded file itself, and shows the picture as we decode it."""
    sources: list[Any] = ["upload", "clipboard"]
    options |= {"sources": sources, "buttons": [], "elem_id": elem_id, "elem_classes": "pl-drop"}
    drop_area = Image(type="filepath", image_mode=None, **options)
    note = gr.HTML(visible=False, padding=False)

    def preview(path: str | None) -> Updates:
        try:
            # Browsers cannot show HEIC or TIFF. Styling swaps what is shown and leaves the upload as it is.
            style = path and f"<style>#{elem_id} img {{ content: url({photo_uri(Photo(path), 480)}) }}</style>"
        except Exception as error:
            return gr.update(value=error_message(error, "Opening the image"), visible=True)
        return gr.update(value=style or "", visible="hidden")

    drop_area.change(preview, drop_area, note, show_progress="hidden", **IMAGES)
    return drop_area


def on_move(sliders: Sequence[gr.Slider], *handling: Any, **options: Any) -> None:
    """By the visitor, or by a box that corrects their number. It does that only after reporting its release."""
    gr.on([each.input for each in sliders], *handling, **options)
    released = gr.on([each.release for each in sliders], None, js="() => new Promise((done) => setTimeout(done, 50))")
    released.then(*handling, **options)


def hidden_text() -> gr.Textbox:
    """A value that the browser can read. Gradio's own hiding ends when the column around it is shown again."""
    return gr.Textbox(visible="hidden", container=False, elem_classes="pl-hidden")


def choices_html(value: str = "", **options: Any) -> gr.HTML:
    """HTML in which a click on an element with `data-choice` fires `click`, with that attribute as `choice`."""
    return gr.HTML(value, js_on_load=SEND_CHOICE, padding=False, **options)


def download_on(button: gr.Button, make: Callable[..., tuple[str, bytes]], inputs: list[Any], lane: Lane) -> None:
    """The browser saves the name and bytes that `make` returns, so that no copy is left on the server."""
    carrier, label = gr.Textbox(visible=False), button.value

    def pack(*values: Any) -> str:
        with as_toast():
            name, content = make(*values)
        return f"{name}/{base64.b64encode(content).decode()}"

    button.click(**in_browser({button: {"value": "Preparing…", "interactive": False}}))
    packed = button.click(pack, inputs, carrier, show_progress="hidden", **lane)
    packed.success(None, carrier, js=SAVE_FILE)
    for ending in packed.success, packed.failure:
        ending(**in_browser({button: {"value": label, "interactive": True}}))


def in_browser(updates: Updates) -> dict[str, Any]:
    """Options for an event that sets components' properties at once, and without the server."""
    made = [{"__type__": "update", **properties} for properties in updates.values()]
    return {"fn": None, "outputs": list(updates), "js": f"() => ({json.dumps(made if len(made) > 1 else made[0])})"}


def revealing(selector: str) -> dict[str, Any]:
    """Options for an event that scrolls to what would be out of view."""
    return {"fn": None, "js": f"() => postlens.reveal('{selector}')"}


def keep_over_reloads(app: gr.Blocks, name: str, fields: list[Any]) -> None:
    """Two or more. They stay in this tab of the browser, and go with it."""
    gr.on([each.change for each in fields], None, fields, js=f"(...values) => postlens.keep('{name}', values)")
    app.load(None, fields, fields, js=f"(...values) => postlens.kept('{name}', values.slice(0, {len(fields)}))")


class Switch:
    """A row of pills, each of which shows one panel. Unlike tabs, they wrap on a phone."""

    def __init__(self, label: str, titles: Sequence[str]) -> None:
        self.choice = gr.Radio(titles, value=titles[0], label=label, show_label=False, elem_classes="pl-switch")

    def panel(self, title: str) -> gr.Column:
        column = gr.Column(visible=title == self.choice.value, min_width=0)
        show = f"(chosen) => ({{__type__: 'update', visible: chosen === {json.dumps(title)}}})"
        self.choice.change(None, self.choice, column, js=show)
        return column


def model_choices(library: Library) -> list[tuple[str, str]]:
    return [(checkpoint.nickname, name) for name, checkpoint in library.checkpoints.items()]


def with_download(library: Library, name: str) -> str:
    megabytes = library.megabytes_to_download(name)
    return library.checkpoints[name].nickname + (f" (downloads {megabytes:,} MB)" if megabytes else "")


def message(text: str, kind: str = "note", **values: Any) -> str:
    return views.render("message", text=text, kind=kind, **values)


def error_message(error: Exception, what: str) -> str:
    """For the place where a progress line stood. `what` names the work, in case the error is unexpected."""
    return message(sentence_for(error, what), "error")


@contextmanager
def as_toast() -> Iterator[None]:
    try:
        yield
    except gr.Error:
        raise
    except Exception as error:
        raise gr.Error(str(escape(sentence_for(error))), title="That did not work", print_exception=False) from error


def loading_messages(library: Library, name: str) -> Iterator[tuple[str, float]]:
    """Start a detector, and say how it is getting on, in words and as a share, until it is ready or has failed."""
    loading, nickname = library.loading(name), library.checkpoints[name].nickname
    while not wait([loading], timeout=0.5).done:
        if library.megabytes_to_download(name):
            here, total = library.progress(name)
            yield f"Downloading what {nickname} needs, once: {here:,.0f} of {total:,} MB.", here / total
        else:
            yield f"Loading {nickname}…", 1
    loading.result()
