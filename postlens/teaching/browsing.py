"""A data set's posts beside what checkpoints make of them."""

from collections import Counter
from typing import Any, NamedTuple

from postlens.data.dataset import Dataset, Example, Split
from postlens.detectors.library import Library
from postlens.detectors.prediction import Verdict, output_words
from postlens.evaluation.scoring import score_each
from postlens.evaluation.wording import parts_by_source
from postlens.post import Label
from postlens.progress import Progress, unreported

MAX_SCORED = 500
SHOWN = {
    "all": "All posts",
    "right": "Where it leans the right way",
    "wrong": "Where it leans the wrong way",
    "disagree": "Where the two lean apart",
}


class Score(NamedTuple):
    p_fake: float
    headline: str
    output: str  # uncalibrated, in words; empty for a detector of signs
    leans_fake: bool  # by that output, if it shows one


class Browsed(NamedTuple):
    place: int  # among the data set's examples
    example: Example
    scores: dict[str, Score]  # by checkpoint, where it has scored the post
    in_training: bool


class Listing(NamedTuple):
    posts: list[Browsed]
    total: int  # of the event
    scored: int  # of those, by the checkpoints that the filter asks


class Browser:
    def __init__(self, library: Library, dataset: Dataset) -> None:
        self.library, self.dataset = library, dataset
        self._scores: dict[str, dict[str | None, Score]] = {}

    @property
    def events(self) -> list[str]:
        return sorted({example.event for example in self.dataset.examples} - {""})

    def posts(self, first: str, second: str, event: str, shown: str, progress: Progress = unreported) -> Listing:
        """One post of each image file comes first, or a page would be the retweets of one."""
        scores = {name: self.scores(name, progress) for name in (first, second) if name}
        files, repeats, listed = self.library.checkpoints[first].training_files, Counter[str](), []
        asked, total, scored = {first, second} if shown == "disagree" else {first}, 0, 0
        for place, example in enumerate(self.dataset.examples):
            if event not in ("", example.event):
                continue
            own = {name: each[example.post.id] for name, each in scores.items() if example.post.id in each}
            total, scored = total + 1, scored + (asked <= own.keys())
            right = [each.leans_fake == (example.label == Label.FAKE) for each in own.values()]
            kept = {
                "all": True,
                "right": first in own and right[0],
                "wrong": first in own and not right[0],
                "disagree": len(set(right)) == 2,
            }
            if kept[shown]:
                sha256 = example.post.photo.sha256
                repeats[sha256] += 1
                listed.append((repeats[sha256], Browsed(place, example, own, sha256 in files)))
        return Listing([each for _, each in sorted(listed, key=lambda pair: pair[0])], total, scored)

    def scores(self, name: str, progress: Progress) -> dict[str | None, Score]:
        """The stored predictions of held-out posts or, for other data, the first posts scored afresh."""
        if name not in self._scores:
            checkpoint = self.library.checkpoints[name]
            table = parts_by_source(checkpoint, checkpoint.predictions).get(self.dataset.source.name)
            if table is None or not self.dataset.source.credit:  # Two tables may share a name and no post.
                examples = self.dataset.split(Split.TEST) or self.dataset.examples
                judged = self.dataset.as_judged(examples[:MAX_SCORED])
                table, _ = score_each(self.library.detector(name), judged, progress)
            of_signs = checkpoint.model_class.finds_signs()
            self._scores[name] = {row.id: _score(row, of_signs) for row in table.itertuples()}
        return self._scores[name]


def _score(row: Any, of_signs: bool) -> Score:
    headline = Verdict(row.verdict).headline(of_signs)
    if of_signs:
        return Score(row.p_fake, headline, "", row.p_fake >= 0.5)
    return Score(row.p_fake, headline, output_words(row.logit), row.logit >= 0)
