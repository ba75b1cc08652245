"""A chart for a paper or a slide, and any figure as a file."""

import io
import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D
from matplotlib.text import Text

from postlens.errors import PostlensError
from postlens.plots.chart import Chart, Series
from postlens.plots.fonts import USUAL, fonts_for
from postlens.plots.style import BAND_OPACITY, INK, NEUTRAL, drawing, tidy

FORMATS = ("svg", "pdf", "png")
WIDTH = 6.5  # inches, that of a page's text
CHARACTERS_AN_INCH = 15
MARKERS = {None: "none", "circle": "o", "square": "s", "diamond": "D", "tick": "|"}


def titled(title: str, about: str, height: float, width: float = WIDTH) -> tuple[Figure, SubFigure]:
    """A figure that says what it was measured on, and the room under that."""
    figure = Figure(figsize=(width, height), layout="constrained")
    figure.suptitle(title, x=0.01, ha="left", weight="bold", color=INK, parse_math=False)
    room = figure.add_subfigure(figure.add_gridspec()[0], facecolor="none")
    lines = textwrap.fill(about, int(width * CHARACTERS_AN_INCH))
    room.suptitle(lines, x=0.01, ha="left", size="small", color=INK, parse_math=False)
    return figure, room


def without_titles(figure: Figure) -> Figure:
    """For a paper, which gives a figure a caption of its own."""
    for part in figure, *figure.subfigs:
        part.suptitle("")
    return figure


def printable(chart: Chart) -> Figure:
    figure, room = titled(
        chart.title, chart.about, 2.2 + (0.14 + 0.11 * len(chart.series)) * len(chart.rows) if chart.rows else 5
    )
    if any(each.counts for each in chart.series):
        axes, lowest = room.subplots(2, sharex=True, height_ratios=(4, 1))
        _draw_histogram(lowest, chart)
    else:
        axes = lowest = room.subplots()
    handles = [_draw_series(axes, each, across=bool(chart.rows)) for each in chart.placed()]
    if chart.guide:
        axes.plot(*chart.guide, ":", color=NEUTRAL)
    if chart.mark is not None:
        axes.axvline(chart.mark, linestyle=":", color=NEUTRAL)
    if chart.rows:
        axes.set_yticks(-np.arange(len(chart.rows)), chart.rows, parse_math=False)
        axes.set_ylim(0.5 - len(chart.rows), 0.5)
    axes.set_ylabel(chart.y_label)
    lowest.set_xlabel(chart.x_label)
    axes.grid(axis="x" if chart.rows else "both", alpha=0.25)
    tidy(axes)
    names = [each.name for each in chart.series]
    legend = figure.legend(handles, names, loc="outside lower center", ncols=_columns(names), frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure


def file_bytes(figure: Figure, format: str) -> bytes:
    """Letters that no installed font has are never drawn as boxes: an SVG leaves them to its viewer."""
    file, missing = io.BytesIO(), set[str]()
    with drawing:
        for text in figure.findobj(Text):
            fonts = fonts_for(text.get_text())
            text.set_fontfamily([*fonts.families, *(["sans-serif"] if fonts.missing else [])])
            missing.update(filter(str.isalpha, fonts.missing))
        if missing and format != "svg":
            raise PostlensError(
                f"No font here has “{min(missing)}”, so this figure comes as SVG only. Noto Sans CJK has Chinese."
            )
        # Publishers refuse Type 3 fonts, but only that type can embed every other font that a user's text may need.
        usual = all(text.get_fontfamily() == [USUAL] for text in figure.findobj(Text))
        with rc_context({"pdf.fonttype": 42 if usual else 3, "svg.fonttype": "none" if missing else "path"}):
            figure.savefig(file, format=format, dpi=200)
    return file.getvalue()


def _draw_series(axes: Axes, each: Series, across: bool) -> Line2D:
    if each.low and each.marker:
        draw, places = (axes.hlines, each.y) if across else (axes.vlines, each.x)
        draw(places, each.low, each.high, color=each.colour, linewidth=1.2)
    elif each.low:
        axes.fill_between(each.x, each.low, each.high, color=each.colour, alpha=BAND_OPACITY, linewidth=0)
    return axes.plot(each.x, each.y, color=each.colour, linestyle=each.line, marker=MARKERS[each.marker], ms=5)[0]


def _draw_histogram(axes: Axes, chart: Chart) -> None:
    for each, centres, width in chart.histogram():
        axes.bar(centres, each.counts, width, color=each.colour)
    axes.set_ylabel("Posts")
    tidy(axes)


def _columns(names: Sequence[str]) -> int:
    return max(1, min(3 if len(names) == 3 else 2, 80 // (max(map(len, names)) + 6)))
