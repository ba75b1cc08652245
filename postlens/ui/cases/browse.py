"""Browsing a whole data set, which takes a deliberate click."""

from math import ceil
from typing import Any

import gradio as gr

from postlens import views
from postlens.data.dataset import Dataset
from postlens.detectors.library import Library
from postlens.errors import PostlensError
from postlens.post import Post
from postlens.progress import Progress, unreported
from postlens.teaching.browsing import SHOWN, Browser
from postlens.teaching.cases import Casebook
from postlens.ui.analyse.tab import AnalyseTab
from postlens.ui.components import Updates, as_toast, choices_html, error_message, message, model_choices, revealing
from postlens.ui.server.lanes import SLOW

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
