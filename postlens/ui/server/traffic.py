"""Verdicts go first. All work shares the same few cores, so a separate queue alone would not spare them."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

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
