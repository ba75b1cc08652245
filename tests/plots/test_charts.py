import numpy as np
import pandas as pd

from postlens.detectors.readouts import GATE_SIGNALS
from postlens.plots.chart import file_bytes, interactive, printable
from postlens.plots.evaluation import all_charts, confusion_figure, event_chart
from postlens.plots.internals import gate_curves

HOSTILE = "$x^{$ <a href='x'>"
SCORED = {
    HOSTILE: pd.DataFrame(
        {"label": ["real", "fake"], "logit": [-1, 1], "p_fake": [0.3, 0.6], "event": HOSTILE, "deviation": [0.1, 0.2]}
    ).assign(verdict="real")
}


def test_dollar_signs_in_a_label_are_not_mathematics():
    figures = [
        confusion_figure(SCORED, 0.5),
        *(printable(chart) for chart in all_charts(SCORED, GATE_SIGNALS) if chart.series),
    ]
    assert len(figures) == 6
    assert all(b"$x^{$" in file_bytes(figure, "svg") for figure in figures)


def test_markup_in_a_label_is_not_a_link():
    [bars] = interactive(event_chart(SCORED)).data
    assert "<a" not in bars.name + bars.y[0]


def test_gates_that_barely_move_are_drawn_on_an_axis_from_zero_to_one():
    figure = gate_curves(np.array([0, 2]), {"Gate": np.array([0.5, 0.501])}, this_post=1, usual=(0.9, 1.1))
    assert figure.axes[0].get_ylim() == (0, 1)
