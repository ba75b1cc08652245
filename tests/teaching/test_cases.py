from collections import defaultdict

import numpy as np
import pytest
import regex

from postlens import Detector, PostlensError, analyse_many
from postlens.checks import Context, fit_score
from postlens.checks.fit import FitCheck
from postlens.detectors.checkpoint import Checkpoint, shipped_names
from postlens.detectors.prediction import IN_TRAINING
from postlens.explain.methods.fast import seam_scores
from postlens.explain.subject import Subject
from postlens.photos.index import seen_before, with_shipped
from postlens.teaching.cases import Casebook, answered_by, shipped, stored_answer
from tests.made_up import picture


@pytest.fixture(scope="module")
def book(real_set):
    return Casebook(real_set("mediaeval2016"))


@pytest.fixture(scope="module")
def default():
    return Detector.from_pretrained()


def test_each_made_up_lesson_still_fits_the_result(default):
    cases = {case.id: default.predict(case.post, look_up=False) for case in Casebook().made_up}
    assert {id: each.verdict for id, each in cases.items()} == {
        each["id"]: each["verdict"] for each in shipped("made-up")
    }
    assert default.checkpoint.config.unsure.mismatched(cases["mismatch"].signals)
    assert cases["recompressed"].p_fake == pytest.approx(cases["match"].p_fake, abs=0.1)


def texts_but_fit(analysis):
    return {finding.text for finding in analysis.findings if finding.check != "fit"}


def test_the_stored_fit_findings_have_todays_scores_and_thresholds(book, real_fit, default):
    """All were measured against today's thresholds. Scoring them all again would double the slowest test."""
    cases = book.papers + book.deck + book.examples
    stored = [next(each for each in stored_answer(case).analysis.findings if each.check == "fit") for case in cases]
    thresholds = {float(number) for each in stored for number in regex.findall(r"under (0\.\d+)", str(each.evidence))}
    assert set() < thresholds <= set(fit_score.fit_settings().thresholds.values())
    contexts = [Context(case.post, (), (), default.cache) for case in cases[::8]]
    assert [each.status for each in FitCheck().findings(contexts)] == [each.status for each in stored[::8]]


def test_every_stored_answer_and_heatmap_is_todays(book):
    answered = defaultdict(list)
    for case in book.papers + book.deck + book.examples:
        for name in answered_by(case):
            answered[name].append(case)
    assert len(answered) == 2
    for name, cases in answered.items():
        detector = Detector.from_pretrained(name)
        for case, analysis in zip(cases, analyse_many([case.post for case in cases], detector), strict=True):
            fresh = analysis.prediction
            stored, subject = stored_answer(case, name), Subject(detector, case.post)
            assert texts_but_fit(analysis) == texts_but_fit(stored.analysis)
            assert (fresh.verdict, fresh.notes) == (stored.prediction.verdict, stored.prediction.notes)
            assert fresh.p_fake == pytest.approx(stored.prediction.p_fake, abs=1e-3)
            assert np.allclose(subject.region_scores(seam_scores(subject)), stored.regions, atol=2e-3)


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


def test_a_teachers_table_adds_cases_and_a_faulty_one_names_its_line(tmp_path):
    picture(0).save(tmp_path / "a.jpg")
    (tmp_path / "cases.csv").write_text("ID;Text;Image;Lesson\nflood;Water!;a.jpg;Look closely\n", encoding="utf-8")
    assert Casebook(own=tmp_path / "cases.csv").find("own-flood").lesson == "Look closely"
    (tmp_path / "cases.csv").write_text("text,image\nWater!,\n", encoding="utf-8")
    with pytest.raises(PostlensError, match=r"Line 2 .* needs both"):
        Casebook(own=tmp_path / "cases.csv")
