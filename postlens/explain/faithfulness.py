"""For the record: whether a detector's default explanations are true to it, over many validation posts."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from scipy.stats import spearmanr
from tqdm import tqdm

from postlens.data.dataset import Example
from postlens.data.sampling import pick_per_photo
from postlens.detectors.detector import Detector
from postlens.evaluation.metrics import photo_interval
from postlens.explain.deletion import SHARES_DELETED, Deletion, check_by_deletion
from postlens.explain.explanation import Explanation, explain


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
