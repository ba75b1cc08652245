"""The API: `/predict`, `/predict_dated` and `/explain`, with the default detector."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import gradio as gr

from postlens.analysis import analyse
from postlens.app.inputs import file_input
from postlens.app.library import Library
from postlens.app.server.queue import BATCHER, DECODING, EXPLANATIONS, PRIORITY_GATE, VERDICTS, ConcurrencyGroup
from postlens.app.server.requests import expire_soon
from postlens.checks.date_words import typed_date
from postlens.errors import user_message
from postlens.explain.explanation import explain
from postlens.post import Post


def add_api(library: Library) -> None:
    def predict(text: str | None, image: str | None, date: str | None = None) -> dict[str, Any]:
        """The summary, findings and verdict, as `postlens predict --json` prints them."""
        with received_post(text, image, date) as post:
            detector = library.detector(library.default)
            with PRIORITY_GATE.verdict():
                return BATCHER.analyse(post, detector, library.lookups).to_dict()

    def explained(text: str | None, image: str | None) -> dict[str, Any]:
        """The `/predict` result plus word and region attributions, as `postlens explain --json` prints them."""
        with received_post(text, image) as post:
            PRIORITY_GATE.yield_to_verdicts()
            detector = library.detector(library.default)
            return explain(detector, post).to_dict() | analyse(post, detector, library.lookups).to_dict()

    post = [gr.Textbox("", label="text", visible=False), file_input("image", visible=False)]
    date, output, trigger = (
        gr.Textbox("", label="date", visible=False),
        gr.JSON(visible=False),
        gr.Button(visible=False),
    )
    endpoints: list[tuple[str, Callable[..., Any], list[Any], ConcurrencyGroup]] = [
        ("predict", predict, post, VERDICTS),
        ("predict_dated", predict, [*post, date], VERDICTS),
        ("explain", explained, post, EXPLANATIONS),
    ]
    for name, handler, inputs, group in endpoints:
        trigger.click(handler, inputs, output, api_name=name, **group | {"api_visibility": "public"})


@contextmanager
def received_post(text: str | None, image: str | None, date: str | None = None) -> Iterator[Post]:
    try:
        with DECODING:
            post = Post(text or "", image, date=typed_date(date))
        yield post
    except Exception as error:
        raise gr.Error(user_message(error, "The analysis of this post"), print_exception=False) from error
    finally:
        if image:
            expire_soon(image)
