"""A post's whole answer: the one path of the page, the API, tables, the command line and Python."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Any

from tqdm import tqdm

from postlens.checks import Context, Finding, Step
from postlens.checks.next_steps import next_steps
from postlens.checks.registry import run_checks
from postlens.checks.summary import lead_of, summary_of
from postlens.data.table import BadRow
from postlens.detectors.detector import Detector
from postlens.detectors.prediction import Prediction
from postlens.encoders.cache import BATCH
from postlens.errors import results_or_errors, sentence_for
from postlens.post import Post


@dataclass(frozen=True)
class Analysis:
    """
    Attributes:
        post: What was analysed.
        findings: One from each check, warnings first. They enter no figure of the detector.
        prediction: The detector's verdict.
    """

    post: Post
    findings: list[Finding]
    prediction: Prediction

    @property
    def summary(self) -> str:
        """One sentence, from the strongest finding. With no warning, it says that the claim is unchecked."""
        return summary_of(self.findings)

    @property
    def lead(self) -> Finding | None:
        """The finding that the summary comes from, if any."""
        return lead_of(self.findings)

    @property
    def next_steps(self) -> list[Step]:
        """What a reader can check next, with links that hold the post's own words."""
        return next_steps(self.post, self.findings)

    def to_dict(self) -> dict[str, Any]:
        """As `postlens predict --json` prints it."""
        findings = [finding.to_dict() for finding in self.findings]
        return self.prediction.to_dict() | {"summary": self.summary, "findings": findings}


def analyse(post: Post, detector: Detector | None = None, look_up: bool = True) -> Analysis:
    """Run every check on a post, and ask a detector. A text alone or a photo alone gets an answer too.

    Args:
        post: What to analyse.
        detector: From `Detector.from_pretrained`, which also takes indexes and archives; by default `bsean-plus`.
        look_up: Whether to look the photo and the claim up.
    """
    return analyse_many([post], detector, look_up)[0]


def analyse_many(posts: Sequence[Post], detector: Detector | None = None, look_up: bool = True) -> list[Analysis]:
    """As `analyse`, but faster for each post.

    Args:
        posts: What to analyse. The answers come in their order.
        detector: By default `bsean-plus`.
        look_up: Whether to look the photos and the claims up.
    """
    detector, analyses = detector or _default_detector(), list[Analysis]()
    indexes, archives = (detector.indexes, detector.archives) if look_up else ((), ())
    # Batch by batch, so that the checks find the photos still decoded.
    for batch in (posts[start : start + BATCH] for start in range(0, len(posts), BATCH)):
        predictions = detector.predict_many(batch, look_up)
        contexts = [
            Context(
                post,
                indexes,
                prediction.seen_before,
                detector.cache,
                detector.model.precision,
                archives,
                detector.checkpoint.config.unsure.mismatched(prediction.signals),
            )
            for post, prediction in zip(batch, predictions, strict=True)
        ]
        analyses += map(Analysis, batch, run_checks(contexts), predictions)
    return analyses


def analyse_rows(
    detector: Detector, rows: Iterable[Post | BadRow], progress: bool = False, size: int = BATCH
) -> Iterator[dict[str, Any]]:
    """A table of any length, as a stream in its order. A post that fails becomes a `BadRow`, and costs no other."""
    remaining = iter(tqdm(rows, "Analysing", unit="post", disable=not progress))
    while batch := list(islice(remaining, size)):
        posts = [row for row in batch if isinstance(row, Post)]
        outcomes = iter(results_or_errors(lambda some: analyse_many(some, detector), posts, detector.warm_up))
        for row in batch:
            outcome = next(outcomes) if isinstance(row, Post) else row
            if isinstance(outcome, Exception):
                outcome = BadRow(row.id, sentence_for(outcome, "The analysis of this post"))
            yield outcome._asdict() if isinstance(outcome, BadRow) else outcome.to_dict()


@cache
def _default_detector() -> Detector:
    return Detector.from_pretrained()
