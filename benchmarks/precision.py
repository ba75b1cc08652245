"""How far answers in bfloat16 lie from a checkpoint's stored predictions, which are in float32.

From the root of a clone: .venv/bin/python -m benchmarks.precision DATA [--json]
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch

from postlens import Detector
from postlens.data import read_dataset
from postlens.detectors.checkpoint import Checkpoint
from postlens.evaluation.wording import parts_by_source

from .reporting import print_rows

FOLDERS = {"bsean-plus": "fakeddit", "bsean-reddit": "fakeddit", "bsean-weibo": "weibo_mfan"}


def rows(data: Path) -> Iterator[dict[str, Any]]:
    for name, folder in FOLDERS.items():
        dataset, checkpoint = read_dataset(data / folder), Checkpoint.open(name)
        posts = {example.post.id: example.post for example in dataset.examples}
        stored = parts_by_source(checkpoint, checkpoint.predictions.query("split == 'test'"))[dataset.source.name]
        live = Detector(checkpoint, precision=torch.bfloat16).predict_many([posts[id] for id in stored.id])
        moved = np.abs(stored.p_fake.to_numpy() - [each.p_fake for each in live])
        changed = [{old, new.verdict} for old, new in zip(stored.verdict, live, strict=True) if old != new.verdict]
        yield {
            "checkpoint": name,
            "data": dataset.source.name,
            "posts": len(live),
            "other_verdicts": len(changed),
            "opposite_verdicts": changed.count({"fake", "real"}),
            "mean": moved.mean(),
            "largest": moved.max(),
        }


if __name__ == "__main__":
    line = "{checkpoint}: {other_verdicts} other verdicts in {posts}; moved by {mean:.3f}, and at most {largest:.3f}"
    print_rows(rows(Path(sys.argv[1])), line.format)
