"""For the record: whether a detector's default explanations are true to it, over many validation posts."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.stats import spearmanr
from tqdm import tqdm

from postlens.data import read_dataset
from postlens.data.dataset import Example, Split
from postlens.detectors.checkpoint import Checkpoint
from postlens.detectors.detector import Detector
from postlens.evaluation.metrics import photo_interval
from postlens.explain.deletion import SHARES_DELETED, Deletion, check_by_deletion
from postlens.explain.explanation import Explanation, explain
from postlens.post import Post
from postlens.workflows.evaluation import examples_of


def measure_faithfulness(reference: str | None, data: Path, posts: int, fake_label: str | None) -> dict[str, Any]:
    checkpoint = Checkpoint.open(reference)
    detector = Detector(checkpoint)
    scrambled = with_random_weights(Detector(checkpoint, detector.cache))
    chosen = one_post_a_photo(
        detector, examples_of(read_dataset(data, fake_label), Split.VALIDATION, checkpoint), posts
    )
    deletions, likenesses = [], []
    for seed, post in enumerate(tqdm(chosen, "Deleting", unit="post")):
        explanation = explain(detector, post)
        deletions.append(check_by_deletion(detector, explanation, seed))
        likenesses.append(likeness(explanation, explain(scrambled, post)))
    return {"checkpoint": checkpoint.name, "posts": len(chosen), "shares_deleted": SHARES_DELETED} | {
        part: summary([each[part] for each in deletions], [each[part] for each in likenesses])
        for part in ("words", "regions")
    }


def one_post_a_photo(detector: Detector, examples: Sequence[Example], count: int) -> list[Post]:
    """Drawn with a fixed seed from the posts that have a few words to rank."""
    shuffled = (examples[place] for place in np.random.default_rng(0).permutation(len(examples)))
    by_photo: dict[str, Post] = {}
    for example in shuffled:
        if len(detector.model.text.preprocessing.clean(example.post.text).text.split()) > 1:
            by_photo.setdefault(example.photo_group, example.post)
    return list(by_photo.values())[:count]


def with_random_weights(detector: Detector) -> Detector:
    """Each trained tensor keeps its values, in a random order."""
    generator = torch.Generator().manual_seed(0)
    for weights in detector.model.network.parameters():
        order = torch.randperm(weights.numel(), generator=generator)
        weights.copy_(weights.flatten()[order].view_as(weights))
    return detector


def likeness(first: Explanation, second: Explanation) -> dict[str, float]:
    """The rank correlation of two explanations' scores."""
    words = ([word.score for word in each.words if word.read] for each in (first, second))
    regions = (each.regions.flatten().numpy() for each in (first, second))
    return {"words": spearmanr(*words).statistic, "regions": spearmanr(*regions).statistic}


def summary(deletions: Sequence[Deletion], likenesses: Sequence[float]) -> dict[str, Any]:
    advantages = np.array([each.advantage for each in deletions])
    interval = photo_interval(lambda counts: float(np.average(advantages, weights=counts)), range(len(advantages)))
    return {
        "ranked": np.mean([each.ranked for each in deletions], axis=0).tolist(),
        "random": np.mean([each.random for each in deletions], axis=0).tolist(),
        "advantage": float(advantages.mean()),
        "interval": interval,
        "beats_random": bool(interval and interval[0] > 0),
        "posts_better": int((advantages > 0).sum()),
        "correlation_with_random_weights": float(np.nan_to_num(likenesses).mean()),
    }
