"""The Evaluate tab. It opens on the stored predictions, and needs no data set and no model for them."""

from itertools import chain
from pathlib import Path

import gradio as gr

from postlens import views
from postlens.data.dataset import Dataset
from postlens.detectors.checkpoint import Checkpoint
from postlens.detectors.library import Library
from postlens.errors import PostlensError
from postlens.evaluation.scores import Scores, stored_scores, with_posts
from postlens.evaluation.wording import held_out_posts, parts_by_source
from postlens.plots.evaluation import MATRIX, all_charts
from postlens.plots.interactive import interactive
from postlens.plots.printing import FORMATS
from postlens.post import Post
from postlens.ui.analyse.tab import AnalyseTab
from postlens.ui.components import Updates, as_toast, choices_html, download_on
from postlens.ui.evaluate.own_data import OwnData
from postlens.ui.evaluate.papers import Papers
from postlens.ui.evaluate.temperature import Temperature
from postlens.ui.server.lanes import INSTANT, LATEST
from postlens.views import evaluation as tables
from postlens.views import exports

LISTED_POSTS = 100

Chosen = dict[str, Scores]


class EvaluateTab:
    """What a visitor is looking at lives in the `chosen` state of their own session."""

    def __init__(
        self, tab: gr.Tab, library: Library, dataset: Dataset | None, analyse: AnalyseTab, results: Path | None
    ) -> None:
        """`results` is a folder from `postlens reproduce`. Whoever gives one comes for it, so it goes first."""
        self.library, self.dataset = library, dataset
        self.signals = {name: signal for each in library.checkpoints.values() for name, signal in each.signals.items()}
        self.chosen, names = gr.State({}), list(library.checkpoints)
        if results:
            Papers(tab, results, dataset)
        with gr.Row():
            first = gr.Dropdown(names, value=library.default, label="Checkpoint", filterable=False)
            second = gr.Dropdown([("Nothing", ""), *names], value="", label="Compare with", filterable=False)
            sources = {name for each in library.checkpoints.values() for name in sources_of(each)}
            self.source = gr.Dropdown(sorted(sources), value=self.first_source(), label="Posts", filterable=False)
            split = gr.Radio(["test", "validation"], value="test", label="Split")
        self.headline = gr.HTML(padding=False, elem_id="headline")
        with gr.Row():
            with gr.Column():
                self.charts = [self.chart_slot()]
                self.temperature = Temperature(self.chosen, self.charts[0][1])
            with gr.Column():
                self.threshold = gr.Slider(0, 1, 0.5, step=0.01, label="Call a post fake from this probability")
                self.matrices = choices_html(elem_id="matrices")
        self.posts = choices_html(elem_id="posts")
        self.charts.append(self.chart_slot())
        titles = [chart.title for chart in all_charts({}, self.signals)]
        with gr.Accordion("Per class, ROC, events and signals", open=False):
            self.per_class = gr.HTML(padding=False)
            self.charts += [self.chart_slot() for _ in titles[2:]]
        with gr.Accordion("Save a figure for a paper or a slide", open=False), gr.Row():
            figure = gr.Dropdown([MATRIX, *titles], value=titles[0], label="Figure", filterable=False)
            format = gr.Radio(list(FORMATS), value="svg", label="Format")
            download_on(
                gr.Button("Save the figure"), self.figure_file, [self.chosen, figure, format, self.threshold], INSTANT
            )
        with gr.Accordion("How often does each check warn?", open=True):
            gr.HTML(tables.warnings(), padding=False, elem_id="warnings")
        if not results:
            Papers(tab, None, dataset)
        choices = [first, second, split, self.threshold]
        shown = [self.chosen, self.headline, self.matrices, self.posts, self.per_class, *chain(*self.charts)]
        shown += self.temperature.parts
        with gr.Accordion("Your own data", open=False):
            OwnData(library, dataset, choices, shown, self.show)

        stored = [self.source, *choices]
        tab.select(self.open, [self.chosen, *stored], [*shown, self.source], show_progress="hidden", **INSTANT)
        changes = [first.input, second.input, split.input, self.source.input]
        gr.on(changes, self.show_stored, stored, [*shown, self.source], **LATEST, **INSTANT)
        self.threshold.change(self.cut, [self.chosen, self.threshold], [self.matrices, self.posts], **LATEST, **INSTANT)
        self.matrices.click(self.list_posts, [self.chosen, self.threshold], self.posts, **LATEST, **INSTANT)
        analyse.open_on(self.posts.click, self.chosen_post, [self.chosen])

    def chart_slot(self) -> tuple[gr.HTML, gr.Plot]:
        return gr.HTML(padding=False), gr.Plot(show_label=False, container=False)

    def first_source(self) -> str:
        own = sources_of(self.library.checkpoints[self.library.default])
        return self.dataset.source.name if self.dataset and self.dataset.source.name in own else max(own)

    def open(self, chosen: Chosen, source: str, first: str, second: str, split: str, threshold: float) -> Updates:
        return {self.chosen: chosen} if chosen else self.show_stored(source, first, second, split, threshold)

    def show_stored(self, source: str, first: str, second: str, split: str, threshold: float) -> Updates:
        """The choice of posts gives way to the checkpoints: to those that both store, or else the first."""
        checkpoints = {name: self.library.checkpoints[name] for name in (first, second) if name}
        own = [sources_of(each) for each in checkpoints.values()]
        possible = set.intersection(*own) or own[0]
        source = source if source in possible else max(possible)
        with as_toast():
            stored = {name: stored_scores(each, split, source) for name, each in checkpoints.items()}
            chosen = {name: with_posts(scores, self.dataset) for name, scores in stored.items()}
            return self.show(chosen, threshold) | {self.source: source}

    def show(self, chosen: Chosen, threshold: float) -> Updates:
        updates: Updates = {
            self.chosen: chosen,
            self.headline: tables.headline(chosen),
            self.per_class: tables.per_class(chosen),
        }
        for (caption, plot), chart in zip(self.charts, all_charts(tables.tables_of(chosen), self.signals), strict=True):
            shown = bool(chart.series)
            updates[caption] = gr.HTML(tables.exhibit(chart), visible=shown)
            updates[plot] = gr.Plot(interactive(chart), visible=shown)
        return updates | self.cut(chosen, threshold) | self.temperature.fitted(chosen)

    def cut(self, chosen: Chosen, threshold: float) -> Updates:
        return {self.matrices: tables.matrices(chosen, threshold), self.posts: ""}

    def list_posts(self, chosen: Chosen, threshold: float, click: gr.EventData) -> str:
        place, label, called = click.choice.split()
        name, scores = list(chosen.items())[int(place)]
        table = scores.table
        cell = table[(table.label == label) & ((table.p_fake >= threshold) == (called == "fake"))]
        # One post of each photo comes first, or the list would be a hundred retweets of the same.
        surest = cell.sort_values("p_fake", ascending=called == "real")
        listed = surest.iloc[surest.groupby("photo_group").cumcount().argsort(kind="stable")].head(LISTED_POSTS)
        shortened = f" (the first {len(listed)})" if len(listed) < len(cell) else ""
        title = f"{name}: {len(cell):,} {label} posts called {called}{shortened}"
        return views.render("posts", title=title, rows=list(listed.itertuples()), posts=scores.posts, place=int(place))

    def chosen_post(self, chosen: Chosen, choice: str) -> tuple[Post, str]:
        place, row = map(int, choice.split())
        name, scores = list(chosen.items())[place]
        return scores.posts[row], name

    def figure_file(self, chosen: Chosen, title: str, format: str, threshold: float) -> tuple[str, bytes]:
        if title not in (figures := exports.checkpoint_figures(chosen, threshold)):
            raise PostlensError("These posts and checkpoints do not give that figure.")
        [(_, content)] = exports.files_of(figures[title], [format])
        return f"{exports.file_name(title)}.{format}", content


def sources_of(checkpoint: Checkpoint) -> set[str]:
    """Not those that only helped to train and validate it."""
    return set(parts_by_source(checkpoint, held_out_posts(checkpoint)))
