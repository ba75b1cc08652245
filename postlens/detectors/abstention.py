"""When a detector says that it can't tell, and why.

The ways in which a post can be unlike those that a model learned from, each as a number that grows with it.
"""

import threading
import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
import regex
import torch
import torch.nn.functional as F
from cachetools import LRUCache, cached
from pydantic import Field
from torch import Tensor

from postlens.encoders.languages import MAX_LOG_ODDS, language_log_odds
from postlens.encoders.preprocessing import Preprocessing
from postlens.post import Photo, Post
from postlens.settings import Settings

TRIGRAM_SLOTS = 2**17
SIDE = 640
PLAIN = Preprocessing(lowercase=True, letters_only=True)


class OutlierKind(NamedTuple):
    reason: str
    least_limit: float  # Few validation posts must not make ordinary ones outliers.
    headroom: float = 1  # how many times further from the median than the most extreme validation posts the limit lies


OUTLIER_KINDS = {
    "language": OutlierKind("its text seems to be in another language, or in none", MAX_LOG_ODDS, headroom=0),
    "gibberish": OutlierKind("its text does not look like the words that it knows", 0.3),
    "length": OutlierKind("its text is far longer", 80, headroom=3),
    "blank": OutlierKind("its image is almost blank", 0.9),
    "print": OutlierKind("its image is mostly text", 0.55),
    "picture": OutlierKind("its image resembles none of theirs", 0, headroom=1.2),
}


class TrainingReference(NamedTuple):
    """What a checkpoint keeps of its training posts. No text or picture can be made from it."""

    languages: Sequence[str]
    trigrams: Tensor  # (TRIGRAM_SLOTS,): whether any text had three letters with that hash
    prototypes: Tensor  # (prototypes, width): the centres of clusters of the pictures' features

    def outlier_scores(self, post: Post, regions: Tensor) -> dict[str, float]:
        text = PLAIN.clean(post.text).text
        slots = trigram_slots(text)
        return {
            "language": language_log_odds(text, self.languages),
            # The few more keep one rare name from making a short text an outlier.
            "gibberish": int((~self.trigrams[slots]).sum()) / (len(slots) + 5),
            "length": len(regex.findall(r"\p{Han}|\w+", text)),
            **_image_scores(post.photo),
            "picture": 1 - float((self.prototypes.float() @ picture_vector(regions)).max()),
        }


@cached(LRUCache(4096), key=lambda photo: photo.sha256, lock=threading.Lock())
def _image_scores(photo: Photo) -> dict[str, float]:
    image = photo.upright().convert("L")
    size = [max(round(side * SIDE / max(image.size)), 8) for side in image.size]
    grey = cv2.resize(np.asarray(image), size, interpolation=cv2.INTER_LINEAR)
    darkest, brightest = np.percentile(grey[::3, ::3], [0.1, 99.9])
    return {"blank": 1 - float(brightest - darkest) / 255, "print": share_of_print(grey)}


def picture_vector(regions: Tensor) -> Tensor:
    return F.normalize(regions.mean(dim=0), dim=0).cpu()


def trigram_slots(text: str) -> list[int]:
    trigrams = regex.findall(r".\S.", f" {text} ", overlapped=True)
    return [zlib.crc32(trigram.encode()) % TRIGRAM_SLOTS for trigram in trigrams]


def known_trigrams(texts: Iterable[str]) -> Tensor:
    known = torch.zeros(TRIGRAM_SLOTS, dtype=torch.bool)
    for text in texts:
        known[trigram_slots(text)] = True
    return known


def share_of_print(grey: np.ndarray) -> float:
    """The share of a picture's sharp marks that stand in several long, thin lines, times that of its even ground."""
    ground = cv2.medianBlur(np.ascontiguousarray(grey[::5, ::5]), 7)
    away = cv2.absdiff(grey, cv2.resize(ground, grey.shape[::-1]))
    ink = (away > 30).view(np.uint8)
    _, blobs, stats, _ = cv2.connectedComponentsWithStats(cv2.dilate(ink, np.ones((1, 17), np.uint8)))
    width, height, area = stats[:, 2:].T
    is_line = (height > 2) & (width > 4 * height) & (area > 0.45 * width * height)
    paper = cv2.dilate(ink, np.ones((3, 3), np.uint8)) == 0
    even = np.count_nonzero(paper & (away < 8)) / (np.count_nonzero(paper) or 1)
    in_lines = np.count_nonzero(is_line[blobs[ink.view(bool)]]) / (np.count_nonzero(ink) or 1)
    return float(in_lines * min(is_line[1:].sum() / 4, 1) * even)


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
