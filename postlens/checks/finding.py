"""What one check says of one post."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple


class Status(StrEnum):
    """In the order in which findings are listed."""

    WARNING = "warning"
    NOTE = "note"
    CLEAR = "clear"
    UNCHECKED = "unchecked"

    @property
    def words(self) -> str:
        """A check that is clear has only found nothing, so pages never say "clear"."""
        return {"warning": "Warning", "note": "Note", "clear": "Nothing found", "unchecked": "Not checked"}[self]


class Link(NamedTuple):
    """A `title`, and an https `url` that the reader may open."""

    title: str
    url: str


class Step(NamedTuple):
    """Something for the reader to check next: a sentence of `text`, and `links` that help with it."""

    text: str
    links: tuple[Link, ...] = ()


@dataclass(frozen=True)
class Finding:
    """
    Attributes:
        check: The check's name.
        title: Its title on the page.
        status: `warning`, `note`, `clear` or `unchecked`.
        text: One sentence. A warning's states a fact that the reader can confirm.
        evidence: What it rests on, a line each.
        leads: Whether a note is weighty enough to lead the summary when there is no warning.
        step: What it suggests that the reader does next.
    """

    check: str
    title: str
    status: Status
    text: str
    evidence: tuple[str, ...] = ()
    leads: bool = False
    step: Step | None = None

    def to_dict(self) -> dict[str, Any]:
        named = {"check": self.check, "title": self.title, "status": self.status}
        return named | {"text": self.text, "evidence": list(self.evidence), "leads": self.leads}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Finding":
        return cls(**{**stored, "status": Status(stored["status"]), "evidence": tuple(stored["evidence"])})
