"""How far the answers and maps in this CPU's serving precision lie from those in float32.

From the root of a clone: .venv/bin/python -m benchmarks.precision DATA [--json]
Verdicts are compared with a checkpoint's stored predictions, which are in float32.
"""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from postlens import Detector, Post
from postlens.data import read_dataset
from postlens.evaluation.wording import parts_by_source
from postlens.explain.explanation import explain

from .heatmaps import correlation
from .reporting import print_rows

TEST_SETS = (
    ("bsean-plus", "fakeddit"),
    ("bsean-plus", "mediaeval2016"),
    ("bsean-twitter", "mediaeval2016"),
    ("bsean-reddit", "fakeddit"),
    ("bsean-weibo", "weibo_mfan"),
)
EXPLAINED_POSTS = 30


def map_correlations(served: Detector, posts: Sequence[Post]) -> dict[str, list[float]]:
    """For each post, the correlation of each kind of map with the same map in float32."""
    exact, found = Detector(served.checkpoint), {"heatmap": list[float](), "attention": list[float]()}
    for post in posts:
        ours, reference = explain(served, post), explain(exact, post)
        found["heatmap"].append(correlation(ours.regions, reference.regions))
        both = torch.tensor(ours.internals.has_map) & torch.tensor(reference.internals.has_map)
        if both.any():
            maps = (each.internals.attention[-1].weights[both] for each in (ours, reference))
            found["attention"].append(correlation(*maps))
    return found


def rows(data: Path) -> Iterator[dict[str, Any]]:
    for name, folder in TEST_SETS:
        detector = Detector.from_pretrained(name)
        if (precision := detector.model.image.dtype) == torch.float32:
            continue
        dataset, checkpoint = read_dataset(data / folder), detector.checkpoint
        by_id = {example.post.id: example.post for example in dataset.examples}
        stored = parts_by_source(checkpoint, checkpoint.predictions.query("split == 'test'"))[dataset.source.name]
        stored = stored.sample(min(len(stored), 400), random_state=0)
        live = detector.predict_many(posts := [by_id[id] for id in stored.id])
        moved = np.abs(stored.p_fake.to_numpy() - [each.p_fake for each in live])
        changed = [{old, new.verdict} for old, new in zip(stored.verdict, live, strict=True) if old != new.verdict]
        correlations = map_correlations(detector, posts[-EXPLAINED_POSTS:])
        yield {
            "checkpoint": name,
            "precision": str(precision).removeprefix("torch."),
            "data": dataset.source.name,
            "posts": len(live),
            "other_verdicts": len(changed),
            "opposite_verdicts": changed.count({"fake", "real"}),
            "mean": moved.mean(),
            "largest": moved.max(),
            **{kind: {"median": np.median(values), "lowest": min(values)} for kind, values in correlations.items()},
        }


if __name__ == "__main__":
    line = (
        "{checkpoint} in {precision}: {other_verdicts} other verdicts in {posts} of {data}; moved by {mean:.3f}, "
        "and at most {largest:.3f}; median correlation of heatmaps {heatmap[median]:.3f}"
    )
    print_rows(rows(Path(sys.argv[1])), line.format)
