"""What a check is. A new one is one subclass."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from typing import ClassVar

from postlens.checks.context import Context
from postlens.checks.finding import Finding, Status, Step
from postlens.errors import PostlensError, log_failure

FAILED = "This check failed on this post."


class Check(ABC):
    """One object serves every post and thread, so it keeps nothing about a post.

    Attributes:
        name: Its key in the JSON.
        title: A word or two that head its finding on the page.
        question: What it asks of a post.
        needs: The parts of a post, `text` and `image`, without which it is `unchecked` and is not run.
        strength: Among findings of one status, the strongest comes first. Ours run from 10 to 90.
        warns: Whether it can warn at all, and so is counted by `postlens checks`.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    question: ClassVar[str]
    needs: ClassVar[tuple[str, ...]] = ("image",)
    strength: ClassVar[int] = 0
    warns: ClassVar[bool] = True

    @abstractmethod
    def run(self, context: Context) -> Finding:
        """Look at the post of the `context`, and return one of `warning`, `note`, `clear` and `unchecked`."""

    def prepare(self, contexts: Sequence[Context]) -> None:  # noqa: B027
        """Do for several `contexts` at once what would be slower one at a time."""

    def warning(self, text: str, *evidence: str, step: Step | None = None) -> Finding:
        """`text` states a fact in one sentence, `evidence` lets the reader confirm it, and `step` says what to do."""
        return Finding(self.name, self.title, Status.WARNING, text, evidence, step=step)

    def note(self, text: str, *evidence: str, step: Step | None = None, leads: bool = False) -> Finding:
        """`text`, `evidence` and `step` are as for a warning. A note that `leads` may become the summary."""
        return Finding(self.name, self.title, Status.NOTE, text, evidence, leads, step)

    def clear(self, text: str, *evidence: str) -> Finding:
        """The check ran and found nothing. Its `text` must not reassure; `evidence` says where it looked."""
        return Finding(self.name, self.title, Status.CLEAR, text, evidence)

    def unchecked(self, text: str, *evidence: str) -> Finding:
        """`text` says why the check could not run, and `evidence` may say more."""
        return Finding(self.name, self.title, Status.UNCHECKED, text, evidence)

    def findings(self, contexts: Sequence[Context]) -> list[Finding]:
        """One for each of the `contexts`. A failure costs that finding alone."""
        with suppress(Exception):  # `run` will meet the same fault, and report it for the post that has it.
            self.prepare([context for context in contexts if not self._lacking(context)])
        return [self._finding(context) for context in contexts]

    def _finding(self, context: Context) -> Finding:
        if lacking := self._lacking(context):
            return self.unchecked(f"The post has no {' and no '.join(lacking)}.")
        try:
            return self.run(context)
        except PostlensError as error:
            return self.unchecked(str(error))
        except Exception as error:
            log_failure(f"The {self.name} check", error)
            return self.unchecked(FAILED)

    def _lacking(self, context: Context) -> list[str]:
        return [name for name in context.post.missing_parts if name in self.needs]
