"""How requests share the CPU: concurrency groups, priority for verdicts, and batching.

The handlers of one concurrency group share its concurrency limit, and never wait for those of another group.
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

MAX_QUEUE, MAX_THREADS = 200, 80
MAX_BATCH_SIZE = 8  # Larger batches are no faster per post, and keep their first post waiting longer.
MAX_GIVE_WAY_SECONDS = 30
QUIET_SECONDS = 0.25  # Queued verdicts follow each other with a short gap, which must not count as idle.
MAX_CONCURRENT_DECODES = 3  # Decoding an image of the maximum size takes half a gigabyte.
DECODING = BoundedSemaphore(MAX_CONCURRENT_DECODES)  # for handlers whose group has a higher concurrency limit
CAPTIONING = BoundedSemaphore(2)  # bounds the captions that the verdicts' group works on at once


class ConcurrencyGroup(TypedDict):
    concurrency_id: str
    concurrency_limit: int | None
    api_visibility: Literal["private", "public"]


def concurrency_group(name: str, limit: int | None) -> ConcurrencyGroup:
    return ConcurrencyGroup(concurrency_id=name, concurrency_limit=limit, api_visibility="private")


INSTANT = concurrency_group("instant", None)
VERDICTS = concurrency_group("verdicts", 40)  # more than a class, since some wait for a caption or a download
CLASSROOM_GAME = concurrency_group("game", 2)
EXPLANATIONS = concurrency_group("explanations", 1)
CAPTIONS = concurrency_group("captions", 2)  # also for handlers that wait for a model to load
IMAGES = concurrency_group("images", MAX_CONCURRENT_DECODES)
LOAD_STATUS = concurrency_group("load_status", 8)  # Pages that wait for the default model must not take every thread.
LOOK_AHEAD = concurrency_group("look_ahead", 2)  # A low limit keeps uploads from crowding out verdicts.
OCR = concurrency_group("ocr", 1)
SLOW = concurrency_group("slow", 2)
TABLE_JOBS = concurrency_group("tables", 1)

# Event options for handlers that show their own progress, and need only the last of several quick triggers.
LATEST: dict[str, Any] = {"show_progress": "hidden", "trigger_mode": "always_last"}
OVERLAPPING: dict[str, Any] = {"trigger_mode": "multiple"}  # A new request does not wait for a slow one before it.


def queued_on(component: Component) -> dict[str, Any]:
    """Event options that show the visitor's position in the queue on `component`."""
    return LATEST | {"show_progress": "full", "show_progress_on": component}


class PriorityGate:
    """Gives verdicts priority over slow work. A separate queue is not enough, since all work shares a few cores."""

    def __init__(self) -> None:
        self._verdicts, self._changed = 0, threading.Condition()

    @contextmanager
    def verdict(self) -> Iterator[None]:
        self._count(1)
        try:
            yield
        finally:
            self._count(-1)

    def yield_to_verdicts(self) -> None:
        """Block until no verdict has run for `QUIET_SECONDS`, or until `MAX_GIVE_WAY_SECONDS` have passed."""
        deadline = monotonic() + MAX_GIVE_WAY_SECONDS
        with self._changed:
            while self._verdicts and monotonic() < deadline:
                self._changed.wait_for(lambda: not self._verdicts, deadline - monotonic())
                self._changed.wait_for(lambda: self._verdicts, QUIET_SECONDS)

    def _count(self, change: int) -> None:
        with self._changed:
            self._verdicts += change
            self._changed.notify_all()


PRIORITY_GATE = PriorityGate()  # One per process, since all of its apps share the same cores.


class Request(NamedTuple):
    post: Post
    detector: Detector
    lookups: Lookups
    answer: Future[Analysis]


class Batcher:
    """Analyses the waiting posts of one detector together, which costs less than one after another.

    It never waits for a batch to fill: a batch is whatever arrived while the previous one was running.
    """

    def __init__(self) -> None:
        self._waiting, self._changed = list[Request](), threading.Condition()
        # One thread, since a batch uses every core. It is a daemon, so that Ctrl-C does not wait for a download.
        threading.Thread(target=self._serve_forever, daemon=True).start()

    @property
    def waiting_count(self) -> int:
        return len(self._waiting)

    def analyse(self, post: Post, detector: Detector, lookups: Lookups) -> Analysis:
        with self._changed:
            self._waiting.append(request := Request(post, detector, lookups, Future()))
            self._changed.notify()
        return request.answer.result()

    def _serve_forever(self) -> None:
        while True:
            _analyse_batch(self._next_batch())

    def _next_batch(self) -> list[Request]:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting)
            batch = [item for item in self._waiting if item.detector is self._waiting[0].detector][:MAX_BATCH_SIZE]
            self._waiting = [item for item in self._waiting if item not in batch]
        return batch


def _analyse_batch(batch: list[Request]) -> None:
    """Resolve each request's future. A detector belongs to one app, so all its requests have the same lookups."""
    posts, detector, lookups = [request.post for request in batch], batch[0].detector, batch[0].lookups
    outcomes = results_or_errors(lambda subset: analyse_many(subset, detector, lookups), posts)
    for request, outcome in zip(batch, outcomes, strict=True):
        if isinstance(outcome, Exception):
            request.answer.set_exception(outcome)
        else:
            request.answer.set_result(outcome)


BATCHER = Batcher()  # One per process, since all of its apps share the same cores.
