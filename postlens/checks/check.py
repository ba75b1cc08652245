"""What a check is: the `Context` that it reads, and the `Finding` that it returns. A new check subclasses `Check`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import torch
from PIL import Image

from postlens.checks.fact_checks.archive import Archive, FactCheck, host_of
from postlens.encoders.cache import FeatureCache
from postlens.errors import PostlensError, log_failure
from postlens.photos.credentials import Credentials, UnreadableCredentials, read_credentials
from postlens.photos.index import PhotoIndex
from postlens.photos.metadata import FileFacts, file_facts
from postlens.photos.screenshot import framed
from postlens.post import Photo, Post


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


class Citation(NamedTuple):
    """Evidence that someone else has published.

    Attributes:
        text: What the source says or, for a fact check, the claim that it examined.
        publisher: Who published it.
        url: Where.
        date: When.
        title: The source's own headline.
        label: A few words that introduce the `text`.
        rating: A fact-checker's verdict on the claim, which may be empty. `None` if the source is no fact check.
    """

    text: str
    publisher: str = ""
    url: str = ""
    date: str = ""
    title: str = ""
    label: str = "Source"
    rating: str | None = None

    @property
    def host(self) -> str:
        return host_of(self.url)


class Picture(NamedTuple):
    """Evidence to look at: an `image`, and a `caption` that says what it shows."""

    image: Image.Image
    caption: str


Evidence = str | Citation | Picture


@dataclass(frozen=True)
class Finding:
    """
    Attributes:
        check: The check's name.
        title: Its title on the page.
        status: `warning`, `note`, `clear` or `unchecked`.
        text: One sentence. A warning's states a fact that the reader can confirm.
        evidence: What it rests on: lines of text, citations and pictures.
        leads: Whether a note is weighty enough to lead the summary when there is no warning.
        step: What it suggests that the reader does next.
        brief: What a page says of it while it is folded away, where its status and title alone would mislead.
    """

    check: str
    title: str
    status: Status
    text: str
    evidence: tuple[Evidence, ...] = ()
    leads: bool = False
    step: Step | None = None
    brief: str = ""

    @property
    def lines(self) -> list[str]:
        return [each for each in self.evidence if isinstance(each, str)]

    @property
    def citations(self) -> list[Citation]:
        return [each for each in self.evidence if isinstance(each, Citation)]

    @property
    def pictures(self) -> list[Picture]:
        return [each for each in self.evidence if isinstance(each, Picture)]

    @property
    def stands_out(self) -> bool:
        """Whether a page spells it out unasked: a warning, or a note that gives the reader something to follow up."""
        has_more = bool(self.leads or self.step or self.citations or self.pictures)
        return self.status == Status.WARNING or (self.status == Status.NOTE and has_more)

    def to_dict(self) -> dict[str, Any]:
        """As in `predict --json`. A picture is there by its caption alone."""
        named = {"check": self.check, "title": self.title, "status": self.status}
        stated = {"text": self.text, "evidence": self.lines, "leads": self.leads}
        sources = [each for each in self.citations if each.rating is None]
        if_any = {
            "citations": [each._asdict() for each in self.citations],
            "pictures": [each.caption for each in self.pictures],
            "story": sources and {"text": sources[0].text, "publisher": sources[0].publisher, "url": sources[0].url},
            "matches": [_as_fact_check(each) for each in self.citations if each.rating is not None],
            "brief": self.brief,
        }
        return named | stated | {key: value for key, value in if_any.items() if value}


def _as_fact_check(cited: Citation) -> dict[str, str]:
    return FactCheck(cited.text, cited.rating or "", cited.url, cited.publisher, cited.date, cited.title)._asdict()


class Fit(NamedTuple):
    """What the fit check's model measures."""

    score: float  # the cosine similarity of text and photo
    is_vague: bool  # whether a low score is only due to a text that describes nothing


@dataclass
class Context:
    """
    Attributes:
        post: With its `text`, `image` and `date`.
        indexes: Those in which its photo was looked up.
        matches: What they hold of it, as under `seen_before`.
        cache: For the features of a check that has encoders.
        precision: For those encoders.
        archives: Those in which to look its claim up.
        mismatched: Whether the detector finds that photo and text disagree.
        fit: The fit check's measurement, if it was stored. Otherwise that check runs its model.
    """

    post: Post
    indexes: Sequence[PhotoIndex]
    matches: Sequence[dict[str, Any]]
    cache: FeatureCache
    precision: torch.dtype = torch.float32
    archives: Sequence[Archive] = ()
    mismatched: bool = False
    fit: Fit | None = None

    @property
    def picture(self) -> Photo:
        """What is judged of the image: in a screenshot, the photo."""
        return framed(self.post).photo

    @cached_property
    def file(self) -> FileFacts:
        """What the image file says of itself."""
        return file_facts(self.post.photo)

    @property
    def credentials(self) -> Credentials | None:
        """The image file's Content Credentials, if it has any that can be read."""
        return self._credentials if isinstance(self._credentials, Credentials) else None

    @property
    def has_unreadable_credentials(self) -> bool:
        return isinstance(self._credentials, UnreadableCredentials)

    @property
    def has_remote_credentials(self) -> bool:
        """Whether the file has none of its own, and gives the address of some."""
        return not self.credentials and "provenance" in self.file.xmp

    @cached_property
    def _credentials(self) -> Credentials | UnreadableCredentials | None:
        try:
            return read_credentials(self.post.photo)
        except UnreadableCredentials as error:
            return error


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

    def warning(self, text: str, *evidence: Evidence, step: Step | None = None) -> Finding:
        """`text` states a fact in one sentence, `evidence` lets the reader confirm it, and `step` says what to do."""
        return Finding(self.name, self.title, Status.WARNING, text, evidence, step=step)

    def note(self, text: str, *evidence: Evidence, step: Step | None = None, leads: bool = False) -> Finding:
        """`text`, `evidence` and `step` are as for a warning. A note that `leads` may become the summary."""
        return Finding(self.name, self.title, Status.NOTE, text, evidence, leads, step)

    def clear(self, text: str, *evidence: Evidence) -> Finding:
        """The check ran and found nothing. Its `text` must not reassure; `evidence` says where it looked."""
        return Finding(self.name, self.title, Status.CLEAR, text, evidence)

    def unchecked(self, text: str, *evidence: Evidence) -> Finding:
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
