"""The Cases tab: posts with a lesson each, and a data set to browse."""

from collections.abc import Iterator
from typing import Any

import gradio as gr

from postlens import views
from postlens.detectors.library import Library
from postlens.detectors.prediction import IN_TRAINING
from postlens.post import Post
from postlens.teaching.cases import Case, Casebook, answered_by, stored_answer
from postlens.ui.analyse.tab import AnalyseTab
from postlens.ui.cases.browse import BrowseFold
from postlens.ui.components import Updates, as_toast, choices_html
from postlens.ui.server.lanes import INSTANT, SLOW
from postlens.views.rendering import percent

FETCH = "Fetch the real posts from MediaEval's publishers"


class CasesTab:
    def __init__(self, tab: gr.Tab, library: Library, book: Casebook, analyse: AnalyseTab, in_lesson: bool) -> None:
        self.library, self.book, self.analyse = library, book, analyse
        self.in_lesson = in_lesson  # Pupils get neither the quiz's answers nor a data set's graphic photos.
        self.fetch_button = gr.Button(FETCH, visible=False)
        self.cards = choices_html(elem_id="cases")
        tab.select(self.show, None, [self.cards, self.fetch_button], show_progress="hidden", **INSTANT)
        self.fetch_button.click(self.fetch, None, [self.cards, self.fetch_button], show_progress_on=self.cards, **SLOW)
        analyse.open_on(self.cards.click, lambda _, id: self.chosen(id), analyse.visit)
        if not in_lesson:
            BrowseFold(library, book, analyse)

    def follow_links(self, app: gr.Blocks) -> None:
        """Call it outside the tabs: a state on a tab that is not shown reports a change at every update."""
        linked = gr.State("")
        app.load(self.linked_case, None, linked, show_progress="hidden", **INSTANT)
        self.analyse.fill_on(linked.change, self.open_linked, linked)

    def show(self) -> Updates:
        groups = [
            ("Your teacher's cases", "Click one to analyse it.", self.book.own),
            (
                "The three cases of BSEAN's paper",
                "Real tweets from MediaEval 2016. Click one to analyse it.",
                self.book.papers,
            ),
            (
                "The quiz's deck",
                "Real tweets whose photos no model trained on. These give the quiz away.",
                [] if self.in_lesson else self.book.deck,
            ),
            (
                "Made-up cases",
                "We wrote these texts, over public-domain photos. Click one to analyse it.",
                self.book.made_up,
            ),
        ]
        described = [(title, note, [(case, list(self.lines(case))) for case in cases]) for title, note, cases in groups]
        return {
            self.cards: views.render("cases", groups=described),
            self.fetch_button: gr.Button(visible=not (self.book.is_whole or self.in_lesson)),
        }

    def lines(self, case: Case) -> Iterator[str]:
        if case.label:
            yield (
                f"Made up; it is {'true' if case.label == 'real' else 'false'}."
                if case.made_up
                else f"Labelled {case.label}."
            )
        if case.source:
            yield f"Source: {case.source}"
        trained = any(case.post.photo.sha256 in each.training_files for each in self.library.checkpoints.values())
        if case.paper:
            yield f"The paper's BSEAN: {case.paper}."
            for name in answered_by(case):
                ours = stored_answer(case, name).prediction
                trained |= IN_TRAINING in ours.notes
                yield f"Our {name}: {ours.verdict.words}, with a score for fake of {percent(ours.p_fake or 0)}."
        if trained:
            yield "Its photo was in training."

    def fetch(self, progress: gr.Progress = gr.Progress()) -> Updates:
        with as_toast():
            self.book.fetch(lambda done: progress(done, "Fetching"))
        return self.show()

    def linked_case(self, request: gr.Request) -> Any:
        return dict(request.query_params).get("case") or gr.skip()

    def open_linked(self, id: str) -> Updates:
        with as_toast():
            return self.analyse.filled_in(*self.chosen(id))

    def chosen(self, id: str) -> tuple[Post, str]:
        return self.book.find(id).post, self.library.default
