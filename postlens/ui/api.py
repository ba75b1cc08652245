"""The API: `/predict` and `/explain`, with the default detector."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import gradio as gr

from postlens.detectors.library import Library
from postlens.errors import PostlensError
from postlens.explain.explanation import explain
from postlens.post import Post
from postlens.ui.components import file_input
from postlens.ui.server.lanes import EXPLANATIONS, VERDICTS
from postlens.ui.server.traffic import TRAFFIC
from postlens.ui.server.uploads import expire_soon


def add_api(library: Library) -> None:
    def predict(text: str | None, image: str | None) -> dict[str, Any]:
        """The verdict on a post, as `postlens predict --json` prints it."""
        with received(text, image) as post:
            detector = library.detector(library.default)
            with TRAFFIC.verdict():
                return detector.predict(post).to_dict()

    def explained(text: str | None, image: str | None) -> dict[str, Any]:
        """The verdict with its words and regions, as `postlens explain --json` prints it."""
        with received(text, image) as post:
            TRAFFIC.give_way()
            return explain(library.detector(library.default), post).to_dict()

    inputs = [gr.Textbox("", label="text", visible=False), file_input("image", visible=False)]
    output, trigger = gr.JSON(visible=False), gr.Button(visible=False)
    for name, handler, lane in ("predict", predict, VERDICTS), ("explain", explained, EXPLANATIONS):
        trigger.click(handler, inputs, output, api_name=name, **lane | {"api_visibility": "public"})


@contextmanager
def received(text: str | None, image: str | None) -> Iterator[Post]:
    try:
        yield Post(text or "", image)
    except PostlensError as error:
        raise gr.Error(str(error), print_exception=False) from error
    finally:
        if image:
            expire_soon(image)
