import pytest

from postlens import Label, PostlensError
from postlens.app.cases.casebook import Casebook
from postlens.app.classroom.quiz import Guess, Lesson

SURE_FAKE, UNSURE_REAL = Guess(Label.FAKE, True), Guess(Label.REAL, False)


def test_only_the_teacher_leads_and_a_vote_counts_once_and_only_before_the_reveal():
    cards = Casebook().examples
    lesson, (first, second) = Lesson(lambda: cards), (card.id for card in cards[:2])
    for voter, card, guess in (
        ("a", first, SURE_FAKE),
        ("a", first, UNSURE_REAL),
        ("b", first, SURE_FAKE),
        ("c", second, SURE_FAKE),
    ):
        lesson.vote(voter, card, guess)
    with pytest.raises(PostlensError, match="Only the teacher"):
        lesson.lead("", "reveal", first)
    lesson.lead(lesson.key, "reveal", first)
    lesson.vote("b", first, UNSURE_REAL)
    for _ in "double", "click":
        lesson.lead(lesson.key, "next", first)
    turn = lesson.turn("b")
    assert (turn.card_index, turn.revealed, turn.votes) == (1, False, {first: {SURE_FAKE: 1, UNSURE_REAL: 1}})
    assert str(turn.records()[0]) == "right on 0 of 1; sure once, right 0"
    assert turn.records(whole_class=True)[0] == (2, 1, 1, 0)


def test_a_skipped_posts_votes_count_for_nobody():
    cards = Casebook().examples
    lesson = Lesson(lambda: cards)
    lesson.vote("a", cards[0].id, SURE_FAKE)
    lesson.lead(lesson.key, "next", cards[0].id)
    turn = lesson.turn("a")
    assert [record.posts for record in (*turn.records(), *turn.records(whole_class=True))] == [0] * 4
