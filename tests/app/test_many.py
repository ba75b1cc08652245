import csv
import os
import re
import threading
import time
import zipfile
from unittest.mock import patch

import pytest
from openpyxl import Workbook, load_workbook
from playwright.sync_api import expect

from postlens import Detector
from postlens.analysis import analyse_rows
from postlens.app.analyse.many import Batch, ManyPosts
from postlens.app.server.requests import KEEP_SECONDS, sweep
from postlens.detectors.prediction import Verdict
from tests.made_up import encoded, picture, write_table
from tests.pages import HOSTILE, downloaded, pick_model, shown_probability, submit, unfold, upload, upload_files


@pytest.fixture
def run(page, address, tmp_path):
    def run(rows):
        with zipfile.ZipFile(tmp_path / "images.zip", "w") as archive:
            archive.writestr("a.png", encoded(picture(0)))
        page.goto(address)
        pick_model(page, "tiny-bsean")
        unfold(page, "Many posts")
        upload_files(page, "many", table=write_table(tmp_path / "posts.csv", rows), images=tmp_path / "images.zip")
        page.get_by_role("button", name="Analyse them all").click()

    return run


def test_a_bad_row_costs_no_other_and_the_download_keeps_the_table_as_text_over_a_reload(page, run, tmp_path):
    picture(1).save(tmp_path / "outside.png")
    texts, images = ["=1+1 report", "地震", HOSTILE], ["a.png", str(tmp_path / "outside.png"), "a.png"]
    ids = ["007", "665290585243168768", "x"]
    rows = zip(ids, texts, images, strict=True)
    run([{"id": id, "text": text, "image": image, "verdict": id} for id, text, image in rows])
    expect(page.locator("#many-status")).to_contain_text("3 posts of 'posts.csv', with BSEAN · tiny-bsean. 1 got no")
    expect(page.locator("#many article").first).to_contain_text("is not in the zip")
    expect(page.locator("#many")).to_contain_text(HOSTILE[:60])

    content = downloaded(page, "results (CSV)").path().read_text(encoding="utf-8")
    rows = list(csv.DictReader(content.removeprefix("\ufeff").splitlines()))
    assert content.count("\ufeff") == 1
    assert [(row["text"], bool(row["p_fake"])) for row in rows] == [
        ("'=1+1 report", True),
        ("地震", False),
        (HOSTILE, True),
    ]
    assert re.fullmatch(r"(fake|real), .*%", rows[0]["uncalibrated_output"])
    assert {row["verdict"] for row in rows} <= {"", *(verdict.words for verdict in Verdict)}

    downloaded(page, "results (Excel)").save_as(tmp_path / "results.xlsx")
    columns = {name.value: cells for name, *cells in load_workbook(tmp_path / "results.xlsx").active.columns}
    assert list(columns)[:3] == list(rows[0])[:3] == ["id", "summary", "findings"]
    for name, cells in ("id", ids), ("text", texts), ("image", images), ("input_verdict", ids):
        assert [(cell.value, cell.data_type) for cell in columns[name]] == [(each, "s") for each in cells]

    page.reload()
    expect(page.locator("#many article")).to_have_count(3)
    page.get_by_role("button", name="Analyse them all").click()
    expect(page.locator(".toast-body")).to_contain_text("Add a table first")
    assert downloaded(page, "results (CSV)").path().read_text(encoding="utf-8") == content
    upload_files(page, "many", table=tmp_path / "posts.csv")
    expect(page.get_by_text("The files have changed")).to_be_visible()
    expect(page.get_by_role("button", name="results (Excel)")).to_be_hidden()


def test_a_batch_stalls_no_verdict_and_can_be_cancelled_and_run_again(page, run, monkeypatch):
    def held_up(detector, posts, *more, **options):
        if posts[0].id:
            batches.append(posts)
            allowed.wait(90 * (len(batches) > 1))
        return predict_many(detector, posts, *more, **options)

    def watched_rows(*arguments, **options):
        try:
            yield from analyse_rows(*arguments, **options)
        finally:
            ended.set()

    predict_many, batches, allowed, ended = Detector.predict_many, [], threading.Event(), threading.Event()
    monkeypatch.setattr("postlens.app.analyse.many.analyse_rows", watched_rows)
    monkeypatch.setattr(Detector, "predict_many", held_up)
    run([{"text": f"storm {number}", "image": "a.png"} for number in range(24)])
    expect(page.locator("#many-status")).to_contain_text("8 of 24")
    upload(page, encoded(picture(2), "JPEG"))
    submit(page, "hoax")
    assert 0 < shown_probability(page) < 1
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#many-status")).to_contain_text("Stopped after 8 of 24 posts")
    allowed.set()
    assert ended.wait(30)
    assert len(batches) == 2
    expect(page.locator("#many-status")).to_contain_text("Stopped after 8 of 24 posts")
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator(".toast-body")).to_contain_text("Nothing is running")
    partial = downloaded(page, "results (CSV)")
    summaries = [row["summary"] for row in csv.DictReader(partial.path().read_text(encoding="utf-8-sig").splitlines())]
    assert partial.suggested_filename == "postlens-results-partial-8-of-24.csv"
    assert ["results are partial" in summary for summary in summaries] == [False] * 8 + [True] * 16
    page.get_by_role("button", name="Analyse them all").click()
    expect(page.locator("#many-status")).to_contain_text("Done: 24 posts")


def test_saved_results_open_only_with_their_key_and_are_deleted_with_their_table(library, tmp_path):
    table, panel = write_table(tmp_path / "posts.csv", [{"text": "a"}]), ManyPosts.__new__(ManyPosts)
    vars(panel).update(library=library, status="status", table="table", saving="saving")
    os.utime(table, (0, time.time() - KEEP_SECONDS - 1))
    with patch("postlens.app.analyse.many.upload_folder", lambda: tmp_path):
        list(panel.run({"mine"}, "mine", library.default, str(table), None))
        assert [Batch.open(key) and len(Batch.open(key).results) for key in ("mine", "", "../a")] == [1, None, None]
        sweep(tmp_path)
        assert Batch.open("mine") is None


def test_texts_alone_need_no_zip_and_every_sheet_is_read_or_named(page, address, tmp_path):
    book = Workbook()
    for title, rows in {"Monday": ["text", "a"], "Tuesday": ["Text", "b", "c"], "Notes": ["to do"]}.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append([row])
    book.save(tmp_path / "week.xlsx")
    page.goto(address)
    unfold(page, "Many posts")
    upload_files(page, "many", table=write_table(tmp_path / "posts.csv", [{"text": "a", "image": "/a.png"}]))
    page.get_by_role("button", name="Analyse them all").click()
    expect(page.locator("#many-status")).to_contain_text("The table names images; add the zip")
    page.locator("#many-table").get_by_role("button", name="Clear").click()
    upload_files(page, "many", table=tmp_path / "week.xlsx")
    page.get_by_role("button", name="Analyse them all").click()
    expect(page.locator("#many-status")).to_contain_text("Done: 3 posts")
    expect(page.locator("#many-status")).to_contain_text("The sheet 'Notes' of 'week.xlsx' was left out")
