"""Train, validation and test posts, with no photo on both sides of a line."""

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
LEAKED = "photo also in a held-out split"
FOLDS = 6  # One for validation and one for test.


def with_photo_groups(dataset: Dataset) -> Dataset:
    groups = group_copies([example.post.photo for example in dataset.examples])
    return replace(dataset, examples=[replace(each, photo_group=groups[each.post.photo]) for each in dataset.examples])


def split_dataset(dataset: Dataset, strategy: Strategy = "official") -> Dataset:
    """The official split; what that leaves open, by event; failing that, by photo.

    `published` is that with its leaks left in, and `random` splits single posts. Both show how much leaks flatter.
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
    """Each post is a test post in one of them, along with its whole event or, failing that, its photo's copies.

    `split_dataset` then takes each one's validation posts from its training posts.
    """
    examples = with_photo_groups(dataset).examples
    for unit in "event", "photo":
        if len(parts := _mixed_folds(examples, unit, count)) == count:
            return [
                replace(dataset, examples=_with_splits(examples, dict.fromkeys(each, Split.TEST))) for each in parts
            ]
    raise PostlensError(f"{dataset.source.name} has too few different photos for {count} folds; lower --folds.")


def _with_random_validation(dataset: Dataset) -> Dataset:
    """Training and validation then share photos, but neither has one of the test split's."""
    test = split_dataset(dataset, "published").split(Split.TEST)
    tested_photos = {example.photo_group for example in test}
    development = [each for each in with_photo_groups(dataset).examples if each.photo_group not in tested_photos]
    leaked = Counter({LEAKED: len(dataset.examples) - len(test) - len(development)})
    examples = _hold_out(development, [Split.VALIDATION], "random") + test
    return replace(dataset, examples=examples, dropped=dataset.dropped + leaked)


def _with_missing_splits(examples: Sequence[Example], strategy: Strategy) -> list[Example]:
    """One source's posts, with the splits that it does not give."""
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
        if len(mixed := _mixed_folds(examples, unit, FOLDS)) > len(wanted):
            chosen = {place: split for split, part in zip(wanted, mixed, strict=False) for place in part}
            return _with_splits(examples, chosen)
    raise PostlensError(
        f"There are too few different {'events' if strategy == 'event' else 'photos'} to give every split "
        "both fake and real posts; add posts, or a split column."
    )


def _mixed_folds(examples: Sequence[Example], unit: str, most: int) -> list[np.ndarray]:
    """The places of the posts in each fold that has both labels, smallest first. No `unit` is in two folds."""
    from sklearn.model_selection import StratifiedGroupKFold

    units = {
        "event": [example.event for example in examples],
        "photo": [example.photo_group for example in examples],
        "random": [str(place) for place in range(len(examples))],
    }[unit]
    labels = np.array([example.label == Label.FAKE for example in examples])
    folds = min(most, len(set(units)), labels.sum(), (~labels).sum())
    if not all(units) or folds < 2:
        return []
    # Seeded apart from training, so that every seed and variant is judged on the same posts.
    parts = StratifiedGroupKFold(folds, shuffle=True, random_state=0).split(labels, labels, units)
    return sorted((part for _, part in parts if len(set(labels[part])) == 2), key=len)


def _with_splits(examples: Sequence[Example], held_out: Mapping[int, Split]) -> list[Example]:
    return [replace(example, split=held_out.get(place, Split.TRAIN)) for place, example in enumerate(examples)]


def _without_leaks(dataset: Dataset) -> Dataset:
    """The test split stays whole, so that its figures compare with others'."""
    validating, tested = (
        {each.photo_group for each in dataset.split(split)} for split in (Split.VALIDATION, Split.TEST)
    )
    barred: dict[Split | None, set[str]] = {Split.TRAIN: validating | tested, Split.VALIDATION: tested}
    return dataset.without(lambda each: each.photo_group in barred.get(each.split, ()), LEAKED)
