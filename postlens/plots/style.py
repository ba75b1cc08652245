"""One look for every figure. Fake and real keep the same colour-blind-safe pair everywhere."""

import io
import threading

from matplotlib.axes import Axes
from matplotlib.figure import Figure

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
