"""One visitor's session state on the Analyse tab."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import gradio as gr

from postlens.app.messages import as_toast
from postlens.errors import PostlensError
from postlens.explain.what_if import WhatIf
from postlens.post import Post


@dataclass(eq=False)
class Submission:
    """A post that has been answered."""

    post: Post
    model: str
    has_score: bool  # Without both a text and a photo, there is no score to explain.
    what_ifs: list[WhatIf] = field(default_factory=list)  # those tried on it, for the report
    filled: set[str] = field(default_factory=set)  # the titles of the panels that already show it


@dataclass
class Visit:
    """What one visitor is looking at. Handlers share the object, so a slow one can see that its post was replaced."""

    stamp: str = ""  # the inputs that were last submitted; see `Result`
    submission: Submission | None = None  # `None` until those inputs have been answered

    def current(self) -> Submission:
        with as_toast():
            if self.submission is None:
                raise PostlensError("This answer has expired on the server; press Analyse again.")
        return self.submission

    def claim(self, title: str) -> Submission | None:
        """The submission to fill the panel `title` with, unless there is none to explain or it was claimed before."""
        if not ((submission := self.submission) and submission.has_score) or title in submission.filled:
            return None
        submission.filled.add(title)
        return submission

    def while_current(self, updates: Iterable[Any]) -> Iterator[Any]:
        """Pass on lazily computed updates, and stop once other inputs have been submitted."""
        stamp = self.stamp
        with as_toast():
            for update in updates:
                if self.stamp != stamp:
                    break
                yield update
        yield gr.skip()  # Gradio needs a handler to yield at least once.
