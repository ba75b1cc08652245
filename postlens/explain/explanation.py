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
    tokens, regions, completeness = attribute(subject, Method(method), progress)
    scores = (subject.token_shares @ tokens).tolist()
    words = [replace(word, score=score) for word, score in zip(subject.words, scores, strict=True)]
    prediction = detector.predict(post)
    return Explanation(
        post, prediction, Method(method), words, regions, shares(subject), word_attention(subject), completeness
    )


@torch.no_grad()
def word_attention(subject: Subject) -> list[Attention]:
    """Each word gets the mean of its tokens' maps."""
    means = subject.token_shares / subject.token_shares.sum(dim=1, keepdim=True).clamp_min(1e-9)
    return [
        each._replace(weights=(means @ each.weights[0].cpu()).unflatten(1, (subject.side, subject.side)))
        for each in subject.model.attention(subject.model.network(subject.features))
    ]
