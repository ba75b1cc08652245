"""A result knows what it was computed from, and leaves the page for as long as the page holds other input."""

import json
from collections.abc import Sequence
from typing import Any

import gradio as gr
from gradio.components import Component

from postlens import views
from postlens.ui.components import hidden_text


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
