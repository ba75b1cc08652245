"""Metrics and curves from a table of scored posts.

Figures from a table of scored posts. They cut `p_fake` at .5 and ignore `unsure`; fake is the positive class.

Curves of scored posts, with 95% intervals in which a much-shared photo does not pass for many.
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
BLOCK = 50  # resamples at a time, which bounds the memory

Metric = Callable[[np.ndarray, np.ndarray, np.ndarray], Any]
"""Of (is fake, probability of fake, weight). Ours also take a row of weights for each resample, and answer for each."""
Statistic = Callable[[np.ndarray], np.ndarray]
"""From how often each post was drawn, (resamples, posts), to (resamples, ...)."""


def accuracy(fake: np.ndarray, p_fake: np.ndarray, weights: np.ndarray) -> Any:
    return (weights * ((p_fake >= 0.5) == fake)).sum(axis=-1) / weights.sum(axis=-1)


def misses_less_false_alarms(fake: np.ndarray, p_fake: np.ndarray, weights: np.ndarray) -> Any:
    """False negatives less false positives, as a share of all posts."""
    return (weights * (fake.astype(float) - (p_fake >= 0.5))).sum(axis=-1) / weights.sum(axis=-1)


def macro_f1(fake: np.ndarray, p_fake: np.ndarray, weights: np.ndarray) -> float:
    from sklearn.metrics import f1_score

    return float(f1_score(fake, p_fake >= 0.5, average="macro", sample_weight=weights))


def auc(fake: np.ndarray, p_fake: np.ndarray, weights: np.ndarray) -> float:
    """Not a number when only one label has any weight."""
    from sklearn.metrics import roc_auc_score

    return float(roc_auc_score(fake, p_fake, sample_weight=weights)) if len(set(fake[weights > 0])) == 2 else np.nan


def resampled_macro_f1(fake: np.ndarray, p_fake: np.ndarray, weights: np.ndarray) -> Any:
    """As `macro_f1` where there are both labels. Scikit-learn would take seconds over a thousand resamples."""
    right = (p_fake >= 0.5) == fake
    wrong, hits = weights @ ~right, (weights @ (right & label) for label in (fake, ~fake))
    return sum(each / (2 * each + wrong).clip(1e-12) for each in hits)


def resampled_auc(fake: np.ndarray, p_fake: np.ndarray, weights: np.ndarray) -> Any:
    """As `auc`, likewise."""
    fakes, reals = (sums_by(p_fake, weights * label) for label in (fake, ~fake))
    return share((fakes * (reals.cumsum(axis=-1) - reals / 2)).sum(axis=-1), fakes.sum(axis=-1) * reals.sum(axis=-1))


def sums_by(keys: np.ndarray, values: np.ndarray) -> np.ndarray:
    """(..., posts) to (..., distinct keys), the lowest key first."""
    order = keys.argsort(kind="stable")
    return np.add.reduceat(values[..., order], np.unique(keys[order], return_index=True)[1], axis=-1)


def share(part: Any, whole: Any) -> Any:
    """Not a number where there is no whole."""
    return part / np.where(whole > 0, whole, np.nan)


def confidence_bins(p_fake: np.ndarray) -> np.ndarray:
    return np.minimum(np.maximum(p_fake, 1 - p_fake) * BINS, BINS - 1).astype(int)


def reliability(fake: np.ndarray, p_fake: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Confidence in the chosen label, accuracy and weight, in each bin of confidence a tenth wide that has posts."""
    confidence, right = np.maximum(p_fake, 1 - p_fake), (p_fake >= 0.5) == fake
    confidences, rights, totals = (sums_by(confidence_bins(p_fake), weights * each) for each in (confidence, right, 1))
    return share(confidences, totals), share(rights, totals), totals


def ece(fake: np.ndarray, p_fake: np.ndarray, weights: np.ndarray) -> Any:
    confidences, accuracies, totals = reliability(fake, p_fake, weights)
    return np.nansum(np.abs(confidences - accuracies) * totals, axis=-1) / totals.sum(axis=-1)


METRICS: dict[str, Metric] = {"accuracy": accuracy, "macro_f1": macro_f1, "auc": auc, "ece": ece}


def resampled(statistic: Statistic, groups: Any) -> np.ndarray:
    """Posts of one photo are not independent, so photos are drawn."""
    names, places = np.unique(np.asarray(groups), return_inverse=True)
    random, chances = np.random.default_rng(0), np.full(len(names), 1 / len(names))
    blocks = (random.multinomial(len(names), chances, BLOCK) for _ in range(RESAMPLES // BLOCK))
    return np.concatenate([statistic(draws[:, places].astype(float)) for draws in blocks])


def photo_interval(statistic: Statistic, groups: Any) -> list[Any] | None:
    """The two ends of a 95% interval."""
    values = resampled(statistic, groups)
    return None if np.isnan(values).all() else np.nanpercentile(values, [2.5, 97.5], axis=0).tolist()


def figures(scored: pd.DataFrame, weights: np.ndarray, column: str = "p_fake") -> dict[str, Any]:
    fake, p_fake = is_fake(scored), scored[column].to_numpy()

    def interval(metric: Metric) -> list[float] | None:
        return photo_interval(lambda counts: metric(fake, p_fake, weights * counts), scored.photo_group)

    values = {name: metric(fake, p_fake, weights) for name, metric in METRICS.items()}
    return {name: None if np.isnan(value) else float(value) for name, value in values.items()} | {
        "larger_class": larger_class(fake, weights),
        "intervals": {"accuracy": interval(accuracy), "auc": interval(resampled_auc)},
    }


def summarise(scored: pd.DataFrame) -> dict[str, Any]:
    """Everything that `postlens evaluate` and a model card say of one split."""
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
        **_figures_of_scores(scored),
        "uncalibrated": _figures_of_scores(uncalibrated(scored)),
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


def _figures_of_scores(scored: pd.DataFrame) -> dict[str, Any]:
    return figures(scored, np.ones(len(scored))) | {
        "confusion": confusion(scored).tolist(),
        "per_class": per_class(scored),
        "per_photo": figures(scored, photo_weights(scored.photo_group)),
    }


def per_class(scored: pd.DataFrame) -> dict[Label, dict[str, float]]:
    from sklearn.metrics import precision_recall_fscore_support

    columns = precision_recall_fscore_support(
        is_fake(scored), scored.p_fake >= 0.5, labels=[False, True], average=None, zero_division=0
    )
    return {
        label: dict(zip(("precision", "recall", "f1"), row.tolist(), strict=False))
        for label, row in zip(Label, np.array(columns).T, strict=True)
    }


def confusion(scored: pd.DataFrame, threshold: float = 0.5) -> np.ndarray:
    """Rows are the labels and columns the calls, real first."""
    from sklearn.metrics import confusion_matrix

    return confusion_matrix(is_fake(scored), scored.p_fake >= threshold, labels=[False, True])


def larger_class(fake: np.ndarray, weights: np.ndarray) -> float:
    """The accuracy of always giving the commoner label."""
    share = float(np.average(fake, weights=weights))
    return max(share, 1 - share)


def uncalibrated(scored: pd.DataFrame) -> pd.DataFrame:
    """With the network's own output as `p_fake`, which is what the papers score. The other becomes `calibrated`."""
    return scored.assign(p_fake=expit(scored.logit), calibrated=scored.p_fake)


def is_fake(scored: pd.DataFrame) -> np.ndarray:
    return (scored.label == Label.FAKE).to_numpy(dtype=bool)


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
