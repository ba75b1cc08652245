"""Everything that a detector can show of one post."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import torch
from scipy.special import expit, logit
from torch import Tensor

from postlens.detectors.detector import Detector
from postlens.detectors.model import Attention
from postlens.detectors.prediction import Prediction
from postlens.explain.attribution import Completeness, Method, attribute
from postlens.explain.shares import shares
from postlens.explain.subject import Subject
from postlens.explain.words import Word
from postlens.post import Post
from postlens.progress import Progress, unreported


@dataclass(frozen=True)
class Explanation:
    """Scores and shares are in calibrated log-odds, and a positive one points to fake."""

    post: Post
    prediction: Prediction
    method: Method
    words: list[Word]
    regions: Tensor  # (rows, columns) over the whole upright picture
    shares: dict[str, float]
    attention: list[Attention]  # here the weights are (words, rows, columns)
    completeness: Completeness | None
    by_omission: bool  # whether a word's score is what the answer loses without it

    @property
    def p_blank(self) -> float:
        """The probability of fake for a blank post, from which the shares lead to this one's."""
        return float(expit(logit(self.prediction.p_fake) - sum(self.shares.values())))

    def to_dict(self) -> dict[str, Any]:
        return self.prediction.to_dict() | {
            "method": self.method,
            "words": [asdict(word) for word in self.words],
            "regions": self.regions.tolist(),
            "shares": self.shares,
            "p_blank": self.p_blank,
            **({"completeness": self.completeness._asdict()} if self.completeness else {}),
        }


def explain(
    detector: Detector, post: Post, method: Method | str = Method.FAST, progress: Progress = unreported
) -> Explanation:
    subject = Subject(detector, post)
    scores, regions, completeness = attribute(subject, Method(method), progress)
    words = [replace(word, score=score) for word, score in zip(subject.words, scores.tolist(), strict=True)]
    prediction = detector.predict(post)
    by_omission = detector.model.text.summarises and method != Method.INTEGRATED_GRADIENTS
    attention = word_attention(subject)
    return Explanation(
        post, prediction, Method(method), words, regions, shares(subject), attention, completeness, by_omission
    )


@torch.no_grad()
def word_attention(subject: Subject) -> list[Attention]:
    """Each word gets the mean of its tokens' maps or, from a map of the whole text, what that loses without it."""
    maps = subject.model.attention(subject.output())
    if subject.model.text.summarises:
        lacking = subject.model.attention(subject.output(words=subject.omissions))
        weights = [
            subject.spread((whole.weights - part.weights)[:, 0]) for whole, part in zip(maps, lacking, strict=True)
        ]
    else:
        means = subject.token_shares / subject.token_shares.sum(dim=1, keepdim=True).clamp_min(1e-9)
        weights = [means @ each.weights[0].cpu() for each in maps]
    grid = subject.side, subject.side
    return [each._replace(weights=rows.unflatten(1, grid)) for each, rows in zip(maps, weights, strict=True)]
