"""Browsing a whole data set, which takes a deliberate click."""

from typing import Any

import gradio as gr

from postlens import views
from postlens.detectors.library import Library
from postlens.errors import PostlensError
from postlens.teaching.browsing import SHOWN, Browser
from postlens.teaching.cases import Casebook
from postlens.ui.analyse.tab import AnalyseTab
from postlens.ui.components import Updates, as_toast, choices_html, message
from postlens.ui.server.lanes import SLOW

WARNING = "Research data has photos of death and injury, and slurs. Look before you show it to a class."
PAGE = 24


class BrowseFold:
    def __init__(self, library: Library, book: Casebook, analyse: AnalyseTab) -> None:
        self.library, self.book, names = library, book, list(library.checkpoints)
        self._browser: Browser | None = None
        with gr.Accordion("Browse a data set", open=False):
            gr.HTML(message(WARNING), padding=False)
            self.consent = gr.Button("I understand; show the posts")
            with gr.Row(visible=False) as self.filters:
                first = gr.Dropdown(names, value=library.default, label="Checkpoint to browse with", filterable=False)
                second = gr.Dropdown([("None", ""), *names], value="", label="Second checkpoint", filterable=False)
                self.event = gr.Dropdown([("All", "")], value="", label="Event", filterable=False)
                shown = gr.Dropdown(
                    [(title, key) for key, title in SHOWN.items()], value="all", label="Show", filterable=False
                )
                self.page = gr.Number(1, label="Page", minimum=1, precision=0)
            self.posts = choices_html(elem_id="browsed")
        filters: list[Any] = [first, second, self.event, shown, self.page]
        changes = [self.consent.click, *(each.input for each in filters)]
        outputs = [self.posts, self.consent, self.filters, self.event]
        gr.on(changes, self.show, filters, outputs, show_progress_on=self.posts, trigger_mode="always_last", **SLOW)
        analyse.open_on(
            self.posts.click, lambda name, place: (self.browser.dataset.examples[int(place)].post, name), first
        )

    @property
    def browser(self) -> Browser:
        if self.book.dataset is None:
            raise PostlensError("There is no data set yet; fetch the real posts above, or start the app with --data.")
        if self._browser is None or self._browser.dataset is not self.book.dataset:
            self._browser = Browser(self.library, self.book.dataset)
        return self._browser

    def show(
        self, first: str, second: str, event: str, shown: str, page: int | None, progress: gr.Progress = gr.Progress()
    ) -> Updates:
        if shown == "disagree" and second in ("", first):
            return {self.posts: message("Choose a second checkpoint to see where the two disagree.")}
        with as_toast():
            posts = self.browser.posts(first, second, event, shown, progress)
        start = PAGE * min((page or 1) - 1, max(len(posts) - 1, 0) // PAGE)
        return {
            self.posts: views.render("browsed", posts=posts[start : start + PAGE], start=start, total=len(posts)),
            self.consent: gr.Button(visible=False),
            self.filters: gr.Row(visible=True),
            self.event: gr.update(choices=[("All", ""), *self.browser.events]),
        }
