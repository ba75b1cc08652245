"""Score labelled posts into the table that `predictions.csv` stores, and evaluate a checkpoint on such a table."""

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
from postlens.errors import PostlensError, results_or_errors, user_message
from postlens.evaluation.metrics import summarise, uncalibrated
from postlens.evaluation.wording import held_out_posts, parts_by_source
from postlens.photos.screenshot import framed
from postlens.post import Post
from postlens.progress import Progress, unreported

ALL = "all"  # the split name that selects every post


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
    """One row per example. Any failure raises, since training and measurements must not silently skip a post."""
    predictions = [
        prediction
        for batch in _with_progress_bar(examples, progress)
        for prediction in detector.predict_many([example.post for example in batch])
    ]
    return pd.DataFrame(map(_row, examples, predictions))


def score_each(
    detector: Detector, examples: Sequence[Example], progress: Progress = unreported
) -> tuple[pd.DataFrame, list[str]]:
    """Like `score`, but a failing post gives an error message and no row. The table's index refers to `examples`."""
    predict, rows, failures = detector.predict_many, {}, []
    batches = ([example.post for example in batch] for batch in _with_progress_bar(examples, progress))
    outcomes = (outcome for batch in batches for outcome in results_or_errors(predict, batch, detector.warm_up))
    for index, (example, outcome) in enumerate(zip(examples, outcomes, strict=True)):
        if isinstance(outcome, Exception):
            failures.append(f"Post {example.post.id}: {user_message(outcome, 'Scoring it')}")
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


@dataclass(frozen=True)
class Scores:
    """One checkpoint's predictions and metrics on one split of one data set."""

    checkpoint: Checkpoint
    data: str
    split: str
    table: pd.DataFrame
    summary: dict[str, Any]
    posts: dict[int, Post] = field(default_factory=dict)  # keyed by the table's index, for the posts that are available
    note: str = ""
    stored: bool = False
    failures: Sequence[str] = ()  # an error message for each post that could not be scored

    @property
    def leads_with_output(self) -> bool:
        """Whether the uncalibrated output is shown first. It is for the papers' models, as in the papers."""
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
        """Split into one `Scores` per source data set."""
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
    """Evaluate the predictions saved in the checkpoint: only those of the data set `source`, if it has any."""
    stored = checkpoint.predictions
    table = stored[stored.split == split] if split else held_out_posts(checkpoint)
    if table.empty:
        splits = " and ".join(stored.split.unique())
        raise PostlensError(f"'{checkpoint.name}' stores only its {splits} predictions; add --data to score others.")
    parts = parts_by_source(checkpoint, table)
    data, table = (source, parts[source]) if source and source in parts else (checkpoint.config.learned.data, table)
    return Scores(checkpoint, data, table.split.iloc[0], table, summarise(table), stored=True)


def with_posts(scores: Scores, dataset: Dataset | None) -> Scores:
    """Attach the posts from `dataset`, if it is the scored one. Stored predictions hold no text or image."""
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
    """Evaluate `detector` on a split: by default the test split, or every post if the data has no splits."""
    split = _split_to_score(dataset, split, detector.checkpoint)
    examples = examples_of(dataset, split, detector.checkpoint)
    posts = [example.post for example in examples]
    try:
        detector.model.fill(detector.cache, map(framed, posts))
    except PostlensError:
        raise
    except Exception:  # `score_each` hits the same error, and reports it for the post that causes it.
        pass
    table, failures = score_each(detector, examples, progress)
    seen = detector.checkpoint.training_files & {post.photo.sha256 for post in posts}
    note = f"{len(seen):,} of these image files were in the training data, which flatters the figures." if seen else ""
    scored = {row: posts[index] for row, index in enumerate(table.index)}
    table = table.reset_index(drop=True)
    return Scores(
        detector.checkpoint, dataset.source.name, split, table, summarise(table), scored, note, failures=failures
    )


def _split_to_score(dataset: Dataset, wanted: str | None, checkpoint: Checkpoint) -> str:
    """Only data that the checkpoint learned from may lack the `wanted` split, since its training made one."""
    if wanted and (wanted == ALL or dataset.source.name in parts_by_source(checkpoint, checkpoint.predictions)):
        return wanted
    split = split_or_all(dataset, Split(wanted or Split.TEST))
    named = sorted({example.split for example in dataset.examples if example.split})
    if split not in (ALL, *named):
        raise PostlensError(f"{dataset.source.name} has no {split} posts; it names only {' and '.join(named)} posts.")
    return split


def split_or_all(dataset: Dataset, split: Split) -> str:
    return split if any(example.split for example in dataset.examples) else ALL


def examples_of(dataset: Dataset, split: str, checkpoint: Checkpoint) -> list[Example]:
    """One split, as the checkpoint's training defined it. If the data lacks it, it is made as training would."""
    learned, named = checkpoint.config.learned, {example.split for example in dataset.examples}
    strategy: Strategy = learned.settings["split"] if learned.data == dataset.source.name else "official"
    if split == ALL:
        return dataset.with_screenshot_cropping(with_photo_groups(dataset).examples)
    # Use the data's own split if it is the test split, or if there are no training posts to make a split from.
    given = strategy == "official" and (not named & {Split.TRAIN, None} or split in named & {Split.TEST})
    made = with_photo_groups(dataset) if given else split_dataset(dataset, strategy)
    if not (examples := made.split(Split(split))):
        raise PostlensError(f"{dataset.source.name} has no {split} posts; choose another --split, or --split all.")
    return dataset.with_screenshot_cropping(examples)
