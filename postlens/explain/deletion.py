"""Does an explanation know what matters? Delete what it ranks highest from the real post, and as much at random."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil

import numpy as np
import torch

from postlens.detectors.detector import Detector
from postlens.encoders.base import Encoder
from postlens.encoders.function_words import STAND_INS, language_for
from postlens.explain.explanation import Explanation
from postlens.explain.regions import greyed
from postlens.explain.subject import Subject
from postlens.post import Post
from postlens.progress import Progress, unreported

SHARES_DELETED = (0.1, 0.2, 0.35, 0.5)
RANDOM_ORDERS = 3
PARTS = {"words": "deleting words", "replaced_words": "replacing words", "regions": "greying regions"}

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
    """For `words` and `replaced_words`, if there are two to rank, and `regions`. Other inputs stay as they were.

    Some word scores come from deletions themselves. So words are also replaced, which keeps the sentence's shape.
    Function words are left alone, or random deletions would be too easy to beat.
    """
    subject, random = Subject(detector, explanation.post), np.random.default_rng(seed)
    content = np.array([place for phrase in explanation.phrases for place in phrase.content], dtype=int)
    word_scores = np.array([explanation.words[place].score for place in content])

    def without_words(places: Sequence[int], stand_in: str = "") -> Post:
        return Post(subject.text_without(content[list(places)].tolist(), stand_in))

    def without_regions(places: Sequence[int]) -> Post:
        return Post(image=greyed(subject.post.photo, places, subject.side))

    replaced = partial(without_words, stand_in=STAND_INS[language_for(subject.post.text)])
    parts: list[tuple[str, np.ndarray, Sequence[Encoder], Delete]] = [
        ("words", word_scores, subject.model.wording_encoders, without_words),
        ("replaced_words", word_scores, subject.model.wording_encoders, replaced),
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
    changed = subject.encoded(encoders, posts) | ({} if posts[0].image else subject.held)
    return (leaning(subject) * (subject.log_odds() - subject.log_odds(**changed))).tolist()
