"""A slider that shows what calibration does, by redrawing the reliability diagram at another temperature."""

from collections.abc import Mapping
from dataclasses import replace

import gradio as gr
import plotly.graph_objects as go

from postlens import views
from postlens.evaluation.scores import Scores
from postlens.plots.evaluation import reliability_chart
from postlens.plots.interactive import interactive
from postlens.ui.components import Slider, Updates, on_move
from postlens.ui.server.lanes import INSTANT, LATEST

LOWEST, HIGHEST = 0.1, 6
ABOUT = (
    "The temperature divides the model's raw score, so a higher one pulls all posts toward the same probability. The "
    "ECE is how far its confidence is from how often it is right: the mean gap to the dotted line."
)


class Temperature:
    def __init__(self, chosen: gr.State, plot: gr.Plot) -> None:
        with gr.Column() as self.box:
            self.slider = Slider(LOWEST, HIGHEST, 1, step=0.01, label="Temperature", buttons=[])
        self.note = gr.HTML(padding=False, elem_id="temperature")
        self.parts = [self.box, self.slider, self.note]
        on_move([self.slider], self.redraw, [chosen, self.slider], plot, **LATEST, **INSTANT)

    def fitted(self, chosen: Mapping[str, Scores]) -> Updates:
        name, scores = next(iter(chosen.items()))
        fitted = round(scores.checkpoint.config.calibration.temperature, 2)
        on_scale = LOWEST <= fitted <= HIGHEST
        more = "The slider changes only this diagram." if on_scale else "That is off the slider's scale."
        notes = [ABOUT, f"{name} uses {fitted:g}, as fitted on validation posts. {more}"]
        return {
            self.box: gr.update(visible=on_scale),
            self.slider: fitted if on_scale else 1,
            self.note: views.render("tables", tables=[], notes=notes),
        }

    def redraw(self, chosen: Mapping[str, Scores], temperature: float | None) -> go.Figure | dict[str, object]:
        """For the first checkpoint alone, with the bias that was fitted."""
        if not (chosen and temperature):
            return gr.skip()
        name, scores = next(iter(chosen.items()))
        calibration = scores.checkpoint.config.calibration.model_copy(update={"temperature": temperature})
        moved = replace(scores, table=scores.table.assign(p_fake=calibration.probability(scores.table.logit)))
        return interactive(reliability_chart({name: moved.shown}, f"at temperature {temperature:g}"))
