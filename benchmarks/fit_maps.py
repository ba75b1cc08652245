"""Whether the fit map finds a true post's photo beside another's, and how often phrases find something.

From the root of a clone: .venv/bin/python -m benchmarks.fit_maps DATA [--json]
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from postlens import Detector, Photo, Post
from postlens.data import read_dataset
from postlens.data.dataset import Split, pick_per_photo
from postlens.detectors.checkpoint import Checkpoint
from postlens.evaluation.scores import examples_of
from postlens.explain.attribution import AttributionTarget
from postlens.explain.fit_map import fit_map
from postlens.post import Label

from .reporting import print_rows

FOLDERS, POSTS, SIDE = ("fakeddit", "verite", "mediaeval2016", "weibo_mfan"), 60, 320


def collage(own: Photo, other: Photo, stacked: bool, own_first: bool) -> Photo:
    whole = Image.new("RGB", (SIDE, 2 * SIDE) if stacked else (2 * SIDE, SIDE))
    for offset, photo in zip((0, SIDE), (own, other) if own_first else (other, own), strict=True):
        whole.paste(ImageOps.fit(photo.upright(), (SIDE, SIDE)), (0, offset) if stacked else (offset, 0))
    return Photo.from_image(whole, "BMP")


def rows(data: Path) -> Iterator[dict[str, Any]]:
    detector = Detector(Checkpoint.open())
    for folder in FOLDERS:
        dataset = read_dataset(data / folder)
        true = [each for each in examples_of(dataset, Split.TEST, detector.checkpoint) if each.label == Label.REAL]
        posts = [each.post for each in pick_per_photo(true, photos=POSTS)]
        hits, own, swapped = [], list[bool](), list[bool]()
        for place, post in enumerate(posts):
            other, stacked, first = posts[place - len(posts) // 2].photo, place % 2 == 1, place % 4 < 2
            regions = fit_map(detector, Post(post.text, collage(post.photo, other, stacked, first)), []).regions
            along, middle = divmod(int(regions.argmax()), len(regions))[0 if stacked else 1], (len(regions) - 1) / 2
            hits.append(along < middle if first else along > middle)  # A peak on the seam is a miss.
            phrases = AttributionTarget(detector, post).phrases
            own += fit_map(detector, post, phrases).found
            swapped += fit_map(detector, Post(post.text, other), phrases).found
        shares = {"peak": np.mean(hits), "found_in_own": np.mean(own), "found_in_other": np.mean(swapped)}
        yield {"data": dataset.source.name, "posts": len(posts), **shares}


if __name__ == "__main__":
    line = "{data}: peak {peak:.0%}; phrases found in their photo {found_in_own:.0%}, in another {found_in_other:.0%}"
    print_rows(rows(Path(sys.argv[1])), line.format)
