"""When a detector abstains ("can't tell") and why: outlier scores, and the rules that threshold them."""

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

TRIGRAM_BUCKETS = 2**17
IMAGE_SIDE = 640  # the longer side, in pixels, at which images are checked for being blank or mostly text
PLAIN = Preprocessing(lowercase=True, letters_only=True)


class OutlierKind(NamedTuple):
    reason: str
    min_limit: float  # the lowest threshold allowed, so that a small validation set cannot flag ordinary posts
    headroom: float = 1  # threshold = median + headroom * (extreme - median), over the validation posts' scores


OUTLIER_KINDS = {
    "language": OutlierKind("its text seems to be in another language, or in none", MAX_LOG_ODDS, headroom=0),
    "gibberish": OutlierKind("its text does not look like the words that it knows", 0.3),
    "length": OutlierKind("its text is far longer", 80, headroom=3),
    "blank": OutlierKind("its image is almost blank", 0.9),
    "print": OutlierKind("its image is mostly text", 0.55),
    "picture": OutlierKind("its image resembles none of theirs", 0, headroom=1.2),
}


class TrainingReference(NamedTuple):
    """A summary of the training posts, for outlier detection. No text or image can be reconstructed from it."""

    languages: Sequence[str]
    trigrams: Tensor  # (TRIGRAM_BUCKETS,): whether any training text had a character trigram with that hash
    prototypes: Tensor  # (prototypes, width): cluster centres of the training images' features

    def outlier_scores(self, post: Post, regions: Tensor) -> dict[str, float]:
        """One score for each of `OUTLIER_KINDS`. The higher it is, the less the post resembles the training data."""
        text = PLAIN.clean(post.text).text
        buckets = trigram_buckets(text)
        return {
            "language": language_log_odds(text, self.languages),
            # The share of unseen trigrams, smoothed so that one rare name does not make a short text an outlier.
            "gibberish": int((~self.trigrams[buckets]).sum()) / (len(buckets) + 5),
            "length": len(regex.findall(r"\p{Han}|\w+", text)),
            **_image_scores(post.photo),
            "picture": 1 - float((self.prototypes.float() @ picture_vector(regions)).max()),
        }


@cached(LRUCache(4096), key=lambda photo: photo.sha256, lock=threading.Lock())
def _image_scores(photo: Photo) -> dict[str, float]:
    image = photo.upright().convert("L")
    size = [max(round(side * IMAGE_SIDE / max(image.size)), 8) for side in image.size]
    grey = cv2.resize(np.asarray(image), size, interpolation=cv2.INTER_LINEAR)
    darkest, brightest = np.percentile(grey[::3, ::3], [0.1, 99.9])
    return {"blank": 1 - float(brightest - darkest) / 255, "print": printed_text_score(grey)}


def picture_vector(regions: Tensor) -> Tensor:
    return F.normalize(regions.mean(dim=0), dim=0).cpu()


def trigram_buckets(text: str) -> list[int]:
    trigrams = regex.findall(r".\S.", f" {text} ", overlapped=True)
    return [zlib.crc32(trigram.encode()) % TRIGRAM_BUCKETS for trigram in trigrams]


def known_trigrams(texts: Iterable[str]) -> Tensor:
    known = torch.zeros(TRIGRAM_BUCKETS, dtype=torch.bool)
    for text in texts:
        known[trigram_buckets(text)] = True
    return known


def printed_text_score(grey: np.ndarray) -> float:
    """How much an image looks like printed text, from 0 to 1.

    The share of its ink (high-contrast pixels) in several long, thin lines, times the uniform share of its background.
    """
    smoothed = cv2.medianBlur(np.ascontiguousarray(grey[::5, ::5]), 7)
    contrast = cv2.absdiff(grey, cv2.resize(smoothed, grey.shape[::-1]))
    ink = (contrast > 30).view(np.uint8)
    _, blobs, stats, _ = cv2.connectedComponentsWithStats(cv2.dilate(ink, np.ones((1, 17), np.uint8)))
    width, height, area = stats[:, 2:].T
    is_line = (height > 2) & (width > 4 * height) & (area > 0.45 * width * height)
    paper = cv2.dilate(ink, np.ones((3, 3), np.uint8)) == 0
    uniform = np.count_nonzero(paper & (contrast < 8)) / (np.count_nonzero(paper) or 1)
    in_lines = np.count_nonzero(is_line[blobs[ink.view(bool)]]) / (np.count_nonzero(ink) or 1)
    return float(in_lines * min(is_line[1:].sum() / 4, 1) * uniform)


MISMATCH = "Photo and text seem to disagree."
NEAR_EVEN = "The probability is too close to even."
LEANING = "It leans toward fake, but too many true posts score as high."
DESPITE_A_SIGN = "The score is low, but that does not outweigh a sign."
NEVER_SURE = (
    "This model was at about chance level on its validation posts, so calibration moves every score to near 50%."
)


class AbstentionConfig(Settings):
    """The abstention settings of a recipe."""

    margin: float = Field(default=0.1, ge=0, le=0.5)  # It abstains when the probability is this close to 0.5.
    false_alarms: float = Field(default=0.1, ge=0, le=1)  # the highest false positive rate on validation posts
    leave_sources_out: bool = False  # whether that must also hold for each data set under a model trained without it


class AbstentionRules(AbstentionConfig):
    """The thresholds fitted after training. With the defaults only the margin applies, as in format version 1."""

    fake_from: float = Field(default=0.5, ge=0.5, le=1)  # the lowest probability that may be called fake
    never_sure: bool = False  # whether calibration left every validation post within the margin
    max_deviation: float | None = None
    languages: list[str] = Field(default_factory=list)
    limits: dict[str, float] = Field(default_factory=dict)  # the threshold for each kind of outlier score
    signs_from: dict[str, float] = Field(default_factory=dict)  # above its threshold, a signal is a sign of a fake

    def reasons(self, p_fake: float, signals: Mapping[str, object], outlier_scores: Mapping[str, float]) -> list[str]:
        reasons = []
        exceeded = [name for name, score in outlier_scores.items() if score > self.limits.get(name, score)]
        if exceeded:
            details = "; ".join(OUTLIER_KINDS[name].reason for name in exceeded)
            reasons.append(f"This post is unlike the ones the model learned from: {details}.")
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
        """The names of the `signals` that exceed their thresholds, and so count as signs of a fake."""
        return [name for name, limit in self.signs_from.items() if signals[name] > limit]

    def mismatched(self, signals: Mapping[str, object]) -> bool:
        deviation = signals.get("deviation")
        return self.max_deviation is not None and isinstance(deviation, float) and deviation > self.max_deviation
