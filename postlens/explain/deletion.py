"""Does an explanation know what matters? Delete what it ranks highest from the real post, and as much at random."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np
import torch

from postlens.detectors.detector import Detector
from postlens.encoders.base import Encoder
from postlens.explain.explanation import Explanation
from postlens.explain.regions import greyed
from postlens.explain.subject import Subject
from postlens.explain.words import without
from postlens.post import Post
from postlens.progress import Progress, unreported

SHARES_DELETED = (0.1, 0.2, 0.35, 0.5)
RANDOM_ORDERS = 3

Delete = Callable[[Sequence[int]], Post]
"""From the places of some words or regions to the post without them."""


@dataclass(frozen=True)
class Deletion:
    """How far the log-odds fell away from the side that the model took, at each of `SHARES_DELETED`."""

    ranked: list[float]
    random: list[float]

    @property
    def advantage(self) -> float:
        """The mean gap between the two curves: above zero, the explanation did better than chance."""
        return float(np.mean(self.ranked) - np.mean(self.random))


def check_by_deletion(
    detector: Detector, explanation: Explanation, seed: int = 0, progress: Progress = unreported
) -> dict[str, Deletion]:
    """For `words`, if there are two to rank, and `regions`. The caption and the DCT input stay as they were."""
    subject, random = Subject(detector, explanation.post), np.random.default_rng(seed)
    post, words = explanation.post, [word for word in explanation.words if word.read]

    def without_words(places: Sequence[int]) -> Post:
        return Post(without(subject.read_text, (words[place] for place in places)))

    def without_regions(places: Sequence[int]) -> Post:
        return Post(image=greyed(post.photo, places, subject.side))

    parts: list[tuple[str, np.ndarray, Sequence[Encoder], Delete]] = [
        ("words", np.array([word.score for word in words]), subject.texts, without_words),
        ("regions", explanation.regions.flatten().numpy(), subject.images, without_regions),
    ]
    results, rounds = {}, iter(np.linspace(0, 1, len(parts) * (1 + RANDOM_ORDERS), endpoint=False))
    for name, scores, encoders, delete in parts:
        if len(scores) > 1:
            orders = [
                np.argsort(-leaning(subject) * scores),
                *(random.permutation(len(scores)) for _ in range(RANDOM_ORDERS)),
            ]
            curves = []
            for order in orders:
                progress(next(rounds))
                curves.append(deletion_curve(subject, encoders, delete, order.tolist()))
            results[name] = Deletion(curves[0], np.mean(curves[1:], axis=0).tolist())
    return results


@torch.no_grad()
def leaning(subject: Subject) -> int:
    """1 if the model leans to fake, -1 if to real."""
    return 1 if subject.log_odds() >= 0 else -1


@torch.no_grad()
def deletion_curve(subject: Subject, encoders: Sequence[Encoder], delete: Delete, order: list[int]) -> list[float]:
    posts = [delete(order[: ceil(share * len(order))]) for share in SHARES_DELETED]
    changed = subject.encoded(encoders, posts)
    return (leaning(subject) * (subject.log_odds() - subject.log_odds(**changed))).tolist()
