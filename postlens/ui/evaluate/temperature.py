"""A slider that shows what calibration does, by redrawing the reliability diagram at another temperature."""

from collections.abc import Mapping

import gradio as gr
import plotly.graph_objects as go

from postlens import views
from postlens.evaluation.scores import Scores
from postlens.plots.evaluation import reliability_chart
from postlens.plots.interactive import interactive
from postlens.ui.components import Updates, slider
from postlens.ui.server.lanes import INSTANT, LATEST

LOWEST, HIGHEST = 0.1, 6
ABOUT = (
    "The temperature divides the model's raw score, so a higher one makes it less sure of every post. The ECE is how "
    "far its confidence is from how often it is right: the mean gap to the dotted line."
)


class Temperature:
    def __init__(self, chosen: gr.State, plot: gr.Plot) -> None:
        self.slider = slider(LOWEST, HIGHEST, 1, step=0.01, label="Temperature", elem_id="temperature")
        self.note = gr.HTML(padding=False, elem_id="temperature-note")
        self.parts = [self.slider, self.note]
        self.slider.input(self.redraw, [chosen, self.slider], plot, **LATEST, **INSTANT)

    def fitted(self, chosen: Mapping[str, Scores]) -> Updates:
        name, scores = next(iter(chosen.items()))
        fitted = round(scores.checkpoint.config.calibration.temperature, 2)
        note = f"{name} uses {fitted:g}, as fitted on validation posts. The slider changes only this diagram."
        return {
            self.slider: min(max(fitted, LOWEST), HIGHEST),
            self.note: views.render("tables", tables=[], notes=[ABOUT, note]),
        }

    def redraw(self, chosen: Mapping[str, Scores], temperature: float | None) -> go.Figure | dict[str, object]:
        """For the first checkpoint alone, with the bias that was fitted."""
        if not (chosen and temperature):
            return gr.skip()
        name, scores = next(iter(chosen.items()))
        calibration = scores.checkpoint.config.calibration.model_copy(update={"temperature": temperature})
        table = scores.table.assign(p_fake=calibration.probability(scores.table.logit))
        return interactive(reliability_chart({name: table}, f"at temperature {temperature:g}"))
