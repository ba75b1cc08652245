"""The metrics of the chosen checkpoints on the chosen posts: tables, charts and confusion matrices."""

from typing import Any

import gradio as gr

from postlens.app.analyse.tab import AnalyseTab
from postlens.app.events import Updates, download_on, on_move, scroll_to
from postlens.app.inputs import Slider, choices_html
from postlens.app.messages import message
from postlens.app.server.queue import INSTANT, LATEST
from postlens.errors import PostlensError
from postlens.evaluation.scores import Scores
from postlens.post import Post
from postlens.render import exports, views
from postlens.render.plots.chart import Chart
from postlens.render.plots.evaluation import MATRIX, RELIABILITY
from postlens.render.plots.interactive import interactive
from postlens.render.plots.printing import FORMATS
from postlens.render.views import evaluation as tables

MIN_TEMPERATURE, MAX_TEMPERATURE = 0.1, 6
ABOUT_THRESHOLD = (
    "A post is predicted fake when its probability of being fake reaches the threshold. A lower threshold misses fewer "
    "fakes, and raises more false alarms. It changes only this matrix, which makes the model choose on every post; on "
    "Analyse it often gives no verdict."
)
MAX_LISTED_POSTS = 100
NO_THRESHOLD = "Give the threshold as a number from 0 to 1."

Chosen = dict[str, Scores]  # by checkpoint name


class ChartSlot:
    def __init__(self, elem_id: str) -> None:
        self.caption = gr.HTML(padding=False)
        self.plot = gr.Plot(show_label=False, container=False, elem_id=elem_id)
        self.parts = [self.caption, self.plot]

    def show(self, chart: Chart) -> Updates:
        return {self.caption: tables.exhibit(chart), self.plot: interactive(chart)}


class TemperatureSlider:
    """Shows what calibration does, by redrawing the reliability diagram at another temperature."""

    def __init__(self, chosen: gr.State, plot: gr.Plot) -> None:
        with gr.Row(elem_id="temperature-controls") as self.box:
            self.slider = Slider(MIN_TEMPERATURE, MAX_TEMPERATURE, 1, step=0.01, label="Temperature", buttons=[])
            reset = gr.Button("Reset", size="md", scale=0, min_width=80)
        self.note = gr.HTML(padding=False, elem_id="temperature")
        self.parts = [self.box, self.slider, self.note]
        redraw: list[Any] = [self.redraw, [chosen, self.slider], plot]
        on_move([self.slider], *redraw, **LATEST, **INSTANT)
        reset.click(self.fitted, chosen, self.parts, **LATEST, **INSTANT).success(*redraw, **LATEST, **INSTANT)

    def fitted(self, chosen: Chosen) -> Updates:
        checkpoint = next(iter(chosen.values())).checkpoint
        calibration = checkpoint.config.calibration
        temperature, bias = round(calibration.temperature, 2), f"{calibration.bias:+.2g}"
        on_scale = MIN_TEMPERATURE <= temperature <= MAX_TEMPERATURE
        note = (
            "Calibration divides the model's raw score by a temperature (higher makes it less sure) and then adds a "
            f"bias. For {checkpoint.nickname}, validation posts gave temperature {temperature:g} and bias {bias}. "
        ) + (
            "The slider keeps that bias, so temperature 1 is not the uncalibrated curve, which has no bias."
            if on_scale
            else "That temperature is off the slider's scale."
        )
        return {self.box: gr.update(visible=on_scale), self.slider: temperature, self.note: small_print(note)}

    def redraw(self, chosen: Chosen, temperature: float | None) -> Any:
        return interactive(tables.reliability_at(chosen, temperature)) if chosen and temperature else gr.skip()


class MetricsPanel:
    """`show` updates the components in `parts`. Each visitor's scores are in their session's `chosen` state."""

    def __init__(self, analyse: AnalyseTab) -> None:
        self.chosen = gr.State({})
        with gr.Row(elem_id="figures"):
            with gr.Column(min_width=280):
                self.reliability = ChartSlot("reliability")
                self.temperature = TemperatureSlider(self.chosen, self.reliability.plot)
            with gr.Column(min_width=280):
                self.matrices = choices_html(elem_id="matrices")
                self.threshold = Slider(0, 1, 0.5, step=0.01, label="Threshold", buttons=[])
                gr.HTML(small_print(ABOUT_THRESHOLD), padding=False)
                self.posts = choices_html(elem_id="posts")
        self.headline = gr.HTML(padding=False, elem_id="headline")
        # One slot shows any of the other charts, since a checkpoint that is added later may bring signals of its own.
        self.chart_title = gr.Radio(label="More charts", elem_id="more-charts")
        self.chart = ChartSlot("chart")
        with gr.Accordion("Precision, recall and F1", open=False):
            self.per_class = gr.HTML(padding=False)
        with gr.Accordion("Save a figure for a paper or a slide", open=False):
            with gr.Row():
                self.figure = gr.Dropdown(label="Figure", filterable=False, min_width=240)
                format = gr.Radio(list(FORMATS), value="svg", label="Format", min_width=240)
                titles = gr.Checkbox(True, label="With its title and caption", min_width=240)
            saved = [self.chosen, self.figure, format, titles, self.threshold, self.temperature.slider]
            download_on(gr.Button("Save the figure"), self.file, saved, INSTANT)
        self.parts = [self.chosen, self.headline, self.matrices, self.posts, self.per_class, self.figure]
        self.parts += [self.chart_title, *self.reliability.parts, *self.chart.parts, *self.temperature.parts]

        inputs = [self.chosen, self.threshold]
        self.threshold.change(self.apply_threshold, inputs, [self.matrices, self.posts], **LATEST, **INSTANT)
        self.matrices.click(self.list_posts, inputs, self.posts, **LATEST, **INSTANT).success(**scroll_to("#posts"))
        self.chart_title.input(self.show_chart, [self.chosen, self.chart_title], self.chart.parts, **LATEST, **INSTANT)
        analyse.open_on(self.posts.click, self.chosen_post, [self.chosen])

    def show(self, chosen: Chosen, threshold: float | None, chart_title: str | None) -> Updates:
        charts = tables.charts_of(chosen)
        others = [title for title in charts if title != RELIABILITY]
        chart_title = chart_title if chart_title in others else others[0]
        return {
            self.chosen: chosen,
            self.headline: tables.headline(chosen),
            self.per_class: tables.per_class(chosen),
            self.chart_title: gr.update(choices=others, value=chart_title),
            self.figure: gr.update(choices=[RELIABILITY, MATRIX, *others], value=RELIABILITY),
            **self.reliability.show(charts[RELIABILITY]),
            **self.chart.show(charts[chart_title]),
            **self.apply_threshold(chosen, threshold),
            **self.temperature.fitted(chosen),
        }

    def show_chart(self, chosen: Chosen, title: str) -> Updates:
        return self.chart.show(tables.charts_of(chosen)[title])

    def apply_threshold(self, chosen: Chosen, threshold: float | None) -> Updates:
        matrices = message(NO_THRESHOLD) if threshold is None else tables.matrices(chosen, threshold)
        return {self.matrices: matrices, self.posts: ""}

    def list_posts(self, chosen: Chosen, threshold: float | None, click: gr.EventData) -> str:
        index, label, predicted = click.choice.split()
        scores = list(chosen.values())[int(index)]
        table, is_above = scores.shown, predicted == "fake"
        cell = table[(table.label == label) & ((table.p_fake >= (threshold or 0)) == is_above)]
        # One post of each photo comes first, or the list would be a hundred retweets of the same.
        ranked = cell.sort_values("p_fake", ascending=not is_above)
        listed = ranked.iloc[ranked.groupby("photo_group").cumcount().argsort(kind="stable")].head(MAX_LISTED_POSTS)
        title = f"{scores.checkpoint.nickname}: {tables.cell_words(len(cell), label, predicted)}"
        rows, unsure = list(listed.itertuples()), int((cell.verdict == "unsure").sum())
        return views.render(
            "posts", title=title, rows=rows, total=len(cell), unsure=unsure, posts=scores.posts, checkpoint_index=index
        )

    def chosen_post(self, chosen: Chosen, choice: str) -> tuple[Post, str]:
        index, row = map(int, choice.split())
        name, scores = list(chosen.items())[index]
        return scores.posts[row], name

    def file(
        self, chosen: Chosen, title: str, format: str, titles: bool, threshold: float | None, temperature: float | None
    ) -> tuple[str, bytes]:
        if threshold is None and title == MATRIX:
            raise PostlensError(NO_THRESHOLD)
        figure = exports.checkpoint_figures(chosen, threshold or 0, temperature)[title]
        return f"{exports.figure_file_name(chosen, title)}.{format}", exports.figure_file(figure, format, titles)


def small_print(text: str) -> str:
    return views.render("tables", tables=[], notes=[text])
