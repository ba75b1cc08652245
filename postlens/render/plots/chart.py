"""A chart's description, and the look that all figures share.

One look for every figure. Fake and real keep the same colour-blind-safe pair everywhere.

A chart is described once, and drawn twice: by plotly for the page, by matplotlib for a paper or a slide.
"""

import io
import threading
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from postlens.evaluation.metrics import BINS, confidence_bins

FAKE = "#d55e00"
REAL = "#0072b2"
NEUTRAL = "#8a8f98"
ACCENTS = ("#009e73", "#cc79a7")
TINTS = ("#7fcab5", "#e3b4cd")  # of the accents
WEIGHT_COLOURS = ("#00c878", "#aa3cdc")  # above and below, where neither means fake or real
BAND_OPACITY = 0.15
INK = "#010101"  # Stands for the page's text colour, so that one figure suits the light and the dark theme.

# Matplotlib's fonts and text layout are shared between figures, and are not safe in threads.
drawing = threading.Lock()


def tidy(axes: Axes) -> None:
    axes.set_facecolor("none")
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[:].set_color(INK)
    axes.tick_params(colors=INK)
    for text in axes.xaxis.label, axes.yaxis.label, axes.title:
        text.set(color=INK, parse_math=False)


def inline_svg(figure: Figure) -> str:
    file = io.StringIO()
    with drawing:
        figure.savefig(
            file, format="svg", transparent=True, metadata=dict.fromkeys(["Date", "Creator", "Type", "Format"])
        )
    svg = file.getvalue()
    return svg[svg.index("<svg") :].replace(INK, "currentColor")


SLOT = 0.6  # the share of its row, or of its bin, that the series take up together


class Series(NamedTuple):
    name: str
    x: Sequence[float]
    y: Sequence[Any]  # numbers for lines, names for rows
    colour: str
    low: Sequence[float] = ()  # with `high`, the 95% interval of each value
    high: Sequence[float] = ()
    line: Literal["solid", "dashed", "none"] = "solid"
    marker: str | None = None  # "circle", "square", "diamond" or "tick". Without one, intervals are a band.
    counts: Sequence[float] = ()  # the posts in each point's bin of confidence, for a histogram beneath


class Chart(NamedTuple):
    title: str
    reading: str  # one sentence on how to read it
    x_label: str
    y_label: str
    series: list[Series]
    kind: Literal["lines", "rows"] = "lines"
    guide: tuple[tuple[float, float], tuple[float, float]] | None = None  # for lines, a dotted one's x and y
    mark: float | None = None  # for rows, where a dotted line runs through them
    about: str = ""  # the data set and the split

    @property
    def rows(self) -> list[str]:
        """From the top down."""
        return list(dict.fromkeys(name for each in self.series for name in each.y)) if self.kind == "rows" else []

    def placed(self) -> Iterator[Series]:
        """With each row's name turned into a height, at which one interval does not hide another."""
        ranged = [each.name for each in self.series if each.low]
        for each in self.series:
            shift = _shift(ranged.index(each.name), len(ranged)) if each.low else 0
            heights = [-self.rows.index(name) - shift for name in each.y if self.rows]
            yield each._replace(y=heights, line="none") if self.rows else each

    def histogram(self) -> Iterator[tuple[Series, list[float], float]]:
        """Each series that has counts, with the centres and the width of its bars."""
        counted = [each for each in self.series if each.counts]
        for place, each in enumerate(counted):
            centres = (confidence_bins(np.array(each.x)) + 0.5 + _shift(place, len(counted))) / BINS
            yield each, centres.tolist(), SLOT / BINS / len(counted)


def _shift(place: int, count: int) -> float:
    return SLOT * ((place + 0.5) / count - 0.5)
