"""The callback through which a long task reports its progress."""

from collections.abc import Callable

Progress = Callable[[float], object]
"""Called with the fraction of the work that is done, from 0 to 1."""


def unreported(done: float) -> None:
    """The default callback, for callers that show no progress."""
