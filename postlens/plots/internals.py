"""What goes on inside a model, for one post."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from postlens.plots.style import ACCENTS, INK, NEUTRAL, tidy

SHOWN_FREQUENCIES = ((0, 1), (1, 0), (1, 1), (0, 2), (2, 0), (2, 2))
SHOWN_RANGE = 50


def gate_curves(
    deviations: np.ndarray, curves: Mapping[str, np.ndarray], this_post: float, usual: tuple[float, float]
) -> Figure:
    """Both axes span all that is possible, so that gates which barely move look flat."""
    figure = Figure(figsize=(5.2, 3.4), layout="constrained")
    axes = figure.subplots()
    axes.axvspan(*usual, color=NEUTRAL, alpha=0.25, linewidth=0, label="Held-out posts")
    for (name, curve), colour, dashes in zip(curves.items(), ACCENTS, ("-", "--"), strict=False):
        axes.plot(deviations, curve, dashes, color=colour, linewidth=2.5, label=name)
        axes.plot(this_post, np.interp(this_post, deviations, curve), "o", color=colour, markeredgecolor=INK, zorder=3)
    axes.axvline(this_post, color=INK, linewidth=1, linestyle=":", label="This post")
    axes.set(xlim=(0, 2), ylim=(0, 1), xlabel="Deviation (0: text and image agree)", ylabel="Gate (share let through)")
    tidy(axes)
    for text in figure.legend(loc="outside upper center", ncols=2, frameon=False, labelcolor=INK).get_texts():
        text.set_parse_math(False)
    return figure


def dct_histograms(histograms: np.ndarray) -> Figure:
    """Six of the lowest frequencies, where a JPEG keeps enough detail for a comb to show."""
    figure = Figure(figsize=(5.2, 4.2), layout="constrained")
    middle = histograms.shape[1] // 2
    edges = np.arange(-SHOWN_RANGE, SHOWN_RANGE + 2) - 0.5
    for axes, (row, column) in zip(figure.subplots(3, 2, sharex=True).flat, SHOWN_FREQUENCIES, strict=True):
        shares = histograms[8 * row + column, middle - SHOWN_RANGE : middle + SHOWN_RANGE + 1]
        axes.stairs(100 * shares, edges, fill=True, color=ACCENTS[0])
        axes.set_title(f"Frequency ({row}, {column})", size="medium")
        tidy(axes)
    figure.supxlabel("Value of the DCT coefficient", color=INK, size="medium")
    figure.supylabel("Share of 8 by 8 blocks (%)", color=INK, size="medium")
    return figure
