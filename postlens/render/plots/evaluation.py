"""Evaluation charts. Each takes the prediction tables of one or two checkpoints, keyed by name."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.special import expit

from postlens.detectors.readouts import Signal
from postlens.evaluation.metrics import (
    Curve,
    confusion,
    coverage_curve,
    ece,
    effective_photos,
    figures,
    is_fake,
    reliability_curve,
    roc_curve,
    share_interval,
)
from postlens.evaluation.wording import ranged, short
from postlens.post import Label
from postlens.render.plots.chart import ACCENTS, FAKE, REAL, TINTS, Chart, Series, tidy
from postlens.render.plots.printing import WIDTH, titled

Scored = Mapping[str, pd.DataFrame]
INTERVALS = "Intervals are 95%, and count the posts that share a photo as fewer."
MAX_EVENTS = 30
MIN_SHARE_ANSWERED = 0.05  # Below this coverage, a few posts make the curve noisy.
MATRIX, RELIABILITY = "Confusion matrix", "Reliability diagram"


def reliability_chart(scored: Scored, first_stage: str = "calibrated") -> Chart:
    """Before and after calibration, with the stage in `p_fake` first. `first_stage` names the first table's "after"."""
    series: list[Series] = []
    styles = [{"marker": "circle"}, {"marker": "square", "line": "dashed"}]
    for (name, table), *colours in zip(scored.items(), ACCENTS, TINTS, strict=False):
        before = "uncalibrated", expit(table.logit)
        after = "calibrated" if series else first_stage, table.get("calibrated", table.p_fake)
        stages = (before, after) if "calibrated" in table else (after, before)
        for (stage, column), colour, style in zip(stages, colours, styles, strict=True):
            p_fake = column.to_numpy()
            curve, posts = reliability_curve(table, p_fake)
            label = f"{name}, {stage} (ECE {short(ece(is_fake(table), p_fake, np.ones(len(table))))})"
            series.append(_series(label, curve, colour, counts=posts.tolist(), **style))
    reading = (
        "When the model is 80% sure, is it right 80% of the time? Under the dotted line it is too sure. ECE (expected "
        "calibration error) is the average gap to that line, so 0 is best."
    )
    diagonal = (0.5, 1), (0.5, 1)
    return Chart(RELIABILITY, reading, "Confidence in its prediction", "Accuracy", series, guide=diagonal)


def roc_chart(scored: Scored) -> Chart:
    series = [
        _series(f"{name}, AUC {ranged(figures(table, np.ones(len(table))), 'auc')}", roc_curve(table), colour)
        for (name, table), colour in zip(scored.items(), ACCENTS, strict=False)
        if table.label.nunique() == 2
    ]
    reading = "Each point is one threshold. The dotted line is guessing, and the top left corner is perfect."
    axes = "Share of real posts predicted fake", "Share of fake posts caught"
    return Chart("ROC curve", reading, *axes, series, guide=((0, 1), (0, 1)))


def coverage_chart(scored: Scored) -> Chart:
    series = []
    for (name, table), colour in zip(scored.items(), ACCENTS, strict=False):
        curve = coverage_curve(table)
        series.append(_series(name, Curve(*np.array(curve)[:, curve.x >= MIN_SHARE_ANSWERED]), colour))
        if len(answered := table[table.verdict != "unsure"]):
            x, y = np.array([[len(answered) / len(table)], [(answered.verdict == answered.label).mean()]])
            point = Curve(x, y, *share_interval(y, effective_photos(answered.photo_group)))
            label = f"{name}, verdicts ({y[0]:.0%} right)"
            series.append(_series(label, point, colour, line="none", marker="diamond"))
    reading = (
        "Suppose that the model answered only the posts that it is surest of. If it knows when it is right, the line "
        "starts high and falls. A diamond marks how many posts get a verdict on Analyse, rather than “Can't "
        "tell”, and how often that verdict is right."
    )
    return Chart("Accuracy against posts answered", reading, "Share of posts answered", "Accuracy", series)


def event_chart(scored: Scored) -> Chart:
    series = []
    for (name, table), colour in zip(scored.items(), ACCENTS, strict=False):
        events = table.assign(right=(table.p_fake >= 0.5) == is_fake(table))[table.event != ""].groupby("event")
        if len(posts := events.size().nlargest(MAX_EVENTS)):
            right, photos = events.right.mean()[posts.index], events.photo_group.apply(effective_photos)[posts.index]
            labels = [f"{event} ({count:,})" for event, count in posts.items()]
            low, high = (values.tolist() for values in share_interval(right, photos))
            series.append(Series(name, right.tolist(), labels, colour, low, high, marker="circle"))
    reading = (
        "The largest events are on top; an event of one photo tends to be all right or all wrong, and says little."
    )
    return Chart("Accuracy per event", reading, "Accuracy", "Event (posts)", series, "rows")


def signal_chart(scored: Scored, signal: str, described: Signal) -> Chart:
    tables, series = {name: table for name, table in scored.items() if signal in table}, []
    edges = np.histogram_bin_edges(np.concatenate([table[signal] for table in tables.values()] or [[0]]), 16)
    for index, (name, table) in enumerate(tables.items()):
        for label, part in table.groupby("label"):
            shares = np.histogram(part[signal], edges)[0] / len(part)
            curve = Curve(
                (edges[1:] + edges[:-1]) / 2, shares, *share_interval(shares, effective_photos(part.photo_group))
            )
            colour, line = FAKE if label == "fake" else REAL, "dashed" if index else "solid"
            series.append(_series(f"{name}, {label} posts", curve, colour, line=line))
    reading = "Where the two colours overlap, the signal cannot tell fake from real; mind how narrow the axis may be."
    title = described.title
    return Chart(f"{title} by class", f"{described.meaning} {reading}", title, "Share of the class's posts", series)


def all_charts(scored: Scored, signals: Mapping[str, Signal], about: str = "") -> dict[str, Chart]:
    """Every evaluation chart that can be drawn from these posts, keyed by title."""
    charts = [
        reliability_chart(scored),
        coverage_chart(scored),
        roc_chart(scored),
        event_chart(scored),
        *(signal_chart(scored, name, signal) for name, signal in signals.items()),
    ]
    about = f"{about} {INTERVALS}"
    return {chart.title: chart._replace(about=about) for chart in charts if chart.series}


def confusion_figure(scored: Scored, threshold: float, about: str, title: str = "", seeds: int = 1) -> Figure:
    """If a table stacks the predictions of several `seeds`, the counts are averaged over them."""
    about = f"{about} Shares are of each label's posts, with 95% intervals over photos."
    width = max(WIDTH * 0.8, 4.5 * len(scored))
    figure, body = titled(title or f"{MATRIX} at a threshold of {threshold:g}", about, 4.4, width)
    for axes, (name, table) in zip(body.subplots(1, len(scored), squeeze=False).flat, scored.items(), strict=True):
        counts = confusion(table, threshold) / seeds
        rates = counts / counts.sum(axis=1, keepdims=True).clip(1 / seeds)
        axes.imshow(rates, cmap="Greys", vmin=0, vmax=2, aspect="auto")
        for (row, column), count in np.ndenumerate(counts):
            cell, groups = f"{count:,.0f}", table.photo_group[table.label == list(Label)[row]]
            if len(groups):
                low, high = share_interval(rates[row, column], effective_photos(groups))
                cell += f"\n{rates[row, column]:.0%} ({low:.0%} to {high:.0%})"
            axes.text(column, row, cell, ha="center", va="center")
        axes.set(title=name)
        axes.set_xticks([0, 1], [f"Predicted {label}" for label in Label])
        axes.set_yticks([0, 1], [f"Actually {label}" for label in Label])
        tidy(axes)
    return figure


def _series(name: str, curve: Curve, colour: str, **style: Any) -> Series:
    x, y, low, high = (values.tolist() for values in curve)
    return Series(name, x, y, colour, low, high, **style)
