"""The quiz's logic: a player's guesses, their scores, and a lesson in which a teacher leads a class through it."""

import secrets
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from postlens.app.cases.casebook import Case, Casebook, stored_answer
from postlens.checks.date_words import typed_date
from postlens.detectors.prediction import Prediction, Verdict
from postlens.errors import PostlensError
from postlens.post import Label, Post

MAX_VOTERS = 1000


class Guess(NamedTuple):
    label: Label
    sure: bool


class Record(NamedTuple):
    posts: int
    right: int
    sure: int
    sure_and_right: int

    def __str__(self) -> str:
        times = "once" if self.sure == 1 else f"{self.sure} times"
        sure = f"sure {times}, right {self.sure_and_right}" if self.sure else "never sure"
        return f"right on {self.right} of {self.posts}; {sure}"


class Turn(NamedTuple):
    """The state of the quiz as one player sees it. Past the last card, the quiz is over."""

    cards: Sequence[Case]
    card_index: int
    revealed: bool
    guesses: Mapping[str, Guess]  # this player's guesses, by card id
    votes: Mapping[str, Counter[Guess]] = {}  # the whole class's guesses, by card id

    @property
    def card(self) -> Case | None:
        return self.cards[self.card_index] if self.card_index < len(self.cards) else None

    def records(self, whole_class: bool = False) -> tuple[Record, Record]:
        """Two records on the same cards: the player's (or the whole class's), and the model's."""
        if whole_class:
            played = [(card, guess) for card in self.cards for guess in self.votes.get(card.id, Counter()).elements()]
        else:
            played = [(card, self.guesses[card.id]) for card in self.cards if card.id in self.guesses]
        cards = {card.id: card for card, _ in played}.values()
        return record(played), record((card, guess_of(stored_answer(card).prediction)) for card in cards)


def guess_of(prediction: Prediction) -> Guess:
    """The model is sure when it gives a verdict, and otherwise guesses the side to which it leans."""
    return Guess(Label.FAKE if (prediction.p_fake or 0) >= 0.5 else Label.REAL, prediction.verdict != Verdict.UNSURE)


def record(played: Iterable[tuple[Case, Guess]]) -> Record:
    outcomes = Counter((guess.label == card.label, guess.sure) for card, guess in played)
    right, sure = outcomes[True, True] + outcomes[True, False], outcomes[True, True] + outcomes[False, True]
    return Record(outcomes.total(), right, sure, outcomes[True, True])


def flips(before: Prediction, after: Prediction) -> bool:
    return {before.verdict, after.verdict} == {Verdict.FAKE, Verdict.REAL}


class Lesson:
    """A teacher-led quiz. Pupils are identified by a random id that their browser keeps, and the teacher by `key`."""

    _index: int
    _revealed: bool

    def __init__(self, cards: Callable[[], Sequence[Case]]) -> None:
        self.key = secrets.token_urlsafe(12)
        self.addresses: list[str] = []  # where pupils join, once the app listens
        self._deal, self._lock = cards, threading.Lock()
        self._start()

    def is_teacher(self, key: str) -> bool:
        return secrets.compare_digest(key.encode(errors="replace"), self.key.encode())

    def turn(self, voter: str) -> Turn:
        with self._lock:
            guesses = {card: votes[voter] for card, votes in self._votes.items() if voter in votes}
            tallies = {card: Counter(votes.values()) for card, votes in self._votes.items()}
            return Turn(self._cards, self._index, self._revealed, guesses, tallies)

    def gives_away(self, post: Post) -> bool:
        """Whether the post, or its photo, is on a card whose answer the class has not seen yet."""
        with self._lock:
            upcoming = self._cards[self._index + self._revealed :]
        # A real photo gives its card away under any text. Each made-up photo has both true and false texts.
        return any(card.is_of(post) or (not card.made_up and card.post.image == post.image) for card in upcoming)

    def vote(self, voter: str, card: str, guess: Guess) -> None:
        """Record a vote, which can be changed until the answer is revealed. Only votes on the current card count."""
        with self._lock:
            if self._is_current(card) and not self._revealed and len(self._votes[card].keys() - {voter}) < MAX_VOTERS:
                self._votes[card][voter] = guess

    def lead(self, key: str, action: str, card: str) -> None:
        """Apply a teacher's action. `card` is the card that the teacher saw, so that a double click skips none."""
        if not self.is_teacher(key):
            raise PostlensError("Only the teacher can do that.")
        with self._lock:
            if action == "restart":
                self._start()
            elif self._is_current(card) and action == "reveal":
                self._revealed = True
            elif self._is_current(card) and action in ("next", "finish"):
                if not self._revealed:
                    self._votes.pop(card, None)  # A post that is skipped counts for nobody.
                self._index, self._revealed = self._index + 1 if action == "next" else len(self._cards), False

    def _is_current(self, card: str) -> bool:
        return self._index < len(self._cards) and self._cards[self._index].id == card

    def _start(self) -> None:
        self._cards, self._index, self._revealed = self._deal(), 0, False
        self._votes: dict[str, dict[str, Guess]] = defaultdict(dict)


def without_spoilers(cases: Iterable[Case], lesson: Lesson | None) -> list[Case]:
    return [case for case in cases if not (lesson and lesson.gives_away(case.post))]


def case_of(book: Casebook, lesson: Lesson | None, post: Post) -> Case | None:
    """The case with this post's text, image and date, however the post was entered. Quiz spoilers are left out."""
    same = (case for case in book if case.is_of(post) and (typed_date(case.post.date) or "") == (post.date or ""))
    return next(iter(without_spoilers(same, lesson)), None)
