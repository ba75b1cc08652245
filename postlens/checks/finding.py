"""What one check says of one post."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from postlens.factchecks.fact_check import FactCheck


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


class Story(NamedTuple):
    """A sentence of `text` on what a photo really shows, and the `publisher` and `url` of the page that says so."""

    text: str
    publisher: str
    url: str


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
        story: What the photo really shows, where a source says so.
        matches: Fact checks of similar claims, the closest first.
        brief: What a page says of it while it is folded away, where its status and title alone would mislead.
    """

    check: str
    title: str
    status: Status
    text: str
    evidence: tuple[str, ...] = ()
    leads: bool = False
    step: Step | None = None
    story: Story | None = None
    matches: tuple[FactCheck, ...] = ()
    brief: str = ""

    @property
    def stands_out(self) -> bool:
        """Whether a page spells it out unasked: a warning, or a note that gives the reader something to follow up."""
        has_more = bool(self.leads or self.step or self.story or self.matches)
        return self.status == Status.WARNING or (self.status == Status.NOTE and has_more)

    def to_dict(self) -> dict[str, Any]:
        named = {"check": self.check, "title": self.title, "status": self.status}
        extras: dict[str, Any] = {
            "story": self.story and self.story._asdict(),
            "matches": [each._asdict() for each in self.matches],
        }
        extras |= {"brief": self.brief}
        stated = {"text": self.text, "evidence": list(self.evidence), "leads": self.leads}
        return named | stated | {key: value for key, value in extras.items() if value}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Finding":
        fields = {"status": Status(stored["status"]), "evidence": tuple(stored["evidence"])}
        story, matches = stored.get("story"), tuple(FactCheck(**each) for each in stored.get("matches", ()))
        return cls(**{**stored, **fields, "story": story and Story(**story), "matches": matches})
