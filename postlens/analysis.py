"""Analysing a post with the checks and a detector. The app, the API, the command line and Python all come here."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any, Self

import torch
from tqdm import tqdm

from postlens.checks import Context, Finding, Step
from postlens.checks.fact_checks.archive import Archive, open_archives
from postlens.checks.registry import run_checks
from postlens.checks.summary import lead_of, next_steps, summary_of
from postlens.data.table import BadRow
from postlens.detectors.checkpoint import Checkpoint
from postlens.detectors.detector import Detector
from postlens.detectors.prediction import IN_TRAINING, Prediction
from postlens.encoders.cache import BATCH
from postlens.errors import results_or_errors, user_message
from postlens.photos.index import PhotoIndex, matches_of, open_indexes
from postlens.post import Post


@dataclass(frozen=True)
class Lookups:
    """The collections in which a post is looked up. One instance serves any number of detectors and threads.

    Attributes:
        indexes: Indexes of photos that were seen before.
        archives: Archives of fact checks.
    """

    indexes: tuple[PhotoIndex, ...] = ()
    archives: tuple[Archive, ...] = ()

    @classmethod
    def open(cls, indexes: Iterable[str | PathLike[str]] = (), factchecks: Iterable[str | PathLike[str]] = ()) -> Self:
        """Open the shipped photo index and the downloaded feed of fact checks, plus any of your own.

        Args:
            indexes: Folders made by `postlens index`.
            factchecks: Folders made by `postlens factchecks`.

        Raises:
            PostlensError: If an index or an archive cannot be found or read.
        """
        return cls(open_indexes(map(Path, indexes)), open_archives(map(Path, factchecks)))


@dataclass(frozen=True)
class Analysis:
    """
    Attributes:
        post: What was analysed.
        findings: One from each check, warnings first. They affect neither the detector's score nor its metrics.
        prediction: The detector's verdict.
        seen_before: The photo's matches in the indexes, the closest first.
    """

    post: Post
    findings: list[Finding]
    prediction: Prediction
    seen_before: list[dict[str, Any]]

    @property
    def summary(self) -> str:
        """One sentence based on the strongest finding. Without a warning, it says that the claim is unchecked."""
        return summary_of(self.findings)

    @property
    def lead(self) -> Finding | None:
        """The finding that the summary comes from, if any."""
        return lead_of(self.findings)

    @property
    def next_steps(self) -> list[Step]:
        """What a reader can check next, with search links built from the post's own words."""
        return next_steps(self.post, self.findings)

    def to_dict(self) -> dict[str, Any]:
        """The analysis in the form that `postlens predict --json` prints."""
        findings = [finding.to_dict() for finding in self.findings]
        return self.prediction.to_dict() | {
            "seen_before": self.seen_before,
            "summary": self.summary,
            "findings": findings,
        }


def analyse(post: Post, detector: Detector | None = None, look_up: Lookups | bool = True) -> Analysis:
    """Run every check on a post, and ask a detector. A text alone or a photo alone gets an answer too.

    Args:
        post: What to analyse.
        detector: From `Detector.from_pretrained`; by default `bsean-plus`.
        look_up: Where to look the photo and the claim up, from `Lookups.open`. `True` means the shipped index and the
            fetched fact checks, and `False` nowhere.
    """
    return analyse_many([post], detector, look_up)[0]


def analyse_many(
    posts: Sequence[Post], detector: Detector | None = None, look_up: Lookups | bool = True
) -> list[Analysis]:
    """Analyse several posts in batches, which is faster than calling `analyse` on each.

    Args:
        posts: What to analyse. The results are in the same order.
        detector: By default `bsean-plus`.
        look_up: As for `analyse`.
    """
    detector, analyses = detector or _default_detector(), list[Analysis]()
    if isinstance(look_up, bool):
        look_up = _default_lookups() if look_up else Lookups()
    # Batch by batch, so that the decoded photos are still cached when the checks run.
    for batch in (posts[start : start + BATCH] for start in range(0, len(posts), BATCH)):
        predictions = detector.predict_many(batch)
        contexts = [
            Context(post, look_up.indexes, matches, detector.cache, detector.model.precision, look_up.archives)
            for post, matches in zip(batch, _photo_matches(batch, look_up.indexes), strict=True)
        ]
        analyses += with_findings(detector.checkpoint, predictions, contexts)
    return analyses


def with_findings(
    checkpoint: Checkpoint, predictions: Sequence[Prediction], contexts: Sequence[Context]
) -> list[Analysis]:
    """Run the checks on posts that the detector has already scored, so that no finding can change a verdict."""
    contexts = [
        replace(context, mismatched=checkpoint.config.unsure.mismatched(prediction.signals))
        for prediction, context in zip(predictions, contexts, strict=True)
    ]
    analyses = []
    for prediction, context, findings in zip(predictions, contexts, run_checks(contexts), strict=True):
        noted = with_training_note(checkpoint, prediction, context.matches)
        analyses.append(Analysis(context.post, findings, noted, [dict(match) for match in context.matches]))
    return analyses


def with_training_note(checkpoint: Checkpoint, prediction: Prediction, matches: Sequence[dict[str, Any]]) -> Prediction:
    """Add a note if `matches` show that the photo copies a training image. The detector spots only identical files."""
    copies = {match["sha256"] for match in matches if not match["beside"]}
    if IN_TRAINING in prediction.notes or not copies & checkpoint.training_files:
        return prediction
    return replace(prediction, notes=[*prediction.notes, IN_TRAINING])


def analyse_rows(
    detector: Detector, lookups: Lookups, rows: Iterable[Post | BadRow], progress: bool = False, size: int = BATCH
) -> Iterator[dict[str, Any]]:
    """Analyse a table of any length lazily, in order. A post that fails becomes a `BadRow`, and the rest go on."""
    remaining = iter(tqdm(rows, "Analysing", unit="post", disable=not progress))
    while batch := list(islice(remaining, size)):
        posts = [row for row in batch if isinstance(row, Post)]
        outcomes = iter(results_or_errors(lambda part: analyse_many(part, detector, lookups), posts, detector.warm_up))
        for row in batch:
            outcome = next(outcomes) if isinstance(row, Post) else row
            if isinstance(outcome, Exception):
                outcome = BadRow(row.id, user_message(outcome, "The analysis of this post"))
            yield outcome._asdict() if isinstance(outcome, BadRow) else outcome.to_dict()


def _photo_matches(posts: Sequence[Post], indexes: tuple[PhotoIndex, ...]) -> list[Sequence[dict[str, Any]]]:
    if not indexes:
        return [() for _ in posts]
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        return list(pool.map(lambda post: matches_of(post, indexes), posts))


@cache
def _default_lookups() -> Lookups:
    return Lookups.open()


@cache
def _default_detector() -> Detector:
    return Detector.from_pretrained()
