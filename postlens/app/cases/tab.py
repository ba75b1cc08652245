"""The Cases tab: example posts that each teach a point, and a data set to browse."""

from collections.abc import Iterator
from contextlib import nullcontext

import gradio as gr
from markupsafe import Markup

from postlens.app.analyse.tab import AnalyseTab
from postlens.app.cases.browse import BrowsePanel
from postlens.app.cases.casebook import Case, Casebook, answered_by, stored_answer
from postlens.app.classroom.quiz import Lesson, without_spoilers
from postlens.app.events import Updates, hidden_text
from postlens.app.inputs import Switch, choices_html
from postlens.app.library import Library
from postlens.app.messages import as_toast
from postlens.app.server.queue import INSTANT, SLOW
from postlens.errors import PostlensError
from postlens.evaluation.wording import output_record
from postlens.post import Post
from postlens.render import views

FETCH = "Fetch the real tweets and their photos from MediaEval's publishers"
CASES, BROWSE = "Case studies", "Browse a data set"


class CasesTab:
    def __init__(
        self, tab: gr.Tab, library: Library, book: Casebook, analyse: AnalyseTab, lesson: Lesson | None
    ) -> None:
        """During a lesson, the tab hides the quiz's answers and the data set browser, whose photos can be graphic."""
        self.library, self.book, self.analyse, self.lesson = library, book, analyse, lesson
        switch = None if lesson else Switch("What to show", [CASES, BROWSE])
        with switch.panel(CASES) if switch else nullcontext():
            self.fetch_button = gr.Button(FETCH, visible=False, size="md", variant="primary")
            self.cards = choices_html(elem_id="cases")
        tab.select(self.show, None, [self.cards, self.fetch_button], show_progress="hidden", **INSTANT)
        self.fetch_button.click(self.fetch, None, [self.cards, self.fetch_button], show_progress_on=self.cards, **SLOW)
        analyse.open_on(self.cards.click, self.chosen, analyse.form.model)
        if switch:
            with switch.panel(BROWSE):
                browse = BrowsePanel(tab, library, book, analyse)
            browse.fetched.then(self.show, None, [self.cards, self.fetch_button], show_progress="hidden", **INSTANT)

    def follow_links(self, app: gr.Blocks) -> None:
        linked = hidden_text()
        app.load(None, None, linked, js="() => postlens.arrivedWith.case ?? ''")
        self.analyse.fill_on(linked.change, self.open_linked, [self.analyse.form.model, linked])

    def show(self) -> Updates:
        groups = [
            ("Your teacher's cases", "Click one to analyse it.", self.book.own),
            (
                "The quiz's deck",
                "Real tweets whose photos no model trained on. These give the quiz away.",
                [] if self.lesson else self.book.deck,
            ),
            (
                "Made-up cases",
                "We wrote these texts, over public-domain photos. Click one to analyse it.",
                self.book.made_up,
            ),
        ]
        described = [
            (title, note, [(case, list(self.lines(case))) for case in without_spoilers(cases, self.lesson)])
            for title, note, cases in groups
        ]
        # Links use the network address, since the teacher's browser is on localhost, which pupils cannot reach.
        address = next((f"{url}/" for url in self.lesson.addresses), "") if self.lesson else ""
        return {
            self.cards: self.paper_cases(address) + views.render("cases", groups=described, address=address),
            self.fetch_button: gr.update(visible=not (self.book.is_whole or self.lesson)),
        }

    def paper_cases(self, address: str) -> Markup:
        cases = without_spoilers(self.book.papers_or_stand_ins, self.lesson)
        rows = [(case, [stored_answer(case, name) for name in answered_by(case)]) for case in cases]
        published = {answer.checkpoint for _, answers in rows for answer in answers if answer.prediction.output}
        records = {checkpoint.nickname: output_record(checkpoint) for checkpoint in published}
        return views.render("paper_cases", rows=rows, records=records, address=address)

    def lines(self, case: Case) -> Iterator[str]:
        if case.label:
            yield (
                f"Made up; it is {'true' if case.label == 'real' else 'false'}."
                if case.made_up
                else f"Labelled {case.label}."
            )
        if case.source:
            yield f"Source: {case.source}"
        if any(case.post.photo.sha256 in model.training_files for model in self.library.checkpoints.values()):
            yield "Its photo was in training."

    def fetch(self, progress: gr.Progress = gr.Progress()) -> Updates:
        with as_toast():
            self.book.fetch(lambda done: progress(done, "Fetching"))
        return self.show()

    def open_linked(self, model: str, id: str) -> Updates:
        return self.analyse.filled_in(self.chosen, model, id)

    def chosen(self, model: str, id: str) -> tuple[Post, str]:
        post = self.book.find(id).post
        if self.lesson and self.lesson.gives_away(post):
            raise PostlensError("That post is in the quiz, so it opens once your teacher has shown its answer.")
        return post, model
