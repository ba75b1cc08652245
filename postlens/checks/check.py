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

FAILED = "This check failed on this post."


class Status(StrEnum):
    """The outcome of a check. Findings are listed in this order."""

    WARNING = "warning"
    NOTE = "note"
    CLEAR = "clear"
    UNCHECKED = "unchecked"

    @property
    def words(self) -> str:
        """The label on the page. It is never "clear", since such a check has merely found nothing."""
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
        url: Where it was published.
        date: When it was published.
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

    image: Image.Image | Photo
    caption: str


Evidence = str | Citation | Picture
STORY_LABEL = "What the known photo really shows"  # The JSON repeats a citation with this label as `story`.


@dataclass(frozen=True)
class Finding:
    """The result of one check on one post.

    Attributes:
        check: The check's name.
        title: The check's title on the page.
        status: `warning`, `note`, `clear` or `unchecked`.
        text: One sentence. For a warning, it states a fact that the reader can confirm.
        evidence: What supports the finding: lines of text, citations and pictures.
        leads: Whether a note is important enough to become the summary when there is no warning.
        step: What the reader should check next.
        brief: A sentence of the `text` that is shown even where the finding is folded away.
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
        return [item for item in self.evidence if isinstance(item, str)]

    @property
    def citations(self) -> list[Citation]:
        return [item for item in self.evidence if isinstance(item, Citation)]

    @property
    def pictures(self) -> list[Picture]:
        return [item for item in self.evidence if isinstance(item, Picture)]

    @property
    def stands_out(self) -> bool:
        """Whether the page shows it expanded: a warning, or a note that gives the reader something to follow up."""
        has_more = bool(self.leads or self.step or self.citations or self.pictures)
        return self.status == Status.WARNING or (self.status == Status.NOTE and has_more)

    def to_dict(self) -> dict[str, Any]:
        """Return the finding as `predict --json` prints it. A picture is represented by its caption."""
        identity = {"check": self.check, "title": self.title, "status": self.status}
        content = {"text": self.text, "evidence": self.lines, "leads": self.leads}
        story = next((citation for citation in self.citations if citation.label == STORY_LABEL), None)
        optional = {
            "citations": [citation._asdict() for citation in self.citations],
            "pictures": [picture.caption for picture in self.pictures],
            "story": story and {"text": story.text, "publisher": story.publisher, "url": story.url},
            "matches": [_as_fact_check(citation) for citation in self.citations if citation.rating is not None],
            "brief": self.brief,
        }
        return identity | content | {key: value for key, value in optional.items() if value}


def _as_fact_check(cited: Citation) -> dict[str, str]:
    return FactCheck(cited.text, cited.rating or "", cited.url, cited.publisher, cited.date, cited.title)._asdict()


class Fit(NamedTuple):
    """What the fit check's model measures."""

    score: float  # the cosine similarity of text and photo
    is_vague: bool  # whether a low score is only due to a text that describes nothing


@dataclass
class Context:
    """Everything that a check may read about one post.

    Attributes:
        post: The post, with its `text`, `image` and `date`.
        indexes: The photo indexes in which its photo was looked up.
        matches: The photo's matches in those indexes, in the format of `seen_before`.
        cache: The feature cache, for checks that run encoders.
        precision: The dtype in which those encoders run.
        archives: The fact-check archives in which to look up the post's claim.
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
        """The part of the image that is analysed. For a screenshot, that is the photo inside it."""
        return framed(self.post).photo

    @cached_property
    def file(self) -> FileFacts:
        """The image file's metadata."""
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
        """Whether the file embeds no readable Content Credentials, but links to remote ones."""
        return not self.credentials and "provenance" in self.file.xmp

    @cached_property
    def _credentials(self) -> Credentials | UnreadableCredentials | None:
        try:
            return read_credentials(self.post.photo)
        except UnreadableCredentials as error:
            return error


class Check(ABC):
    """The base class of checks. One instance serves every post and thread, so it must keep no per-post state.

    Attributes:
        name: Its key in the JSON.
        title: A word or two that head its finding on the page.
        question: What it asks of a post.
        needs: The parts of a post, `text` and `image`, without which it is `unchecked` and is not run.
        strength: Among findings of one status, the strongest comes first. Built-in checks use 10 to 90.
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
        """Optionally do batched work for several `contexts`, such as encoding, before `run` is called on each."""

    def warning(self, text: str, *evidence: Evidence, step: Step | None = None) -> Finding:
        """Make a warning. `text` states a fact in one sentence, `evidence` supports it, and `step` says what to do."""
        return Finding(self.name, self.title, Status.WARNING, text, evidence, step=step)

    def note(self, text: str, *evidence: Evidence, step: Step | None = None, leads: bool = False) -> Finding:
        """Make a note. `text`, `evidence` and `step` are as in `warning`. If it `leads`, it may become the summary."""
        return Finding(self.name, self.title, Status.NOTE, text, evidence, leads, step)

    def clear(self, text: str, *evidence: Evidence) -> Finding:
        """Report that the check found nothing. The `text` must not reassure; `evidence` says where it looked."""
        return Finding(self.name, self.title, Status.CLEAR, text, evidence)

    def unchecked(self, text: str, *evidence: Evidence) -> Finding:
        """Report that the check could not run. The `text` says why, and `evidence` may add detail."""
        return Finding(self.name, self.title, Status.UNCHECKED, text, evidence)

    def findings(self, contexts: Sequence[Context]) -> list[Finding]:
        """Return one finding for each of the `contexts`. A failure on one post does not affect the others."""
        with suppress(Exception):  # `run` will hit the same error, and report it for the post that causes it.
            self.prepare([context for context in contexts if not self._missing_parts(context)])
        return [self._finding(context) for context in contexts]

    def _finding(self, context: Context) -> Finding:
        if missing := self._missing_parts(context):
            return self.unchecked(f"The post has no {' and no '.join(missing)}.")
        try:
            return self.run(context)
        except PostlensError as error:
            return self.unchecked(str(error))
        except Exception as error:
            log_failure(f"The {self.name} check", error)
            return self.unchecked(FAILED)

    def _missing_parts(self, context: Context) -> list[str]:
        return [name for name in context.post.missing_parts if name in self.needs]
