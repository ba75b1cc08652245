"""When a detector says that it can't tell, and why."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field

from postlens.detectors.outliers import OUTLIER_KINDS
from postlens.settings import Settings

MISMATCH = "Photo and text seem to disagree."
NEAR_EVEN = "The probability is too close to even."
LEANING = "It leans toward fake, but too many true posts score as high."
DESPITE_A_SIGN = "The score is low, but that does not outweigh a sign."
NEVER_SURE = (
    "This model was at about chance level on its validation posts, so calibration moves every score to near 50%."
)


class AbstentionConfig(Settings):
    """What a recipe asks of the rules."""

    margin: float = Field(default=0.1, ge=0, le=0.5)  # A probability this close to even is no verdict.
    false_alarms: float = Field(default=0.1, ge=0, le=1)  # the most real validation posts that may be called fake
    leave_sources_out: bool = False  # whether that must also hold for each data set under a model trained without it


class AbstentionRules(AbstentionConfig):
    """The rules as fitted. The defaults leave only the margin, which is all that format version 1 has."""

    fake_from: float = Field(default=0.5, ge=0.5, le=1)
    never_sure: bool = False  # whether calibration left every validation post within the margin
    max_deviation: float | None = None
    languages: list[str] = Field(default_factory=list)
    limits: dict[str, float] = Field(default_factory=dict)  # by the kind of outlier
    signs_from: dict[str, float] = Field(default_factory=dict)  # by signal: above this, it is a sign of a fake

    def reasons(self, p_fake: float, signals: Mapping[str, object], outlier_scores: Mapping[str, float]) -> list[str]:
        reasons = []
        exceeded = [name for name, score in outlier_scores.items() if score > self.limits.get(name, score)]
        if exceeded:
            ways = "; ".join(OUTLIER_KINDS[name].reason for name in exceeded)
            reasons.append(f"This post is unlike the ones the model learned from: {ways}.")
        if self.never_sure:
            reasons.append(NEVER_SURE)
        elif abs(p_fake - 0.5) < self.margin:
            reasons.append(NEAR_EVEN)
        elif 0.5 <= p_fake < self.fake_from:
            reasons.append(LEANING)
        if p_fake < max(self.fake_from, 0.5 + self.margin) and self.mismatched(signals):
            reasons.append(MISMATCH)
        if p_fake < 0.5 and not reasons and self.signs(signals):
            reasons.append(DESPITE_A_SIGN)
        return reasons

    def signs(self, signals: Mapping[str, Any]) -> list[str]:
        """The names of those of the `signals` that are signs of a fake."""
        return [name for name, limit in self.signs_from.items() if signals[name] > limit]

    def mismatched(self, signals: Mapping[str, object]) -> bool:
        deviation = signals.get("deviation")
        return self.max_deviation is not None and isinstance(deviation, float) and deviation > self.max_deviation
