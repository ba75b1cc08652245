"""How much the shipped checkpoints' attention maps differ between regions and between words.

From the root of a clone: .venv/bin/python -m benchmarks.attention_maps DATA [--json]
Each figure is the median over validation posts with different photos.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from postlens import Detector
from postlens.data import read_dataset
from postlens.detectors.checkpoint import Checkpoint, shipped_names
from postlens.explain.attribution import AttributionTarget
from postlens.explain.explanation import internals_of, variety_of

from .reporting import print_rows

FOLDERS = {"reddit": "fakeddit", "twitter": "mediaeval2016", "weibo": "weibo_mfan"}
POSTS = 24


def rows(data: Path) -> Iterator[dict[str, Any]]:
    for platform, folder in FOLDERS.items():
        posts = {example.post.id: example.post for example in read_dataset(data / folder).examples}
        for name in (name for name in shipped_names() if name.endswith(platform)):
            detector = Detector(Checkpoint.open(name))
            validation = detector.checkpoint.predictions.query("split == 'validation'").drop_duplicates("photo_group")
            subjects = (AttributionTarget(detector, posts[id]) for id in validation.id.sample(POSTS, random_state=0))
            found = pd.DataFrame(
                {"map": each.name, **variety_of(each.weights[[word.read for word in target.words]])._asdict()}
                for target in subjects
                for each in internals_of(target).attention
            )
            for title, medians in found.groupby("map").median().round(3).iterrows():
                yield {"checkpoint": name, "map": title, **medians}


if __name__ == "__main__":
    line = "{checkpoint}, {map}: regions {between_regions}, words {between_words}, likeness {likeness}"
    print_rows(rows(Path(sys.argv[1])), line.format)
