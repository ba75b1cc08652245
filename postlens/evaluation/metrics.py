"""Metrics and curves from a table of scored posts, with 95% intervals that treat posts of one photo as correlated.

Fake is the positive class. Metrics threshold `p_fake` at .5 and ignore the `unsure` verdict.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from postlens.data.dataset import photo_weights
from postlens.post import Label

BINS = 10
RESAMPLES = 1000
RESAMPLE_BATCH = 50  # resamples at a time, which bounds the memory
MIN_BOOTSTRAP_PHOTOS = 10  # of each outcome. With fewer, resamples are too alike, and the interval too narrow.
ROC_GRID = np.linspace(0, 1, 201)  # the false positive rates at which a ROC curve is evaluated
Z = 1.96  # the normal quantile for a 95% interval

Metric = Callable[[np.ndarray, np.ndarray, np.ndarray], Any]
"""Takes (is fake, probability of fake, weights). All but scikit-learn's also accept weights as (resamples, posts)."""
Statistic = Callable[[np.ndarray], np.ndarray]
"""Maps bootstrap counts, (resamples, posts), to values, (resamples, ...)."""


def accuracy(fake: np.ndarray, p_fake: np.ndarray, weights: np.ndarray) -> Any:
    return (weights * ((p_fake >= 0.5) == fake)).sum(axis=-1) / weights.sum(axis=-1)


def misses_minus_false_alarms(fake: np.ndarray, p_fake: np.ndarray, weights: np.ndarray) -> Any:
    """False negatives minus false positives, as a share of all posts."""
    return (weights * (fake.astype(float) - (p_fake >= 0.5))).sum(axis=-1) / weights.sum(axis=-1)


def macro_f1(fake: np.ndarray, p_fake: np.ndarray, weights: np.ndarray) -> float:
    from sklearn.metrics import f1_score

    return float(f1_score(fake, p_fake >= 0.5, average="macro", sample_weight=weights))


def auc(fake: np.ndarray, p_fake: np.ndarray, weights: np.ndarray) -> float:
    """ROC AUC, or NaN if only one label has any weight."""
    from sklearn.metrics import roc_auc_score

    return float(roc_auc_score(fake, p_fake, sample_weight=weights)) if len(set(fake[weights > 0])) == 2 else np.nan


def resampled_macro_f1(fake: np.ndarray, p_fake: np.ndarray, weights: np.ndarray) -> Any:
    """`macro_f1` vectorised over resamples, where scikit-learn would take seconds. Equal if both labels occur."""
    right = (p_fake >= 0.5) == fake
    wrong, hits = weights @ ~right, (weights @ (right & label) for label in (fake, ~fake))
    return sum(hit / (2 * hit + wrong).clip(1e-12) for hit in hits)


def resampled_auc(fake: np.ndarray, p_fake: np.ndarray, weights: np.ndarray) -> Any:
    """`auc` vectorised over resamples."""
    fakes, reals = (sums_by(p_fake, weights * label) for label in (fake, ~fake))
    return share((fakes * (reals.cumsum(axis=-1) - reals / 2)).sum(axis=-1), fakes.sum(axis=-1) * reals.sum(axis=-1))


def sums_by(keys: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Sum `values` by key: (..., posts) to (..., distinct keys), in ascending key order."""
    order = keys.argsort(kind="stable")
    return np.add.reduceat(values[..., order], np.unique(keys[order], return_index=True)[1], axis=-1)


def share(part: Any, whole: Any) -> Any:
    """`part / whole`, or NaN where `whole` is zero."""
    return part / np.where(whole > 0, whole, np.nan)


def confidence_bins(p_fake: np.ndarray) -> np.ndarray:
    return np.minimum(np.maximum(p_fake, 1 - p_fake) * BINS, BINS - 1).astype(int)


def reliability(fake: np.ndarray, p_fake: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Mean confidence in the predicted label, accuracy and total weight, for each non-empty confidence bin."""
    confidence, right = np.maximum(p_fake, 1 - p_fake), (p_fake >= 0.5) == fake
    confidences, rights, totals = (sums_by(confidence_bins(p_fake), weights * each) for each in (confidence, right, 1))
    return share(confidences, totals), share(rights, totals), totals


def ece(fake: np.ndarray, p_fake: np.ndarray, weights: np.ndarray) -> Any:
    confidences, accuracies, totals = reliability(fake, p_fake, weights)
    return np.nansum(np.abs(confidences - accuracies) * totals, axis=-1) / totals.sum(axis=-1)


METRICS: dict[str, Metric] = {"accuracy": accuracy, "macro_f1": macro_f1, "auc": auc, "ece": ece}


def resampled(statistic: Statistic, groups: Any) -> np.ndarray:
    """Bootstrap `statistic` by resampling whole photos, since posts that share a photo are not independent."""
    names, indices = np.unique(np.asarray(groups), return_inverse=True)
    random, probabilities = np.random.default_rng(0), np.full(len(names), 1 / len(names))
    batches = (
        random.multinomial(len(names), probabilities, RESAMPLE_BATCH) for _ in range(RESAMPLES // RESAMPLE_BATCH)
    )
    return np.concatenate([statistic(counts[:, indices].astype(float)) for counts in batches])


def photo_interval(statistic: Statistic, groups: Any) -> list[Any] | None:
    """The 95% percentile bootstrap interval, or `None` if the statistic is always NaN."""
    values = resampled(statistic, groups)
    return None if np.isnan(values).all() else np.nanpercentile(values, [2.5, 97.5], axis=0).tolist()


def figures(scored: pd.DataFrame, weights: np.ndarray, column: str = "p_fake") -> dict[str, Any]:
    """Every metric in `METRICS`, the majority-class accuracy, and 95% intervals for accuracy and AUC.

    An interval is the bootstrap's or, where that has too few photos to resample, Wilson's.
    """
    fake, p_fake, groups = is_fake(scored), scored[column].to_numpy(), scored.photo_group
    right = (p_fake >= 0.5) == fake

    def interval(metric: Metric, too_few: bool, photos: float) -> list[float] | None:
        if too_few:
            value = metric(fake, p_fake, weights)
            return None if np.isnan(value) else np.array(share_interval(value, photos)).tolist()
        return photo_interval(lambda counts: metric(fake, p_fake, weights * counts), groups)

    values = {name: metric(fake, p_fake, weights) for name, metric in METRICS.items()}
    # The variance of an AUC is at most that of a share of the smaller class.
    smaller_class = min(effective_photos(groups[label], weights[label]) for label in (fake, ~fake) if label.any())
    return {name: None if np.isnan(value) else float(value) for name, value in values.items()} | {
        "larger_class": larger_class(fake, weights),
        "intervals": {
            "accuracy": interval(accuracy, too_few_photos(groups, right, ~right), effective_photos(groups, weights)),
            "auc": interval(resampled_auc, too_few_photos(groups, *overlap(fake, p_fake)), smaller_class),
        },
    }


def too_few_photos(groups: pd.Series, *outcomes: np.ndarray) -> bool:
    """Whether one of the `outcomes`, each a mask of posts, is too rare for the bootstrap."""
    return any(groups[outcome].nunique() < MIN_BOOTSTRAP_PHOTOS for outcome in outcomes)


def overlap(fake: np.ndarray, p_fake: np.ndarray) -> list[np.ndarray]:
    """Masks of the fake and of the real posts whose score lies within the range of the other label's scores."""
    return [
        label & (p_fake >= p_fake[~label].min(initial=np.inf)) & (p_fake <= p_fake[~label].max(initial=-np.inf))
        for label in (fake, ~fake)
    ]


def summarise(scored: pd.DataFrame) -> dict[str, Any]:
    """All the metrics that `postlens evaluate` and a model card report for one split."""
    sources = {source: _summary(part) for source, part in scored.groupby("source")} if "source" in scored else {}
    return _summary(scored) | ({"per_source": sources} if len(sources) > 1 else {})


def verdict_shares(scored: pd.DataFrame) -> dict[str, float]:
    return {verdict: float((scored.verdict == verdict).mean()) for verdict in ("real", "unsure", "fake")}


def _summary(scored: pd.DataFrame) -> dict[str, Any]:
    fake, said_fake = is_fake(scored), scored.p_fake.to_numpy() >= 0.5
    per_post, per_photo = np.ones(len(scored)), photo_weights(scored.photo_group)
    answered = scored[scored.verdict != "unsure"]
    summary = {
        "posts": len(scored),
        "photos": scored.photo_group.nunique(),
        "labels": list(Label),
        **_detailed_metrics(scored),
        "uncalibrated": _detailed_metrics(uncalibrated(scored)),
        "answered": len(answered) / len(scored),
        "accuracy_when_answered": float((answered.verdict == answered.label).mean()) if len(answered) else None,
        "verdicts": {label: verdict_shares(part) for label, part in scored.groupby("label")},
    }
    if (scored.event != "").any():
        events = scored.assign(right=said_fake == fake)[scored.event != ""].groupby("event")
        summary["per_event"] = {
            event: {"posts": len(part), "accuracy": float(part.right.mean()), "verdicts": verdict_shares(part)}
            for event, part in events
        }
    if "probe_p_fake" in scored:
        probe = "probe_p_fake"
        summary["probe"] = figures(scored, per_post, probe) | {"per_photo": figures(scored, per_photo, probe)}
    return summary


def _detailed_metrics(scored: pd.DataFrame) -> dict[str, Any]:
    return figures(scored, np.ones(len(scored))) | {
        "confusion": confusion(scored).tolist(),
        "per_class": per_class(scored),
        "per_photo": figures(scored, photo_weights(scored.photo_group)),
    }


def per_class(scored: pd.DataFrame) -> dict[Label, dict[str, float | None]]:
    """A label that no post has gets `None` throughout, and one that is never predicted gets no precision."""
    from sklearn.metrics import precision_recall_fscore_support

    *columns, posts = precision_recall_fscore_support(
        is_fake(scored), scored.p_fake >= 0.5, labels=[False, True], average=None, zero_division=np.nan
    )
    return {
        label: {
            name: None if np.isnan(value) else float(value)
            for name, value in zip(("precision", "recall", "f1"), row, strict=True)
        }
        for label, row in zip(Label, np.where(posts, columns, np.nan).T, strict=True)
    }


def confusion(scored: pd.DataFrame, threshold: float = 0.5) -> np.ndarray:
    """Rows are true labels and columns are predictions, real first."""
    from sklearn.metrics import confusion_matrix

    return confusion_matrix(is_fake(scored), scored.p_fake >= threshold, labels=[False, True])


def larger_class(fake: np.ndarray, weights: np.ndarray) -> float:
    """The accuracy of always predicting the majority class."""
    share = float(np.average(fake, weights=weights))
    return max(share, 1 - share)


def uncalibrated(scored: pd.DataFrame) -> pd.DataFrame:
    """Replace `p_fake` with the network's raw output, which the papers score. The old column becomes `calibrated`."""
    return scored.assign(p_fake=expit(scored.logit), calibrated=scored.p_fake)


def is_fake(scored: pd.DataFrame) -> np.ndarray:
    return (scored.label == Label.FAKE).to_numpy(dtype=bool)


class Curve(NamedTuple):
    x: np.ndarray
    y: np.ndarray
    low: np.ndarray
    high: np.ndarray


def effective_photos(groups: pd.Series, weights: np.ndarray | None = None) -> float:
    """Kish's effective sample size: the number of photos, discounted for their unequal numbers of posts."""
    sizes = sums_by(groups.to_numpy(), np.ones(len(groups)) if weights is None else weights)
    return float(sizes.sum() ** 2 / (sizes**2).sum())


def share_interval(shares: Any, photos: Any) -> tuple[Any, Any]:
    """Wilson's 95% interval. Unlike the bootstrap, it stays wide when a few photos are all right or all wrong."""
    centre, spread = shares + Z**2 / (2 * photos), Z * np.sqrt(shares * (1 - shares) / photos + (Z / photos) ** 2 / 4)
    low, high = (np.clip(end / (1 + Z**2 / photos), 0, 1) for end in (centre - spread, centre + spread))
    return low, high


def reliability_curve(scored: pd.DataFrame, p_fake: np.ndarray) -> tuple[Curve, np.ndarray]:
    """Accuracy against confidence, and the number of posts in each bin."""
    confidences, accuracies, posts = reliability(is_fake(scored), p_fake, np.ones(len(scored)))
    photos = scored.photo_group.groupby(confidence_bins(p_fake)).apply(effective_photos).to_numpy()
    return Curve(confidences, accuracies, *share_interval(accuracies, photos)), posts


def coverage_curve(scored: pd.DataFrame) -> Curve:
    """Accuracy against coverage (the share of posts answered), answering the most confident posts first."""
    ordered = scored.assign(doubt=-(scored.p_fake - 0.5).abs()).sort_values("doubt")
    columns = [np.ones(len(ordered)), (ordered.p_fake >= 0.5) == is_fake(ordered)]
    columns.append(2 * ordered.groupby("photo_group").cumcount() + 1)  # These sum to (posts of the photo) ** 2.
    answered, right, squares = sums_by(ordered.doubt.to_numpy(), np.array(columns, dtype=float)).cumsum(axis=1)
    return Curve(answered / len(scored), right / answered, *share_interval(right / answered, answered**2 / squares))


def roc_curve(scored: pd.DataFrame) -> Curve:
    """True positive rate against false positive rate. `scored` must have both labels."""
    fake, scores = is_fake(scored), -scored.p_fake.to_numpy()

    def true_positive_rates(weights: np.ndarray) -> np.ndarray:
        reals, fakes = (sums_by(scores, weights * label).cumsum(axis=1) for label in (~fake, fake))
        x, y = (np.pad(share(counts, counts[:, -1:]), ((0, 0), (1, 0))) for counts in (reals, fakes))
        curves = np.array([np.interp(ROC_GRID, *points) for points in zip(x, y, strict=True)])
        return np.where(reals[:, -1:] * fakes[:, -1:] > 0, curves, np.nan)

    curve = true_positive_rates(np.ones((1, len(scored))))[0]
    if too_few_photos(scored.photo_group, *overlap(fake, scores)):
        return Curve(ROC_GRID, curve, *share_interval(curve, effective_photos(scored.photo_group[fake])))
    return Curve(ROC_GRID, curve, *np.array(photo_interval(true_positive_rates, scored.photo_group)))
