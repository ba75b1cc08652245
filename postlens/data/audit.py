"""What in a data set would let a detector score well without detecting anything."""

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
FINDINGS = 3
MIN_Z = 3  # How many standard errors from the overall share of fakes make a trait worth naming.

Item = TypeVar("Item")


def audit(dataset: Dataset) -> dict[str, Any]:
    """Posts without a label or a text count only towards the photos and their copies."""
    posts = [example.post for example in dataset.examples] + dataset.incomplete
    groups = group_copies(post.photo for post in posts)
    examples = [replace(example, photo_group=groups[example.post.photo]) for example in dataset.examples]
    copies = _grouped(posts, lambda post: groups[post.photo])
    photos = _grouped(examples, lambda example: example.photo_group)
    texts = _grouped(examples, lambda example: _plain(example) or example.post.text)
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
        "photos_across_splits": _varying(photos, lambda example: example.split),
        "photos_under_both_labels": _varying(photos, lambda example: example.label),
        "texts_across_splits": _varying(texts, lambda example: example.split),
        "texts_under_both_labels": _varying(texts, lambda example: example.label),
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


def _varying(groups: Sequence[Sequence[Example]], key: Callable[[Example], object]) -> list[list[str | None]]:
    return [[example.post.id for example in group] for group in groups if len(set(map(key, group))) > 1]


def _plain(example: Example) -> str:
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
    """The accuracy of giving each post the label that its photo had among the known posts."""

    def right(known: Sequence[Example], asked: Sequence[Example]) -> list[bool]:
        def commonest(group: Sequence[Example]) -> Label:
            return Counter(example.label for example in group).most_common(1)[0][0]

        labels = {group[0].photo_group: commonest(group) for group in _grouped(known, lambda each: each.photo_group)}
        otherwise = commonest(known)
        return [labels.get(example.photo_group, otherwise) == example.label for example in asked]

    pool = np.array(examples, dtype=object)
    folds = KFold(FOLDS, shuffle=True, random_state=0).split(pool) if len(pool) >= FOLDS else []
    shuffled = [each for known, asked in folds for each in right(pool[known].tolist(), pool[asked].tolist())]
    known, asked = ([each for each in examples if (each.split == Split.TEST) == test] for test in (False, True))
    return {
        "random_split": float(np.mean(shuffled)) if shuffled else None,
        "official_split": float(np.mean(right(known, asked))) if known and asked else None,
        "larger_class": max(Counter(example.label for example in examples).values()) / len(examples),
    }


def _shortcut(examples: Sequence[Example], traits: Callable[[Example], list[str]]) -> dict[str, Any]:
    """A tree of two questions about these traits, cross-validated over photos, each of which counts once."""
    vectoriser, groups = CountVectorizer(analyzer=traits, binary=True), [example.photo_group for example in examples]
    has, weights = vectoriser.fit_transform(examples), photo_weights(groups)
    fake = np.array([example.label == Label.FAKE for example in examples])
    overall, accuracy = float(np.average(fake, weights=weights)), None
    if len(set(groups)) >= FOLDS:
        tree, folds = DecisionTreeClassifier(max_depth=2, random_state=0), GroupKFold(FOLDS).split(has, fake, groups)
        said = cross_val_predict(tree, has, fake, cv=list(folds), params={"sample_weight": weights})
        accuracy = float(np.average(said == fake, weights=weights))

    support = has.T @ weights
    shares = has.T @ (weights * fake) / support
    variance = overall * (1 - overall) * (1 / support - 1 / weights.sum())
    z = np.abs(shares - overall) / np.sqrt(np.maximum(variance, 1e-9))
    names = vectoriser.get_feature_names_out()
    return {
        "accuracy": accuracy,
        "larger_class": max(overall, 1 - overall),
        "share_fake": overall,
        "findings": [
            {"trait": names[place], "posts": int(has[:, place].sum()), "share_fake": float(shares[place])}
            for place in np.argsort(-z, kind="stable")[:FINDINGS]
            if z[place] >= MIN_Z
        ],
    }
