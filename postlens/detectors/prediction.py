"""A detector's prediction for one post, and its wording."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any

from scipy.special import expit

from postlens.detectors.abstention import DESPITE_A_SIGN, LEANING, NEAR_EVEN
from postlens.post import Box

IN_TRAINING = "This photo was in the model's training data, so the answer may be remembered."
FRAMED = "Only the photo in this image was judged, and not what lies around it."
ANIMATED = "The image is an animation, and only its frame {} of {} was judged."
REAL_IS_NOT_TRUE = "“Real” does not mean true: many false claims get this answer too."
WEAK_SIGNS_ADD_UP = "Several small signs add up."
TRUNCATED = "The text was cut: the model read only its first {} tokens."
TOO_LONG = "The image is {:.0f} times as long as wide, and the model sees only a blur of it."
NO_TOKENS = "The text has nothing that this model reads; links and mentions are left out."
LINK_ONLY = "We open no links: paste the post's own text, and add its photo or a screenshot."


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

    def headline(self, finds_signs: bool) -> str:
        """With `finds_signs`, say how strong the signs of a fake are, never implying that a post with none is true."""
        return (
            {
                Verdict.FAKE: "Strong signs of a fake",
                Verdict.REAL: "Weak signs of a fake, but a false caption shows none",
                Verdict.UNSURE: "Unclear signs of a fake",
            }[self]
            if finds_signs
            else self.words
        )


@dataclass(frozen=True)
class Prediction:
    """
    Attributes:
        id: The post's id.
        checkpoint: The detector's name.
        verdict: `fake`, `real` or `unsure`.
        p_fake: The calibrated probability of fake; `None` for a post with no text or no image.
        reasons: Why the verdict is `unsure`.
        notes: What else a reader should know, such as that the text was cut.
        signals: The model's intermediate values, such as its deviation and gates.
        logit: The network's log-odds of fake, before calibration.
        frame: The left, top, right and bottom edges of the part that was judged, if it was not the whole image.
        signs: The signs of a fake that it found, as sentences; `None` from a detector that names none.
    """

    id: str | None
    checkpoint: str
    verdict: Verdict
    p_fake: float | None = None
    reasons: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    signals: dict[str, float | str] = field(default_factory=dict)
    logit: float | None = None
    frame: Box | None = None
    signs: list[str] | None = None

    @property
    def headline(self) -> str:
        return headline_of(vars(self))

    @property
    def remarks(self) -> list[str]:
        return remarks_of(vars(self))

    @property
    def output(self) -> str:
        return output_of(vars(self))

    def to_dict(self) -> dict[str, Any]:
        fields = asdict(self) | {"frame": self.frame and list(self.frame)}
        return {name: value for name, value in fields.items() if name != "signs" or value is not None}


def headline_of(result: Mapping[str, Any]) -> str:
    """The verdict in words, from a prediction's fields."""
    return Verdict(result["verdict"]).headline(result.get("signs") is not None)


def output_of(result: Mapping[str, Any]) -> str:
    """The uncalibrated output in words. Empty for a detector that reports signs: "real, 90%" would vouch for a post."""
    return "" if result["logit"] is None or result.get("signs") is not None else output_words(result["logit"])


def output_words(logit: float) -> str:
    """The output as a paper reports it: the predicted label, and the confidence in that label."""
    return f"{'fake' if logit >= 0 else 'real'}, {percent(expit(abs(logit)))}"


def percent(probability: float) -> str:
    """Format a probability, but never as 0% or 100%: no model of this kind can be that certain."""
    return "under 1%" if probability < 0.01 else "over 99%" if probability > 0.99 else f"{probability:.0%}"


def remarks_of(result: Mapping[str, Any]) -> list[str]:
    """The sentences that follow the headline. No score is shown with signs, so reasons that mention it are replaced."""
    signs, reasons = result.get("signs"), result["reasons"]
    if signs is not None:
        doubt = "This happens in some true posts too." if signs else "No single sign is strong."
        reasons = [doubt if reason in (NEAR_EVEN, LEANING, DESPITE_A_SIGN) else reason for reason in reasons]
    return list(dict.fromkeys([*(signs or []), *reasons, *result["notes"]]))  # A mismatch can be in all three.


def verdict_of(p_fake: float, reasons: Sequence[str]) -> Verdict:
    return Verdict.UNSURE if reasons else Verdict.FAKE if p_fake >= 0.5 else Verdict.REAL
