"""Count how many real and how many fake posts each check warns about."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from tqdm import tqdm

from postlens.checks import Context, Status
from postlens.checks.registry import all_checks, run_checks
from postlens.data import SHIPPED, TRICKY
from postlens.data.dataset import Dataset, Example, Split
from postlens.encoders.cache import BATCH, FeatureCache
from postlens.files import assets
from postlens.photos.index import PhotoIndex, matches_of
from postlens.post import Label, Post

SWAPPED = "true texts, each under an unrelated photo"

Row = dict[str, Any]


def count_warnings(dataset: Dataset, indexes: Sequence[PhotoIndex], cache: FeatureCache) -> Iterator[Row]:
    """Yield a row for each kind of post in the test split or, if there is none, in all but the validation split."""
    examples = dataset.split(Split.TEST) or [each for each in dataset.examples if each.split != Split.VALIDATION]
    name, files = dataset.source.name, {example.post.photo.sha256 for example in examples}
    # Skip a photo index that was built from these same photos: it would trivially match them all.
    others = tuple(index for index in indexes if len(files & index.files) <= len(files) / 2)
    kinds = defaultdict(list)
    for example in sorted(examples, key=lambda example: (example.label != Label.REAL, example.kind)):
        kinds[example.label, example.kind].append(example.post)
    for (label, kind), posts in kinds.items():
        yield {"source": name, "label": label, "kind": kind, **_counts(posts, others, cache)}
    if dataset.source != SHIPPED[TRICKY] and (swapped := _swapped(examples)):  # Its files all show one photo.
        yield {"source": name, "label": None, "kind": SWAPPED, **_counts(swapped, (), cache)}


def shipped_counts() -> list[Row]:
    return json.loads((assets() / "results" / "checks.json").read_bytes())


def warnings_table(rows: Sequence[Row]) -> list[list[str]]:
    """Format `rows` as table cells, with the header first."""
    checks = [check for check in all_checks() if check.warns and all(check.name in row["warnings"] for row in rows)]

    def cells(row: Row) -> Iterator[str]:
        label = {Label.REAL: "true", Label.FAKE: "false"}.get(row["label"], "")
        yield from (row["source"], ": ".join(dict.fromkeys(filter(None, [label, row["kind"]]))), f"{row['posts']:,}")
        yield f"{row['any']:,} ({row['any'] / row['posts']:.1%})"
        for check in checks:
            yield f"{row['warnings'][check.name]:,}" if row["checked"][check.name] else "n/a"

    header = ["Source", "Kind of post", "Posts", "Any warning", *(check.title for check in checks)]
    return [header, *(list(cells(row)) for row in rows)]


def _counts(posts: Sequence[Post], indexes: tuple[PhotoIndex, ...], cache: FeatureCache) -> Row:
    findings = []
    for start in tqdm(range(0, len(posts), BATCH), "Checking", unit="batch", leave=False):
        batch = [replace(post, frame=None) for post in posts[start : start + BATCH]]
        findings += run_checks([Context(post, indexes, matches_of(post, indexes), cache) for post in batch])
    statuses = [{finding.check: finding.status for finding in of_post} for of_post in findings]
    names = [check.name for check in all_checks()]
    return {
        "posts": len(posts),
        "any": sum(Status.WARNING in by_check.values() for by_check in statuses),
        "warnings": {name: sum(by_check[name] == Status.WARNING for by_check in statuses) for name in names},
        "checked": {name: sum(by_check[name] != Status.UNCHECKED for by_check in statuses) for name in names},
    }


def _swapped(examples: Sequence[Example]) -> list[Post]:
    """Give each real post another real post's photo, from a different event if the data has several."""
    reals, random = [example for example in examples if example.label == Label.REAL], np.random.default_rng(0)
    photos = list({example.post.photo: example for example in reals}.values())
    several_events = len({example.event for example in reals}) > 1
    swapped = []
    for example in reals:
        donors = [donor for donor in photos if donor.post.photo != example.post.photo]
        if donors := [donor for donor in donors if not several_events or donor.event != example.event]:
            swapped.append(replace(example.post, image=donors[random.integers(len(donors))].post.photo))
    return swapped
