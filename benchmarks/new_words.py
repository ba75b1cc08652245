"""What BSEAN+ costs beside a checkpoint of the linear baseline, on posts whose texts neither has met.

From the root of a clone: .venv/bin/python -m benchmarks.new_words DATA [--json]
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from postlens import Detector, Post, analyse
from postlens.data import read_dataset
from postlens.explain.explanation import explain
from postlens.render import views

from .measuring import seconds
from .reporting import print_rows

LINEAR = Path("tests/released/checkpoint_4/bsean-plus")
POSTS = 8


def verdict_and_whole(detector: Detector, post: Post) -> tuple[float, float]:
    """The whole answer is what the first screen shows."""
    answer = seconds(analyse, post, detector, False)
    return answer, answer + seconds(lambda: views.evidence(explain(detector, post)))


def rows(data: Path) -> Iterator[dict[str, Any]]:
    """VERITE's captions gave none of the shipped words, and are long and full of names."""
    first, *posts = [each.post for each in read_dataset(data / "verite").examples[::30]][: POSTS + 1]
    detectors = Detector.from_pretrained(), Detector.from_pretrained(LINEAR)
    times = np.array([[verdict_and_whole(each, post) for each in detectors] for post in (first, *posts)])
    for name, (ours, linear) in zip(("verdict with checks", "whole answer"), times[1:].mean(axis=0).T, strict=True):
        yield {"name": name, "ratio": ours / linear, "seconds": ours}


if __name__ == "__main__":
    print_rows(rows(Path(sys.argv[1])), "{name}: {ratio:.2f} times the linear baseline's, {seconds:.1f} s".format)
