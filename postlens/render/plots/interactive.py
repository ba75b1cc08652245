"""Draw a `Chart` with plotly, for the page."""

import textwrap

import numpy as np
import plotly.graph_objects as go
from markupsafe import escape

from postlens.render.plots.chart import BAND_OPACITY, NEUTRAL, Chart, Series

# With a fixed range, a swipe over the chart scrolls the page instead of zooming.
AXIS = {"gridcolor": "rgba(128, 128, 128, .25)", "automargin": True, "zeroline": False, "fixedrange": True}
DOTTED = {"color": NEUTRAL, "dash": "dot"}
ROW_NAME_WIDTH = 20
SYMBOLS: dict[str | None, str] = {"tick": "line-ns-open"}


def interactive(chart: Chart) -> go.Figure:
    figure = go.Figure()
    for series in chart.placed():
        if series.low and not series.marker:
            _add_band(figure, series)
        _add_series(figure, series, horizontal=bool(chart.rows))
    if chart.guide:
        figure.add_scatter(x=chart.guide[0], y=chart.guide[1], mode="lines", line=DOTTED, showlegend=False)
    if chart.mark is not None:
        figure.add_vline(chart.mark, line=DOTTED)
    figure.update_layout(
        template="none",
        height=130 + 46 * len(chart.rows) if chart.rows else 280 + 25 * len(chart.series),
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


def _add_series(figure: go.Figure, series: Series, horizontal: bool) -> None:
    values, bars = np.array(series.x if horizontal else series.y), {}
    if series.low and series.marker:
        bars = {
            "array": series.high - values,
            "arrayminus": values - series.low,
            "color": series.colour,
            "thickness": 1,
        }
    figure.add_scatter(
        name=_text(series.name, 48),
        x=series.x,
        y=series.y,
        mode="+".join(mode for mode, on in (("lines", series.line != "none"), ("markers", series.marker)) if on),
        line={"color": series.colour, "dash": "dash" if series.line == "dashed" else "solid"},
        marker={"color": series.colour, "symbol": SYMBOLS.get(series.marker, series.marker), "size": 8},
        hovertemplate="%{x:.3f}<extra></extra>" if horizontal else "%{x:.3f}, %{y:.3f}<extra></extra>",
        **{"error_x" if horizontal else "error_y": bars},
    )


def _add_band(figure: go.Figure, series: Series) -> None:
    outline = {
        "x": [*series.x, *series.x[::-1]],
        "y": [*series.low, *series.high[::-1]],
        "mode": "none",
        "fill": "toself",
    }
    figure.add_scatter(**outline, fillcolor=series.colour, opacity=BAND_OPACITY, showlegend=False, hoverinfo="skip")


def _add_histogram(figure: go.Figure, chart: Chart) -> None:
    for series, centres, width in chart.histogram():
        style = {"width": width, "marker_color": series.colour, "showlegend": False}
        figure.add_bar(x=centres, y=series.counts, name="Posts", yaxis="y2", **style)
        figure.update_layout(
            xaxis_anchor="y2", yaxis_domain=[0.28, 1], yaxis2=AXIS | {"title": "Posts", "domain": [0, 0.2]}
        )


def _text(text: str, width: int) -> str:
    """Escapes and wraps a label. It may be user input, and plotly interprets HTML tags and never wraps text."""
    return "<br>".join(escape(line) for line in textwrap.wrap(text, width)).replace("&#39;", "'")
