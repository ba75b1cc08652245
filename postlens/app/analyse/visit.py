"""One visitor's session state on the Analyse tab."""

from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any, NamedTuple

import gradio as gr

from postlens.app.messages import as_toast
from postlens.explain.what_if import WhatIf
from postlens.post import Post

_turns = count(1)  # Shared by all visitors, so that a session that expires and restarts never reuses a number.


class Submission(NamedTuple):
    post: Post
    model: str


class Visit:
    """What one visitor is looking at. Handlers share the object, so a slow one can see its post was replaced."""

    def __init__(self) -> None:
        self.turn = 0  # id of the latest submission
        self.stamp = ""  # the submitted inputs as JSON; see `Result`
        self.asked: Submission | None = None
        self.submission: Submission | None = None  # equal to `asked` once that has been answered
        self.has_verdict = False  # whether the model gave a score, which can be explained
        self.what_ifs: list[WhatIf] = []  # the what-if experiments on this post, for the report
        self.view = ""  # title of the panel that is open under the answer

    def begin_turn(self, view: str, stamp: str) -> None:
        self.turn, self.view, self.stamp = next(_turns), view, stamp
        self.asked, self.submission, self.has_verdict, self.what_ifs = None, None, False, []

    def current(self) -> Submission:
        if self.submission is None:
            raise gr.Error("This answer has expired on the server; press Analyse again.", print_exception=False)
        return self.submission

    def while_current(self, updates: Iterable[Any]) -> Iterator[Any]:
        """Pass on lazily computed updates, and stop once another post has been submitted."""
        turn = self.turn
        with as_toast():
            for update in updates:
                yield update if self.turn == turn else gr.skip()
                if self.turn != turn:
                    return
