import csv
import json

from tests.fact_checks import CHECKS, SHARK, SHARK_POST, feed_of


def test_a_built_archive_adds_its_matches_to_every_form_of_answer(postlens, tiny, tmp_path):
    (tmp_path / "feed.json").write_bytes(feed_of(CHECKS))
    (tmp_path / "ours.csv").write_text("claim\nThe moon is hollow\n", encoding="utf-8")
    build = "factchecks", "build", "--out", tmp_path / "archive", tmp_path / "feed.json"
    assert "cannot be read" in postlens(*build, tmp_path / "gone.csv").status
    assert not (tmp_path / "archive").exists()
    assert "4, of which 4 new" in postlens(*build).out
    assert "5, of which 1 new" in postlens(*build, tmp_path / "ours.csv").out

    asked = "predict", *tiny, "--text", SHARK_POST, "--factchecks", tmp_path / "archive"
    printed = json.loads(postlens(*asked, "--json").out)
    assert printed["summary"].endswith(f"unchecked, but a fact-checker has examined a similar claim: “{SHARK.claim}”")
    assert (printed["verdict"], printed["findings"][0]["matches"]) == ("unsure", [SHARK._asdict()])
    line = f"“{SHARK.claim}”, rated “False” (Example Checks, 2025-03-04, {SHARK.url})"
    assert line in postlens(*asked).out
    postlens(*asked, "--out", tmp_path / "results.csv")
    with (tmp_path / "results.csv").open(encoding="utf-8-sig") as file:
        assert line in next(csv.DictReader(file))["findings"]


def test_the_feed_is_fetched_only_when_asked_and_then_every_command_uses_it(
    postlens, tiny, feed, tmp_path, monkeypatch
):
    monkeypatch.setenv("POSTLENS_CACHE", str(tmp_path))
    assert "no archive of fact checks here yet" in postlens("predict", *tiny, "--text", SHARK_POST).out
    assert feed.answers == []
    assert "4, of which 4 new" in postlens("factchecks", "fetch").out
    assert SHARK.url in postlens("predict", *tiny, "--text", SHARK_POST).out
