"""A detector's answers on labelled posts, as the table that `predictions.csv` stores and the metrics read."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from math import ceil
from typing import Any

import pandas as pd
from tqdm import tqdm

from postlens.data.dataset import Example
from postlens.detectors.detector import Detector
from postlens.detectors.prediction import Prediction
from postlens.encoders.cache import BATCH
from postlens.errors import PostlensError, results_or_errors, sentence_for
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
    """For training and measurements, which must not go on without a post."""
    predictions = [
        prediction
        for batch in _with_progress_bar(examples, progress)
        for prediction in detector.predict_many([each.post for each in batch], look_up=False)
    ]
    return pd.DataFrame(map(_row, examples, predictions))


def score_each(
    detector: Detector, examples: Sequence[Example], progress: Progress = unreported
) -> tuple[pd.DataFrame, list[str]]:
    """As `score`, but a post that fails gets a sentence in place of a row. The index counts the `examples`."""
    predict, rows, failures = partial(detector.predict_many, look_up=False), {}, []
    batches = ([each.post for each in batch] for batch in _with_progress_bar(examples, progress))
    outcomes = (each for batch in batches for each in results_or_errors(predict, batch, detector.warm_up))
    for index, (example, outcome) in enumerate(zip(examples, outcomes, strict=True)):
        if isinstance(outcome, Exception):
            failures.append(f"Post {example.post.id}: {sentence_for(outcome, 'Scoring it')}")
        else:
            rows[index] = _row(example, outcome)
    if not rows:
        raise PostlensError(f"No post could be scored. {failures[0]}")
    return pd.DataFrame(list(rows.values()), list(rows)), failures


def _with_progress_bar(examples: Sequence[Example], progress: Progress) -> Iterable[Sequence[Example]]:
    return tqdm(batches_of(examples, progress), "Scoring", ceil(len(examples) / BATCH), leave=False, unit="batch")


def _row(example: Example, prediction: Prediction) -> dict[str, Any]:
    return {
        **post_columns(example),
        "logit": prediction.logit,
        "p_fake": prediction.p_fake,
        "verdict": prediction.verdict,
        **{name: value for name, value in prediction.signals.items() if isinstance(value, float)},
    }
