from dataclasses import replace

import pytest

from postlens import Label, Post, PostlensError
from postlens.app.cases.casebook import Casebook, stored_answer
from postlens.app.classroom.game import feedback
from postlens.app.classroom.quiz import Guess, Lesson, case_of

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


def test_a_teacher_finishes_from_an_unrevealed_post_and_an_unknown_action_does_nothing():
    cards = Casebook().examples
    lesson = Lesson(lambda: cards)
    lesson.vote("a", cards[0].id, SURE_FAKE)
    lesson.lead(lesson.key, "something else", cards[0].id)
    assert (lesson.turn("a").card, lesson.turn("a").guesses) == (cards[0], {cards[0].id: SURE_FAKE})
    lesson.lead(lesson.key, "finish", cards[0].id)
    assert (lesson.turn("a").card, lesson.turn("a").guesses) == (None, {})


def test_a_real_cards_photo_gives_it_away_under_any_text_until_its_answer_is_shown():
    made_up = Casebook().examples[0]
    same_photo = Post("Another text", made_up.post.photo)
    assert not Lesson(lambda: [made_up]).gives_away(same_photo)
    lesson = Lesson(lambda: [replace(made_up, made_up=False)])
    assert lesson.gives_away(same_photo)
    lesson.lead(lesson.key, "reveal", made_up.id)
    assert not lesson.gives_away(same_photo)


def test_a_flip_fools_the_model_only_if_the_post_is_the_opposite_of_its_verdict():
    real, fake, unsure = (stored_answer(Casebook().find(id)).prediction for id in ("match", "mismatch", "satire"))
    assert "only if your post is true" in feedback(real, fake)
    assert "only if your post is false" in feedback(fake, real)
    assert all("Not flipped" in feedback(real, after) for after in (real, unsure))


def test_two_cases_that_differ_only_by_date_are_told_apart():
    book = Casebook()
    first = book.made_up[0]
    book.own = [replace(first, id=day, post=replace(first.post, date=day)) for day in ("1 May 2015", "2026-05-01")]
    found = [case_of(book, None, replace(first.post, date=day)).id for day in ("2026-05-01", "2015-05-01", None)]
    assert found == ["2026-05-01", "1 May 2015", first.id]
