"""Browsing a data set's posts beside what checkpoints make of them.

A data set's posts beside what checkpoints make of them.

Browsing a whole data set, which takes a deliberate click.
"""

from collections import Counter
from math import ceil
from typing import Any, NamedTuple

import gradio as gr

from postlens.app.analyse.tab import AnalyseTab
from postlens.app.cases.casebook import Casebook
from postlens.app.events import Updates, revealing
from postlens.app.inputs import choices_html, model_choices
from postlens.app.library import Library
from postlens.app.messages import as_toast, error_message, message
from postlens.app.server.queue import SLOW
from postlens.data.dataset import Dataset, Example, Split
from postlens.detectors.prediction import Verdict, output_words
from postlens.errors import PostlensError
from postlens.evaluation.scores import score_each
from postlens.evaluation.wording import parts_by_source
from postlens.post import Label, Post
from postlens.progress import Progress, unreported
from postlens.render import views

MAX_SCORED = 500
SHOWN = {
    "all": "All posts",
    "right": "Where it leans the right way",
    "wrong": "Where it leans the wrong way",
    "disagree": "Where the two lean apart",
}


class Score(NamedTuple):
    p_fake: float
    headline: str
    output: str  # uncalibrated, in words; empty for a detector of signs
    leans_fake: bool  # by that output, if it shows one


class Browsed(NamedTuple):
    place: int  # among the data set's examples
    example: Example
    scores: dict[str, Score]  # by checkpoint, where it has scored the post
    in_training: bool


class Listing(NamedTuple):
    posts: list[Browsed]
    total: int  # of the event
    scored: int  # of those, by the checkpoints that the filter asks


class Browser:
    def __init__(self, library: Library, dataset: Dataset) -> None:
        self.library, self.dataset = library, dataset
        self._scores: dict[str, dict[str | None, Score]] = {}

    @property
    def events(self) -> list[str]:
        return sorted({example.event for example in self.dataset.examples} - {""})

    def posts(self, first: str, second: str, event: str, shown: str, progress: Progress = unreported) -> Listing:
        """One post of each image file comes first, or a page would be the retweets of one."""
        scores = {name: self.scores(name, progress) for name in (first, second) if name}
        files, repeats, listed = self.library.checkpoints[first].training_files, Counter[str](), []
        asked, total, scored = {first, second} if shown == "disagree" else {first}, 0, 0
        for place, example in enumerate(self.dataset.examples):
            if event not in ("", example.event):
                continue
            own = {name: each[example.post.id] for name, each in scores.items() if example.post.id in each}
            total, scored = total + 1, scored + (asked <= own.keys())
            right = [each.leans_fake == (example.label == Label.FAKE) for each in own.values()]
            kept = {
                "all": True,
                "right": first in own and right[0],
                "wrong": first in own and not right[0],
                "disagree": len(set(right)) == 2,
            }
            if kept[shown]:
                sha256 = example.post.photo.sha256
                repeats[sha256] += 1
                listed.append((repeats[sha256], Browsed(place, example, own, sha256 in files)))
        return Listing([each for _, each in sorted(listed, key=lambda pair: pair[0])], total, scored)

    def scores(self, name: str, progress: Progress) -> dict[str | None, Score]:
        """The stored predictions of held-out posts or, for other data, the first posts scored afresh."""
        if name not in self._scores:
            checkpoint = self.library.checkpoints[name]
            table = parts_by_source(checkpoint, checkpoint.predictions).get(self.dataset.source.name)
            if table is None or not self.dataset.source.credit:  # Two tables may share a name and no post.
                examples = self.dataset.split(Split.TEST) or self.dataset.examples
                judged = self.dataset.as_judged(examples[:MAX_SCORED])
                table, _ = score_each(self.library.detector(name), judged, progress)
            of_signs = checkpoint.model_class.finds_signs()
            self._scores[name] = {row.id: _score(row, of_signs) for row in table.itertuples()}
        return self._scores[name]


def _score(row: Any, of_signs: bool) -> Score:
    headline = Verdict(row.verdict).headline(of_signs)
    if of_signs:
        return Score(row.p_fake, headline, "", row.p_fake >= 0.5)
    return Score(row.p_fake, headline, output_words(row.logit), row.logit >= 0)


WARNING = "Research data has photos of death and injury, and slurs. Look before you show it to a class."
FETCH_ALL = "Fetch all of MediaEval from its publishers"
PART = "This is only a part of MediaEval: {:,} of its photos have not been fetched, so their posts are left out."
NOTHING = "There is no data set here yet."
PAGE = 24


class BrowsePanel:
    def __init__(self, library: Library, book: Casebook, analyse: AnalyseTab) -> None:
        self.library, self.book, names = library, book, model_choices(library)
        self._browser: Browser | None = None
        gr.HTML(message(WARNING), padding=False)
        self.consent = gr.Button("I understand; show the posts")
        self.fetch_button = gr.Button(FETCH_ALL, visible=False, size="md")
        with gr.Row(visible=False) as self.filters:
            narrow = dict[str, Any](filterable=False, min_width=230)
            first = gr.Dropdown(names, value=library.default, label="Model to browse with", **narrow)
            second = gr.Dropdown([("None", ""), *names], value="", label="Second model", **narrow)
            self.event = gr.Dropdown([("All", "")], value="", label="Event", **narrow)
            shown = gr.Dropdown([(title, key) for key, title in SHOWN.items()], value="all", label="Show", **narrow)
        self.posts, self.pages = choices_html(elem_id="browsed"), choices_html(elem_id="pages")
        filters: list[Any] = [first, second, self.event, shown]
        outputs = [self.posts, self.pages, self.consent, self.fetch_button, self.filters, self.event]
        options = dict[str, Any](show_progress_on=self.posts, trigger_mode="always_last", **SLOW)
        gr.on([self.consent.click, *(each.change for each in filters)], self.show, filters, outputs, **options)
        self.fetched = self.fetch_button.click(self.fetch, show_progress_on=self.posts, **SLOW)
        self.fetched.then(self.show, filters, outputs, **options)  # Even a fetch that breaks off changes the list.
        self.pages.click(self.turn_to, filters, outputs, **options).then(**revealing("#browsed"))
        analyse.open_on(self.posts.click, self.chosen, first)

    def browser(self, dataset: Dataset) -> Browser:
        if self._browser is None or self._browser.dataset is not dataset:
            self._browser = Browser(self.library, dataset)
        return self._browser

    def chosen(self, name: str, place: str) -> tuple[Post, str]:
        if self.book.browsable is None:
            raise PostlensError(NOTHING)
        return self.book.browsable.dataset.examples[int(place)].post, name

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
                self.posts: message(NOTHING),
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
        start, nicknames = PAGE * number, {name: each.nickname for name, each in self.library.checkpoints.items()}
        posts = listing.posts[start : start + PAGE]
        cards = views.render("browsed", posts=posts, listing=listing, filtered=shown != "all", nicknames=nicknames)
        return {
            self.posts: message(PART.format(missing_photos)) + cards if missing_photos else cards,
            self.pages: views.render("pages", number=number, count=ceil(len(listing.posts) / PAGE)),
            self.consent: gr.update(visible=False),
            self.fetch_button: gr.update(visible=missing_photos > 0),
            self.filters: gr.update(visible=True),
            self.event: gr.update(choices=[("All", ""), *browser.events]),
        }
