"""A library-neutral description of a chart, and the style that all figures share.

A `Chart` is drawn by plotly for the page, and by matplotlib for a paper or a slide.
"""

import io
import threading
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from postlens.evaluation.metrics import BINS, confidence_bins

FAKE = "#d55e00"  # Fake and real keep this colour-blind-safe pair everywhere.
REAL = "#0072b2"
NEUTRAL = "#8a8f98"
ACCENTS = ("#009e73", "#cc79a7")
TINTS = ("#7fcab5", "#e3b4cd")  # lighter versions of ACCENTS
WEIGHT_COLOURS = ("#00c878", "#aa3cdc")  # positive and negative values that do not mean fake or real
BAND_OPACITY = 0.15
INK = "#010101"  # `inline_svg` swaps this for the page's text colour, to suit both the light and the dark theme.
GROUP_WIDTH = 0.6  # the fraction of a row's height, or a bin's width, that all series fill together

# Matplotlib's fonts and text layout are shared between figures, and are not thread-safe.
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


class Series(NamedTuple):
    name: str
    x: Sequence[float]
    y: Sequence[Any]  # numbers in a "lines" chart, row names in a "rows" chart
    colour: str
    low: Sequence[float] = ()  # with `high`, the 95% interval of each value
    high: Sequence[float] = ()
    line: Literal["solid", "dashed", "none"] = "solid"
    marker: str | None = None  # "circle", "square", "diamond" or "tick". Without one, intervals are a band.
    counts: Sequence[float] = ()  # posts in each point's confidence bin, drawn as a histogram below the chart


class Chart(NamedTuple):
    title: str
    reading: str  # one sentence on how to read it
    x_label: str
    y_label: str
    series: list[Series]
    kind: Literal["lines", "rows"] = "lines"
    guide: tuple[tuple[float, float], tuple[float, float]] | None = None  # "lines": x and y of a dotted guide line
    mark: float | None = None  # "rows": x of a dotted vertical line
    about: str = ""  # the data set and the split

    @property
    def rows(self) -> list[str]:
        """The row names from top to bottom. Empty for a line chart."""
        return list(dict.fromkeys(name for series in self.series for name in series.y)) if self.kind == "rows" else []

    def placed(self) -> Iterator[Series]:
        """The series with row names converted to y positions, each offset so that it hides no other."""
        for index, series in enumerate(self.series):
            offset = _offset(index, len(self.series))
            heights = [-self.rows.index(name) - offset for name in series.y if self.rows]
            yield series._replace(y=heights, line="none") if self.rows else series

    def histogram(self) -> Iterator[tuple[Series, list[float], float]]:
        """Each series that has counts, with the centres and the width of its bars."""
        with_counts = [series for series in self.series if series.counts]
        for index, series in enumerate(with_counts):
            centres = (confidence_bins(np.array(series.x)) + 0.5 + _offset(index, len(with_counts))) / BINS
            yield series, centres.tolist(), GROUP_WIDTH / BINS / len(with_counts)


def _offset(index: int, count: int) -> float:
    return GROUP_WIDTH * ((index + 0.5) / count - 0.5)
