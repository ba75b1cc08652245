import csv
import json

import pytest
from openpyxl import load_workbook

from postlens import Detector
from tests.made_up import dated, picture, write_table


def test_a_table_gives_what_python_gives(postlens, detector, table, dataset):
    result = postlens("predict", "--table", table, "--checkpoint", detector.checkpoint.folder, "--json")
    printed = [json.loads(line) for line in result.out.splitlines()]
    assert result.status == 0
    assert printed[0].keys() >= {"id", "checkpoint", "verdict", "p_fake", "reasons", "signals", "seen_before"}
    expected = {each.post.id: detector.predict(each.post).p_fake for each in dataset.examples}
    assert {each["id"]: each["p_fake"] for each in printed} == pytest.approx(expected, abs=1e-5)


def test_a_bad_row_has_an_id_and_an_error_and_fails_the_run(postlens, tiny, mixed_table):
    result = postlens("predict", "--table", mixed_table, *tiny, "--json")
    good, bad, half = map(json.loads, result.out.splitlines())
    assert result.status == 1
    assert (good["id"], list(bad), half["verdict"], half["p_fake"]) == ("=1+1", ["id", "error"], "unsure", None)


def test_results_open_in_a_spreadsheet_as_text(postlens, tiny, mixed_table, tmp_path):
    postlens("predict", "--table", mixed_table, *tiny, "--out", tmp_path / "results.csv")
    content = (tmp_path / "results.csv").read_text(encoding="utf-8")
    rows = list(csv.DictReader(content.removeprefix("\ufeff").splitlines()))
    assert content.startswith("\ufeff")
    assert [row["id"] for row in rows] == ["'=1+1", "地震", "3"]
    assert 0 < float(rows[0]["deviation"]) < 2

    postlens("predict", "--table", mixed_table, *tiny, "--out", tmp_path / "results.xlsx")
    header, good, bad, _ = load_workbook(tmp_path / "results.xlsx").active.rows
    assert [cell.value for cell in header] == list(rows[0])
    assert (good[0].value, good[0].data_type, bad[-2].value) == ("=1+1", "s", rows[1]["image"])
    assert rows[1]["image"] in rows[1]["error"]


def test_the_results_keep_the_tables_other_columns_as_text_under_names_of_their_own(postlens, tiny, tmp_path):
    rows = [{"text": "a", "verdict": "mine", "input_verdict": "007", "=sum": "-1.5"}, {"text": "b", "late": "-1+A1"}]
    (table := tmp_path / "posts.jsonl").write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
    for name in "results.csv", "results.xlsx":
        postlens("predict", "--table", table, *tiny, "--out", tmp_path / name)
    assert [row[-4:] for row in csv.reader((tmp_path / "results.csv").read_text("utf-8-sig").splitlines())] == [
        ["input_input_verdict", "input_verdict", "'=sum", "late"],
        ["mine", "007", "-1.5", ""],
        ["", "", "", "'-1+A1"],
    ]
    _, first, _ = load_workbook(tmp_path / "results.xlsx").active.values
    assert (first[2], first[-4:-1]) == ("unsure", ("mine", "007", "-1.5"))


def test_one_post_gets_the_summary_first_and_the_detector_after_the_findings(postlens, tiny, tmp_path):
    (tmp_path / "old.jpg").write_bytes(dated(picture(0), "2017:08:31 11:20:45"))
    post = "--text", "Photo taken today", "--image", tmp_path / "old.jpg"
    lines = postlens("predict", *tiny, *post, "--date", "2020-05-01").out.splitlines()
    assert (
        lines[0]
        == "The text dates the picture to “today”, but the photo's file says that it was taken on 31 August 2017."
    )
    assert lines[1] == f"  Warning, Date: {lines[0]}"
    assert lines[9].startswith("The detector tiny-bsean says:")
    assert postlens("predict", *tiny, *post, "--date", "yesterday").out.splitlines()[0] == lines[0]
    assert "is not a date" in postlens("predict", *tiny, *post, "--date", "soon").status


def test_a_tables_dates_are_read_and_a_bad_one_is_named_in_that_finding(postlens, tiny, tmp_path):
    (tmp_path / "old.jpg").write_bytes(dated(picture(0), "2017:08:31 11:20:45"))
    rows = [{"text": "Taken today", "image": "old.jpg", "Date": date} for date in ("31.08.2017", "1/2/2020", "", "?")]
    table = write_table(tmp_path / "dated.csv", rows)
    result = postlens("predict", "--table", table, *tiny, "--json")
    findings = [{each["check"]: each for each in json.loads(line)["findings"]} for line in result.out.splitlines()]
    assert [each["date"]["status"] for each in findings] == ["note", "warning", "note", "note"]
    assert (result.status, "write it as 2027-01-31" in findings[3]["date"]["text"]) == (0, True)
    postlens("predict", "--table", table, *tiny, "--out", tmp_path / "results.csv")
    saved = list(csv.DictReader((tmp_path / "results.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert saved[1]["summary"] == findings[1]["date"]["text"]
    assert saved[1]["findings"].startswith("Warning, Date:")
    assert postlens("predict", "--table", table, *tiny).out.splitlines()[1].startswith("2: The text dates")
    table = write_table(tmp_path / "old.csv", [{"text": "A flood", "date": "3 days ago"}])
    assert "'3 days ago' is not a date" in postlens("predict", "--table", table, *tiny).out


def test_an_interruption_halfway_leaves_the_old_results(postlens, tiny, table, tmp_path, monkeypatch):
    def fail(detector, posts, *more):
        if posts[0].id == "post-16":
            raise KeyboardInterrupt
        return predict_many(detector, posts, *more)

    predict_many = Detector.predict_many
    monkeypatch.setattr(Detector, "predict_many", fail)
    (tmp_path / "results.csv").write_bytes(b"old")
    assert postlens("predict", "--table", table, *tiny, "--out", tmp_path / "results.csv").status == 130
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"results.csv": b"old"}
