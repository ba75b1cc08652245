"""Means and differences of metrics across runs, with 95% intervals that cover test-sample and training variance."""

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
    misses_minus_false_alarms,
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
    "misses": misses_minus_false_alarms,
}
UPPER_QUANTILE = 0.975
POWER = 0.8

Runs = Sequence[pd.DataFrame]
"""Tables of scored posts, one per seed or cross-validation fold."""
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
        """The minimum detectable effect: the smallest true effect whose interval excludes zero with 80% power."""
        return self.margin * float(1 + ndtri(POWER) / ndtri(UPPER_QUANTILE))


def measure(name: str, scale: float = 1, column: str = "p_fake") -> Measure:
    """The metric `name` from `METRICS`, computed on the probabilities in `column` and multiplied by `scale`."""

    def statistic_of(run: pd.DataFrame) -> Statistic:
        fake, p_fake = is_fake(run), run[column].to_numpy()
        return lambda weights: scale * METRICS[name](fake, p_fake, weights)

    return statistic_of


def one_answer_note(runs: Runs) -> str:
    """A sentence to append if any run puts all posts on one side of 50%, which its accuracy would hide."""
    if not (count := sum((run.p_fake >= 0.5).nunique() == 1 for run in runs)):
        return ""
    return f" Every post got the same answer in {count} of {counted(len(runs), 'run')}."


def same_posts(first: pd.DataFrame, second: pd.DataFrame) -> bool:
    return list(zip(first.id, first.label, strict=True)) == list(zip(second.id, second.label, strict=True))


def mean_of(runs: Runs, metric: Measure) -> Estimate:
    return over_seeds((runs, metric))


def paired_difference(first: Runs, second: Runs, name: str) -> Estimate:
    return over_seeds((first, measure(name)), (second, measure(name, scale=-1)))


def over_seeds(*terms: tuple[Runs, Measure]) -> Estimate:
    """Estimate the sum of the terms' means over seeds, on the same posts. Photo and seed errors add in quadrature."""
    photos, values = _over_photos(terms), [_values(*term) for term in terms]
    if not (dof := sum(len(scores) - 1 for scores in values)):
        return photos
    variance = sum(len(scores) * scores.var() for scores in values) / dof
    seeds = _t_interval(photos.value, np.sqrt(variance * sum(1 / len(scores) for scores in values)), dof)
    return Estimate(photos.value, float(np.hypot(photos.margin, seeds.margin)))


def over_folds(*terms: tuple[Runs, Measure]) -> Estimate:
    """Estimate the sum of the terms, each pooled over its folds. A post in several folds is resampled with its photo.

    The spread between folds covers both photo and training variance, but a few folds can agree by chance. So the wider
    of that interval and the photo bootstrap's is returned.
    """
    photos = _over_photos([([pd.concat(runs)], metric) for runs, metric in terms])
    folds = mean_of_samples(np.sum([_values(*term) for term in terms], axis=0))
    return max(photos, folds._replace(value=photos.value), key=lambda estimate: estimate.margin)


def mean_of_samples(values: np.ndarray) -> Estimate:
    """The mean of two or more independent values, with its t interval."""
    return _t_interval(values.mean(), values.std(ddof=1) / np.sqrt(len(values)), len(values) - 1)


def _t_interval(value: float, error: float, dof: int) -> Estimate:
    return Estimate(float(value), float(stdtrit(dof, UPPER_QUANTILE) * error))


def _values(runs: Runs, metric: Measure) -> np.ndarray:
    return np.array([metric(run)(np.ones(len(run))) for run in runs])


def _over_photos(terms: Sequence[tuple[Runs, Measure]]) -> Estimate:
    """Paired bootstrap: all runs share each resample of photos. The standard error is at least 1 / photos."""
    statistics, groups = [[*map(metric, runs)] for runs, metric in terms], terms[0][0][0].photo_group

    def total(weights: np.ndarray) -> np.ndarray:
        return np.sum([np.mean([run(weights) for run in term], axis=0) for term in statistics], axis=0)

    error = max(float(np.ma.masked_invalid(resampled(total, groups)).std() or 0), 1 / groups.nunique())
    return Estimate(float(total(np.ones(len(groups)))), float(ndtri(UPPER_QUANTILE)) * error)
