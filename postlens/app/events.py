"""Events that run in the browser, with little or no help from the server.

A result knows what it was computed from, and leaves the page for as long as the page holds other input.
"""

import base64
import json
from collections.abc import Callable, Sequence
from typing import Any

import gradio as gr
from gradio.components import Component

from postlens.app.inputs import (
    hidden_text,
)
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


def on_move(sliders: Sequence[gr.Slider], *handling: Any, **options: Any) -> None:
    """By the visitor, or by a box that corrects their number. It does that only after reporting its release."""
    gr.on([each.input for each in sliders], *handling, **options)
    released = gr.on([each.release for each in sliders], None, js="() => new Promise((done) => setTimeout(done, 50))")
    released.then(*handling, **options)


def download_on(
    button: gr.Button, make: Callable[..., tuple[str, bytes]], inputs: list[Any], lane: ConcurrencyGroup
) -> None:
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


class Result:
    """The browser does the comparing, so that it takes no time and holds when the network does not.

    A request carries a stamp of its inputs, which the handler puts into `source` along with what it computes.
    """

    def __init__(self, name: str, inputs: Sequence[Component]) -> None:
        self.name, self.inputs, self.source = name, inputs, hidden_text()
        compare = f"(source, ...values) => postlens.compare('{name}', source, values.slice(0, {len(inputs)}))"
        gr.on([each.change for each in self.stamped], None, self.stamped, js=compare)

    @property
    def stamped(self) -> list[Any]:
        return [self.source, *self.inputs]

    def part(self, **options: Any) -> gr.Column:
        """A place on the page for it."""
        return gr.Column(elem_classes=f"pl-of-{self.name}", min_width=0, **options)

    def notice(self, text: str) -> None:
        """What stands in its place meanwhile."""
        gr.HTML(views.render("message", text=text, kind="note"), padding=False, elem_classes=["pl-outdated", self.name])

    def asking(self, *first: Any) -> dict[str, Any]:
        """Options for an event, whose handler gets `first`, then the stamp, then the inputs."""
        at, end = len(first), len(first) + len(self.stamped)
        stamp = f"(...all) => all.slice(0, {end}).with({at}, postlens.stamp(all.slice({at + 1}, {end})))"
        return {"inputs": [*first, *self.stamped], "js": stamp}


def is_stamp_of(stamp: str | None, *values: str) -> bool:
    return stamp == json.dumps(values, ensure_ascii=False, separators=(",", ":"))
