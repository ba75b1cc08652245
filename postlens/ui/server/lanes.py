"""The queue's lanes. Handlers of one lane share its places, and never wait for those of another."""

from threading import BoundedSemaphore
from typing import Any, Literal, TypedDict

from gradio.components import Component

MAX_QUEUE, MAX_THREADS = 200, 56
DECODES_AT_ONCE = 3  # An image at the limit of size takes half a gigabyte.
DECODING = BoundedSemaphore(DECODES_AT_ONCE)  # for a lane that has more places


class Lane(TypedDict):
    concurrency_id: str
    concurrency_limit: int | None
    api_visibility: Literal["private", "public"]


def lane(name: str, places: int | None) -> Lane:
    return Lane(concurrency_id=name, concurrency_limit=places, api_visibility="private")


INSTANT = lane("instant", None)
VERDICTS = lane("verdicts", 16)  # One batch is analysed while the next gathers.
GAMES = lane("games", 2)
EXPLANATIONS = lane("explanations", 1)
CAPTIONS = lane("captions", 2)  # and waits for a model to load
IMAGES = lane("images", DECODES_AT_ONCE)
WATCHING = lane("watching", 8)  # Pages that wait for the first model must not take all of the threads.
READING = lane("reading", 1)
SLOW = lane("slow", 2)
BATCHES = lane("batches", 1)

# For handlers that draw their own progress, and where only the last of several quick triggers matters.
LATEST: dict[str, Any] = {"show_progress": "hidden", "trigger_mode": "always_last"}


def queued_on(component: Component) -> dict[str, Any]:
    """Shows a visitor their place in the queue, on the component."""
    return LATEST | {"show_progress": "full", "show_progress_on": component}
