"""Test an explanation's faithfulness: delete its top-ranked words or regions, and compare with random deletions."""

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
from postlens.encoders.languages import PLACEHOLDER_WORDS, language_for
from postlens.evaluation.metrics import photo_interval
from postlens.explain.attribution import AttributionTarget, greyed
from postlens.explain.explanation import Explanation, explain
from postlens.post import Post
from postlens.progress import Progress, unreported

SHARES_DELETED = (0.1, 0.2, 0.35, 0.5)
RANDOM_ORDERS = 3
PARTS = {"words": "deleting words", "replaced_words": "replacing words", "regions": "greying regions"}

Delete = Callable[[Sequence[int]], Post]
"""Maps the indices of some words or regions to the post without them."""


@dataclass(frozen=True)
class Deletion:
    """How far the log-odds moved away from the predicted label, at each of `SHARES_DELETED`."""

    ranked: list[float]
    random: list[float]

    @property
    def advantage(self) -> float:
        """The mean gap between the two curves: above zero, the explanation did better than chance."""
        return float(np.mean(self.ranked) - np.mean(self.random))


def check_by_deletion(
    detector: Detector, explanation: Explanation, seed: int = 0, progress: Progress = unreported
) -> dict[str, Deletion]:
    """Run the deletion test on words, replaced words and regions, where there are two to rank. Other inputs are fixed.

    Some word scores come from deletions themselves, so words are also replaced, which keeps the sentence's structure.
    Function words are never removed, or random deletions would be too easy to beat.
    """
    target, random = AttributionTarget(detector, explanation.post), np.random.default_rng(seed)
    content = np.array([index for phrase in explanation.phrases for index in phrase.content], dtype=int)
    word_scores = np.array([explanation.words[index].score for index in content])

    def without_words(indices: Sequence[int], stand_in: str = "") -> Post:
        return Post(target.text_without(content[list(indices)].tolist(), stand_in))

    def without_regions(indices: Sequence[int]) -> Post:
        return Post(image=greyed(target.post.photo, indices, target.side))

    replaced = partial(without_words, stand_in=PLACEHOLDER_WORDS[language_for(target.post.text)])
    parts: list[tuple[str, np.ndarray, Sequence[Encoder], Delete]] = [
        ("words", word_scores, target.model.wording_encoders, without_words),
        ("replaced_words", word_scores, target.model.wording_encoders, replaced),
        ("regions", explanation.regions.flatten().numpy(), target.images, without_regions),
    ]
    results, rounds = {}, iter(np.linspace(0, 1, len(parts) * (1 + RANDOM_ORDERS), endpoint=False))
    for name, scores, encoders, delete in parts:
        if len(scores) > 1:
            orders = [
                np.argsort(-predicted_sign(target) * scores),
                *(random.permutation(len(scores)) for _ in range(RANDOM_ORDERS)),
            ]
            curves = []
            for order in orders:
                progress(next(rounds))
                curves.append(deletion_curve(target, encoders, delete, order.tolist()))
            results[name] = Deletion(curves[0], np.mean(curves[1:], axis=0).tolist())
    return results


@torch.no_grad()
def predicted_sign(target: AttributionTarget) -> int:
    """1 if the model leans to fake, -1 if to real."""
    return 1 if target.log_odds() >= 0 else -1


@torch.no_grad()
def deletion_curve(
    target: AttributionTarget, encoders: Sequence[Encoder], delete: Delete, order: list[int]
) -> list[float]:
    posts = [delete(order[: ceil(share * len(order))]) for share in SHARES_DELETED]
    changed = target.encoded(encoders, posts) | ({} if posts[0].image else target.held)
    return (predicted_sign(target) * (target.log_odds() - target.log_odds(**changed))).tolist()


def measure_faithfulness(detector: Detector, examples: Sequence[Example], posts: int) -> dict[str, Any]:
    """Test the default method on up to `posts` posts with distinct photos and at least two words each."""
    clean = detector.model.text.preprocessing.clean
    eligible = [example for example in examples if len(clean(example.post.text).text.split()) > 1]
    chosen = [example.post for example in pick_per_photo(eligible, photos=posts)]
    randomised = with_random_weights(Detector(detector.checkpoint, detector.cache))
    deletions, correlations = [], []
    for seed, post in enumerate(tqdm(chosen, "Deleting", unit="post")):
        explanation = explain(detector, post)
        deletions.append(check_by_deletion(detector, explanation, seed))
        correlations.append(rank_correlations(explanation, explain(randomised, post)))
    return {"checkpoint": detector.name, "posts": len(chosen), "shares_deleted": SHARES_DELETED} | {
        part: summary([each[part] for each in deletions if part in each], [each[kind] for each in correlations])
        for part, kind in (("words", "words"), ("replaced_words", "words"), ("regions", "regions"))
    }


def with_random_weights(detector: Detector, seed: int = 0) -> Detector:
    """Shuffle the values within each of the network's weight tensors, in place, for a model randomisation test."""
    generator = torch.Generator().manual_seed(seed)
    for weights in detector.model.network.parameters():
        order = torch.randperm(weights.numel(), generator=generator)
        weights.copy_(weights.flatten()[order].view_as(weights))
    return detector


def rank_correlations(first: Explanation, second: Explanation) -> dict[str, float]:
    content = [index for phrase in first.phrases for index in phrase.content]
    words = ([explanation.words[index].score for index in content] for explanation in (first, second))
    regions = (explanation.regions.flatten().numpy() for explanation in (first, second))
    return {"words": spearmanr(*words).statistic, "regions": spearmanr(*regions).statistic}


def summary(deletions: Sequence[Deletion], correlations: Sequence[float]) -> dict[str, Any]:
    if not deletions:
        return {"posts": 0}
    advantages = np.array([deletion.advantage for deletion in deletions])
    interval = photo_interval(lambda counts: counts @ advantages / len(advantages), range(len(advantages)))
    return {
        "ranked": np.mean([deletion.ranked for deletion in deletions], axis=0).tolist(),
        "random": np.mean([deletion.random for deletion in deletions], axis=0).tolist(),
        "advantage": float(advantages.mean()),
        "interval": interval,
        "beats_random": bool(interval and interval[0] > 0),
        "posts": len(deletions),
        "posts_better": int((advantages > 0).sum()),
        "correlation_with_random_weights": float(np.nan_to_num(correlations).mean()),
    }
