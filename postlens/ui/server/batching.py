"""Posts that wait for one detector are analysed together, which costs less than one after another."""

import threading
from concurrent.futures import Future
from typing import NamedTuple

from postlens.analysis import Analysis, analyse_many
from postlens.detectors.detector import Detector
from postlens.errors import results_or_errors
from postlens.post import Post

BATCH = 8  # A larger one saves no more, and keeps its first post waiting longer.


class Request(NamedTuple):
    post: Post
    detector: Detector
    answer: Future[Analysis]


class Batcher:
    """No post waits for company: a batch is what has come while the one before was under way."""

    def __init__(self) -> None:
        self._waiting, self._changed = list[Request](), threading.Condition()
        # One, since it uses every core. A daemon, so that Ctrl-C does not wait for a download.
        threading.Thread(target=self._keep_serving, daemon=True).start()

    def analyse(self, post: Post, detector: Detector) -> Analysis:
        with self._changed:
            self._waiting.append(request := Request(post, detector, Future()))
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
    posts, detector = [request.post for request in batch], batch[0].detector
    outcomes = results_or_errors(lambda some: analyse_many(some, detector), posts)
    for request, outcome in zip(batch, outcomes, strict=True):
        if isinstance(outcome, Exception):
            request.answer.set_exception(outcome)
        else:
            request.answer.set_result(outcome)


BATCHER = Batcher()  # One for the process, whose cores they are.
