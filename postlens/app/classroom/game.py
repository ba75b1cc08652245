"""What-if as a game: change a post of the deck until the model gives the opposite verdict."""

import gradio as gr

from postlens.app.cases.casebook import Case, Casebook, stored_answer
from postlens.app.classroom.quiz import Lesson, flips, without_spoilers
from postlens.app.events import Result, Updates, hidden_text, keep_over_reloads, scroll_to
from postlens.app.inputs import Switch, choices_html, photo_input
from postlens.app.library import Library
from postlens.app.messages import as_toast, message
from postlens.app.server.queue import CLASSROOM_GAME, INSTANT, LATEST, PRIORITY_GATE, queued_on
from postlens.detectors.prediction import Prediction, Verdict
from postlens.errors import PostlensError
from postlens.explain.what_if import Change, what_if
from postlens.post import MAX_TEXT_CHARACTERS, Photo
from postlens.render import views

OPPOSITE = {Verdict.FAKE: Verdict.REAL, Verdict.REAL: Verdict.FAKE}
WRONG_IF = {Verdict.FAKE: "true", Verdict.REAL: "false"}  # what a post must be for the verdict to be a mistake


class FoolTheModel:
    title = "Fool the model"

    def __init__(
        self, app: gr.Blocks, switch: Switch, quiz: gr.Textbox, library: Library, book: Casebook, lesson: Lesson | None
    ) -> None:
        """`quiz` changes whenever the quiz moves on or starts again, and with it the posts that the game may show."""
        self.library, self.book, self.lesson = library, book, lesson
        self.card = hidden_text()
        with gr.Row():
            with gr.Column(min_width=280):
                self.goal = choices_html(elem_id="goal")
            with gr.Column(min_width=280):
                self.text = gr.Textbox(
                    label="Rewrite the text", lines=3, max_length=MAX_TEXT_CHARACTERS, elem_id="game-text"
                )
                button = gr.Button("Try it", variant="primary")
                self.photo = photo_input("game-photo", label="Or swap the photo", height=170)
        result = Result("game", [self.card, self.text, self.photo])
        with result.part():
            outcome = gr.HTML(padding=False, elem_id="game")
        keep_over_reloads(app, "game", [switch.choice, self.card, self.text])
        dealt = [self.card, self.goal, self.text, self.photo]
        changes = [switch.choice.change, quiz.change]
        gr.on(changes, self.refresh, [switch.choice, self.card], dealt, queue=False, **LATEST, **INSTANT)
        self.goal.click(self.choose, self.card, dealt, **LATEST, **INSTANT)
        played = button.click(
            self.play, outputs=[outcome, result.source], **result.event_args(), **queued_on(self.goal), **CLASSROOM_GAME
        )
        played.success(**scroll_to("#game"))

    def cards(self) -> dict[str, Case]:
        """The cases with a real or fake verdict to flip, one per text. A lesson's upcoming quiz posts are left out."""
        cases = without_spoilers([*self.book.made_up, *self.book.quiz], self.lesson)
        by_text = {case.shown_text: case for case in reversed(cases)}
        playable = (case for case in cases if by_text[case.shown_text] is case)
        return {card.id: card for card in playable if stored_answer(card).prediction.verdict in OPPOSITE}

    def refresh(self, chosen: str, current: str | None) -> Updates:
        return self.deal(current) if chosen == self.title else gr.skip()

    def choose(self, current: str | None, clicked: gr.EventData) -> Updates:
        return self.deal(current, clicked.choice)

    def deal(self, current: str | None, wanted: str | None = None) -> Updates:
        """Show the `wanted` card, or else the current one. The player's edits are reset only if the card changes."""
        cards = self.cards()
        card = cards.get(wanted or current or "") or next(iter(cards.values()))
        prediction = stored_answer(card).prediction
        verdict = OPPOSITE[prediction.verdict]
        goal = views.render(
            "goal", cards=cards.values(), card=card, prediction=prediction, goal=verdict, truth=WRONG_IF[verdict]
        )
        fresh = {self.card: card.id, self.text: card.shown_text, self.photo: None}
        return {self.goal: goal, **(fresh if card.id != current else {})}

    def play(self, stamp: str, id: str | None, text: str | None, path: str | None) -> tuple[str, str]:
        with as_toast():
            if not (card := self.cards().get(id or "")):
                raise PostlensError("That post is not in the game now; choose another.")
            if not (text := (text or "").strip()):
                raise PostlensError("The post needs a text.")
            rewritten = "" if text == card.shown_text else text
            change = Change(text=rewritten, image=Photo(path) if path else None)
            detector = self.library.detector(self.library.default)
            with PRIORITY_GATE.verdict():
                tried = what_if(detector, card.post, change)
        return feedback(tried.before.prediction, tried.after.prediction) + views.render("what_if", what_if=tried), stamp


def feedback(before: Prediction, after: Prediction) -> str:
    """Only the player knows whether a rewritten post is true, so this never says that the model is right or wrong."""
    if not flips(before, after):
        return message("Not flipped yet: only the opposite verdict counts.", "check")
    truth = WRONG_IF[after.verdict]
    return message(f"You flipped the verdict. That fools the model only if your post is {truth}. Is it?", "won")
