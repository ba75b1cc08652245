from postlens.detectors.checkpoint import DEFAULT
from postlens.detectors.library import Library, offered_checkpoints
from postlens.teaching.browsing import Browser


def test_browsing_filters_by_event_outcome_and_disagreement(real_set):
    browser = Browser(Library(offered_checkpoints()), real_set("mediaeval2016"))
    every, right, wrong = (browser.posts(DEFAULT, "", "eclipse", shown) for shown in ("all", "right", "wrong"))
    assert len(every) == len(right) + len(wrong) > 0
    assert all((each.p_fake[DEFAULT] >= 0.5) != (each.example.label == "fake") for each in wrong)
    disputed = browser.posts(DEFAULT, "bsean-twitter", "", "disagree")
    assert disputed
    assert all(min(each.p_fake.values()) < 0.5 <= max(each.p_fake.values()) for each in disputed)
