"""A detector's answers on labelled posts, as the table that `predictions.csv` stores and the metrics read."""

from collections.abc import Iterator, Sequence
from math import ceil

import pandas as pd
from tqdm import tqdm

from postlens.data.dataset import Example
from postlens.detectors.detector import Detector
from postlens.encoders.cache import BATCH
from postlens.progress import Progress, unreported


def batches_of(examples: Sequence[Example], progress: Progress = unreported) -> Iterator[Sequence[Example]]:
    for start in range(0, len(examples), BATCH):
        progress(start / len(examples))
        yield examples[start : start + BATCH]


def post_columns(example: Example) -> dict[str, str | None]:
    return {
        "id": example.post.id,
        **({"source": example.source} if example.source else {}),
        "split": example.split or "",
        "event": example.event,
        "photo_group": example.photo_group,
        "label": example.label,
    }


def score(detector: Detector, examples: Sequence[Example], progress: Progress = unreported) -> pd.DataFrame:
    batches = tqdm(batches_of(examples, progress), "Scoring", ceil(len(examples) / BATCH), leave=False, unit="batch")
    return pd.DataFrame(
        {
            **post_columns(example),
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
