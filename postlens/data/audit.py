"""Finding the leaks and shortcuts in a data set that would let a detector score well without detecting anything."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar

import numpy as np
import regex
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GroupKFold, KFold, cross_val_predict
from sklearn.tree import DecisionTreeClassifier

from postlens.data.dataset import Dataset, Example, Split, photo_weights
from postlens.encoders.preprocessing import Preprocessing
from postlens.photos.copies import group_copies
from postlens.post import Label, Photo

FOLDS = 5
MAX_FINDINGS = 3
MIN_Z = 3  # A trait is reported if its share of fakes is this many standard errors from the overall share.

Item = TypeVar("Item")


def audit(dataset: Dataset) -> dict[str, Any]:
    """Count duplicates, leaks and shortcuts. Posts without a label or a text count only in the photo statistics."""
    posts = [example.post for example in dataset.examples] + dataset.incomplete
    groups = group_copies(post.photo for post in posts)
    examples = [replace(example, photo_group=groups[example.post.photo]) for example in dataset.examples]
    copies = _grouped(posts, lambda post: groups[post.photo])
    photos = _grouped(examples, lambda example: example.photo_group)
    texts = _grouped(examples, lambda example: _cleaned_text(example) or example.post.text)
    sizes = [len(group) for group in copies]
    return {
        "data": dataset.source.name,
        "posts": len(examples),
        "dropped": dict(dataset.dropped),
        "class_balance": {
            group[0].split or "unsplit": dict(Counter(example.label for example in group))
            for group in _grouped(examples, lambda example: example.split)
        },
        "image_files": len(groups),
        "photos": len(copies),
        "posts_per_photo": {"median": float(np.median(sizes)), "largest": max(sizes)},
        "same_photo": [[post.id for post in group] for group in copies if len(group) > 1],
        "photos_in_several_files": [
            [post.id for post in group] for group in copies if len({post.photo for post in group}) > 1
        ],
        "photos_across_splits": _inconsistent_groups(photos, lambda example: example.split),
        "photos_under_both_labels": _inconsistent_groups(photos, lambda example: example.label),
        "texts_across_splits": _inconsistent_groups(texts, lambda example: example.split),
        "texts_under_both_labels": _inconsistent_groups(texts, lambda example: example.label),
        "shortcuts": _shortcuts(examples) if examples else {},
    }


def _shortcuts(examples: Sequence[Example]) -> dict[str, Any]:
    file_traits = cache(_file_traits)
    return {
        "photo_lookup": _photo_lookup(examples),
        "file_format": _shortcut(examples, lambda example: file_traits(example.post.photo)),
        "text": _shortcut(examples, _text_traits),
    }


def _grouped(items: Sequence[Item], key: Callable[[Item], object]) -> list[list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def _inconsistent_groups(
    groups: Sequence[Sequence[Example]], key: Callable[[Example], object]
) -> list[list[str | None]]:
    return [[example.post.id for example in group] for group in groups if len(set(map(key, group))) > 1]


def _cleaned_text(example: Example) -> str:
    return Preprocessing(lowercase=True).clean(example.post.text).text


def _file_traits(photo: Photo) -> list[str]:
    header = photo.header
    traits = [f"is a {header.format}", f"is {header.size[0]} pixels wide"]
    if header.format == "JPEG":
        traits.append(f"has the JPEG tables {hashlib.sha256(repr(header.quantization).encode()).hexdigest()[:6]}")
    return traits


def _text_traits(example: Example) -> list[str]:
    text = example.post.text.strip().lower()
    words = regex.findall(r"\p{Han}|[^\W\p{Han}]+|\S", text)
    return [f"opens with {text[0]}", f"ends with {text[-1]}", *(f"contains {word}" for word in set(words))]


def _photo_lookup(examples: Sequence[Example]) -> dict[str, float | None]:
    """The accuracy of a baseline that predicts the majority label of the post's photo in the training posts."""

    def correct(train: Sequence[Example], test: Sequence[Example]) -> list[bool]:
        def majority(group: Sequence[Example]) -> Label:
            return Counter(example.label for example in group).most_common(1)[0][0]

        labels = {group[0].photo_group: majority(group) for group in _grouped(train, lambda each: each.photo_group)}
        fallback = majority(train)
        return [labels.get(example.photo_group, fallback) == example.label for example in test]

    pool = np.array(examples, dtype=object)
    folds = KFold(FOLDS, shuffle=True, random_state=0).split(pool) if len(pool) >= FOLDS else []
    shuffled = [hit for train, test in folds for hit in correct(pool[train].tolist(), pool[test].tolist())]
    train, test = ([each for each in examples if (each.split == Split.TEST) == is_test] for is_test in (False, True))
    return {
        "random_split": float(np.mean(shuffled)) if shuffled else None,
        "official_split": float(np.mean(correct(train, test))) if train and test else None,
        "larger_class": max(Counter(example.label for example in examples).values()) / len(examples),
    }


def _shortcut(examples: Sequence[Example], traits: Callable[[Example], list[str]]) -> dict[str, Any]:
    """Cross-validate a depth-2 decision tree on binary `traits`, with folds grouped by photo and one vote per photo."""
    vectoriser, groups = CountVectorizer(analyzer=traits, binary=True), [example.photo_group for example in examples]
    matrix, weights = vectoriser.fit_transform(examples), photo_weights(groups)
    fake = np.array([example.label == Label.FAKE for example in examples])
    overall, accuracy = float(np.average(fake, weights=weights)), None
    if len(set(groups)) >= FOLDS:
        tree, folds = DecisionTreeClassifier(max_depth=2, random_state=0), GroupKFold(FOLDS).split(matrix, fake, groups)
        predicted = cross_val_predict(tree, matrix, fake, cv=list(folds), params={"sample_weight": weights})
        accuracy = float(np.average(predicted == fake, weights=weights))

    support = matrix.T @ weights
    shares = matrix.T @ (weights * fake) / support
    variance = overall * (1 - overall) * (1 / support - 1 / weights.sum())
    z = np.abs(shares - overall) / np.sqrt(np.maximum(variance, 1e-9))
    names = vectoriser.get_feature_names_out()
    return {
        "accuracy": accuracy,
        "larger_class": max(overall, 1 - overall),
        "share_fake": overall,
        "findings": [
            {"trait": names[index], "posts": int(matrix[:, index].sum()), "share_fake": float(shares[index])}
            for index in np.argsort(-z, kind="stable")[:MAX_FINDINGS]
            if z[index] >= MIN_Z
        ],
    }
