"""Whether the default heatmap follows the picture, and how it compares with occlusion in the pixels.

From the root of a clone: .venv/bin/python -m benchmarks.heatmaps DATA [--json]
"""

import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import ImageOps

from postlens import Detector, Photo, Post
from postlens.data import read_dataset
from postlens.data.dataset import Split, pick_per_photo
from postlens.detectors.checkpoint import Checkpoint
from postlens.evaluation.scores import examples_of
from postlens.explain.attribution import AttributionTarget
from postlens.explain.methods.fast import fast_heatmap
from postlens.explain.methods.occlusion import occluded_regions
from postlens.progress import unreported

from .reporting import print_rows

FOLDERS = {
    "bsean-reddit": "fakeddit",
    "mfffnd-reddit": "fakeddit",
    "bsean-weibo": "weibo_mfan",
}
PHOTOS = 30


def mirrored(post: Post) -> Post:
    return replace(post, image=Photo.from_image(ImageOps.mirror(post.photo.upright()), "BMP"))


def correlation(first: torch.Tensor, second: torch.Tensor) -> float:
    return float(np.corrcoef(first.flatten(), second.flatten())[0, 1])


def rows(data: Path) -> Iterator[dict[str, Any]]:
    for name, folder in FOLDERS.items():
        detector = Detector(Checkpoint.open(name))
        validation = examples_of(read_dataset(data / folder), Split.VALIDATION, detector.checkpoint)
        posts = detector.model.captioned([each.post for each in pick_per_photo(validation, photos=PHOTOS)])
        mirror, occlusion, strongest = [], [], Counter[int]()
        for post in posts:
            regions = fast_heatmap(target := AttributionTarget(detector, post))
            mirror.append(correlation(regions, fast_heatmap(AttributionTarget(detector, mirrored(post))).flip(1)))
            occlusion.append(correlation(regions, occluded_regions(target, unreported)))
            strongest[int(regions.abs().argmax())] += 1
        yield {
            "checkpoint": name,
            "photos": len(posts),
            "mirror": float(np.median(mirror)),
            "most_often_strongest": max(strongest.values()),
            "occlusion": float(np.median(occlusion)),
        }


if __name__ == "__main__":
    line = "{checkpoint}: mirror {mirror:.2f}, occlusion {occlusion:.2f}, one cell {most_often_strongest} of {photos}"
    print_rows(rows(Path(sys.argv[1])), line.format)
