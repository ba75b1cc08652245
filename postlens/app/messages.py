"""What the page says while it waits, and when something fails."""

from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from typing import Any

import gradio as gr
from markupsafe import escape

from postlens.app.library import Library
from postlens.errors import user_message
from postlens.render import views


def message(text: str, kind: str = "note", **values: Any) -> str:
    return views.render("message", text=text, kind=kind, **values)


def error_message(error: Exception, what: str) -> str:
    """An error message to replace a progress line. `what` names the failed work, in case the error is unexpected."""
    return message(user_message(error, what), "error")


@contextmanager
def as_toast() -> Iterator[None]:
    try:
        yield
    except gr.Error:
        raise
    except Exception as error:
        raise gr.Error(str(escape(user_message(error))), title="That did not work", print_exception=False) from error


def loading_messages(library: Library, name: str) -> Iterator[tuple[str, float]]:
    """Start loading a detector, and yield (status text, fraction done) until it is ready or has failed."""
    loading, nickname = library.loading(name), library.checkpoints[name].nickname
    while not wait([loading], timeout=0.5).done:
        if library.megabytes_to_download(name):
            downloaded, total = library.progress(name)
            yield f"Downloading what {nickname} needs, once: {downloaded:,.0f} of {total:,} MB.", downloaded / total
        else:
            yield f"Loading {nickname}…", 1
    loading.result()
