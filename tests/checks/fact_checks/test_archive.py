import sqlite3
from contextlib import closing

import pytest

from postlens import PostlensError
from postlens.checks.fact_checks import archive as archives
from postlens.checks.fact_checks import models
from postlens.checks.fact_checks.archive import FILE, Archive, FactCheck
from postlens.checks.fact_checks.matching import matches
from tests.fact_checks import BRIDGE, CHECKS, GARLIC, SHARK, SHARK_POST


def test_a_build_that_breaks_off_is_searchable_and_resumes_with_what_is_missing(tmp_path, monkeypatch):
    def stop_half_way(done):
        if done >= 0.5:
            raise KeyboardInterrupt

    monkeypatch.setattr(archives, "INSERT_BATCH_SIZE", 1)
    archive = Archive.create(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        archive.add(CHECKS, stop_half_way)
    assert (len(archive), archive.is_whole) == (2, False)
    assert [each.check for each in matches([SHARK_POST], [archive])] == [SHARK]

    embedded, embed = [], models.embed
    monkeypatch.setattr(models, "embed", lambda texts: embedded.extend(texts) or embed(texts))
    assert Archive.create(tmp_path).add(CHECKS) == len(embedded) == 2
    assert ([archive.get(place) for place in range(4)], archive.is_whole) == (CHECKS, True)
    assert archive.vectors() == pytest.approx(embed([check.claim for check in CHECKS]), abs=1e-3)


def test_a_corrected_rating_replaces_the_old_one_and_another_publishers_is_added(tmp_path):
    archive = Archive.create(tmp_path)
    archive.add([SHARK, BRIDGE, SHARK])
    other = SHARK._replace(url="https://other.example/1", publisher="Other")
    assert archive.add([BRIDGE._replace(verdict="Outdated"), SHARK._replace(verdict=""), other]) == 1
    assert [archive.get(place).verdict for place in range(len(archive))] == ["False", "Outdated", "False"]


def test_a_check_that_comes_twice_keeps_its_rating_and_a_rebuilt_archive_is_searched_anew(tmp_path):
    archive = Archive.create(tmp_path)
    archive.add([BRIDGE, FactCheck(BRIDGE.claim, url=BRIDGE.url)])
    assert (archive.get(0), matches([SHARK_POST], [archive])) == (BRIDGE, [])
    (tmp_path / FILE).unlink()
    Archive.create(tmp_path).add([SHARK])
    assert archive.vectors() == pytest.approx(models.embed([SHARK.claim]), abs=1e-3)


def test_another_folder_a_damaged_archive_and_a_newer_one_are_refused(tmp_path):
    (tmp_path / "notes.txt").touch()
    with pytest.raises(PostlensError, match="never overwritten"):
        Archive.create(tmp_path)
    with pytest.raises(PostlensError, match="no archive of fact checks"):
        Archive.open(tmp_path)
    with closing(sqlite3.connect(tmp_path / FILE)) as database:
        database.execute("PRAGMA user_version = 9")
    with pytest.raises(PostlensError, match="newer Postlens"):
        Archive.open(tmp_path)
    (tmp_path / FILE).write_bytes(b"junk" * 999)
    with pytest.raises(PostlensError, match="delete it"):
        Archive.open(tmp_path)


def test_the_newest_rating_wins_in_either_order_and_under_another_address(tmp_path):
    newer = SHARK._replace(verdict="Satire", date="2025-04-01")
    archive = Archive.create(tmp_path)
    archive.add([newer, SHARK])
    archive.add([SHARK], source="an older file")
    assert (len(archive), archive.get(0)) == (1, newer)
    archive.add([newest := SHARK._replace(url=f"{SHARK.url}-2", verdict="Altered", date="2025-05-01")])
    assert [each.check for each in matches([SHARK_POST], [archive])] == [newest]


def test_a_source_replaces_its_own_rows_and_no_others(tmp_path):
    archive, unsigned = Archive.create(tmp_path), FactCheck(SHARK.claim, "False")
    archive.add([unsigned, BRIDGE, GARLIC], source="ours")
    archive.add([BRIDGE], source="theirs")
    assert [each.check for each in matches([SHARK_POST], [archive])] == [unsigned]
    archive.add([corrected := unsigned._replace(verdict="True")], source="ours")
    assert [archive.get(place) for place in range(4)] == [None, BRIDGE, None, corrected]
    assert [each.check for each in matches([SHARK_POST], [archive])] == [corrected]
    assert (len(archive), matches([GARLIC.claim], [archive]), archive.frequencies(["alho"])) == (2, [], {})


def test_a_search_in_several_parts_scores_every_row(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "SEARCH_BATCH_SIZE", 3)
    (archive := Archive.create(tmp_path)).add(CHECKS)
    vectors = models.embed([check.claim for check in CHECKS])
    assert archive.cosines(vectors[:2]) == pytest.approx(vectors[:2] @ vectors.T, abs=1e-3)
