"""Browsing a data set's posts beside the checkpoints' predictions. The visitor must first accept a content warning."""

from collections import Counter
from math import ceil
from typing import Any, NamedTuple

import gradio as gr

from postlens.app.analyse.tab import AnalyseTab
from postlens.app.cases.casebook import Casebook
from postlens.app.events import Updates, scroll_to
from postlens.app.inputs import Dropdown, choices_html, model_choices
from postlens.app.library import Library
from postlens.app.messages import as_toast, error_message, message
from postlens.app.server.queue import INSTANT, LATEST, SLOW
from postlens.data.dataset import Dataset, Example, Split
from postlens.detectors.prediction import Verdict, output_words
from postlens.errors import PostlensError
from postlens.evaluation.scores import score_each
from postlens.evaluation.wording import parts_by_source
from postlens.post import Label, Post
from postlens.progress import Progress, unreported
from postlens.render import views

MAX_SCORED = 500
CONTENT_WARNING = "Research data has photos of death and injury, and slurs. Look before you show it to a class."
FETCH_ALL = "Fetch all of MediaEval from its publishers"
PARTLY_FETCHED = (
    "This is only a part of MediaEval: {:,} of its photos have not been fetched, so their posts are left out."
)
NO_DATASET = "There is no data set here yet."
PAGE_SIZE = 24
FILTERS = {
    "all": "All posts",
    "right": "Where it leans the right way",
    "wrong": "Where it leans the wrong way",
    "disagree": "Where the two lean apart",
}


class Score(NamedTuple):
    p_fake: float
    headline: str
    output: str  # the uncalibrated output in words; empty for a model that only detects signs of a fake
    leans_fake: bool  # by the uncalibrated output if there is one, or else by `p_fake`


class BrowsedPost(NamedTuple):
    example_index: int
    example: Example
    scores: dict[str, Score]  # by name, for the checkpoints that have scored the post
    in_training: bool


class Listing(NamedTuple):
    posts: list[BrowsedPost]
    total: int  # posts of the chosen event
    scored: int  # how many of those have a score from every checkpoint that the filter needs


class Browser:
    def __init__(self, library: Library, dataset: Dataset) -> None:
        self.library, self.dataset = library, dataset
        self._scores: dict[str, dict[str | None, Score]] = {}

    @property
    def events(self) -> list[str]:
        return sorted({example.event for example in self.dataset.examples} - {""})

    def posts(self, first: str, second: str, event: str, shown: str, progress: Progress = unreported) -> Listing:
        """List the posts that pass the filter `shown`. One post per image comes first, or retweets would fill pages."""
        scores = {name: self.scores(name, progress) for name in (first, second) if name}
        files, repeats, listed = self.library.checkpoints[first].training_files, Counter[str](), []
        required, total, scored = {first, second} if shown == "disagree" else {first}, 0, 0
        for index, example in enumerate(self.dataset.examples):
            if event not in ("", example.event):
                continue
            post_scores = {name: by_id[example.post.id] for name, by_id in scores.items() if example.post.id in by_id}
            total, scored = total + 1, scored + (required <= post_scores.keys())
            right = [score.leans_fake == (example.label == Label.FAKE) for score in post_scores.values()]
            passes = {
                "all": True,
                "right": first in post_scores and right[0],
                "wrong": first in post_scores and not right[0],
                "disagree": len(set(right)) == 2,
            }
            if passes[shown]:
                sha256 = example.post.photo.sha256
                repeats[sha256] += 1
                listed.append((repeats[sha256], BrowsedPost(index, example, post_scores, sha256 in files)))
        return Listing([post for _, post in sorted(listed, key=lambda pair: pair[0])], total, scored)

    def scores(self, name: str, progress: Progress) -> dict[str | None, Score]:
        """Scores by post id: stored held-out predictions or, for other data, new ones for up to `MAX_SCORED` posts."""
        if name not in self._scores:
            checkpoint = self.library.checkpoints[name]
            table = parts_by_source(checkpoint, checkpoint.predictions).get(self.dataset.source.name)
            if table is None or not self.dataset.source.credit:  # A user's table may match by name only.
                examples = self.dataset.split(Split.TEST) or self.dataset.examples
                judged = self.dataset.with_screenshot_cropping(examples[:MAX_SCORED])
                table, _ = score_each(self.library.detector(name), judged, progress)
            finds_signs = checkpoint.model_class.finds_signs()
            self._scores[name] = {row.id: _score(row, finds_signs) for row in table.itertuples()}
        return self._scores[name]


def _score(row: Any, finds_signs: bool) -> Score:
    headline = Verdict(row.verdict).headline(finds_signs)
    if finds_signs:
        return Score(row.p_fake, headline, "", row.p_fake >= 0.5)
    return Score(row.p_fake, headline, output_words(row.logit), row.logit >= 0)


class BrowsePanel:
    def __init__(self, tab: gr.Tab, library: Library, book: Casebook, analyse: AnalyseTab) -> None:
        self.library, self.book, names = library, book, model_choices(library)
        self._browser: Browser | None = None
        gr.HTML(message(CONTENT_WARNING), padding=False)
        self.consent = gr.Button("I understand; show the posts")
        self.fetch_button = gr.Button(FETCH_ALL, visible=False, size="md")
        with gr.Row(visible=False) as self.filters:
            narrow = dict[str, Any](filterable=False, min_width=230)
            first = Dropdown(names, value=library.default, label="Model to browse with", **narrow)
            second = Dropdown([("None", ""), *names], value="", label="Second model", **narrow)
            self.event = gr.Dropdown([("All", "")], value="", label="Event", **narrow)
            shown = gr.Dropdown([(title, key) for key, title in FILTERS.items()], value="all", label="Show", **narrow)
        self.posts, self.pages = choices_html(elem_id="browsed"), choices_html(elem_id="pages")
        filters: list[Any] = [first, second, self.event, shown]
        outputs = [self.posts, self.pages, self.consent, self.fetch_button, self.filters, self.event]
        options = dict[str, Any](show_progress_on=self.posts, trigger_mode="always_last", **SLOW)
        gr.on([self.consent.click, *(control.change for control in filters)], self.show, filters, outputs, **options)
        self.fetched = self.fetch_button.click(self.fetch, show_progress_on=self.posts, **SLOW)
        self.fetched.then(self.show, filters, outputs, **options)  # Even an interrupted fetch changes the list.
        self.pages.click(self.turn_to, filters, outputs, **options).then(**scroll_to("#browsed"))
        tab.select(self.offer_models, None, [first, second], **LATEST, **INSTANT)
        analyse.open_on(self.posts.click, self.chosen, first)

    def offer_models(self) -> tuple[Updates, Updates]:
        names = model_choices(self.library)
        return gr.update(choices=names), gr.update(choices=[("None", ""), *names])

    def browser(self, dataset: Dataset) -> Browser:
        if self._browser is None or self._browser.dataset is not dataset:
            self._browser = Browser(self.library, dataset)
        return self._browser

    def chosen(self, name: str, index: str) -> tuple[Post, str]:
        if self.book.browsable is None:
            raise PostlensError(NO_DATASET)
        return self.book.browsable.dataset.examples[int(index)].post, name

    def fetch(self, progress: gr.Progress = gr.Progress()) -> None:
        with as_toast():
            self.book.fetch_all(lambda done: progress(done, "Fetching"))

    def show(self, first: str, second: str, event: str, shown: str, progress: gr.Progress = gr.Progress()) -> Updates:
        return self.page(0, first, second, event, shown, progress)

    def turn_to(self, first: str, second: str, event: str, shown: str, clicked: gr.EventData) -> Updates:
        return self.page(int(clicked.choice), first, second, event, shown, unreported)

    def page(self, number: int, first: str, second: str, event: str, shown: str, progress: Progress) -> Updates:
        if self.book.browsable is None:
            return {
                self.posts: message(NO_DATASET),
                self.consent: gr.update(visible=False),
                self.fetch_button: gr.update(visible=True),
            }
        dataset, missing_photos = self.book.browsable
        browser = self.browser(dataset)
        try:
            if shown == "disagree" and second in ("", first):
                raise PostlensError("Choose a second model, to see where the two lean apart.")
            listing = browser.posts(first, second, event, shown, progress)
        except Exception as error:
            return {self.posts: error_message(error, "Listing the posts"), self.pages: ""}
        start, nicknames = PAGE_SIZE * number, {name: each.nickname for name, each in self.library.checkpoints.items()}
        posts = listing.posts[start : start + PAGE_SIZE]
        cards = views.render("browsed", posts=posts, listing=listing, filtered=shown != "all", nicknames=nicknames)
        return {
            self.posts: message(PARTLY_FETCHED.format(missing_photos)) + cards if missing_photos else cards,
            self.pages: views.render("pages", number=number, count=ceil(len(listing.posts) / PAGE_SIZE)),
            self.consent: gr.update(visible=False),
            self.fetch_button: gr.update(visible=missing_photos > 0),
            self.filters: gr.update(visible=True),
            self.event: gr.update(choices=[("All", ""), *browser.events]),
        }
