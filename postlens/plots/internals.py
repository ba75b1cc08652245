"""What goes on inside a model, for one post."""

from collections.abc import Mapping
from math import ceil

import numpy as np
from matplotlib.figure import Figure

from postlens.detectors.readouts import Histograms
from postlens.plots.style import ACCENTS, INK, NEUTRAL, tidy


def gate_curves(
    deviations: np.ndarray, curves: Mapping[str, np.ndarray], this_post: float, usual: tuple[float, float]
) -> Figure:
    """Both axes span all that is possible, so that gates which barely move look flat."""
    figure = Figure(figsize=(5.2, 3.4), layout="constrained")
    axes = figure.subplots()
    axes.axvspan(*usual, color=NEUTRAL, alpha=0.25, linewidth=0, label="Posts it was tested on")
    for (name, curve), colour, dashes in zip(curves.items(), ACCENTS, ("-", "--"), strict=False):
        axes.plot(deviations, curve, dashes, color=colour, linewidth=2.5, label=name)
        axes.plot(this_post, np.interp(this_post, deviations, curve), "o", color=colour, markeredgecolor=INK, zorder=3)
    axes.axvline(this_post, color=INK, linewidth=1, linestyle=":", label="This post")
    axes.set(xlim=(0, 2), ylim=(0, 1), xlabel="Deviation (0: text and image agree)", ylabel="Gate (share let through)")
    tidy(axes)
    for text in figure.legend(loc="outside upper center", ncols=2, frameon=False, labelcolor=INK).get_texts():
        text.set_parse_math(False)
    return figure


def histograms(panel: Histograms, columns: int = 2) -> Figure:
    rows = ceil(len(panel.heights) / columns)
    figure = Figure(figsize=(1.6 + 1.8 * columns, 0.6 + 1.2 * rows), layout="constrained")
    for place, (title, heights) in enumerate(panel.heights.items(), 1):
        axes = figure.add_subplot(rows, columns, place)
        axes.stairs(heights, panel.edges, fill=True, color=ACCENTS[0])
        axes.set_title(title, size="medium")
        tidy(axes)
    figure.supxlabel(panel.x_label, color=INK, size="medium")
    figure.supylabel(panel.y_label, color=INK, size="medium")
    return figure
