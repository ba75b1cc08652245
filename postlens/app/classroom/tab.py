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
from postlens.app.events import Updates, revealing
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
WITH_KEY = "(sheet) => [sheet, postlens.arrivedWith.teacher ?? '']"
QUIZ, GAME = "Real or fake?", "Fool the model"

Role = Literal["alone", "pupil", "teacher", "locked out"]
Stored = dict[str, Any] | None


class Sheet(BaseModel):
    """What a browser keeps, so that the quiz survives a reload. It holds no name."""

    voter: str = Field(default_factory=secrets.token_hex, max_length=64)
    key: str = Field(default="", max_length=64)
    place: int = Field(default=0, ge=0)
    guesses: dict[str, Guess] = {}

    @classmethod
    def read(cls, stored: Stored) -> "Sheet":
        try:
            return cls.model_validate(stored)
        except ValidationError:
            return cls()


class ClassroomTab:
    id = "classroom"

    def __init__(self, app: gr.Blocks, library: Library, book: Casebook, lesson: Lesson | None) -> None:
        self.book, self.lesson = book, lesson
        # The secret only has to stay the same from one start to the next.
        self.sheet = gr.BrowserState(None, storage_key="postlens-quiz", secret="postlens")
        self.drawn = gr.Textbox(visible=False)  # In the browser, so that a lost update is sent again.
        self.key = gr.Textbox(visible=False)
        self.timer = gr.Timer(POLL_SECONDS, active=False)
        self.app, self.library = app, library

    def lay_out(self, tab: gr.Tab) -> None:
        switch = Switch("What to play", [QUIZ, GAME])
        with switch.panel(QUIZ):
            self.quiz = choices_html(elem_id="quiz")
        with switch.panel(GAME):
            FoolTheModel(self.app, switch, self.library, self.book, self.lesson)
        outputs = [self.sheet, self.quiz, self.drawn]
        self.app.load(self.arrive, [self.sheet, self.key], [*outputs, self.timer], js=WITH_KEY, **LATEST, **INSTANT)
        # Outside the queue, so that thirty phones take none of its room and never wait in it.
        clicked = self.quiz.click(self.click, self.sheet, outputs, api_name="quiz", queue=False, **LATEST, **INSTANT)
        clicked.then(**revealing("#quiz [data-news]"))
        polls = [tab.select, self.timer.tick]
        gr.on(polls, self.poll, [self.sheet, self.drawn], outputs[1:], show_progress="hidden", queue=False, **INSTANT)

    def role(self, sheet: Sheet) -> Role:
        """A key holds until the app stops."""
        if not self.lesson:
            return "alone"
        return "teacher" if self.lesson.is_teacher(sheet.key) else "locked out" if sheet.key else "pupil"

    def turn(self, sheet: Sheet) -> Turn:
        if self.lesson:
            return self.lesson.turn(sheet.voter)
        cards = self.book.quiz
        # The made-up cards give way to the real ones once those are fetched.
        place = sheet.place if any(card.id in sheet.guesses for card in cards) else 0
        return Turn(cards, place, place < len(cards) and cards[place].id in sheet.guesses, sheet.guesses)

    def arrive(self, stored: Stored, key: str | None) -> Updates:
        sheet = Sheet.read(stored)
        sheet.key = (key or sheet.key)[:64]
        return self.draw(sheet) | {self.sheet: sheet.model_dump(), self.timer: gr.update(active=bool(self.lesson))}

    def click(self, stored: Stored, clicked: gr.EventData) -> Updates:
        sheet, (action, _, card) = Sheet.read(stored), str(clicked.choice).partition(" ")
        if not self.lesson:
            self.play_alone(sheet, action, card)
        elif action == "join":
            sheet.key = ""
        elif action in GUESSES:
            self.lesson.vote(sheet.voter, card, GUESSES[action])
        else:
            with as_toast():
                self.lesson.lead(sheet.key, action, card)
        return self.draw(sheet) | {self.sheet: sheet.model_dump()}

    def play_alone(self, sheet: Sheet, action: str, card: str) -> None:
        turn = self.turn(sheet)
        sheet.place = turn.place
        if action == "restart":
            sheet.place, sheet.guesses = 0, {}
        elif turn.card and turn.card.id == card:
            if action in GUESSES:
                sheet.guesses.setdefault(card, GUESSES[action])
            elif turn.revealed:
                sheet.place = turn.place + 1 if action == "next" else len(turn.cards)

    def poll(self, stored: Stored, drawn: str) -> Any:
        updates = self.draw(Sheet.read(stored))
        return gr.skip() if updates[self.drawn] == drawn else updates

    def draw(self, sheet: Sheet) -> Updates:
        turn = self.turn(sheet)
        page = views.render(
            "quiz",
            turn=turn,
            role=self.role(sheet),
            codes={address: qr_code(address) for address in (self.lesson.addresses if self.lesson else [])},
            guesses=list(GUESSES.values()),
            answer=stored_answer(turn.card) if turn.card and turn.revealed else None,
        )
        return {self.quiz: page, self.drawn: str(hash(page))}


@cache
def qr_code(address: str) -> str:
    return segno.make_qr(address).svg_data_uri(light="white", omitsize=True)
