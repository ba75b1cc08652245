"""What-if as a game: change a post of the deck until the model gives the opposite verdict."""

from textwrap import shorten

import gradio as gr

from postlens import views
from postlens.detectors.library import Library
from postlens.detectors.prediction import Verdict
from postlens.errors import PostlensError
from postlens.explain.what_if import Change, what_if
from postlens.post import Photo
from postlens.teaching.cases import Case, Casebook, stored_answer
from postlens.teaching.quiz import fools
from postlens.ui.components import Updates, as_toast, message, photo_input
from postlens.ui.server.lanes import INSTANT, LATEST, VERDICTS, queued_on
from postlens.ui.server.traffic import TRAFFIC

OPPOSITE = {Verdict.FAKE: Verdict.REAL, Verdict.REAL: Verdict.FAKE}


class FoolTheModel:
    def __init__(self, library: Library, book: Casebook) -> None:
        self.library, self.book = library, book
        with gr.Accordion("Fool the model", open=False) as accordion:
            self.card = gr.Dropdown(label="Start from this post", filterable=False)
            with gr.Row():
                self.goal = gr.HTML(padding=False, elem_id="goal")
                with gr.Column():
                    self.text = gr.Textbox(label="Rewrite the text", lines=3, elem_id="game-text")
                    photo = photo_input("game-photo", label="Or swap the photo", height=140)
            button = gr.Button("Try it", variant="primary")
            self.result = gr.HTML(padding=False, elem_id="game")
        outputs = [self.card, self.goal, self.text, self.result]
        gr.on([accordion.expand, self.card.input], self.deal, self.card, outputs, **LATEST, **INSTANT)
        button.click(self.play, [self.card, self.text, photo], self.result, **queued_on(self.result), **VERDICTS)

    def cards(self) -> dict[str, Case]:
        """Those with a verdict to turn around."""
        return {card.id: card for card in self.book.quiz if stored_answer(card).prediction.verdict in OPPOSITE}

    def deal(self, id: str | None) -> Updates:
        cards = self.cards()
        card = cards.get(id or "") or next(iter(cards.values()))
        verdict = stored_answer(card).prediction.verdict
        return {
            self.card: gr.update(
                choices=[(shorten(each.shown_text, 34, placeholder="…"), each.id) for each in cards.values()],
                value=card.id,
            ),
            self.goal: views.render("goal", card=card, verdict=verdict, goal=OPPOSITE[verdict]),
            self.text: card.shown_text,
            self.result: "",
        }

    def play(self, id: str | None, text: str | None, path: str | None) -> str:
        with as_toast():
            if not (card := self.cards().get(id or "")):
                raise PostlensError("Choose a post first.")
            rewritten = "" if (text or "").strip() == card.shown_text else (text or "").strip()
            change = Change(text=rewritten, image=Photo(path) if path else None)
            detector = self.library.detector(self.library.default)
            with TRAFFIC.verdict():
                tried = what_if(detector, card.post, change)
        won = fools(stored_answer(card).prediction, tried.after.prediction)
        news = (
            "You fooled it! Did the post become any more or less true?"
            if won
            else "Not yet: only the opposite verdict counts."
        )
        return message(news, "check") + views.render("what_if", what_if=tried)
