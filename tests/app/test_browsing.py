from postlens.app.cases.browse import Browser
from postlens.app.library import Library, offered_checkpoints
from postlens.detectors.checkpoint import DEFAULT


def test_browsing_filters_by_event_outcome_and_disagreement(real_set):
    browser = Browser(Library(offered_checkpoints()), real_set("mediaeval2016"))
    every, right, wrong = (browser.posts(DEFAULT, "", "eclipse", shown).posts for shown in ("all", "right", "wrong"))
    assert len(every) == len(right) + len(wrong) > 0
    assert all((each.scores[DEFAULT].p_fake >= 0.5) != (each.example.label == "fake") for each in wrong)
    disputed = browser.posts(DEFAULT, "bsean-twitter", "", "disagree").posts
    assert disputed
    assert all({score.leans_fake for score in each.scores.values()} == {True, False} for each in disputed)
    trained_on = browser.posts(DEFAULT, "", "sandy", "wrong")
    assert (trained_on.posts, trained_on.scored, trained_on.total > 1000) == ([], 0, True)
