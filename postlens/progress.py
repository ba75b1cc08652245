"""How long work tells its caller how far it has come."""

from collections.abc import Callable

Progress = Callable[[float], object]
"""Told the share of the work that is done."""


def unreported(done: float) -> None:
    """For callers that show no progress."""
