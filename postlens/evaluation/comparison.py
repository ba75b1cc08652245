"""The difference between two detectors on the same posts, with an interval that resamples photos and seeds."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from postlens.evaluation.metrics import accuracy, ece, is_fake, photo_interval, resampled_auc

Measure = Callable[[pd.DataFrame], Callable[[np.ndarray], float]]
"""From a run's table to its figure under any weights of the posts."""


class Difference(NamedTuple):
    value: float
    interval: list[float] | None


def measure(name: str, scale: float = 1) -> Measure:
    """`accuracy`, `auc` or `raw_ece`, the ECE before calibration."""
    metric = {"accuracy": accuracy, "auc": resampled_auc, "raw_ece": ece}[name]

    def of(run: pd.DataFrame) -> Callable[[np.ndarray], float]:
        fake, p_fake = is_fake(run), expit(run.logit.to_numpy()) if name == "raw_ece" else run.p_fake.to_numpy()
        return lambda weights: scale * metric(fake, p_fake, weights)

    return of


def same_posts(first: pd.DataFrame, second: pd.DataFrame) -> bool:
    return list(zip(first.id, first.label, strict=True)) == list(zip(second.id, second.label, strict=True))


def paired_difference(
    first: Sequence[pd.DataFrame], second: Sequence[pd.DataFrame], of_first: Measure, of_second: Measure | None = None
) -> Difference:
    """The mean of the first runs less that of the second. Both always meet the same draw of photos."""
    sides = [*map(of_first, first)], [*map(of_second or of_first, second)]
    random = np.random.default_rng(0)

    def difference(weights: np.ndarray, redraw_seeds: bool = True) -> float:
        figures = ([run(weights) for run in side] for side in sides)
        ours, theirs = (np.mean(random.choice(each, len(each)) if redraw_seeds else each) for each in figures)
        return float(ours - theirs)

    return Difference(difference(np.ones(len(first[0])), False), photo_interval(difference, first[0].photo_group))
