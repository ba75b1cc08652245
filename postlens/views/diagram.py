"""A model's diagram with one post in its blocks, and a panel for each block."""

import inspect
import textwrap
from collections.abc import Mapping, Sequence
from math import isqrt
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup
from PIL import Image

from postlens.detectors.detector import Detector
from postlens.detectors.diagrams.block import Block, Matrix, Picture, Regions, Trace, arrows
from postlens.detectors.prediction import Prediction
from postlens.detectors.readouts import Attention, Histograms
from postlens.experiments.costs import costs
from postlens.experiments.results import Results
from postlens.explain.trace import Save, gate_sweep, trace_of
from postlens.plots.equations import outline
from postlens.plots.heatmaps import FAINT, attention_strengths, weights_layer
from postlens.plots.internals import histograms
from postlens.plots.style import inline_svg
from postlens.post import Post
from postlens.views.attention import Piece, attention
from postlens.views.rendering import data_uri, render

PIXELS_A_CELL = 8  # so that the file's compression does not blur the cells
SHOWN_HISTOGRAMS = 2


class Panel(NamedTuple):
    block: Block
    peek: Markup
    pictures: list[Markup]
    costs: list[tuple[str, str]]
    knob: Markup

    @property
    def equations(self) -> list[Any]:
        return [(line, *outline(line)) for line in self.block.equations]

    @property
    def code(self) -> tuple[str, str]:
        """Its name, and its source where that is at hand."""
        code = self.block.code
        try:
            return f"{code.__module__}.{code.__qualname__}", textwrap.dedent(inspect.getsource(code))
        except OSError:
            return code.__qualname__, ""


def diagram(detector: Detector, post: Post, results: Mapping[str, Results]) -> Markup:
    """`results` are by whose they are, in words that can go before a data set's name."""
    (trace, prediction), blocks = trace_of(detector, post), detector.model.diagram()
    panels = []
    for block in blocks:
        shown = block.show(trace)
        lost = [(whose + data, line) for whose, each in results.items() for data, line in costs(block.ablation, each)]
        knob = _gate_knob(detector, trace, prediction, block) if callable(block.knob) else Markup()
        peek = _picture(shown[0], trace, small=True) if shown else Markup()
        panels.append(Panel(block, peek, [_picture(each, trace) for each in shown], lost, knob))
    return render("diagram", panels=panels, arrows=list(arrows(blocks)), prediction=prediction)


def saves(compared: Sequence[Save]) -> Markup:
    def plot(panel: Histograms) -> Markup:
        return Markup(inline_svg(histograms(_first_few(panel), columns=1)))

    return render("saves", saves=[(save, [plot(panel) for panel in save.histograms]) for save in compared])


def _gate_knob(detector: Detector, trace: Trace, prediction: Prediction, block: Any) -> Markup:
    tested = detector.checkpoint.predictions.deviation
    sweep = gate_sweep(detector, trace, prediction, block.knob)
    return render("gate_knob", sweep=sweep, prediction=prediction, tested=(tested.min(), tested.max()))


def _picture(picture: Picture, trace: Trace, small: bool = False) -> Markup:
    drawn: Any = None
    strengths = None
    if isinstance(picture, Attention):
        tokens = trace.model.text.tokens(trace.post.text, marks=True)
        weights = picture.weights[0].cpu()
        grids = weights.unflatten(1, (isqrt(weights.shape[1]), -1))
        if not small:
            pieces = (
                [Piece(" ", token or "", bool(token)) for token in tokens]
                if len(grids) > 1
                else [Piece("", "The text")]
            )
            return attention(trace.post.photo, pieces, [picture._replace(weights=grids)])
        strengths = attention_strengths(grids.numpy(), picture.signed).reshape(weights.shape)
    elif isinstance(picture, Matrix):
        strengths = picture.strengths.cpu().numpy()
    elif isinstance(picture, Regions) and picture.colours is not None:
        drawn = _cells(Image.fromarray((255 * picture.colours.numpy()).astype(np.uint8)))
    elif isinstance(picture, Histograms):
        heights = next(iter(picture.heights.values()))
        drawn = (
            (heights / (heights.max() or 1)) ** 0.5 if small else Markup(inline_svg(histograms(_first_few(picture))))
        )
    if strengths is not None:
        drawn = {"cells": _cells(weights_layer(strengths)), "even": np.abs(strengths).max() < FAINT}
    kind = type(picture).__name__
    return render("picture", kind=kind, picture=picture, drawn=drawn, small=small, photo=trace.post.photo)


def _first_few(panel: Histograms) -> Histograms:
    return panel._replace(heights=dict(list(panel.heights.items())[:SHOWN_HISTOGRAMS]))


def _cells(image: Image.Image) -> str:
    return data_uri(image.resize([PIXELS_A_CELL * side for side in image.size], Image.Resampling.NEAREST))
