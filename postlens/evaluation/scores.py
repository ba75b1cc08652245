"""Evaluating a detector on labelled posts.

A detector's answers on labelled posts, as the table that `predictions.csv` stores and the metrics read.

Evaluating a checkpoint, on its stored predictions or afresh on labelled posts.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from math import ceil
from typing import Any

import pandas as pd
from tqdm import tqdm

from postlens.data.dataset import Dataset, Example, Split
from postlens.data.splits import Strategy, split_dataset, with_photo_groups
from postlens.data.table import SPLITS
from postlens.detectors.checkpoint import Checkpoint
from postlens.detectors.detector import Detector
from postlens.detectors.prediction import Prediction
from postlens.encoders.cache import BATCH
from postlens.errors import PostlensError, results_or_errors, sentence_for
from postlens.evaluation.metrics import summarise, uncalibrated
from postlens.evaluation.wording import held_out_posts, parts_by_source
from postlens.photos.screenshot import framed
from postlens.post import Post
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
        for prediction in detector.predict_many([each.post for each in batch])
    ]
    return pd.DataFrame(map(_row, examples, predictions))


def score_each(
    detector: Detector, examples: Sequence[Example], progress: Progress = unreported
) -> tuple[pd.DataFrame, list[str]]:
    """As `score`, but a post that fails gets a sentence in place of a row. The index counts the `examples`."""
    predict, rows, failures = detector.predict_many, {}, []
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


ALL = "all"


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
    failures: Sequence[str] = ()  # a sentence for each post that could not be scored

    @property
    def leads_with_output(self) -> bool:
        """A paper's model is shown by its uncalibrated output, as its paper shows it."""
        return not self.checkpoint.model_class.finds_signs()

    @property
    def stages(self) -> dict[str, dict[str, Any]]:
        """The summary before and after calibration. The one that is shown comes first."""
        stages = [("uncalibrated", self.summary["uncalibrated"]), ("calibrated", self.summary)]
        return dict(stages if self.leads_with_output else reversed(stages))

    @property
    def shown(self) -> pd.DataFrame:
        """The table that charts and confusion matrices are drawn from."""
        return uncalibrated(self.table) if self.leads_with_output else self.table

    def by_source(self) -> list["Scores"]:
        """One for each data set among its posts."""
        if "per_source" not in self.summary:
            return [self]
        parts = parts_by_source(self.checkpoint, self.table).items()
        return [replace(self, data=name, table=part, summary=self.summary["per_source"][name]) for name, part in parts]


def split_named(name: str) -> str:
    if name.lower() not in [*SPLITS, ALL]:
        raise PostlensError(f"There is no split named '{name}'; choose train, validation, test or all.")
    return SPLITS.get(name.lower(), ALL)


@cache
def stored_scores(checkpoint: Checkpoint, split: str | None, source: str | None = None) -> Scores:
    """With `source`, that data set's posts alone, if the checkpoint has them."""
    stored = checkpoint.predictions
    table = stored[stored.split == split] if split else held_out_posts(checkpoint)
    if table.empty:
        splits = " and ".join(stored.split.unique())
        raise PostlensError(f"'{checkpoint.name}' stores only its {splits} predictions; add --data to score others.")
    parts = parts_by_source(checkpoint, table)
    data, table = (source, parts[source]) if source and source in parts else (checkpoint.config.learned.data, table)
    return Scores(checkpoint, data, table.split.iloc[0], table, summarise(table), stored=True)


def with_posts(scores: Scores, dataset: Dataset | None) -> Scores:
    """Stored predictions hold no text or image, but their posts may be at hand."""
    if dataset is None or dataset.source.name != scores.data:
        return scores
    posts = {example.post.id: example.post for example in dataset.examples}
    return replace(
        scores,
        posts={row: posts[id] for row, id in zip(scores.table.index, scores.table.id, strict=True) if id in posts},
    )


def score_dataset(
    detector: Detector, dataset: Dataset, split: str | None = None, progress: Progress = unreported
) -> Scores:
    """The test split by default, or every post of a table that names no splits."""
    split = split or split_or_all(dataset, Split.TEST)
    examples = examples_of(dataset, split, detector.checkpoint)
    posts = [example.post for example in examples]
    try:
        detector.model.fill(detector.cache, map(framed, posts))
    except PostlensError:
        raise
    except Exception:  # Scoring meets the same fault, and reports it for the post that has it.
        pass
    table, failures = score_each(detector, examples, progress)
    seen = detector.checkpoint.training_files & {post.photo.sha256 for post in posts}
    note = f"{len(seen):,} of these image files were in the training data, which flatters the figures." if seen else ""
    scored = {row: posts[index] for row, index in enumerate(table.index)}
    table = table.reset_index(drop=True)
    return Scores(
        detector.checkpoint, dataset.source.name, split, table, summarise(table), scored, note, failures=failures
    )


def split_or_all(dataset: Dataset, split: Split) -> str:
    return split if any(example.split for example in dataset.examples) else ALL


def examples_of(dataset: Dataset, split: str, checkpoint: Checkpoint) -> list[Example]:
    """One split as the checkpoint's training saw it. One that the data does not name is made as training makes it."""
    learned, named = checkpoint.config.learned, {example.split for example in dataset.examples}
    strategy: Strategy = learned.settings["split"] if learned.data == dataset.source.name else "official"
    if split == ALL:
        return dataset.as_judged(with_photo_groups(dataset).examples)
    # A test split that is given stays whole, and without training posts there is nothing to make a split from.
    given = strategy == "official" and (not named & {Split.TRAIN, None} or split in named & {Split.TEST})
    made = with_photo_groups(dataset) if given else split_dataset(dataset, strategy)
    if not (examples := made.split(Split(split))):
        raise PostlensError(f"{dataset.source.name} has no {split} posts; choose another --split, or --split all.")
    return dataset.as_judged(examples)
