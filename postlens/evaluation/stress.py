"""What people try first: a text under an unrelated photo, a shrunk repost, and the same text typed another way."""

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

SWAPS = 600
MOVED = 0.1

CHANGES: dict[str, Callable[[Post], Post]] = {
    "halved": lambda post: replace(post, image=shrunk(post.photo.upright(), 0.5, quality=70)),
    "upper_case": lambda post: replace(post, text=post.text.upper()),
    "punctuation": lambda post: replace(post, text=regex.sub(r"[.,!?]+(?=\s|$)", "", post.text) + " !!!"),
    "link": lambda post: replace(post, text=f"{post.text} https://example.com/a1B2"),
}


def stress_test(detector: Detector, examples: Sequence[Example]) -> dict[str, Any]:
    """Each photo counts once. Another post's photo may show the same event, so those of other events are tried too."""
    reals = score(detector, [example for example in examples if example.label == Label.REAL])
    swaps = {"swapped": swapped_scores(detector, examples), "other_event": swapped_scores(detector, examples, True)}
    return {
        "photos": len(pick_per_photo(examples)),
        "moved": {change: share_moved(detector, examples, change) for change in CHANGES},
        "real_posts": {name: _means(each, reals) for name, each in ({"own": reals} | swaps).items() if len(each)},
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
    return float(((after.p_fake - score(detector, posts).p_fake).abs() > MOVED).mean())


def swapped_scores(detector: Detector, examples: Sequence[Example], across_events: bool = False) -> pd.DataFrame:
    """Real posts, each given the photos of other posts of its data set."""
    random, photos = np.random.default_rng(0), pick_per_photo(examples)
    reals = pick_per_photo([example for example in examples if example.label == Label.REAL], photos=SWAPS)
    swaps = []
    for real in reals:
        others = [each for each in photos if each.source == real.source and each.photo_group != real.photo_group]
        donors = [each.post for each in others if not across_events or each.event != real.event]
        for donor in (donors[place] for place in random.permutation(len(donors))[: SWAPS // len(reals)]):
            swaps.append(replace(real, post=replace(real.post, image=donor.image, caption=donor.caption)))
    return score(detector, swaps)


def mismatch_auc(originals: pd.DataFrame, swapped: pd.DataFrame) -> float:
    """How well deviation tells the swapped posts from the real ones as they were."""
    real = originals[originals.label == Label.REAL]
    is_swapped = np.repeat([False, True], [len(real), len(swapped)])
    weights = np.concatenate([photo_weights(real.photo_group), photo_weights(swapped.photo_group)])
    return auc(is_swapped, np.concatenate([real.deviation, swapped.deviation]), weights)
