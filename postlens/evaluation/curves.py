"""Curves of scored posts, with 95% intervals in which a much-shared photo does not pass for many."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from postlens.evaluation.metrics import confidence_bins, is_fake, photo_interval, reliability, share, sums_by

FALSE_ALARMS = np.linspace(0, 1, 201)
Z = 1.96


class Curve(NamedTuple):
    x: np.ndarray
    y: np.ndarray
    low: np.ndarray
    high: np.ndarray


def effective_photos(groups: pd.Series) -> float:
    """How many equally shared photos these posts are worth (Kish)."""
    return len(groups) ** 2 / float((groups.value_counts() ** 2).sum())


def share_interval(shares: Any, photos: Any) -> tuple[Any, Any]:
    """Wilson's, which unlike resampling stays wide where a few photos are all right or all wrong."""
    centre, spread = shares + Z**2 / (2 * photos), Z * np.sqrt(shares * (1 - shares) / photos + (Z / photos) ** 2 / 4)
    return (centre - spread) / (1 + Z**2 / photos), (centre + spread) / (1 + Z**2 / photos)


def reliability_curve(scored: pd.DataFrame, p_fake: np.ndarray) -> tuple[Curve, np.ndarray]:
    """The share right against the confidence, and the posts in each bin."""
    confidences, accuracies, posts = reliability(is_fake(scored), p_fake, np.ones(len(scored)))
    photos = scored.photo_group.groupby(confidence_bins(p_fake)).apply(effective_photos).to_numpy()
    return Curve(confidences, accuracies, *share_interval(accuracies, photos)), posts


def coverage_curve(scored: pd.DataFrame) -> Curve:
    """Answering the most confident posts first: after each level of confidence, the share answered and right."""
    ordered = scored.assign(doubt=-(scored.p_fake - 0.5).abs()).sort_values("doubt")
    each = [np.ones(len(ordered)), (ordered.p_fake >= 0.5) == is_fake(ordered)]
    each.append(2 * ordered.groupby("photo_group").cumcount() + 1)  # These add up to each photo's posts, squared.
    answered, right, squares = sums_by(ordered.doubt.to_numpy(), np.array(each, dtype=float)).cumsum(axis=1)
    return Curve(answered / len(scored), right / answered, *share_interval(right / answered, answered**2 / squares))


def roc_curve(scored: pd.DataFrame) -> Curve:
    """The share of fake posts caught, against that of real posts called fake. It needs both labels."""
    fake, scores = is_fake(scored), -scored.p_fake.to_numpy()

    def caught(weights: np.ndarray) -> np.ndarray:
        reals, fakes = (sums_by(scores, weights * label).cumsum(axis=1) for label in (~fake, fake))
        x, y = (np.pad(share(each, each[:, -1:]), ((0, 0), (1, 0))) for each in (reals, fakes))
        curves = np.array([np.interp(FALSE_ALARMS, *each) for each in zip(x, y, strict=True)])
        return np.where(reals[:, -1:] * fakes[:, -1:] > 0, curves, np.nan)

    curve = caught(np.ones((1, len(scored))))[0]
    return Curve(FALSE_ALARMS, curve, *np.array(photo_interval(caught, scored.photo_group) or [curve, curve]))
