import csv
import threading
import zipfile

import pytest
from playwright.sync_api import expect

from postlens import Detector
from tests.made_up import encoded, picture, write_table
from tests.pages import HOSTILE, pick_model, shown_probability, submit, unfold, upload


@pytest.fixture
def run(page, address, tmp_path):
    def run(rows):
        with zipfile.ZipFile(tmp_path / "images.zip", "w") as archive:
            archive.writestr("a.png", encoded(picture(0)))
        page.goto(address)
        pick_model(page, "tiny-bsean")
        unfold(page, "Many posts")
        for name, path in ("table", write_table(tmp_path / "posts.csv", rows)), ("images", tmp_path / "images.zip"):
            page.locator(f"#many-{name} input[type=file]").set_input_files(path)
            expect(page.locator(f"#many-{name} a[download]")).to_be_visible()
        page.get_by_role("button", name="Analyse them all").click()

    return run


def test_a_bad_row_costs_no_other_and_the_download_keeps_the_order_and_stays_text(page, run, tmp_path):
    picture(1).save(tmp_path / "outside.png")
    texts, images = ["=1+1 report", "地震", HOSTILE], ["a.png", str(tmp_path / "outside.png"), "a.png"]
    run([{"text": text, "image": image} for text, image in zip(texts, images, strict=True)])
    expect(page.locator("#many-status")).to_contain_text("Done: 3 posts. 1 could not be read")
    expect(page.locator("#many")).to_contain_text("is not in the zip")
    expect(page.locator("#many")).to_contain_text(HOSTILE[:60])
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the results").click()
    content = download.value.path().read_text(encoding="utf-8")
    rows = list(csv.DictReader(content.removeprefix("\ufeff").splitlines()))
    assert content.count("\ufeff") == 1
    assert [(row["id"], row["text"], bool(row["p_fake"])) for row in rows] == [
        ("1", "'=1+1 report", True),
        ("2", "", False),
        ("3", HOSTILE, True),
    ]


def test_a_batch_stalls_no_verdict_and_can_be_cancelled(page, run, monkeypatch):
    def held_up(detector, posts, *more, **options):
        if posts[0].id:
            batches.append(posts)
            allowed.wait(90 * (len(batches) > 1))
        return predict_many(detector, posts, *more, **options)

    predict_many, batches, allowed = Detector.predict_many, [], threading.Event()
    monkeypatch.setattr(Detector, "predict_many", held_up)
    run([{"text": f"storm {number}", "image": "a.png"} for number in range(80)])
    expect(page.locator("#many-status")).to_contain_text("8 of 80")
    upload(page, encoded(picture(2), "JPEG"))
    submit(page, "hoax")
    assert 0 < shown_probability(page) < 1
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#many-status")).to_contain_text("Stopped after 8 posts")
    allowed.set()
    page.wait_for_timeout(1500)
    assert len(batches) == 2
    expect(page.locator("#many-status")).to_contain_text("Stopped after 8 posts")
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#many-status")).to_contain_text("Nothing is running")
