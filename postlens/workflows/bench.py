"""Speed targets, each a ratio to its baseline in the same run."""

from collections.abc import Callable, Iterator
from functools import partial
from statistics import median
from time import perf_counter
from typing import Any

from captum.attr import IntegratedGradients

from postlens.detectors.detector import Detector
from postlens.explain.explanation import explain
from postlens.explain.subject import Subject
from postlens.workflows.examples import EXAMPLES

EXPLANATION_TARGET = 0.1


def bench(detector: Detector) -> Iterator[dict[str, Any]]:
    warm_up, *posts = (example.post() for example in EXAMPLES[:4])
    explain(detector, warm_up)
    detector.predict_many(posts)  # An explanation follows a verdict.
    fast = median(seconds(partial(explain, detector, post)) for post in posts)

    subject = Subject(detector, posts[0])
    plain = IntegratedGradients(subject.through_backbones)
    slow = seconds(
        lambda: plain.attribute(
            subject.backbone_inputs(), subject.backbone_inputs(blank=True), n_steps=50, internal_batch_size=10
        )
    )
    yield {
        "name": f"default explanation / 50-step integrated gradients ({detector.name})",
        "value": fast / slow,
        "target": EXPLANATION_TARGET,
        "met": fast / slow <= EXPLANATION_TARGET,
        "seconds": fast,
        "baseline_seconds": slow,
    }


def seconds(work: Callable[[], object]) -> float:
    start = perf_counter()
    work()
    return perf_counter() - start
