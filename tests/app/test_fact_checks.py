from playwright.sync_api import expect

from postlens import Lookups
from postlens.app.library import Library
from postlens.checks.fact_checks.archive import open_archives
from postlens.detectors.checkpoint import Checkpoint
from tests.fact_checks import SHARK, SHARK_POST, feed_of
from tests.pages import HOSTILE, submit


def fresh_library(checkpoints, folder, monkeypatch):
    monkeypatch.setenv("POSTLENS_CACHE", str(folder))
    return Library([Checkpoint.open(checkpoints["bsean"])], Lookups(archives=open_archives()))


def test_one_click_gets_the_fact_checks_after_a_failure_too_and_their_text_stays_text(
    page, serve, feed, tiny_checkpoints, tmp_path, monkeypatch
):
    hostile = SHARK._replace(verdict=HOSTILE, publisher="<b>Bold</b>", url="javascript:alert(1)")
    feed.content, feed.status = feed_of([SHARK, hostile]), 503
    page.goto(serve(fresh_library(tiny_checkpoints, tmp_path, monkeypatch)))
    submit(page, SHARK_POST)
    expect(page.locator("[data-check=fact_check]")).to_contain_text("no archive of fact checks here yet")
    assert feed.answers == []

    page.locator(".pl-quiet > summary").click()
    (button := page.locator("[data-check=fact_check]").get_by_role("button", name="Get the fact checks")).click()
    expect(page.locator("#fact-checks")).to_contain_text("it answered 503")
    feed.status = None
    button.dblclick()
    expect(page.locator("#fact-checks")).to_contain_text("2 fact checks are ready")
    expect(button).to_be_hidden()
    assert feed.answers == [503, 200]

    page.locator("#analyse").click()
    expect(page.locator("[data-match]").filter(has_text="<b>Bold</b>")).to_contain_text(HOSTILE)
    expect(button).to_have_count(0)
    expect(page.locator("[data-match] a")).to_have_attribute("href", SHARK.url)
    expect(page.locator("[data-match]").filter(has=page.locator("a"))).to_contain_text("(checks.example)")
    expect(page.locator("[data-check=fact_check]")).to_contain_text("may not be a fact-checker")
    expect(page.locator("footer.pl")).to_contain_text("Data Commons")


def test_a_space_gets_them_by_itself(page, serve, feed, tiny_checkpoints, tmp_path, monkeypatch):
    page.goto(serve(library := fresh_library(tiny_checkpoints, tmp_path, monkeypatch), fetch_fact_checks=True))
    expect(page.locator("#analyse")).to_be_visible()
    assert any(library.lookups.archives[0].is_whole or page.wait_for_timeout(100) for _ in range(3000))
    submit(page, SHARK_POST)
    expect(page.locator("[data-match]")).to_contain_text(SHARK.claim)
    assert len(library.lookups.archives[0]) == 4
