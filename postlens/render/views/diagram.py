"""A model's architecture diagram, with one post's values in its blocks and a detail panel for each block."""

import inspect
import textwrap
from collections.abc import Mapping, Sequence
from functools import cache
from math import isqrt
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from PIL import Image

from postlens.detectors.detector import Detector
from postlens.detectors.diagrams.block import Block, Matrix, Picture, Regions, Sentence, Trace, arrows
from postlens.detectors.prediction import Prediction
from postlens.detectors.readouts import Attention, Histograms
from postlens.experiments.costs import costs
from postlens.experiments.results import Results
from postlens.explain.trace import Save, gate_sweep, trace_of
from postlens.post import Post
from postlens.render.plots.chart import drawing, inline_svg
from postlens.render.plots.heatmaps import FAINT, attention_strengths, histogram_preview, histograms, weights_layer
from postlens.render.views.evidence import Token, attention
from postlens.render.views.templating import data_uri, render

FONT_SIZE = 100
SVG_COMMANDS = {Path.MOVETO: "M", Path.LINETO: "L", Path.CURVE3: "Q", Path.CURVE4: "C", Path.CLOSEPOLY: "Z"}
PIXELS_PER_CELL = 8  # so that the file's compression does not blur the cells
SHOWN_HISTOGRAMS = 2
NOTHING_FOUND = Sentence("No word finds anything in this photo.", "Their attention goes to “nothing here”.")


@cache
def outline(latex: str) -> tuple[str, tuple[int, int, int, int]]:
    """Draws LaTeX as an SVG path, which needs no script, network or installed font.

    Returns the path and its bounding box, in hundredths of the font size.
    """
    with drawing:
        path = TextPath((0, 0), f"${latex}$", FONT_SIZE, FontProperties(math_fontfamily="cm"))
    points = path.vertices[path.codes != Path.CLOSEPOLY] * (1, -1)
    steps = (
        SVG_COMMANDS[code]
        + ("" if code == Path.CLOSEPOLY else " ".join(f"{x:.1f} {-y:.1f}" for x, y in vertices.reshape(-1, 2)))
        for vertices, code in path.iter_segments(simplify=False)
    )
    (left, top), (right, bottom) = (points.min(axis=0) - 4).astype(int), (points.max(axis=0) + 4).astype(int)
    return "".join(steps), (int(left), int(top), int(right - left), int(bottom - top))


def picture_html(picture: Picture, trace: Trace, small: bool = False) -> Markup:
    """Draws what a block holds for a post: `small` for the diagram, or at full size for the block's panel."""
    if isinstance(picture, Attention):
        weights, words = picture.weights[0].cpu(), [word for word, _ in trace.model.attended_words(trace.post.text)]
        found = [True] * len(words) if picture.found is None else picture.found[0].tolist()
        if not words:
            return picture_html(Sentence("No content word", "So there is no map to show."), trace, small)
        picture = picture._replace(weights=weights.unflatten(1, (isqrt(weights.shape[1]), -1)), found=None)
        if not small:
            tokens = [Token(" ", word, bool(word) and has_map) for word, has_map in zip(words, found, strict=True)]
            return attention(trace.post.photo, tokens, [picture]) or picture_html(NOTHING_FOUND, trace)
    kind, drawn = type(picture).__name__, _prerendered(picture, small)
    return render("picture", kind=kind, picture=picture, drawn=drawn, small=small, photo=trace.post.photo)


def few_histograms(panel: Histograms, columns: int) -> Markup:
    few = dict(list(panel.heights.items())[:SHOWN_HISTOGRAMS])
    return Markup(inline_svg(histograms(panel._replace(heights=few), columns)))


def _prerendered(picture: Picture, small: bool) -> Any:
    """The part of a picture that has to be computed in Python, or `None` if the template needs none."""
    match picture:
        case Attention(weights=weights, signed=signed):
            return _weights(attention_strengths(weights.numpy(), signed).reshape(len(weights), -1))
        case Matrix(strengths=strengths):
            return _weights(strengths.cpu().numpy())
        case Regions(colours=colours) if colours is not None:
            return _cells(Image.fromarray((255 * colours.numpy()).astype(np.uint8)))
        case Histograms() if small:
            return histogram_preview(picture)
        case Histograms():
            return few_histograms(picture, columns=2)
    return None


def _weights(strengths: np.ndarray) -> dict[str, Any]:
    return {"cells": _cells(weights_layer(strengths)), "even": np.abs(strengths).max() < FAINT}


def _cells(image: Image.Image) -> str:
    return data_uri(image.resize([PIXELS_PER_CELL * side for side in image.size], Image.Resampling.NEAREST))


class Panel(NamedTuple):
    block: Block
    preview: Markup
    pictures: list[Markup]
    costs: list[tuple[str, str]]
    knob: Markup

    @property
    def equations(self) -> list[Any]:
        return [(line, *outline(line)) for line in self.block.equations]

    @property
    def code(self) -> tuple[str, str]:
        """The qualified name of the block's implementation, and its source code if that is available."""
        code = self.block.code
        try:
            return f"{code.__module__}.{code.__qualname__}", textwrap.dedent(inspect.getsource(code))
        except OSError:
            return code.__qualname__, ""


def diagram(detector: Detector, post: Post, results: Mapping[str, Results]) -> Markup:
    """Each key of `results` says whose results they are, and is shown as a prefix to the data set's name."""
    (trace, prediction), blocks = trace_of(detector, post), detector.model.diagram()
    panels = []
    for block in blocks:
        pictures = block.show(trace)
        ablation_costs = [
            (owner + data, line) for owner, stored in results.items() for data, line in costs(block.ablation, stored)
        ]
        knob = _gate_knob(detector, trace, prediction, block) if callable(block.knob) else Markup()
        preview = picture_html(pictures[0], trace, small=True) if pictures else Markup()
        panels.append(
            Panel(block, preview, [picture_html(picture, trace) for picture in pictures], ablation_costs, knob)
        )
    return render("diagram", panels=panels, arrows=list(arrows(blocks)), prediction=prediction)


def saves(compared: Sequence[Save]) -> Markup:
    plots = [[few_histograms(panel, columns=1) for panel in save.histograms] for save in compared]
    return render("saves", saves=zip(compared, plots, strict=True))


def _gate_knob(detector: Detector, trace: Trace, prediction: Prediction, block: Any) -> Markup:
    tested = detector.checkpoint.predictions.deviation
    sweep = gate_sweep(detector, trace, prediction, block.knob)
    return render("gate_knob", sweep=sweep, prediction=prediction, tested=(tested.min(), tested.max()))
