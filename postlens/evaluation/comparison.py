"""Figures of several runs, and differences between them, with intervals that count the luck of photos and training."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from postlens.evaluation.metrics import (
    Statistic,
    accuracy,
    ece,
    is_fake,
    misses_less_false_alarms,
    resampled,
    resampled_auc,
    resampled_macro_f1,
)
from postlens.evaluation.wording import counted

METRICS = {
    "accuracy": accuracy,
    "macro_f1": resampled_macro_f1,
    "auc": resampled_auc,
    "ece": ece,
    "misses": misses_less_false_alarms,
}
UPPER_END = 0.975
POWER = 0.8

Runs = Sequence[pd.DataFrame]
"""Scored posts, one table a seed or a fold."""
Measure = Callable[[pd.DataFrame], Statistic]


class Estimate(NamedTuple):
    value: float
    margin: float  # half the 95% interval

    @property
    def low(self) -> float:
        return self.value - self.margin

    @property
    def high(self) -> float:
        return self.value + self.margin

    @property
    def detectable(self) -> float:
        """The smallest true effect whose interval would leave out zero four times in five."""
        return self.margin * float(1 + ndtri(POWER) / ndtri(UPPER_END))


def measure(name: str, scale: float = 1, column: str = "p_fake") -> Measure:
    """One of `METRICS`, of the probabilities in that `column`."""

    def of(run: pd.DataFrame) -> Statistic:
        fake, p_fake = is_fake(run), run[column].to_numpy()
        return lambda weights: scale * METRICS[name](fake, p_fake, weights)

    return of


def one_answer_note(runs: Runs) -> str:
    """A sentence to append if any run puts all posts on one side of 50%, which its accuracy would hide."""
    if not (count := sum((run.p_fake >= 0.5).nunique() == 1 for run in runs)):
        return ""
    return f" Every post got the same answer in {count} of {counted(len(runs), 'run')}."


def same_posts(first: pd.DataFrame, second: pd.DataFrame) -> bool:
    return list(zip(first.id, first.label, strict=True)) == list(zip(second.id, second.label, strict=True))


def mean_of(runs: Runs, of: Measure) -> Estimate:
    return over_seeds((runs, of))


def paired_difference(first: Runs, second: Runs, name: str) -> Estimate:
    return over_seeds((first, measure(name)), (second, measure(name, scale=-1)))


def over_seeds(*terms: tuple[Runs, Measure]) -> Estimate:
    """The sum of the terms' means, on the same posts. The errors from photos and from seeds add up."""
    photos, values = _over_photos(terms), [_values(*term) for term in terms]
    if not (freedom := sum(len(each) - 1 for each in values)):
        return photos
    variance = sum(len(each) * each.var() for each in values) / freedom
    seeds = _student(photos.value, np.sqrt(variance * sum(1 / len(each) for each in values)), freedom)
    return Estimate(photos.value, float(np.hypot(photos.margin, seeds.margin)))


def over_folds(*terms: tuple[Runs, Measure]) -> Estimate:
    """The sum of the terms, each over the posts of all its folds. A post that is in several is drawn with its photo.

    The folds' spread holds the luck of both photos and training, but a few folds can agree by chance. So the wider of
    the two intervals counts.
    """
    photos = _over_photos([([pd.concat(runs)], of) for runs, of in terms])
    folds = mean_of_samples(np.sum([_values(*term) for term in terms], axis=0))
    return max(photos, folds._replace(value=photos.value), key=lambda each: each.margin)


def mean_of_samples(values: np.ndarray) -> Estimate:
    """Of two or more independent values."""
    return _student(values.mean(), values.std(ddof=1) / np.sqrt(len(values)), len(values) - 1)


def _student(value: float, error: float, freedom: int) -> Estimate:
    return Estimate(float(value), float(stdtrit(freedom, UPPER_END) * error))


def _values(runs: Runs, of: Measure) -> np.ndarray:
    return np.array([of(run)(np.ones(len(run))) for run in runs])


def _over_photos(terms: Sequence[tuple[Runs, Measure]]) -> Estimate:
    """Every run meets the same draw of photos. Runs that agree on all of them are still unsure by one photo."""
    statistics, groups = [[*map(of, runs)] for runs, of in terms], terms[0][0][0].photo_group

    def total(weights: np.ndarray) -> np.ndarray:
        return np.sum([np.mean([run(weights) for run in term], axis=0) for term in statistics], axis=0)

    error = max(float(np.ma.masked_invalid(resampled(total, groups)).std() or 0), 1 / groups.nunique())
    return Estimate(float(total(np.ones(len(groups)))), float(ndtri(UPPER_END)) * error)
