"""Robustness tests: a text under an unrelated photo, a downscaled repost, and the same text typed another way."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import regex

from postlens.data.dataset import Example, photo_weights, pick_per_photo
from postlens.detectors.detector import Detector
from postlens.evaluation.metrics import auc
from postlens.evaluation.scores import score
from postlens.photos.augmentation import shrunk
from postlens.post import Label, Post

MAX_SWAPS = 600
MOVE_THRESHOLD = 0.1  # A prediction has moved if `p_fake` changes by more than this.

CHANGES: dict[str, Callable[[Post], Post]] = {
    "halved": lambda post: replace(post, image=shrunk(post.photo.upright(), 0.5, quality=70)),
    "upper_case": lambda post: replace(post, text=post.text.upper()),
    "punctuation": lambda post: replace(post, text=regex.sub(r"[.,!?]+(?=\s|$)", "", post.text) + " !!!"),
    "link": lambda post: replace(post, text=f"{post.text} https://example.com/a1B2"),
}


def stress_test(detector: Detector, examples: Sequence[Example]) -> dict[str, Any]:
    """Each photo counts once. A swapped photo may show the same event, so swaps across events are also scored."""
    reals = score(detector, [example for example in examples if example.label == Label.REAL])
    swaps = {"swapped": swapped_scores(detector, examples), "other_event": swapped_scores(detector, examples, True)}
    return {
        "photos": len(pick_per_photo(examples)),
        "moved": {change: share_moved(detector, examples, change) for change in CHANGES},
        "real_posts": {name: _means(scored, reals) for name, scored in ({"own": reals} | swaps).items() if len(scored)},
    }


def _means(scored: pd.DataFrame, reals: pd.DataFrame) -> dict[str, float]:
    columns = {"called_real": scored.verdict == "real", **dict(scored.filter(regex="^gate_|^deviation$"))}
    means = {name: np.average(values, weights=photo_weights(scored.photo_group)) for name, values in columns.items()}
    if "deviation" in scored and scored is not reals:
        means["deviation_auc"] = mismatch_auc(reals, scored)
    return means


def share_moved(detector: Detector, examples: Sequence[Example], change: str) -> float:
    posts = pick_per_photo(examples)
    after = score(detector, [replace(example, post=CHANGES[change](example.post)) for example in posts])
    return float(((after.p_fake - score(detector, posts).p_fake).abs() > MOVE_THRESHOLD).mean())


def swapped_scores(detector: Detector, examples: Sequence[Example], across_events: bool = False) -> pd.DataFrame:
    """Score real posts whose photo is replaced with that of another post from the same data set."""
    random, photos = np.random.default_rng(0), pick_per_photo(examples)
    reals = pick_per_photo([example for example in examples if example.label == Label.REAL], photos=MAX_SWAPS)
    swaps = []
    for real in reals:
        others = [other for other in photos if other.source == real.source and other.photo_group != real.photo_group]
        donors = [other.post for other in others if not across_events or other.event != real.event]
        for donor in (donors[index] for index in random.permutation(len(donors))[: MAX_SWAPS // len(reals)]):
            swaps.append(replace(real, post=replace(real.post, image=donor.image, caption=donor.caption)))
    return score(detector, swaps)


def mismatch_auc(originals: pd.DataFrame, swapped: pd.DataFrame) -> float:
    """The AUC of deviation at separating swapped-photo posts from the original real posts."""
    real = originals[originals.label == Label.REAL]
    is_swapped = np.repeat([False, True], [len(real), len(swapped)])
    weights = np.concatenate([photo_weights(real.photo_group), photo_weights(swapped.photo_group)])
    return auc(is_swapped, np.concatenate([real.deviation, swapped.deviation]), weights)
