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
MAX_EVENTS = 30
MIN_SHARE_ANSWERED = 0.05  # Below this coverage, a few posts make the curve noisy.
MATRIX = "Confusion matrix"


def reliability_chart(scored: Scored, stage_name: str = "calibrated") -> Chart:
    """Reliability diagram before and after calibration. The stage in the table's `p_fake` column is drawn first."""
    series = []
    styles = [{"marker": "circle"}, {"marker": "square", "line": "dashed"}]
    for (name, table), *colours in zip(scored.items(), ACCENTS, TINTS, strict=False):
        before, after = ("uncalibrated", expit(table.logit)), (stage_name, table.get("calibrated", table.p_fake))
        stages = (before, after) if "calibrated" in table else (after, before)
        for (stage, column), colour, style in zip(stages, colours, styles, strict=True):
            p_fake = column.to_numpy()
            curve, posts = reliability_curve(table, p_fake)
            label = f"{name}, {stage} (ECE {short(ece(is_fake(table), p_fake, np.ones(len(table))))})"
            series.append(_series(label, curve, colour, counts=posts.tolist(), **style))
    reading = "Points under the dotted line are overconfidence; the bars beneath count the posts behind each."
    diagonal = (0.5, 1), (0.5, 1)
    return Chart("Reliability", reading, "Confidence in the chosen label", "Accuracy", series, guide=diagonal)


def roc_chart(scored: Scored) -> Chart:
    series = [
        _series(f"{name}, AUC {ranged(figures(table, np.ones(len(table))), 'auc')}", roc_curve(table), colour)
        for (name, table), colour in zip(scored.items(), ACCENTS, strict=False)
        if table.label.nunique() == 2
    ]
    reading = "Each point is one threshold; the dotted line is guessing, and the top left corner is perfect."
    axes = "Share of real posts called fake", "Share of fake posts caught"
    return Chart("ROC curve", reading, *axes, series, guide=((0, 1), (0, 1)))


def coverage_chart(scored: Scored) -> Chart:
    series = []
    for (name, table), colour in zip(scored.items(), ACCENTS, strict=False):
        curve = coverage_curve(table)
        series.append(_series(name, Curve(*np.array(curve)[:, curve.x >= MIN_SHARE_ANSWERED]), colour))
        if len(answered := table[table.verdict != "unsure"]):
            x, y = np.array([[len(answered) / len(table)], [(answered.verdict == answered.label).mean()]])
            point = Curve(x, y, *share_interval(y, effective_photos(answered.photo_group)))
            series.append(_series(f"{name}, as it answers ({y[0]:.0%})", point, colour, line="none", marker="diamond"))
    reading = (
        "The most confident posts are answered first, so a model that knows when it is right starts high and falls."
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


def signal_chart(scored: Scored, signal: str, title: str) -> Chart:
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
    return Chart(f"{title} by class", reading, title, "Share of the class", series)


def all_charts(scored: Scored, signals: Mapping[str, Signal], about: str = "") -> list[Chart]:
    """Every evaluation chart. One that cannot be drawn from these posts has no series."""
    charts = [
        reliability_chart(scored),
        coverage_chart(scored),
        roc_chart(scored),
        event_chart(scored),
        *(signal_chart(scored, name, signal.title) for name, signal in signals.items()),
    ]
    return [chart._replace(about=f"{about} Bars and bands are 95% intervals.") for chart in charts]


def confusion_figure(scored: Scored, threshold: float, about: str, title: str = "", seeds: int = 1) -> Figure:
    """If a table stacks the predictions of several `seeds`, the counts are averaged over them."""
    about = f"{about} Shares are of each label's posts, with 95% intervals over photos."
    width = max(WIDTH * 0.8, 4 * len(scored))
    figure, body = titled(title or f"{MATRIX}, cut at {threshold:g}", about, 4.4, width)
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
        axes.set(title=name, xlabel="Predicted", ylabel="Label")
        for axis in axes.xaxis, axes.yaxis:
            axis.set_ticks([0, 1], list(Label))
        tidy(axes)
    return figure


def _series(name: str, curve: Curve, colour: str, **style: Any) -> Series:
    x, y, low, high = (values.tolist() for values in curve)
    return Series(name, x, y, colour, low, high, **style)
