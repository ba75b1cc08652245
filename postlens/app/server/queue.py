"""How requests share the cores: concurrency limits, priority for verdicts, and batching.

The queue's lanes. Handlers of one lane share its places, and never wait for those of another.

Verdicts go first. All work shares the same few cores, so a separate queue alone would not spare them.

Posts that wait for one detector are analysed together, which costs less than one after another.
"""

import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from threading import BoundedSemaphore
from time import monotonic
from typing import Any, Literal, NamedTuple, TypedDict

from gradio.components import Component

from postlens.analysis import Analysis, Lookups, analyse_many
from postlens.detectors.detector import Detector
from postlens.errors import results_or_errors
from postlens.post import Post

MAX_QUEUE, MAX_THREADS = 200, 56
DECODES_AT_ONCE = 3  # An image at the limit of size takes half a gigabyte.
DECODING = BoundedSemaphore(DECODES_AT_ONCE)  # for a lane that has more places


class ConcurrencyGroup(TypedDict):
    concurrency_id: str
    concurrency_limit: int | None
    api_visibility: Literal["private", "public"]


def concurrency_group(name: str, places: int | None) -> ConcurrencyGroup:
    return ConcurrencyGroup(concurrency_id=name, concurrency_limit=places, api_visibility="private")


INSTANT = concurrency_group("instant", None)
VERDICTS = concurrency_group("verdicts", 16)  # One batch is analysed while the next gathers.
GAMES = concurrency_group("games", 2)
EXPLANATIONS = concurrency_group("explanations", 1)
CAPTIONS = concurrency_group("captions", 2)  # and waits for a model to load
IMAGES = concurrency_group("images", DECODES_AT_ONCE)
WATCHING = concurrency_group("watching", 8)  # Pages that wait for the first model must not take all of the threads.
READING = concurrency_group("reading", 1)
SLOW = concurrency_group("slow", 2)
BATCHES = concurrency_group("batches", 1)

# For handlers that draw their own progress, and where only the last of several quick triggers matters.
LATEST: dict[str, Any] = {"show_progress": "hidden", "trigger_mode": "always_last"}


def queued_on(component: Component) -> dict[str, Any]:
    """Shows a visitor their place in the queue, on the component."""
    return LATEST | {"show_progress": "full", "show_progress_on": component}


MAX_WAIT_SECONDS = 30
# Queued verdicts follow each other with a short gap, which must not pass for quiet.
QUIET_SECONDS = 0.25


class Traffic:
    def __init__(self) -> None:
        self._verdicts, self._changed = 0, threading.Condition()

    @contextmanager
    def verdict(self) -> Iterator[None]:
        self._count(1)
        try:
            yield
        finally:
            self._count(-1)

    def give_way(self) -> None:
        """Wait for a lull in the verdicts, but not for ever."""
        deadline = monotonic() + MAX_WAIT_SECONDS
        with self._changed:
            while self._verdicts and monotonic() < deadline:
                self._changed.wait_for(lambda: not self._verdicts, deadline - monotonic())
                self._changed.wait_for(lambda: self._verdicts, QUIET_SECONDS)

    def _count(self, change: int) -> None:
        with self._changed:
            self._verdicts += change
            self._changed.notify_all()


TRAFFIC = Traffic()  # One for the process, whose cores they are.


BATCH = 8  # A larger one saves no more, and keeps its first post waiting longer.


class Request(NamedTuple):
    post: Post
    detector: Detector
    lookups: Lookups
    answer: Future[Analysis]


class Batcher:
    """No post waits for company: a batch is what has come while the one before was under way."""

    def __init__(self) -> None:
        self._waiting, self._changed = list[Request](), threading.Condition()
        # One, since it uses every core. A daemon, so that Ctrl-C does not wait for a download.
        threading.Thread(target=self._keep_serving, daemon=True).start()

    @property
    def waiting_count(self) -> int:
        return len(self._waiting)

    def analyse(self, post: Post, detector: Detector, lookups: Lookups) -> Analysis:
        with self._changed:
            self._waiting.append(request := Request(post, detector, lookups, Future()))
            self._changed.notify()
        return request.answer.result()

    def _keep_serving(self) -> None:
        while True:
            _answer(self._next_batch())

    def _next_batch(self) -> list[Request]:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting)
            batch = [each for each in self._waiting if each.detector is self._waiting[0].detector][:BATCH]
            self._waiting = [each for each in self._waiting if each not in batch]
        return batch


def _answer(batch: list[Request]) -> None:
    """A detector belongs to one app, so its requests all have the same lookups."""
    posts, detector, lookups = [request.post for request in batch], batch[0].detector, batch[0].lookups
    outcomes = results_or_errors(lambda some: analyse_many(some, detector, lookups), posts)
    for request, outcome in zip(batch, outcomes, strict=True):
        if isinstance(outcome, Exception):
            request.answer.set_exception(outcome)
        else:
            request.answer.set_result(outcome)


BATCHER = Batcher()  # One for the process, whose cores they are.
