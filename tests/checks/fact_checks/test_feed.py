import pytest
from filelock import FileLock

from postlens import PostlensError
from postlens.checks.fact_checks.archive import Archive
from postlens.checks.fact_checks.sources import fetch_feed
from tests.fact_checks import CHECKS, feed_of


def test_a_rerun_adds_only_what_is_new_and_downloads_nothing_if_nothing_is(feed, tmp_path):
    feed.content, steps = feed_of(CHECKS[1:]), []
    assert fetch_feed(tmp_path, report=lambda *step: steps.append(step)) == 3
    assert ("Downloading the fact checks", 1) in steps
    assert fetch_feed(tmp_path) == 0
    feed.content = feed_of(CHECKS)
    assert fetch_feed(tmp_path) == 1
    assert (feed.answers, len(Archive.open(tmp_path))) == ([200, 304, 200], 4)
    assert not list(tmp_path.glob("feed*"))


def test_a_build_that_was_broken_off_resumes_without_a_download(feed, tmp_path):
    def stop(step, done):
        if step.startswith("Adding"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fetch_feed(tmp_path, report=stop)
    assert (fetch_feed(tmp_path), feed.answers) == (4, [200])


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"status": 503}, "answered 503"),
        ({"cut_at": 99}, "no whole answer"),
        ({"content": b"<html>"}, "not a whole feed"),
    ],
)
@pytest.mark.slow
def test_a_failed_fetch_says_why_loses_nothing_and_the_next_one_works(feed, tmp_path, fault, cause):
    feed.content = feed_of(CHECKS[:1])
    fetch_feed(tmp_path)
    vars(feed).update({"content": feed_of(CHECKS)} | fault)
    with pytest.raises(PostlensError, match=cause):
        fetch_feed(tmp_path)
    assert Archive.open(tmp_path).is_whole
    vars(feed).update(content=feed_of(CHECKS), status=None, cut_at=None)
    assert fetch_feed(tmp_path) == 3


def test_a_busy_feed_is_asked_again(feed, tmp_path, monkeypatch):
    feed.status = 429
    monkeypatch.setattr("postlens.data.fetch.sleep", lambda _: setattr(feed, "status", None))
    assert (fetch_feed(tmp_path), feed.answers) == (4, [429, 200])


def test_two_fetches_do_not_run_at_once(feed, tmp_path):
    Archive.create(tmp_path)
    with FileLock(tmp_path / "fetch.lock"), pytest.raises(PostlensError, match="being fetched already"):
        fetch_feed(tmp_path)


def test_what_the_feed_withdraws_goes_and_what_the_user_added_stays(feed, tmp_path):
    fetch_feed(tmp_path)
    (archive := Archive.open(tmp_path)).add(CHECKS[:1], source="mine")
    feed.content = feed_of(CHECKS[2:])
    fetch_feed(tmp_path)
    assert [archive.get(place) for place in range(4)] == [CHECKS[0], None, *CHECKS[2:]]
