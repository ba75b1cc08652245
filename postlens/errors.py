"""Error messages for users, and batch processing in which one post's failure does not affect the others."""

import logging
import traceback
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

log = logging.getLogger(__name__)
Item = TypeVar("Item")
Result = TypeVar("Result")


class PostlensError(Exception):
    """An error that the user can fix. The message is one plain sentence."""


def log_failure(what: str, error: BaseException) -> None:
    """Logs the traceback without the error's message, which may quote a post."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    log.error("%s failed.\nTraceback (most recent call last):\n%s%s", what, frames, type(error).__name__)


def user_message(error: Exception, what: str = "This") -> str:
    """The message to show the user. An unexpected error is logged, and `what` names the operation that failed."""
    if isinstance(error, PostlensError):
        return str(error)
    log_failure(what, error)
    return f"{what} failed with an error in Postlens itself ({type(error).__name__}); its log has the details."


def results_or_errors(
    work: Callable[[Sequence[Item]], Iterable[Result]],
    items: Sequence[Item],
    check_setup: Callable[[], object] = lambda: None,
) -> list[Result | Exception]:
    """Run `work` on the whole batch and, if that fails, on one item at a time.

    `check_setup` raises if the failure is not caused by an item, such as when a backbone cannot be downloaded.
    """
    try:
        return list(work(items))
    except Exception as error:
        if isinstance(error, PostlensError):
            check_setup()
        if len(items) == 1:
            return [error]
    return [result for item in items for result in results_or_errors(work, [item])]
