import numpy as np
import pandas as pd
import pytest

from postlens.detectors.readouts import GATE_SIGNALS
from postlens.render import exports
from postlens.render.plots import printing
from postlens.render.plots.chart import Chart, Series
from postlens.render.plots.evaluation import all_charts, confusion_figure, event_chart
from postlens.render.plots.heatmaps import gate_curves, overlay
from postlens.render.plots.interactive import interactive
from postlens.render.plots.printing import file_bytes, fonts_for, printable
from postlens.render.views import templating

HOSTILE = "$x^{$ <a href='x'>"
SCORED = {
    HOSTILE: pd.DataFrame(
        {"label": ["real", "fake"], "logit": [-1, 1], "p_fake": [0.3, 0.6], "event": HOSTILE, "deviation": [0.1, 0.2]}
    ).assign(verdict="real", photo_group=["a", "b"])
}


@pytest.mark.slow
def test_dollar_signs_in_a_label_are_not_mathematics():
    figures = [
        confusion_figure(SCORED, 0.5, HOSTILE),
        *(printable(chart) for chart in all_charts(SCORED, GATE_SIGNALS).values()),
    ]
    assert len(figures) == 6
    assert all(b"$x^{$" in file_bytes(figure, "svg") for figure in figures)


def test_markup_in_a_label_is_not_a_link():
    figure = interactive(event_chart(SCORED))
    assert "&lt;a" in figure.data[0].name
    assert "<a" not in figure.data[0].name + figure.layout.yaxis.ticktext[0]


def test_both_drawings_put_a_value_and_its_interval_on_the_row_of_its_name():
    series = [Series("ours", [0.8, 0.6], ["first", "second"], "red", [0.7, 0.3], [0.85, 0.7], marker="circle")]
    chart = Chart("", "", "", "", [*series, Series("theirs", [0.9], ["second"], "grey", marker="diamond")], "rows")
    [axes], shown = printable(chart).axes, interactive(chart)
    rows = {label.get_text(): height for label, height in zip(axes.get_yticklabels(), axes.get_yticks(), strict=True)}
    assert rows == dict(zip(shown.layout.yaxis.ticktext, shown.layout.yaxis.tickvals, strict=True))
    ours, theirs = (series.y[-1] for series in shown.data)
    assert round(ours) == round(theirs) == rows["second"]
    assert axes.collections[0].get_segments()[1].tolist() == [[0.3, ours], [0.7, ours]]
    assert axes.lines[1].get_xydata().tolist() == [[0.9, theirs]] == [[*shown.data[1].x, theirs]]
    assert [shown.data[0].error_x[end][1] for end in ("arrayminus", "array")] == pytest.approx([0.3, 0.1])


def test_a_character_that_no_font_has_is_known_to_be_missing():
    assert fonts_for("café \U0010fffd") == (["DejaVu Sans"], {"\U0010fffd"})


def test_gates_that_barely_move_are_drawn_on_an_axis_from_zero_to_one():
    figure = gate_curves(np.array([0, 2]), {"Gate": np.array([0.5, 0.501])}, this_post=1, usual=(0.9, 1.1))
    assert figure.axes[0].get_ylim() == (0, 1)


def test_a_letter_that_no_font_has_is_never_drawn_as_a_box(monkeypatch, caplog):
    monkeypatch.setattr(
        printing, "_family_with", lambda character: printing.DEFAULT_FONT if character.isascii() else None
    )
    chart = Chart("Events", "", "Share right", "Event", [Series("ours", [0.5], ["地震"], "red")], "rows")
    files = dict(exports.files_of(chart))
    assert (list(files), "地震</text>" in files["svg"].decode()) == (["svg"], True)
    assert "No font here has “地”" in caplog.text


@pytest.mark.parametrize(("strength", "is_outlined"), [(0.35, False), (0.6, True)])
def test_a_separate_area_is_outlined_only_if_it_reaches_half_of_the_peak(strength, is_outlined):
    scores = np.zeros((14, 14))
    scores[2:5, 2:5], scores[9:12, 9:12] = 1, strength
    is_white = np.asarray(overlay(scores, (280, 280), finds_signs=True)).min(axis=2) > 240
    assert is_white[:140].any()
    assert is_white[140:].any() == is_outlined


def test_a_heatmap_is_drawn_once_however_many_ask_for_it(monkeypatch):
    drawn, overlay = [], templating.overlay
    monkeypatch.setattr(templating, "overlay", lambda *arguments: drawn.append(arguments) or overlay(*arguments))
    scores = np.random.default_rng(31).normal(size=(7, 7))
    first = templating.heatmap_uri(scores, False)
    assert (templating.heatmap_uri(scores.tolist(), False), len(drawn)) == (first, 1)
    assert len({first, templating.heatmap_uri(scores, True), templating.heatmap_uri(scores.T, False)}) == 3
