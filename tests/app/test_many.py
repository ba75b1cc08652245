import csv
import threading
import zipfile

import pytest
from openpyxl import Workbook, load_workbook
from playwright.sync_api import expect

from postlens import Detector
from postlens.analysis import analyse_rows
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


def test_a_bad_row_costs_no_other_and_the_download_keeps_the_order_and_stays_text(page, run, tmp_path):
    picture(1).save(tmp_path / "outside.png")
    texts, images = ["=1+1 report", "地震", HOSTILE], ["a.png", str(tmp_path / "outside.png"), "a.png"]
    ids = ["007", "665290585243168768", "x"]
    run([{"id": id, "text": text, "image": image} for id, text, image in zip(ids, texts, images, strict=True)])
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
    assert {row["verdict"] for row in rows} <= {"", *(verdict.words for verdict in Verdict)}

    downloaded(page, "results (Excel)").save_as(tmp_path / "results.xlsx")
    columns = {name.value: cells for name, *cells in load_workbook(tmp_path / "results.xlsx").active.columns}
    assert list(columns)[:3] == list(rows[0])[:3] == ["id", "summary", "findings"]
    for name, cells in ("id", ids), ("text", texts), ("image", images):
        assert [(cell.value, cell.data_type) for cell in columns[name]] == [(each, "s") for each in cells]

    page.locator("#many-table").get_by_role("button", name="Clear").click()
    expect(page.get_by_text("The files have changed")).to_be_visible()
    expect(page.get_by_role("button", name="results (Excel)")).to_be_hidden()


def test_a_batch_stalls_no_verdict_and_can_be_cancelled(page, run, monkeypatch):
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
    run([{"text": f"storm {number}", "image": "a.png"} for number in range(80)])
    expect(page.locator("#many-status")).to_contain_text("8 of 80")
    upload(page, encoded(picture(2), "JPEG"))
    submit(page, "hoax")
    assert 0 < shown_probability(page) < 1
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#many-status")).to_contain_text("Stopped after 8 posts")
    allowed.set()
    assert ended.wait(30)
    assert len(batches) == 2
    expect(page.locator("#many-status")).to_contain_text("Stopped after 8 posts")
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator(".toast-body")).to_contain_text("Nothing is running")
    expect(page.locator("#many-status")).to_contain_text("Stopped after 8 posts")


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
