"""Posts that wait for one detector are analysed together, which costs less than one after another."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

from postlens.analysis import Analysis, analyse_many
from postlens.detectors.detector import Detector
from postlens.post import Post

WORKERS = 2  # Each already uses every core; the second fills the first one's gaps.


class Request(NamedTuple):
    post: Post
    answer: Future[Analysis]


class Batcher:
    """No post waits for company: a batch is whatever has come while the workers were busy."""

    def __init__(self) -> None:
        self._waiting, self._lock = dict[Detector, list[Request]](), threading.Lock()
        self._workers = ThreadPoolExecutor(WORKERS)

    def analyse(self, post: Post, detector: Detector) -> Analysis:
        with self._lock:
            if detector not in self._waiting:
                self._workers.submit(self._serve, detector)
            self._waiting.setdefault(detector, []).append(request := Request(post, Future()))
        return request.answer.result()

    def _serve(self, detector: Detector) -> None:
        with self._lock:
            batch = self._waiting.pop(detector)
        _answer(batch, detector)


def _answer(batch: list[Request], detector: Detector) -> None:
    try:
        analyses = analyse_many([request.post for request in batch], detector)
    except Exception as error:
        if len(batch) == 1:
            return batch[0].answer.set_exception(error)
        for request in batch:  # One visitor's failure is not the others'.
            _answer([request], detector)
    else:
        for request, analysis in zip(batch, analyses, strict=True):
            request.answer.set_result(analysis)


BATCHER = Batcher()  # One for the process, whose cores they are.
