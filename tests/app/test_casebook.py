import shutil

import numpy as np
import pytest
import regex

from postlens import Detector, Lookups, PostlensError, analyse_many
from postlens.app.cases.casebook import Casebook, answered_by, fetched_folder, shipped, stored_answer
from postlens.detectors.checkpoint import DEFAULT, Checkpoint, shipped_names
from postlens.detectors.prediction import IN_TRAINING
from postlens.explain.attribution import AttributionTarget
from postlens.explain.explanation import explain
from postlens.explain.methods.fast import fast_heatmap
from postlens.photos.index import open_indexes, seen_before
from postlens.render.plots.heatmaps import is_faint
from tests.made_up import picture
from tests.mediaeval_mirror import mirror_of


@pytest.fixture(scope="module")
def book(real_set):
    return Casebook(real_set("mediaeval2016"))


@pytest.fixture(scope="module")
def default():
    return Detector.from_pretrained()


@pytest.fixture
def mirror(real_data, tmp_path, monkeypatch):
    monkeypatch.setenv("POSTLENS_CACHE", str(tmp_path))
    with mirror_of(real_data / "mediaeval2016") as mirror:
        yield mirror


def test_the_real_cases_take_eight_requests_and_are_not_taken_for_the_whole_set(mirror, book):
    fetched = Casebook(mirror=mirror.url)
    assert fetched.browsable is None
    for _ in range(2):
        fetched.fetch()
    assert len(mirror.asked) == 8
    assert [case.digest for case in fetched.papers + fetched.deck] == [case.digest for case in book.papers + book.deck]
    assert fetched.browsable.missing_photos == 491


def test_a_folder_that_was_fetched_whole_is_browsed_whole_and_asks_nothing(mirror, real_data, book):
    shutil.copytree(real_data / "mediaeval2016", fetched_folder())
    fetched = Casebook(mirror=mirror.url)
    fetched.fetch()
    dataset, missing_photos = fetched.browsable
    assert (len(dataset.examples), missing_photos, mirror.asked) == (len(book.given.examples), 0, [])


def test_publishers_that_lack_the_posts_get_a_sentence(elsewhere, tmp_path, monkeypatch):
    monkeypatch.setenv("POSTLENS_CACHE", str(tmp_path))
    with pytest.raises(PostlensError, match="lack 2 of its files"):
        Casebook(mirror=elsewhere.url).fetch()


def test_each_made_up_lesson_still_fits_the_result(default):
    cases = {case.id: default.predict(case.post) for case in Casebook().made_up}
    assert {id: each.verdict for id, each in cases.items()} == {
        each["id"]: each["verdict"] for each in shipped("made-up")
    }
    assert default.checkpoint.config.unsure.mismatched(cases["mismatch"].signals)
    assert cases["recompressed"].p_fake == pytest.approx(cases["match"].p_fake, abs=0.1)


def test_the_made_up_lessons_say_rightly_which_checks_warn(default, real_fit):
    cases = Casebook().made_up
    analyses = analyse_many([case.post for case in cases], default, look_up=False)
    warned = {
        case.id: [each.check for each in analysis.findings if each.status == "warning"]
        for case, analysis in zip(cases, analyses, strict=True)
    }
    assert warned == {each["id"]: each.get("warnings", []) for each in shipped("made-up")}


def test_every_stored_answer_is_of_todays_post(book):
    for case in book.papers + book.deck + book.examples + book.made_up:
        assert {stored_answer(case, name).stored["digest"] for name in answered_by(case)} == {case.digest}


@pytest.mark.parametrize("name", [DEFAULT, "bsean-twitter"])
def test_the_stored_answers_and_heatmaps_are_those_of_todays_code(book, real_fit, name):
    """They are all written in one go, so other weights, thresholds or code show in any few of them."""
    cases = [case for case in book.papers + book.deck + book.examples if name in answered_by(case)][::7]
    detector = Detector(Checkpoint.open(name))
    scale = explain(detector, cases[0].post).colour_scale
    for case, fresh in zip(
        cases, analyse_many([case.post for case in cases], detector, Lookups(open_indexes())), strict=True
    ):
        stored, target = stored_answer(case, name), AttributionTarget(detector, case.post)
        assert [each.text for each in fresh.findings] == [each.text for each in stored.analysis.findings]
        assert thresholds_in(fresh) == thresholds_in(stored.analysis)
        assert (fresh.prediction.verdict, fresh.prediction.notes) == (
            stored.prediction.verdict,
            stored.prediction.notes,
        )
        assert fresh.prediction.p_fake == pytest.approx(stored.prediction.p_fake, abs=1e-3)
        assert np.allclose(scale * fast_heatmap(target), stored.regions, atol=2e-3)


def thresholds_in(analysis):
    return regex.findall(r"under 0\.\d+", str(analysis.findings))


def test_the_papers_cases_fit_their_lessons(book):
    cedar, liberty, children = (stored_answer(case).prediction for case in book.papers)
    assert [IN_TRAINING in each.notes for each in (cedar, liberty, children)] == [False, True, False]
    assert cedar.signals["deviation"] < 1
    assert stored_answer(book.papers[2]).analysis.seen_before


def test_the_deck_mixes_labels_and_no_checkpoint_trained_on_a_copy_of_its_photos(book):
    assert [card.label for card in book.deck].count("fake") == len(book.deck) / 2 >= 10
    files = {match["sha256"] for card in book.deck for match in seen_before(card.post.photo, open_indexes())}
    assert len(files) >= len(book.deck)
    assert not any(files & Checkpoint.open(name).training_files for name in shipped_names())


def test_no_case_shares_a_photo_with_the_deck_and_its_texts_suit_a_class(book):
    def photos(cases):
        return {match["sha256"] for case in cases for match in stored_answer(case).stored["matches"]}

    assert photos(book.papers)
    assert not photos(book.papers + book.made_up) & photos(book.deck)
    assert not regex.findall(r"(?i)porn|sex|fuck|shit|wtf", " ".join(card.post.text for card in book.deck))


def test_a_teachers_table_adds_cases_and_a_faulty_one_names_its_line(tmp_path):
    picture(0).save(tmp_path / "a.jpg")
    (tmp_path / "cases.csv").write_text("ID;Text;Image;Lesson\nflood;Water!;a.jpg;Look closely\n", encoding="utf-8")
    assert Casebook(own=tmp_path / "cases.csv").find("own-flood").lesson == "Look closely"
    (tmp_path / "cases.csv").write_text("text,image\nWater!,\n", encoding="utf-8")
    with pytest.raises(PostlensError, match=r"Line 2 .* needs both"):
        Casebook(own=tmp_path / "cases.csv")


def test_the_stored_answers_hold_no_sentence_of_ours_so_a_rewording_needs_no_data():
    case = Casebook().examples[0]
    answer = stored_answer(case)
    sentences = [finding.text for finding in answer.analysis.findings] + answer.prediction.remarks
    assert len(sentences) >= 7
    assert not any(sentence in str(answer.stored) for sentence in sentences)


def test_what_the_papers_cases_say_of_our_models_holds_with_nothing_fetched(monkeypatch, tmp_path):
    monkeypatch.setattr("postlens.app.cases.casebook.fetched_folder", lambda: tmp_path)
    cases = Casebook().papers_or_stand_ins
    bsean, plus = ([stored_answer(case, name) for case in cases] for name in ("bsean-twitter", "bsean-plus"))
    assert [case.is_stand_in for case in cases] == [True] * 3
    assert [answer.prediction.output[:4] for answer in bsean] == ["fake"] * 3
    assert [answer.prediction.verdict for answer in plus] == ["unsure"] * 3
    assert [is_faint(answer.regions) for answer in bsean] == [False, False, True]
    assert [is_faint(answer.regions, finds_signs=True) for answer in plus] == [False, False, True]
    assert all(IN_TRAINING in answers[1].prediction.notes for answers in (bsean, plus))
