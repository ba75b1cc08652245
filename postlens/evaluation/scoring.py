"""A detector's answers on labelled posts, as the table that `predictions.csv` stores and the metrics read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from tqdm import tqdm

from postlens.data.dataset import Example
from postlens.detectors.checkpoint import Checkpoint
from postlens.detectors.detector import Detector
from postlens.detectors.model import Model
from postlens.encoders.cache import BATCH, DiskCache
from postlens.post import Post
from postlens.progress import Progress, unreported


@dataclass(frozen=True)
class Scores:
    """One checkpoint on one split of one data set."""

    checkpoint: Checkpoint
    data: str
    split: str
    table: pd.DataFrame
    summary: dict[str, Any]
    posts: dict[int, Post] = field(default_factory=dict)  # by the table's index, where they are at hand
    note: str = ""
    stored: bool = False


def fill_caches(model: Model, posts: Sequence[Post]) -> None:
    """Do the slow work on a data set first, in a way that resumes."""
    if model.captioner:
        model.captioner.fill(posts)
    captioned = model.captioned(posts)
    for encoder in model.encoders:
        if not encoder.private:
            DiskCache().fill(encoder, captioned)


def batches_of(examples: Sequence[Example], progress: Progress = unreported) -> Iterator[Sequence[Example]]:
    for start in range(0, len(examples), BATCH):
        progress(start / len(examples))
        yield examples[start : start + BATCH]


def described(example: Example) -> dict[str, str | None]:
    return {
        "id": example.post.id,
        **({"source": example.source} if example.source else {}),
        "split": example.split or "",
        "event": example.event,
        "photo_group": example.photo_group,
        "label": example.label,
    }


def score(detector: Detector, examples: Sequence[Example], progress: Progress = unreported) -> pd.DataFrame:
    batches = tqdm(batches_of(examples, progress), "Scoring", -(-len(examples) // BATCH), leave=False, unit="batch")
    return pd.DataFrame(
        {
            **described(example),
            "logit": prediction.logit,
            "p_fake": prediction.p_fake,
            "verdict": prediction.verdict,
            **{name: value for name, value in prediction.signals.items() if isinstance(value, float)},
        }
        for batch in batches
        for example, prediction in zip(
            batch, detector.predict_many([each.post for each in batch], look_up=False), strict=True
        )
    )
