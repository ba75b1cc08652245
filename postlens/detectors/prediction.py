"""What a detector says of one post."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any

from postlens.post import Box

IN_TRAINING = "This photo was in the model's training data, so the answer may be remembered."
FRAMED = "Only the photo in this image was judged, and not what lies around it."
ANIMATED = "The image is an animation, and only its frame {} of {} was judged."
NO_LINKS = "We open no links: paste the post's own text, and add its photo or a screenshot."


class Verdict(StrEnum):
    FAKE = "fake"
    REAL = "real"
    UNSURE = "unsure"

    @property
    def words(self) -> str:
        """People read "real" as "verified", so pages and reports say only what the post resembles."""
        return {
            Verdict.FAKE: "Resembles the fake posts it learned from",
            Verdict.REAL: "Resembles the real posts it learned from",
            Verdict.UNSURE: "Can't tell",
        }[self]


@dataclass(frozen=True)
class Prediction:
    """
    Attributes:
        id: The post's own.
        checkpoint: The detector's name.
        verdict: `fake`, `real` or `unsure`.
        p_fake: The calibrated probability of fake; `None` for a post with no text or no image.
        reasons: Why the verdict is `unsure`.
        notes: What else a reader should know, such as that the text was cut.
        signals: The model's own readings, such as its deviation and gates.
        seen_before: The photo's matches in the indexes, the closest first.
        logit: The network's log-odds of fake, before calibration.
        frame: The left, top, right and bottom edges of the part that was judged, if it was not the whole image.
    """

    id: str | None
    checkpoint: str
    verdict: Verdict
    p_fake: float | None = None
    reasons: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    signals: dict[str, float | str] = field(default_factory=dict)
    seen_before: list[dict[str, Any]] = field(default_factory=list)
    logit: float | None = None
    frame: Box | None = None

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"frame": self.frame and list(self.frame)}


def verdict_of(p_fake: float, reasons: Sequence[str]) -> Verdict:
    return Verdict.UNSURE if reasons else Verdict.FAKE if p_fake >= 0.5 else Verdict.REAL
