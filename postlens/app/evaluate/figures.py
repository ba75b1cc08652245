"""The metrics of the chosen checkpoints on the chosen posts: tables, charts and confusion matrices."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import chain

import gradio as gr
import plotly.graph_objects as go

from postlens.app.analyse.tab import AnalyseTab
from postlens.app.events import Updates, download_on, on_move, scroll_to
from postlens.app.inputs import Slider, choices_html
from postlens.app.library import Library
from postlens.app.messages import message
from postlens.app.server.queue import INSTANT, LATEST
from postlens.errors import PostlensError
from postlens.evaluation.scores import Scores
from postlens.post import Post
from postlens.render import exports, views
from postlens.render.plots.evaluation import MATRIX, all_charts, reliability_chart
from postlens.render.plots.interactive import interactive
from postlens.render.plots.printing import FORMATS
from postlens.render.views import evaluation as tables

MIN_TEMPERATURE, MAX_TEMPERATURE = 0.1, 6
ABOUT_TEMPERATURE = (
    "The temperature divides the model's raw score, so a higher one pulls all posts toward the same probability. The "
    "ECE is how far its confidence is from how often it is right: the mean gap to the dotted line."
)
MAX_LISTED_POSTS = 100
NO_THRESHOLD = "Give the cut as a number from 0 to 1."

Chosen = dict[str, Scores]  # by checkpoint name


class TemperatureSlider:
    """Shows what calibration does, by redrawing the reliability diagram at another temperature."""

    def __init__(self, chosen: gr.State, plot: gr.Plot) -> None:
        with gr.Column() as self.box:
            self.slider = Slider(MIN_TEMPERATURE, MAX_TEMPERATURE, 1, step=0.01, label="Temperature", buttons=[])
        self.note = gr.HTML(padding=False, elem_id="temperature")
        self.parts = [self.box, self.slider, self.note]
        on_move([self.slider], self.redraw, [chosen, self.slider], plot, **LATEST, **INSTANT)

    def fitted(self, chosen: Mapping[str, Scores]) -> Updates:
        name, scores = next(iter(chosen.items()))
        fitted = round(scores.checkpoint.config.calibration.temperature, 2)
        on_scale = MIN_TEMPERATURE <= fitted <= MAX_TEMPERATURE
        more = "The slider changes only this diagram." if on_scale else "That is off the slider's scale."
        notes = [ABOUT_TEMPERATURE, f"{name} uses {fitted:g}, as fitted on validation posts. {more}"]
        return {
            self.box: gr.update(visible=on_scale),
            self.slider: fitted if on_scale else 1,
            self.note: views.render("tables", tables=[], notes=notes),
        }

    def redraw(self, chosen: Mapping[str, Scores], temperature: float | None) -> go.Figure | dict[str, object]:
        """Redraw the first checkpoint's reliability diagram at `temperature`, keeping its fitted bias."""
        if not (chosen and temperature):
            return gr.skip()
        name, scores = next(iter(chosen.items()))
        calibration = scores.checkpoint.config.calibration.model_copy(update={"temperature": temperature})
        rescaled = replace(scores, table=scores.table.assign(p_fake=calibration.probability(scores.table.logit)))
        return interactive(reliability_chart({name: rescaled.shown}, f"at temperature {temperature:g}"))


class MetricsPanel:
    """`show` updates the components in `parts`. Each visitor's scores are in their session's `chosen` state."""

    def __init__(self, library: Library, analyse: AnalyseTab) -> None:
        self.signals = {name: signal for each in library.checkpoints.values() for name, signal in each.signals.items()}
        self.chosen = gr.State({})
        self.headline = gr.HTML(padding=False, elem_id="headline")
        with gr.Row():
            with gr.Column(min_width=280):
                self.charts = [chart_slot()]
                self.temperature = TemperatureSlider(self.chosen, self.charts[0][1])
            with gr.Column(min_width=280):
                self.threshold = Slider(0, 1, 0.5, step=0.01, label="Cut the scores at", buttons=[])
                self.matrices = choices_html(elem_id="matrices")
                self.posts = choices_html(elem_id="posts")
        self.charts.append(chart_slot())
        with gr.Accordion("Per class, ROC, events and signals", open=False):
            self.per_class = gr.HTML(padding=False)
            self.charts += [chart_slot() for _ in all_charts({}, self.signals)[2:]]
        with gr.Accordion("Save a figure for a paper or a slide", open=False):
            with gr.Row():
                self.figure = gr.Dropdown(label="Figure", filterable=False, min_width=240)
                format = gr.Radio(list(FORMATS), value="svg", label="Format", min_width=240)
                titles = gr.Checkbox(True, label="With its title and caption", min_width=240)
            saved = [self.chosen, self.figure, format, titles, self.threshold]
            download_on(gr.Button("Save the figure"), self.file, saved, INSTANT)
        self.parts = [self.chosen, self.headline, self.matrices, self.posts, self.per_class, self.figure]
        self.parts += [*chain(*self.charts), *self.temperature.parts]

        inputs = [self.chosen, self.threshold]
        self.threshold.change(self.apply_threshold, inputs, [self.matrices, self.posts], **LATEST, **INSTANT)
        self.matrices.click(self.list_posts, inputs, self.posts, **LATEST, **INSTANT).success(**scroll_to("#posts"))
        analyse.open_on(self.posts.click, self.chosen_post, [self.chosen])

    def show(self, chosen: Chosen, threshold: float | None) -> Updates:
        charts = all_charts(tables.tables_of(chosen), self.signals)
        titles = [*(chart.title for chart in charts if chart.series), MATRIX]
        updates: Updates = {
            self.chosen: chosen,
            self.headline: tables.headline(chosen),
            self.per_class: tables.per_class(chosen),
            self.figure: gr.update(choices=titles, value=titles[0]),
        }
        for (caption, plot), chart in zip(self.charts, charts, strict=True):
            updates[caption] = gr.update(value=tables.exhibit(chart), visible=bool(chart.series))
            updates[plot] = gr.update(value=interactive(chart), visible=bool(chart.series))
        return updates | self.apply_threshold(chosen, threshold) | self.temperature.fitted(chosen)

    def apply_threshold(self, chosen: Chosen, threshold: float | None) -> Updates:
        matrices = message(NO_THRESHOLD) if threshold is None else tables.matrices(chosen, threshold)
        return {self.matrices: matrices, self.posts: ""}

    def list_posts(self, chosen: Chosen, threshold: float | None, click: gr.EventData) -> str:
        index, label, side = click.choice.split()
        name, scores = list(chosen.items())[int(index)]
        table, is_above = scores.shown, side == "above"
        cell = table[(table.label == label) & ((table.p_fake >= (threshold or 0)) == is_above)]
        # One post of each photo comes first, or the list would be a hundred retweets of the same.
        ranked = cell.sort_values("p_fake", ascending=not is_above)
        listed = ranked.iloc[ranked.groupby("photo_group").cumcount().argsort(kind="stable")].head(MAX_LISTED_POSTS)
        title = f"{name}: {tables.cell_words(len(cell), label, side, threshold or 0)}"
        rows, unsure = list(listed.itertuples()), int((cell.verdict == "unsure").sum())
        return views.render(
            "posts", title=title, rows=rows, total=len(cell), unsure=unsure, posts=scores.posts, checkpoint_index=index
        )

    def chosen_post(self, chosen: Chosen, choice: str) -> tuple[Post, str]:
        index, row = map(int, choice.split())
        name, scores = list(chosen.items())[index]
        return scores.posts[row], name

    def file(self, chosen: Chosen, title: str, format: str, titles: bool, threshold: float | None) -> tuple[str, bytes]:
        if threshold is None and title == MATRIX:
            raise PostlensError(NO_THRESHOLD)
        figure = exports.checkpoint_figures(chosen, threshold or 0)[title]
        return f"{exports.figure_file_name(chosen, title)}.{format}", exports.figure_file(figure, format, titles)


def chart_slot() -> tuple[gr.HTML, gr.Plot]:
    return gr.HTML(padding=False), gr.Plot(show_label=False, container=False)
