"""One visitor's place on the Analyse tab."""

from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any, NamedTuple

import gradio as gr

from postlens.app.messages import as_toast
from postlens.explain.what_if import WhatIf
from postlens.post import Post

_turns = count(1)  # One series for all, so that a visit that has expired and begun anew repeats no number.


class Submission(NamedTuple):
    post: Post
    model: str


class Visit:
    """What one visitor is looking at. Handlers share the object, so a slow one can see that its post is gone."""

    def __init__(self) -> None:
        self.turn = 0
        self.stamp = ""  # of the input, as the browser made it
        self.asked: Submission | None = None
        self.submission: Submission | None = None  # the same, once it has been answered
        self.has_verdict = False  # whether there is one to explain
        self.what_ifs: list[WhatIf] = []  # those run on it, for the report
        self.view = ""  # the title of what is open under the answer

    def begin_turn(self, view: str, stamp: str) -> None:
        self.turn, self.view, self.stamp = next(_turns), view, stamp
        self.asked, self.submission, self.has_verdict, self.what_ifs = None, None, False, []

    def current(self) -> Submission:
        if self.submission is None:
            raise gr.Error("This answer has expired on the server; press Analyse again.", print_exception=False)
        return self.submission

    def while_current(self, updates: Iterable[Any]) -> Iterator[Any]:
        """Stops passing on lazily computed updates once another post has been submitted."""
        turn = self.turn
        with as_toast():
            for update in updates:
                yield update if self.turn == turn else gr.skip()
                if self.turn != turn:
                    return
