"""A model's diagram with one post in its blocks, and a panel for each block."""

import inspect
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from markupsafe import Markup

from postlens.detectors.detector import Detector
from postlens.detectors.diagrams.block import Block, Trace, arrows
from postlens.detectors.prediction import Prediction
from postlens.experiments.costs import costs
from postlens.experiments.results import Results
from postlens.explain.trace import Save, gate_sweep, trace_of
from postlens.plots.equations import outline
from postlens.post import Post
from postlens.views.pictures import few_histograms, picture_html
from postlens.views.rendering import render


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
        peek = picture_html(shown[0], trace, small=True) if shown else Markup()
        panels.append(Panel(block, peek, [picture_html(each, trace) for each in shown], lost, knob))
    return render("diagram", panels=panels, arrows=list(arrows(blocks)), prediction=prediction)


def saves(compared: Sequence[Save]) -> Markup:
    plots = [[few_histograms(panel, columns=1) for panel in save.histograms] for save in compared]
    return render("saves", saves=zip(compared, plots, strict=True))


def _gate_knob(detector: Detector, trace: Trace, prediction: Prediction, block: Any) -> Markup:
    tested = detector.checkpoint.predictions.deviation
    sweep = gate_sweep(detector, trace, prediction, block.knob)
    return render("gate_knob", sweep=sweep, prediction=prediction, tested=(tested.min(), tested.max()))
