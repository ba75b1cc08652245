"""A chart is described once, and drawn twice: by plotly for the page, by matplotlib for a paper or a slide."""

import io
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import plotly.graph_objects as go
from markupsafe import escape
from matplotlib.figure import Figure

from postlens.plots.style import NEUTRAL, drawing, tidy

GRID = "rgba(128, 128, 128, .25)"


class Series(NamedTuple):
    name: str
    x: list[float]
    y: list[Any]  # numbers for lines, names for bars
    colour: str
    dashed: bool = False
    notes: Sequence[str] = ()  # one beside each point


class Chart(NamedTuple):
    title: str
    reading: str  # one sentence on how to read it
    x_label: str
    y_label: str
    series: list[Series]
    kind: Literal["lines", "bars"] = "lines"
    diagonal: tuple[float, float] | None = None


def interactive(chart: Chart) -> go.Figure:
    """Plotly reads tags in its labels, so names, which may be a user's, are escaped."""
    figure, height = go.Figure(), 380
    for each in chart.series:
        if chart.kind == "bars":
            names = [str(escape(name)) for name in each.y]
            figure.add_bar(name=str(escape(each.name)), x=each.x, y=names, orientation="h", marker_color=each.colour)
            height = max(height, 120 + 22 * len(names))
        else:
            figure.add_scatter(
                name=str(escape(each.name)),
                x=each.x,
                y=each.y,
                text=list(each.notes),
                textposition="bottom center" if each.dashed else "top center",
                mode="lines+markers+text" if each.notes else "lines",
                line={"color": each.colour, "dash": "dash" if each.dashed else "solid"},
                cliponaxis=False,
            )
    if chart.diagonal:
        ends = list(chart.diagonal)
        figure.add_scatter(x=ends, y=ends, mode="lines", line={"color": NEUTRAL, "dash": "dot"}, showlegend=False)
    return figure.update_layout(
        template="none",
        height=height,
        margin={"l": 10, "r": 10, "t": 10, "b": 10},
        paper_bgcolor="rgba(0, 0, 0, 0)",
        plot_bgcolor="rgba(0, 0, 0, 0)",
        showlegend=True,
        legend={"orientation": "h", "y": 1.02, "yanchor": "bottom"},
        xaxis={"title": chart.x_label, "gridcolor": GRID, "automargin": True, "zeroline": False},
        yaxis={"title": chart.y_label, "gridcolor": GRID, "automargin": True, "zeroline": False},
    )


def printable(chart: Chart) -> Figure:
    bars = len(chart.series[0].y) * len(chart.series) if chart.kind == "bars" else 0
    figure = Figure(figsize=(6, max(4.5, 1.5 + 0.18 * bars)), layout="constrained")
    axes, thickness = figure.subplots(), 0.8 / len(chart.series)
    names = list(dict.fromkeys(name for each in chart.series for name in each.y))
    for place, each in enumerate(chart.series):
        if chart.kind == "bars":
            rows = [names.index(name) - 0.4 + (place + 0.5) * thickness for name in each.y]
            axes.barh(rows, each.x, thickness, color=each.colour, label=each.name)
            axes.set_yticks(range(len(names)), map(str, names), parse_math=False)
        else:
            style = ("o" if each.notes else "") + ("--" if each.dashed else "-")
            axes.plot(each.x, each.y, style, color=each.colour, label=each.name)
            for note, x, y in zip(each.notes, each.x, each.y, strict=False):
                axes.annotate(
                    note, (x, y), (0, -13 if each.dashed else 6), textcoords="offset points", ha="center", size="small"
                )
    if chart.diagonal:
        axes.plot(chart.diagonal, chart.diagonal, ":", color=NEUTRAL)
    axes.set(title=chart.title, xlabel=chart.x_label, ylabel=chart.y_label)
    tidy(axes)
    for text in figure.legend(loc="outside lower center", frameon=False).get_texts():
        text.set_parse_math(False)
    return figure


def file_bytes(figure: Figure, format: str) -> bytes:
    file = io.BytesIO()
    with drawing:
        figure.savefig(file, format=format, dpi=200)
    return file.getvalue()
