"""Figures from a table of scored posts. They cut `p_fake` at .5 and ignore `unsure`; fake is the positive class."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from postlens.data.dataset import photo_weights
from postlens.post import Label

BINS = 10
RESAMPLES = 1000

Metric = Callable[[np.ndarray, np.ndarray, np.ndarray], float]
"""Of (is fake, probability of fake, weight)."""


def accuracy(fake: np.ndarray, p_fake: np.ndarray, weights: np.ndarray) -> float:
    return float(np.average((p_fake >= 0.5) == fake, weights=weights))


def macro_f1(fake: np.ndarray, p_fake: np.ndarray, weights: np.ndarray) -> float:
    from sklearn.metrics import f1_score

    return float(f1_score(fake, p_fake >= 0.5, average="macro", sample_weight=weights))


def auc(fake: np.ndarray, p_fake: np.ndarray, weights: np.ndarray) -> float:
    """Not a number when only one label has any weight."""
    from sklearn.metrics import roc_auc_score

    return float(roc_auc_score(fake, p_fake, sample_weight=weights)) if len(set(fake[weights > 0])) == 2 else np.nan


def resampled_auc(fake: np.ndarray, p_fake: np.ndarray, weights: np.ndarray) -> float:
    """The same figure without scikit-learn's input checks, which make a thousand resamples take seconds."""
    _, levels = np.unique(p_fake, return_inverse=True)
    fakes, reals = np.bincount(levels, weights * fake), np.bincount(levels, weights * ~fake)
    pairs = fakes.sum() * reals.sum()
    return float(fakes @ (reals.cumsum() - reals / 2) / pairs) if pairs else np.nan


def reliability(fake: np.ndarray, p_fake: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Confidence in the chosen label, accuracy and weight, in each bin of confidence a tenth wide that has posts."""
    confidence, right = np.maximum(p_fake, 1 - p_fake), (p_fake >= 0.5) == fake
    bins = np.minimum(confidence * BINS, BINS - 1).astype(int)
    sums = np.array([np.bincount(bins, weights * each) for each in (confidence, right, 1)])
    confidences, rights, totals = sums[:, sums[2] > 0]
    return confidences / totals, rights / totals, totals


def ece(fake: np.ndarray, p_fake: np.ndarray, weights: np.ndarray) -> float:
    confidences, accuracies, totals = reliability(fake, p_fake, weights)
    return float(np.average(np.abs(confidences - accuracies), weights=totals))


METRICS: dict[str, Metric] = {"accuracy": accuracy, "macro_f1": macro_f1, "auc": auc, "ece": ece}


def photo_interval(statistic: Callable[[np.ndarray], float], groups: Any) -> list[float] | None:
    """A 95% interval of a statistic of per-post counts. Posts of one photo are not independent, so photos are drawn."""
    names, places = np.unique(np.asarray(groups), return_inverse=True)
    draws = np.random.default_rng(0).multinomial(len(names), np.full(len(names), 1 / len(names)), RESAMPLES)
    values = np.array([statistic(counts[places]) for counts in draws])
    return None if np.isnan(values).all() else np.nanpercentile(values, [2.5, 97.5]).tolist()


def figures(scored: pd.DataFrame, weights: np.ndarray, column: str = "p_fake") -> dict[str, Any]:
    fake, p_fake = is_fake(scored), scored[column].to_numpy()

    def interval(metric: Metric) -> list[float] | None:
        return photo_interval(lambda counts: metric(fake, p_fake, weights * counts), scored.photo_group)

    values = {name: metric(fake, p_fake, weights) for name, metric in METRICS.items()}
    return {name: None if np.isnan(value) else value for name, value in values.items()} | {
        "larger_class": larger_class(fake, weights),
        "intervals": {"accuracy": interval(accuracy), "auc": interval(resampled_auc)},
    }


def summarise(scored: pd.DataFrame) -> dict[str, Any]:
    """Everything that `postlens evaluate` and a model card say of one split."""
    sources = {source: _summary(part) for source, part in scored.groupby("source")} if "source" in scored else {}
    return _summary(scored) | ({"per_source": sources} if len(sources) > 1 else {})


def verdict_shares(scored: pd.DataFrame) -> dict[str, float]:
    return {verdict: float((scored.verdict == verdict).mean()) for verdict in ("real", "unsure", "fake")}


def accuracy_by_share_answered(scored: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Answering the most confident posts first: after each level of confidence, the share answered and right."""
    p_fake = scored.p_fake.to_numpy()
    _, levels = np.unique(-np.abs(p_fake - 0.5), return_inverse=True)
    answered, right = np.bincount(levels).cumsum(), np.bincount(levels, (p_fake >= 0.5) == is_fake(scored)).cumsum()
    return answered / len(scored), right / answered


def _summary(scored: pd.DataFrame) -> dict[str, Any]:
    from sklearn.metrics import precision_recall_fscore_support

    fake, said_fake = is_fake(scored), scored.p_fake.to_numpy() >= 0.5
    per_post, per_photo = np.ones(len(scored)), photo_weights(scored.photo_group)
    per_class = np.array(
        precision_recall_fscore_support(fake, said_fake, labels=[False, True], average=None, zero_division=0)
    ).T
    answered = scored[scored.verdict != "unsure"]
    summary = {
        "posts": len(scored),
        "photos": scored.photo_group.nunique(),
        **figures(scored, per_post),
        "labels": list(Label),
        "confusion": confusion(scored).tolist(),
        "per_class": {
            label: dict(zip(("precision", "recall", "f1"), row.tolist(), strict=False))
            for label, row in zip(Label, per_class, strict=True)
        },
        "answered": len(answered) / len(scored),
        "accuracy_when_answered": float((answered.verdict == answered.label).mean()) if len(answered) else None,
        "verdicts": {label: verdict_shares(part) for label, part in scored.groupby("label")},
        "per_photo": figures(scored, per_photo),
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


def confusion(scored: pd.DataFrame, threshold: float = 0.5) -> np.ndarray:
    """Rows are the labels and columns the calls, real first."""
    from sklearn.metrics import confusion_matrix

    return confusion_matrix(is_fake(scored), scored.p_fake >= threshold, labels=[False, True])


def roc_points(scored: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """At each threshold, the share of real posts called fake, and of fake posts caught."""
    from sklearn.metrics import roc_curve

    return roc_curve(is_fake(scored), scored.p_fake)[:2]


def larger_class(fake: np.ndarray, weights: np.ndarray) -> float:
    """The accuracy of always giving the commoner label."""
    share = float(np.average(fake, weights=weights))
    return max(share, 1 - share)


def is_fake(scored: pd.DataFrame) -> np.ndarray:
    return (scored.label == Label.FAKE).to_numpy(dtype=bool)
