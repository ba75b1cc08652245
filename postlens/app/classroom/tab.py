"""The Classroom tab: the quiz, alone or led by a teacher, and a game of fooling the model."""

import secrets
from functools import cache
from typing import Any, Literal

import gradio as gr
import segno
from pydantic import BaseModel, Field, ValidationError

from postlens.app.cases.casebook import Casebook, stored_answer
from postlens.app.classroom.game import FoolTheModel
from postlens.app.classroom.quiz import Guess, Lesson, Turn
from postlens.app.events import Updates, hidden_text, scroll_to
from postlens.app.inputs import Switch, choices_html
from postlens.app.library import Library
from postlens.app.messages import as_toast
from postlens.app.server.queue import INSTANT, LATEST
from postlens.post import Label
from postlens.render import views

GUESSES = {
    "real!": Guess(Label.REAL, True),
    "fake!": Guess(Label.FAKE, True),
    "real?": Guess(Label.REAL, False),
    "fake?": Guess(Label.FAKE, False),
}
POLL_SECONDS = 1.5
KEY_JS = "(player) => [player, postlens.arrivedWith.teacher ?? '']"  # reads the teacher's key from the URL
QUIZ, GAME = "Real or fake?", FoolTheModel.title

Role = Literal["alone", "pupil", "teacher", "locked out"]
Stored = dict[str, Any] | None


class Player(BaseModel):
    """A player's state, stored in their browser so that the quiz survives a reload. It holds no personal name."""

    voter: str = Field(default_factory=secrets.token_hex, max_length=64)
    key: str = Field(default="", max_length=64)
    card_index: int = Field(default=0, ge=0)
    guesses: dict[str, Guess] = {}
    asked_to_restart: bool = False  # whether their last click was on "Start again", which needs a confirmation

    @classmethod
    def read(cls, stored: Stored) -> "Player":
        try:
            return cls.model_validate(stored)
        except ValidationError:
            return cls()


class ClassroomTab:
    id = "classroom"

    def __init__(self, app: gr.Blocks, library: Library, book: Casebook, lesson: Lesson | None) -> None:
        self.book, self.lesson = book, lesson
        # The secret protects nothing: it only has to stay the same across restarts of the app.
        self.player = gr.BrowserState(None, storage_key="postlens-quiz", secret="postlens")
        self.page_hash = hidden_text()  # Kept in the browser, so that a lost update is resent.
        self.key = gr.Textbox(visible=False)
        self.timer = gr.Timer(POLL_SECONDS, active=False)
        self.app, self.library = app, library

    def lay_out(self, tab: gr.Tab) -> None:
        switch = Switch("What to play", [QUIZ, GAME])
        with switch.panel(QUIZ):
            self.quiz = choices_html(elem_id="quiz")
        with switch.panel(GAME):
            FoolTheModel(self.app, switch, self.page_hash, self.library, self.book, self.lesson)
        outputs = [self.player, self.quiz, self.page_hash]
        self.app.load(self.arrive, [self.player, self.key], [*outputs, self.timer], js=KEY_JS, **LATEST, **INSTANT)
        # These bypass the queue, so that a class of thirty phones neither fills it nor waits in it.
        clicked = self.quiz.click(self.click, self.player, outputs, api_name="quiz", queue=False, **LATEST, **INSTANT)
        clicked.then(**scroll_to("#quiz [data-news]"))
        polls = [tab.select, self.timer.tick]
        gr.on(
            polls, self.poll, [self.player, self.page_hash], outputs[1:], show_progress="hidden", queue=False, **INSTANT
        )

    def role(self, player: Player) -> Role:
        """A teacher's key is valid until the app stops. A player with an invalid key is locked out."""
        if not self.lesson:
            return "alone"
        return "teacher" if self.lesson.is_teacher(player.key) else "locked out" if player.key else "pupil"

    def turn(self, player: Player) -> Turn:
        if self.lesson:
            return self.lesson.turn(player.voter)
        cards = self.book.quiz
        # Start over if no guess is for these cards: real cards replace the made-up ones once they are fetched.
        index = player.card_index if any(card.id in player.guesses for card in cards) else 0
        return Turn(cards, index, index < len(cards) and cards[index].id in player.guesses, player.guesses)

    def arrive(self, stored: Stored, key: str | None) -> Updates:
        player = Player.read(stored)
        player.key = (key or player.key)[:64]
        return self.draw(player) | {self.player: player.model_dump(), self.timer: gr.update(active=bool(self.lesson))}

    def click(self, stored: Stored, clicked: gr.EventData) -> Updates:
        player, (action, _, card) = Player.read(stored), str(clicked.choice).partition(" ")
        player.asked_to_restart = action == "ask"
        if not self.lesson:
            self.play_alone(player, action, card)
        elif action == "join":
            player.key = ""
        elif action in GUESSES:
            self.lesson.vote(player.voter, card, GUESSES[action])
        else:
            with as_toast():
                self.lesson.lead(player.key, action, card)
        return self.draw(player) | {self.player: player.model_dump()}

    def play_alone(self, player: Player, action: str, card: str) -> None:
        turn = self.turn(player)
        player.card_index = turn.card_index
        if action == "restart":
            player.card_index, player.guesses = 0, {}
        elif turn.card and turn.card.id == card:
            if action in GUESSES:
                player.guesses.setdefault(card, GUESSES[action])
            elif action == "finish" or (action == "next" and turn.revealed):
                player.card_index = turn.card_index + 1 if action == "next" else len(turn.cards)

    def poll(self, stored: Stored, page_hash: str) -> Any:
        updates = self.draw(Player.read(stored))
        return gr.skip() if updates[self.page_hash] == page_hash else updates

    def draw(self, player: Player) -> Updates:
        turn = self.turn(player)
        page = views.render(
            "quiz",
            turn=turn,
            role=self.role(player),
            asked_to_restart=player.asked_to_restart,
            codes={address: qr_code(address) for address in (self.lesson.addresses if self.lesson else [])},
            guesses=list(GUESSES.values()),
            answer=stored_answer(turn.card) if turn.card and turn.revealed else None,
        )
        return {self.quiz: page, self.page_hash: str(hash(page))}


@cache
def qr_code(address: str) -> str:
    return segno.make_qr(address).svg_data_uri(light="white", omitsize=True)
