"""Splitting posts into training, validation and test sets that share no photo."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from postlens.data.dataset import Dataset, Example, Split
from postlens.errors import PostlensError
from postlens.photos.copies import group_copies
from postlens.post import Label

Strategy = Literal["official", "event", "photo", "published", "random", "random-validation"]
LEAKY = ("published", "random")
LEAK_REASON = "photo also in a held-out split"
FOLDS = 6  # One fold is held out for validation, and one for test.


def with_photo_groups(dataset: Dataset) -> Dataset:
    groups = group_copies([example.post.photo for example in dataset.examples])
    return replace(dataset, examples=[replace(each, photo_group=groups[each.post.photo]) for each in dataset.examples])


def split_dataset(dataset: Dataset, strategy: Strategy = "official") -> Dataset:
    """Assign each post a split. `official` keeps the given ones, and makes the missing ones by event or else by photo.

    `published` is `official` with leaks left in, and `random` splits single posts. Both show how leaks inflate metrics.
    `random-validation` keeps the official test split, and validates on random posts of the rest, as the papers do.
    """
    if strategy == "random-validation":
        return _with_random_validation(dataset)
    examples = with_photo_groups(dataset).examples
    leaky = strategy in LEAKY
    strategy = "official" if strategy == "published" else strategy
    if strategy != "official":
        examples = [replace(example, split=None) for example in examples]
    if not any(example.split in (Split.TRAIN, None) for example in examples):
        raise PostlensError(f"{dataset.source.name} has no training posts.")
    sources = dict.fromkeys(example.source for example in examples)
    parts = ([example for example in examples if example.source == source] for source in sources)
    dataset = replace(dataset, examples=[example for part in parts for example in _with_missing_splits(part, strategy)])
    return dataset if leaky else _without_leaks(dataset)


def cross_validation_folds(dataset: Dataset, count: int) -> list[Dataset]:
    """One copy of the data set per fold, with that fold as its test split. Folds are grouped by event, else by photo.

    `split_dataset` then takes each copy's validation posts from its training posts.
    """
    examples = with_photo_groups(dataset).examples
    for unit in "event", "photo":
        if len(parts := _two_class_folds(examples, unit, count)) == count:
            return [
                replace(dataset, examples=_with_splits(examples, dict.fromkeys(part, Split.TEST))) for part in parts
            ]
    raise PostlensError(f"{dataset.source.name} has too few different photos for {count} folds; lower --folds.")


def _with_random_validation(dataset: Dataset) -> Dataset:
    """Validate on random non-test posts. Training and validation then share photos, but neither has a test photo."""
    test = split_dataset(dataset, "published").split(Split.TEST)
    tested_photos = {example.photo_group for example in test}
    development = [each for each in with_photo_groups(dataset).examples if each.photo_group not in tested_photos]
    leaked = Counter({LEAK_REASON: len(dataset.examples) - len(test) - len(development)})
    examples = _hold_out(development, [Split.VALIDATION], "random") + test
    return replace(dataset, examples=examples, dropped=dataset.dropped + leaked)


def _with_missing_splits(examples: Sequence[Example], strategy: Strategy) -> list[Example]:
    """Hold out the validation and test splits that one data set's posts do not already have."""
    given = {example.split for example in examples}
    wanted = []
    if Split.VALIDATION not in given:
        wanted.append(Split.VALIDATION)
    if given == {None}:
        wanted.append(Split.TEST)
    held_out = [example for example in examples if example.split in (Split.VALIDATION, Split.TEST)]
    rest = [example for example in examples if example.split in (Split.TRAIN, None)]
    return _hold_out(rest, wanted if rest else [], strategy) + held_out


def _hold_out(examples: Sequence[Example], wanted: Sequence[Split], strategy: Strategy) -> list[Example]:
    if not wanted:
        return [replace(example, split=Split.TRAIN) for example in examples]
    for unit in ["event", "photo"] if strategy == "official" else [strategy]:
        if len(folds := _two_class_folds(examples, unit, FOLDS)) > len(wanted):
            chosen = {index: split for split, part in zip(wanted, folds, strict=False) for index in part}
            return _with_splits(examples, chosen)
    raise PostlensError(
        f"There are too few different {'events' if strategy == 'event' else 'photos'} to give every split "
        "both fake and real posts; add posts, or a split column."
    )


def _two_class_folds(examples: Sequence[Example], unit: str, max_folds: int) -> list[np.ndarray]:
    """The post indices of each fold that has both labels, smallest fold first. Folds are grouped by `unit`."""
    from sklearn.model_selection import StratifiedGroupKFold

    units = {
        "event": [example.event for example in examples],
        "photo": [example.photo_group for example in examples],
        "random": [str(index) for index in range(len(examples))],
    }[unit]
    labels = np.array([example.label == Label.FAKE for example in examples])
    folds = min(max_folds, len(set(units)), labels.sum(), (~labels).sum())
    if not all(units) or folds < 2:
        return []
    # The seed is independent of the training seed, so that every run and variant is evaluated on the same posts.
    parts = StratifiedGroupKFold(folds, shuffle=True, random_state=0).split(labels, labels, units)
    return sorted((part for _, part in parts if len(set(labels[part])) == 2), key=len)


def _with_splits(examples: Sequence[Example], held_out: Mapping[int, Split]) -> list[Example]:
    return [replace(example, split=held_out.get(index, Split.TRAIN)) for index, example in enumerate(examples)]


def _without_leaks(dataset: Dataset) -> Dataset:
    """Drop posts whose photo is also in a later split. The test split stays whole, so metrics compare with others'."""
    in_validation, in_test = (
        {example.photo_group for example in dataset.split(split)} for split in (Split.VALIDATION, Split.TEST)
    )
    barred: dict[Split | None, set[str]] = {Split.TRAIN: in_validation | in_test, Split.VALIDATION: in_test}
    return dataset.without(lambda example: example.photo_group in barred.get(example.split, ()), LEAK_REASON)
