"""Charts of scored posts. Each takes one or two checkpoints' tables, by name."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.special import expit

from postlens.detectors.readouts import Signal
from postlens.evaluation.metrics import (
    accuracy_by_share_answered,
    auc,
    confusion,
    ece,
    is_fake,
    reliability,
    roc_points,
)
from postlens.plots.chart import Chart, Series
from postlens.plots.style import ACCENTS, FAKE, REAL, tidy

Scored = Mapping[str, pd.DataFrame]
MAX_EVENTS = 30
MIN_SHARE_ANSWERED = 0.05  # Left of this, a few posts swing the curve.


def reliability_chart(scored: Scored) -> Chart:
    series = []
    for (name, table), colour in zip(scored.items(), ACCENTS, strict=False):
        for stage, p_fake in ("calibrated", table.p_fake.to_numpy()), ("raw", expit(table.logit.to_numpy())):
            arguments = is_fake(table), p_fake, np.ones(len(table))
            confidence, accuracy, posts = (column.tolist() for column in reliability(*arguments))
            label = f"{name}, {stage} (ECE {ece(*arguments):.3f})"
            series.append(
                Series(label, confidence, accuracy, colour, stage == "raw", [f"{each:.0f}" for each in posts])
            )
    reading = "Points under the dotted line are overconfidence; the numbers count the posts in each bin."
    return Chart("Reliability", reading, "Confidence in the chosen label", "Share right", series, diagonal=(0.5, 1))


def roc_chart(scored: Scored) -> Chart:
    series = []
    for (name, table), colour in zip(scored.items(), ACCENTS, strict=False):
        if table.label.nunique() == 2:
            false_alarms, caught = roc_points(table)
            area = auc(is_fake(table), table.p_fake.to_numpy(), np.ones(len(table)))
            series.append(Series(f"{name} (AUC {area:.3f})", false_alarms.tolist(), caught.tolist(), colour))
    reading = "Each point is one threshold; the dotted line is guessing, and the top left corner is perfect."
    return Chart(
        "ROC curve", reading, "Share of real posts called fake", "Share of fake posts caught", series, diagonal=(0, 1)
    )


def coverage_chart(scored: Scored) -> Chart:
    series = []
    for (name, table), colour in zip(scored.items(), ACCENTS, strict=False):
        shares, accuracies = accuracy_by_share_answered(table)
        shown = shares >= MIN_SHARE_ANSWERED
        series.append(Series(name, shares[shown].tolist(), accuracies[shown].tolist(), colour))
        if len(answered := table[table.verdict != "unsure"]):
            point = [len(answered) / len(table)], [float((answered.verdict == answered.label).mean())]
            series.append(Series(f"{name}, as it answers", *point, colour, notes=[f"{point[1][0]:.0%}"]))
    reading = (
        "The most confident posts are answered first, so a model that knows when it is right starts high and falls."
    )
    return Chart("Accuracy against posts answered", reading, "Share of posts answered", "Share right", series)


def event_chart(scored: Scored) -> Chart:
    series = []
    for (name, table), colour in zip(scored.items(), ACCENTS, strict=False):
        right = ((table.p_fake >= 0.5) == is_fake(table))[table.event != ""]
        events = right.groupby(table.event).agg(["mean", "size"]).sort_values("size").tail(MAX_EVENTS)
        if len(events):
            labels = [f"{event} ({posts})" for event, posts in events["size"].items()]
            series.append(Series(name, events["mean"].tolist(), labels, colour))
    reading = "The largest events are on top; an event of one photo tends to be all right or all wrong."
    return Chart("Accuracy per event", reading, "Share right", "Event (posts)", series, "bars")


def signal_chart(scored: Scored, signal: str, title: str) -> Chart:
    tables, series = {name: table for name, table in scored.items() if signal in table}, []
    edges = np.histogram_bin_edges(np.concatenate([table[signal] for table in tables.values()] or [[0]]), 24)
    for place, (name, table) in enumerate(tables.items()):
        for label, values in table.groupby("label")[signal]:
            shares = (np.histogram(values, edges)[0] / len(values)).tolist()
            centres, colour = ((edges[1:] + edges[:-1]) / 2).tolist(), FAKE if label == "fake" else REAL
            series.append(Series(f"{name}, {label} posts", centres, shares, colour, dashed=place > 0))
    reading = "Where the two colours overlap, the signal cannot tell fake from real; mind how narrow the axis may be."
    return Chart(f"{title} by class", reading, title, "Share of the class", series)


def all_charts(scored: Scored, signals: Mapping[str, Signal]) -> list[Chart]:
    """A chart that these posts cannot give has no series."""
    return [
        reliability_chart(scored),
        coverage_chart(scored),
        roc_chart(scored),
        event_chart(scored),
        *(signal_chart(scored, name, signal.title) for name, signal in signals.items()),
    ]


def confusion_figure(scored: Scored, threshold: float) -> Figure:
    figure = Figure(figsize=(4 * len(scored), 3.8), layout="constrained")
    for axes, (name, table) in zip(figure.subplots(1, len(scored), squeeze=False).flat, scored.items(), strict=True):
        counts = confusion(table, threshold)
        rates = counts / counts.sum(axis=1, keepdims=True).clip(1)
        axes.imshow(rates, cmap="Greys", vmin=0, vmax=2)
        for (row, column), count in np.ndenumerate(counts):
            axes.text(column, row, f"{count:,}\n{rates[row, column]:.0%}", ha="center", va="center")
        axes.set(title=f"{name}, cut at {threshold:g}", xlabel="Called", ylabel="Label")
        for axis in axes.xaxis, axes.yaxis:
            axis.set_ticks([0, 1], ["real", "fake"])
        tidy(axes)
    return figure
