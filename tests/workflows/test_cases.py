import numpy as np
import pytest

from postlens import Detector, Label, PostlensError
from postlens.data import read_dataset
from postlens.detectors.checkpoint import DEFAULT, Checkpoint, shipped_names
from postlens.detectors.prediction import IN_TRAINING
from postlens.explain.attribution import region_scores
from postlens.explain.subject import Subject
from postlens.provenance.index import seen_before, with_shipped
from postlens.workflows.browse import Browser
from postlens.workflows.cases import Casebook, shipped, stored_answer
from postlens.workflows.library import Library
from postlens.workflows.quiz import Guess, Lesson
from tests.made_up import picture

SURE_FAKE, UNSURE_REAL = Guess(Label.FAKE, True), Guess(Label.REAL, False)


@pytest.fixture(scope="module")
def book(real_data):
    return Casebook(read_dataset(real_data / "mediaeval2016"))


@pytest.fixture(scope="module")
def default():
    return Detector.from_pretrained()


def test_each_made_up_lesson_still_fits_the_result(default):
    cases = {case.id: default.predict(case.post) for case in Casebook().made_up}
    assert {id: each.verdict for id, each in cases.items()} == {
        each["id"]: each["verdict"] for each in shipped("made-up")
    }
    assert default.checkpoint.config.unsure.mismatched(cases["mismatch"].signals)
    assert cases["recompressed"].p_fake == pytest.approx(cases["match"].p_fake, abs=0.1)


def test_the_stored_answers_are_todays(book, default):
    for case in book.papers + book.deck + book.examples:
        stored, fresh = stored_answer(case), default.predict(case.post)
        assert (fresh.verdict, fresh.notes) == (stored.prediction.verdict, stored.prediction.notes)
        assert fresh.p_fake == pytest.approx(stored.prediction.p_fake, abs=1e-3)
    assert np.allclose(region_scores(Subject(default, case.post)), stored.regions, atol=2e-3)


def test_the_papers_cases_fit_their_lessons(book):
    cedar, liberty, children = (stored_answer(case).prediction for case in book.papers)
    assert [IN_TRAINING in each.notes for each in (cedar, liberty, children)] == [False, True, False]
    assert cedar.signals["deviation"] < 1
    assert children.seen_before


def test_the_deck_mixes_labels_and_no_checkpoint_trained_on_a_copy_of_its_photos(book):
    assert [card.label for card in book.deck].count("fake") == len(book.deck) / 2 >= 10
    files = {match["sha256"] for card in book.deck for match in seen_before(card.post.photo, with_shipped())}
    assert len(files) >= len(book.deck)
    assert not any(files & Checkpoint.open(name).training_files for name in shipped_names())


def test_browsing_filters_by_event_outcome_and_disagreement(book):
    browser = Browser(Library.with_shipped(), book.given)
    every, right, wrong = (browser.posts(DEFAULT, "", "eclipse", shown) for shown in ("all", "right", "wrong"))
    assert len(every) == len(right) + len(wrong) > 0
    assert all((each.p_fake[DEFAULT] >= 0.5) != (each.example.label == "fake") for each in wrong)
    disputed = browser.posts(DEFAULT, "bsean-twitter", "", "disagree")
    assert disputed
    assert all(min(each.p_fake.values()) < 0.5 <= max(each.p_fake.values()) for each in disputed)


def test_a_teachers_table_adds_cases_and_a_faulty_one_names_its_line(tmp_path):
    picture(0).save(tmp_path / "a.jpg")
    (tmp_path / "cases.csv").write_text("ID;Text;Image;Lesson\nflood;Water!;a.jpg;Look closely\n", encoding="utf-8")
    assert Casebook(own=tmp_path / "cases.csv").find("own-flood").lesson == "Look closely"
    (tmp_path / "cases.csv").write_text("text,image\nWater!,\n", encoding="utf-8")
    with pytest.raises(PostlensError, match=r"Line 2 .* needs both"):
        Casebook(own=tmp_path / "cases.csv")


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
    assert (turn.place, turn.revealed, turn.votes) == (1, False, {first: {SURE_FAKE: 1, UNSURE_REAL: 1}})
    assert str(turn.records()[0]) == "right on 0 of 1; sure once, right 0"
    assert turn.records(whole_class=True)[0] == (2, 1, 1, 0)
