"""A chart for the page."""

import textwrap

import numpy as np
import plotly.graph_objects as go
from markupsafe import escape

from postlens.render.plots.chart import BAND_OPACITY, NEUTRAL, Chart, Series

# A fixed range lets a finger scroll the page past the chart.
AXIS = {"gridcolor": "rgba(128, 128, 128, .25)", "automargin": True, "zeroline": False, "fixedrange": True}
DOTTED = {"color": NEUTRAL, "dash": "dot"}
ROW_NAME_WIDTH = 20
SYMBOLS: dict[str | None, str] = {"tick": "line-ns-open"}


def interactive(chart: Chart) -> go.Figure:
    figure = go.Figure()
    for each in chart.placed():
        if each.low and not each.marker:
            _add_band(figure, each)
        _add_series(figure, each, across=bool(chart.rows))
    if chart.guide:
        figure.add_scatter(x=chart.guide[0], y=chart.guide[1], mode="lines", line=DOTTED, showlegend=False)
    if chart.mark is not None:
        figure.add_vline(chart.mark, line=DOTTED)
    figure.update_layout(
        template="none",
        height=130 + 46 * len(chart.rows) if chart.rows else 420,
        margin={"l": 10, "r": 10, "t": 10, "b": 10},
        paper_bgcolor="rgba(0, 0, 0, 0)",
        plot_bgcolor="rgba(0, 0, 0, 0)",
        showlegend=True,
        dragmode=False,
        legend={"orientation": "h", "x": 1, "xanchor": "right", "y": 1.02, "yanchor": "bottom"},
        xaxis=AXIS | {"title": _text(chart.x_label, 32)},
        yaxis=AXIS | {"title": _text(chart.y_label, 40)},
    )
    if chart.rows:
        names, heights = [_text(name, ROW_NAME_WIDTH) for name in chart.rows], -np.arange(len(chart.rows))
        figure.update_yaxes(tickvals=heights, ticktext=names, range=[heights[-1] - 0.5, 0.5], showgrid=False)
    _add_histogram(figure, chart)
    return figure


def _add_series(figure: go.Figure, each: Series, across: bool) -> None:
    values, bars = np.array(each.x if across else each.y), {}
    if each.low and each.marker:
        bars = {"array": each.high - values, "arrayminus": values - each.low, "color": each.colour, "thickness": 1}
    figure.add_scatter(
        name=_text(each.name, 44),
        x=each.x,
        y=each.y,
        mode="+".join(mode for mode, on in (("lines", each.line != "none"), ("markers", each.marker)) if on),
        line={"color": each.colour, "dash": "dash" if each.line == "dashed" else "solid"},
        marker={"color": each.colour, "symbol": SYMBOLS.get(each.marker, each.marker), "size": 8},
        hovertemplate="%{x:.3f}<extra></extra>" if across else "%{x:.3f}, %{y:.3f}<extra></extra>",
        **{"error_x" if across else "error_y": bars},
    )


def _add_band(figure: go.Figure, each: Series) -> None:
    outline = {"x": [*each.x, *each.x[::-1]], "y": [*each.low, *each.high[::-1]], "mode": "none", "fill": "toself"}
    figure.add_scatter(**outline, fillcolor=each.colour, opacity=BAND_OPACITY, showlegend=False, hoverinfo="skip")


def _add_histogram(figure: go.Figure, chart: Chart) -> None:
    for each, centres, width in chart.histogram():
        look = {"width": width, "marker_color": each.colour, "showlegend": False}
        figure.add_bar(x=centres, y=each.counts, name="Posts", yaxis="y2", **look)
        figure.update_layout(
            xaxis_anchor="y2", yaxis_domain=[0.28, 1], yaxis2=AXIS | {"title": "Posts", "domain": [0, 0.2]}
        )


def _text(text: str, width: int) -> str:
    """Plotly reads tags in its labels, which may be a user's, and never wraps them."""
    return "<br>".join(escape(line) for line in textwrap.wrap(text, width)).replace("&#39;", "'")
