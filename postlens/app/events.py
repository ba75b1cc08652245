"""Helpers for Gradio's events, most of which run in the browser with little or no help from the server."""

import base64
import json
from collections.abc import Callable, Sequence
from typing import Any

import gradio as gr
from gradio.components import Component
from gradio.events import Dependency

from postlens.app.messages import as_toast
from postlens.app.server.queue import ConcurrencyGroup
from postlens.render import views

SAVE_FILE = """(packed) => {
    const slash = packed.indexOf("/");
    const bytes = Uint8Array.from(atob(packed.slice(slash + 1)), (character) => character.charCodeAt(0));
    const link = {href: URL.createObjectURL(new Blob([bytes])), download: packed.slice(0, slash)};
    Object.assign(document.createElement("a"), link).click();
}"""

# Handlers return `gr.update`, never a component: one made in a handler joins any app that is being built meanwhile.
Updates = dict[Any, Any]


def stream_whole_updates() -> None:
    """Make Gradio send each changed output of a generator whole, and not as edits to the one before.

    Its page applies such edits in place, which wipes out an earlier update that it has not yet had time to show.
    """
    gr.utils.diff = lambda old, new: [] if old == new else [["replace", [], new]]


def on_move(sliders: Sequence[gr.Slider], *handler_args: Any, **options: Any) -> None:
    """Run a handler when a slider is moved, and again 50 ms after its release.

    A slider's number box corrects an out-of-range value only after it has reported the release.
    """
    gr.on([slider.input for slider in sliders], *handler_args, **options)
    released = gr.on([each.release for each in sliders], None, js="() => new Promise((done) => setTimeout(done, 50))")
    released.then(*handler_args, **options)


def download_on(
    button: gr.Button, make: Callable[..., tuple[str, bytes]], inputs: list[Any], group: ConcurrencyGroup
) -> None:
    """On a click, the browser saves the (file name, bytes) that `make` returns. No copy is left on the server."""
    carrier, label = gr.Textbox(visible=False), button.value

    def pack(*values: Any) -> str:
        with as_toast():
            name, content = make(*values)
        return f"{name}/{base64.b64encode(content).decode()}"

    button.click(**in_browser({button: {"value": "Preparing…", "interactive": False}}))
    packed = button.click(pack, inputs, carrier, show_progress="hidden", **group)
    packed.success(None, carrier, js=SAVE_FILE)
    for on_end in packed.success, packed.failure:
        on_end(**in_browser({button: {"value": label, "interactive": True}}))


def hidden_text() -> gr.Textbox:
    """An invisible value that scripts can read. It is hidden by CSS, as Gradio unhides it when its column is shown."""
    return gr.Textbox(visible="hidden", container=False, elem_classes="pl-hidden")


def in_browser(updates: Updates) -> dict[str, Any]:
    """Options for an event that sets components' properties at once, and without the server."""
    made = [{"__type__": "update", **properties} for properties in updates.values()]
    return {"fn": None, "outputs": list(updates), "js": f"() => ({json.dumps(made if len(made) > 1 else made[0])})"}


def scroll_to(selector: str) -> dict[str, Any]:
    """Options for an event that scrolls to the element `selector`, unless it is already well in view."""
    return {"fn": None, "js": f"() => postlens.reveal('{selector}')"}


def keep_over_reloads(app: gr.Blocks, name: str, fields: list[Any]) -> Dependency:
    """Restore the values of `fields` after a reload. They are kept until the browser tab is closed."""
    gr.on([field.change for field in fields], None, fields, js=f"(...values) => postlens.keep('{name}', values)")
    return app.load(None, fields, fields, js=f"(...values) => postlens.kept('{name}', values.slice(0, {len(fields)}))")


class Result:
    """A result on the page that is hidden whenever its inputs differ from those that it was computed from.

    A request carries a stamp (the inputs' values as JSON), which the handler writes to `source` with its result.
    The browser compares that with the current inputs, so the check is instant and works without the network.
    """

    def __init__(self, name: str, inputs: Sequence[Component]) -> None:
        self.name, self.inputs, self.source = name, inputs, hidden_text()
        compare = f"(source, ...values) => postlens.compare('{name}', source, values.slice(0, {len(inputs)}))"
        gr.on([component.change for component in self.stamped], None, self.stamped, js=compare)

    @property
    def stamped(self) -> list[Any]:
        return [self.source, *self.inputs]

    def part(self, **options: Any) -> gr.Column:
        """A column for the result's components, hidden while the result is outdated."""
        return gr.Column(elem_classes=f"pl-of-{self.name}", min_width=0, **options)

    def notice(self, text: str) -> None:
        """Add a notice that is shown instead of the result while it is outdated."""
        gr.HTML(views.render("message", text=text, kind="note"), padding=False, elem_classes=["pl-outdated", self.name])

    def event_args(self, *first: Any) -> dict[str, Any]:
        """Options for an event, whose handler gets `first`, then the stamp, then the inputs."""
        start, end = len(first), len(first) + len(self.stamped)
        stamp = f"(...all) => all.slice(0, {end}).with({start}, postlens.stamp(all.slice({start + 1}, {end})))"
        return {"inputs": [*first, *self.stamped], "js": stamp}


def is_stamp_of(stamp: str | None, *values: str) -> bool:
    return stamp == json.dumps(values, ensure_ascii=False, separators=(",", ":"))
