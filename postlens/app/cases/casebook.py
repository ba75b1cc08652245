"""The cases and the quiz's deck. Real posts ship as ids only, and become available once MediaEval is fetched."""

import hashlib
import html
import json
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import regex
import yaml
from cachetools import cached
from PIL import Image

from postlens.analysis import Analysis, with_findings, with_training_note
from postlens.app.analyse.examples import EXAMPLES, example_photo
from postlens.checks.check import Context, Fit
from postlens.data import mediaeval
from postlens.data.dataset import Dataset, Example
from postlens.data.fetch import UPSTREAM, fetch_mediaeval, read_manifest
from postlens.data.table import entries, label_of
from postlens.detectors.checkpoint import DEFAULT, Checkpoint
from postlens.detectors.detector import Measurement, judge
from postlens.detectors.prediction import Prediction
from postlens.encoders.cache import MemoryCache
from postlens.encoders.preprocessing import LINK, MENTION, RETWEET
from postlens.errors import PostlensError
from postlens.files import assets, cache_folder
from postlens.photos.index import open_indexes
from postlens.post import Box, Label, Photo, Post
from postlens.progress import Progress, unreported

ANSWERS = "answers.json"
TABLES = (mediaeval.DEVELOPMENT, mediaeval.TEST)
EXAMPLE_ORDER = (0, 7, 5, 2, 1, 6, 3, 4)  # so that the two posts of a photo are not adjacent


@dataclass(frozen=True)
class Case:
    id: str
    post: Post
    label: Label | None
    lesson: str = ""  # what the case teaches, or else what the photo really shows
    source: str = ""
    url: str = ""
    made_up: bool = False
    paper: str = ""  # the result that BSEAN's paper reports
    title: str = ""
    difference: str = ""  # how our models' answers differ from the paper's
    is_stand_in: bool = False  # whether its post is a blank, in place of one that has not been fetched

    @property
    def shown_text(self) -> str:
        """The text without links, retweet marks and user handles, which the models do not read either."""
        return regex.sub(f"{LINK}|http:/…|{RETWEET}|{MENTION}", "", html.unescape(self.post.text)).strip()

    def is_of(self, post: Post) -> bool:
        return (self.post.text.split(), self.post.image) == (post.text.split(), post.image)

    @property
    def digest(self) -> str:
        """A hash of the post's content, which identifies the post that a stored answer belongs to."""
        return hashlib.sha256(repr((self.post.text, self.post.photo.sha256, self.post.date)).encode()).hexdigest()[:12]


@dataclass
class Answer:
    """A checkpoint's stored answer to a case. Only numbers are stored, so its wording follows the current code."""

    case: Case
    checkpoint: Checkpoint
    stored: dict[str, Any]

    @property
    def regions(self) -> np.ndarray:
        return np.array(self.stored["regions"])

    @cached_property
    def prediction(self) -> Prediction:
        measured = Measurement(**self.stored["measurement"])
        prediction = judge(self.checkpoint, self.case.post, measured._replace(frame=Box(*measured.frame)))
        return with_training_note(self.checkpoint, prediction, self.stored["matches"])

    @cached_property
    def analysis(self) -> Analysis:
        fit = self.stored["fit"] and Fit(*self.stored["fit"])
        context = Context(self.case.post, open_indexes(), self.stored["matches"], MemoryCache(), fit=fit)
        return with_findings(self.checkpoint, [self.prediction], [context])[0]


class Browsable(NamedTuple):
    dataset: Dataset
    missing_photos: int = 0  # above zero if MediaEval was only partly fetched


class Casebook:
    def __init__(
        self,
        dataset: Dataset | None = None,
        own: Path | None = None,
        fake_label: str | None = None,
        mirror: str = UPSTREAM,
    ) -> None:
        """`own` is a teacher's table of cases."""
        self.given, self.mirror = dataset, mirror
        self.own = list(_own_cases(own, fake_label).values()) if own else []
        self._lock = threading.Lock()

    @cached_property
    def made_up(self) -> list[Case]:
        return [
            Case(row["id"], Post(row["text"], _made_up_photo(row)), Label(row["label"]), row["lesson"], made_up=True)
            for row in shipped("made-up")
        ]

    @property
    def papers(self) -> list[Case]:
        return self._real("papers")

    @property
    def papers_or_stand_ins(self) -> list[Case]:
        fetched = {case.id: case for case in self.papers}
        return [fetched.get(entry["id"]) or _stand_in(entry) for entry in shipped("papers")]

    @property
    def deck(self) -> list[Case]:
        return self._real("deck")

    @property
    def quiz(self) -> list[Case]:
        return self.deck if self.is_whole else self.examples

    @property
    def is_whole(self) -> bool:
        """Whether all real posts of the deck are available. An interrupted fetch leaves only some of them."""
        return len(self.deck) == len(shipped("deck"))

    @cached_property
    def examples(self) -> list[Case]:
        return [
            Case(
                f"example-{index + 1}",
                EXAMPLES[index].post(),
                Label.REAL if EXAMPLES[index].true else Label.FAKE,
                made_up=True,
            )
            for index in EXAMPLE_ORDER
        ]

    def __iter__(self) -> Iterator[Case]:
        return iter([*self.own, *self.papers, *self.deck, *self.made_up])

    def find(self, id: str) -> Case:
        for case in self:
            if case.id == id:
                return case
        needs_data = id in {entry.get("id", entry["post"]) for entry in shipped("papers") + shipped("deck")}
        raise PostlensError(
            "That case is a real post; fetch them on the Cases tab." if needs_data else "There is no such case."
        )

    def fetch(self, progress: Progress = unreported) -> None:
        """Fetch only what the real cases and the deck need: the tables of posts, and then those posts' photos."""
        missing = self._fetch(lambda name: name in TABLES, unreported)
        if not missing:
            wanted = _real_ids()
            photos = {
                id for tweet in mediaeval.tweets(fetched_folder()) if tweet.id in wanted for id in tweet.image_ids
            }
            missing = self._fetch(lambda name: Path(name).stem in photos, progress)
        if not self.is_whole:
            raise PostlensError(f"MediaEval's publishers lack {len(missing)} of its files, and so the real cases.")

    def fetch_all(self, progress: Progress = unreported) -> None:
        if missing := self._fetch(lambda name: True, progress):
            raise PostlensError(f"MediaEval's publishers lack {len(missing)} of its files.")

    def _fetch(self, is_wanted: Callable[[str], bool], progress: Progress) -> list[str]:
        """Fetch the wanted files, and return the names of those that the publishers lack."""
        manifest = {name: sha256 for name, sha256 in read_manifest().items() if is_wanted(name)}
        with self._lock:
            try:
                return fetch_mediaeval(fetched_folder(), manifest, self.mirror, progress).missing
            finally:
                for name in "_posts", "browsable":
                    vars(self).pop(name, None)

    @cached_property
    def browsable(self) -> Browsable | None:
        if self.given:
            return Browsable(self.given)
        if not _is_fetched():
            return None
        # Counted first, so that a fetch under way cannot make a partial data set look complete.
        missing = sum(not (fetched_folder() / name).exists() for name in read_manifest())
        dataset = mediaeval.read(fetched_folder())
        return Browsable(dataset, missing) if dataset.examples else None

    @cached_property
    def _posts(self) -> dict[str | None, Example]:
        given = self.given.examples if self.given and self.given.source == mediaeval.SOURCE else []
        found = mediaeval.read(fetched_folder(), only=_real_ids()).examples if _is_fetched() else []
        return {example.post.id: example for example in found + given}

    def _real(self, name: str) -> list[Case]:
        found = [(entry, self._posts[entry["post"]]) for entry in shipped(name) if entry["post"] in self._posts]
        return [_real_case(entry, example) for entry, example in found]


def fetched_folder() -> Path:
    return cache_folder() / "mediaeval2016"


@cache
def shipped(name: str) -> list[dict[str, Any]]:
    return yaml.safe_load((assets() / "cases" / f"{name}.yaml").read_bytes())


@cached({}, key=lambda case, checkpoint=DEFAULT: (case.id, case.digest, checkpoint))
def stored_answer(case: Case, checkpoint: str = DEFAULT) -> Answer:
    """The answer precomputed by `benchmarks/case_answers.py`, so that the quiz needs no loaded model."""
    return Answer(case, _shipped_checkpoint(checkpoint), _stored_answers()[case.id][checkpoint])


def answered_by(case: Case) -> list[str]:
    """The names of the checkpoints that have a stored answer to the case."""
    return list(_stored_answers()[case.id])


_shipped_checkpoint = cache(Checkpoint.open)


@cache
def _stored_answers() -> dict[str, Any]:
    return json.loads((assets() / "cases" / ANSWERS).read_bytes())


def _real_case(entry: dict[str, Any], example: Example) -> Case:
    story = mediaeval.stories().get(Path(example.post.photo.filename).stem, {})
    post = replace(example.post, frame=None)  # as the Analyse tab would take it
    case = Case(
        entry["post"], post, example.label, story.get("shows", ""), story.get("publisher", ""), story.get("url", "")
    )
    return replace(case, **_described(entry))


def _stand_in(entry: dict[str, Any]) -> Case:
    """A grey photo of the real one's shape, on which its stored heatmaps can be drawn."""
    ratio = _stored_answers()[entry["id"]][DEFAULT]["measurement"]["aspect_ratio"]
    blank = Photo.from_image(Image.new("RGB", (round(240 * ratio), 240), "grey"))
    return Case(post=Post(entry["title"], blank), label=Label.FAKE, is_stand_in=True, **_described(entry))


def _described(entry: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in entry.items() if key != "post"}


def _real_ids() -> set[str]:
    return {entry["post"] for entry in shipped("papers") + shipped("deck")}


def _is_fetched() -> bool:
    return all((fetched_folder() / name).is_file() for name in TABLES)


def _made_up_photo(entry: dict[str, Any]) -> Photo:
    photo = Photo(example_photo(entry["image"]))
    return photo.recompressed(entry["quality"]) if "quality" in entry else photo


def _own_cases(table: Path, fake_label: str | None) -> dict[str, Case]:
    cases: dict[str, Case] = {}
    for entry in entries(table):
        if entry.row.fault or not (entry.cell("text") and entry.image):
            raise entry.error(entry.row.fault or "needs both a text and an image")
        if (id := f"own-{entry.id}") in cases:
            raise entry.error(f"repeats the id '{entry.id}'")
        post = Post(entry.cell("text"), entry.image, date=entry.cell("date"))
        cases[id] = Case(id, post, label_of(entry, fake_label), entry.cell("lesson"))
    return cases
