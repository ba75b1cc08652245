"""Whether an explanation is faithful to its model, for one post and over many.

Does an explanation know what matters? Delete what it ranks highest from the real post, and as much at random.

For the record: whether a detector's default explanations are true to it, over many validation posts.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil
from typing import Any

import numpy as np
import torch
from scipy.stats import spearmanr
from tqdm import tqdm

from postlens.data.dataset import Example, pick_per_photo
from postlens.detectors.detector import Detector
from postlens.encoders.base import Encoder
from postlens.encoders.languages import STAND_INS, language_for
from postlens.evaluation.metrics import photo_interval
from postlens.explain.attribution import AttributionTarget, greyed
from postlens.explain.explanation import Explanation, explain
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
    subject, random = AttributionTarget(detector, explanation.post), np.random.default_rng(seed)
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
def leaning(subject: AttributionTarget) -> int:
    """1 if the model leans to fake, -1 if to real."""
    return 1 if subject.log_odds() >= 0 else -1


@torch.no_grad()
def deletion_curve(
    subject: AttributionTarget, encoders: Sequence[Encoder], delete: Delete, order: list[int]
) -> list[float]:
    posts = [delete(order[: ceil(share * len(order))]) for share in SHARES_DELETED]
    changed = subject.encoded(encoders, posts) | ({} if posts[0].image else subject.held)
    return (leaning(subject) * (subject.log_odds() - subject.log_odds(**changed))).tolist()


def measure_faithfulness(detector: Detector, examples: Sequence[Example], posts: int) -> dict[str, Any]:
    """On so many `posts` with different photos, among those that have a few words to rank."""
    clean = detector.model.text.preprocessing.clean
    wordy = [example for example in examples if len(clean(example.post.text).text.split()) > 1]
    chosen = [example.post for example in pick_per_photo(wordy, photos=posts)]
    scrambled = with_random_weights(Detector(detector.checkpoint, detector.cache))
    deletions, correlations = [], []
    for seed, post in enumerate(tqdm(chosen, "Deleting", unit="post")):
        explanation = explain(detector, post)
        deletions.append(check_by_deletion(detector, explanation, seed))
        correlations.append(rank_correlations(explanation, explain(scrambled, post)))
    return {"checkpoint": detector.name, "posts": len(chosen), "shares_deleted": SHARES_DELETED} | {
        part: summary([each[part] for each in deletions if part in each], [each[kind] for each in correlations])
        for part, kind in (("words", "words"), ("replaced_words", "words"), ("regions", "regions"))
    }


def with_random_weights(detector: Detector, seed: int = 0) -> Detector:
    """Each trained tensor keeps its values, in a random order."""
    generator = torch.Generator().manual_seed(seed)
    for weights in detector.model.network.parameters():
        order = torch.randperm(weights.numel(), generator=generator)
        weights.copy_(weights.flatten()[order].view_as(weights))
    return detector


def rank_correlations(first: Explanation, second: Explanation) -> dict[str, float]:
    content = [place for phrase in first.phrases for place in phrase.content]
    words = ([each.words[place].score for place in content] for each in (first, second))
    regions = (each.regions.flatten().numpy() for each in (first, second))
    return {"words": spearmanr(*words).statistic, "regions": spearmanr(*regions).statistic}


def summary(deletions: Sequence[Deletion], correlations: Sequence[float]) -> dict[str, Any]:
    if not deletions:
        return {"posts": 0}
    advantages = np.array([each.advantage for each in deletions])
    interval = photo_interval(lambda counts: counts @ advantages / len(advantages), range(len(advantages)))
    return {
        "ranked": np.mean([each.ranked for each in deletions], axis=0).tolist(),
        "random": np.mean([each.random for each in deletions], axis=0).tolist(),
        "advantage": float(advantages.mean()),
        "interval": interval,
        "beats_random": bool(interval and interval[0] > 0),
        "posts": len(deletions),
        "posts_better": int((advantages > 0).sum()),
        "correlation_with_random_weights": float(np.nan_to_num(correlations).mean()),
    }
