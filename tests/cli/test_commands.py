import csv
import json

import pytest

from postlens import Detector, Post, PostlensError
from postlens.evaluation.wording import figures_table
from tests.made_up import picture, write_table


@pytest.fixture
def tiny(tiny_checkpoints):
    return ["--checkpoint", tiny_checkpoints["bsean"]]


@pytest.fixture
def photo(tmp_path):
    picture(7).save(tmp_path / "photo.jpg")
    return tmp_path / "photo.jpg"


@pytest.fixture
def mixed_table(photo):
    rows = [("=1+1", "hoax city", "photo.jpg"), ("地震", "report", "gone.jpg"), ("3", "no image", "")]
    return write_table(
        photo.parent / "mixed.csv", [dict(zip(("id", "text", "image"), row, strict=True)) for row in rows]
    )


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


def test_a_failure_halfway_leaves_the_old_results(postlens, tiny, table, tmp_path, monkeypatch):
    def fail(detector, posts, *more):
        if posts[0].id == "post-16":
            raise PostlensError("The second batch failed.")
        return predict_many(detector, posts, *more)

    predict_many = Detector.predict_many
    monkeypatch.setattr(Detector, "predict_many", fail)
    (tmp_path / "results.csv").write_bytes(b"old")
    assert "second batch" in postlens("predict", "--table", table, *tiny, "--out", tmp_path / "results.csv").status
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"results.csv": b"old"}


def test_a_mistake_gets_one_sentence(postlens, tiny, mixed_table, photo):
    for arguments, cause in [
        (["predict"], "Give either a post"),
        (["predict", "--text", "a", "--image", mixed_table], "is not a JPEG"),
        (["predict", "--table", mixed_table, "--out", mixed_table], "would overwrite the input"),
        (["evaluate", "--split", "holdout"], "no split named"),
        (["evaluate", *tiny, "--split", "train"], "add --data"),
        (["explain", *tiny, "--text", " ", "--image", photo], "has no text"),
        (["explain", *tiny, "--text", "a", "--image", photo, "--without", "b"], "no word 'b'"),
        (["train", "nonesuch", "--data", mixed_table, "--out", "x"], "neither a recipe file"),
    ]:
        result = postlens(*arguments)
        assert cause in result.status
        assert (result.out, result.status.count("\n")) == ("", 0)


def test_evaluate_gives_the_model_cards_figures_with_or_without_the_data(postlens, detector, table):
    folder = detector.checkpoint.folder
    stored, fresh = (
        json.loads(postlens("evaluate", "--checkpoint", folder, "--json", *data).out)
        for data in ([], ["--data", table])
    )
    assert figures_table(stored) in (folder / "README.md").read_text(encoding="utf-8")
    assert (fresh["split"], fresh["posts"], fresh["confusion"]) == ("test", 6, stored["confusion"])
    for name in "accuracy", "macro_f1", "auc", "ece":
        assert fresh[name] == pytest.approx(stored[name], abs=1e-4)


def test_evaluate_splits_a_checkpoints_own_data_as_its_training_did(postlens, trained, table):
    own = ["evaluate", "--checkpoint", trained("bsean", "split=photo"), "--json"]
    stored, fresh = (json.loads(postlens(*own, *data).out)["per_event"] for data in ([], ["--data", table]))
    assert stored == fresh
    assert any(event.startswith("train") for event in fresh)


def test_a_table_without_a_split_is_scored_whole(postlens, tiny, photo):
    rows = [
        {"text": text, "image": "photo.jpg", "label": label} for text, label in [("hoax", "fake"), ("report", "real")]
    ]
    summary = json.loads(postlens("evaluate", *tiny, "--data", write_table(photo.parent / "t.csv", rows), "--json").out)
    assert (summary["split"], summary["posts"], summary["photos"]) == ("all", 2, 1)


def test_explain_gives_words_regions_and_what_was_asked(postlens, tiny, tiny_checkpoints, photo):
    text = "😀 hoax &amp; storm https://a.b"
    result = json.loads(
        postlens("explain", *tiny, "--text", text, "--image", photo, "--json", "--check", "--without", "hoax").out
    )
    assert [text[word["start"] : word["end"]] for word in result["words"]] == text.split()
    assert [word["read"] for word in result["words"]] == [True] * 4 + [False]
    assert [len(row) for row in result["regions"]] == [4] * 4
    assert result["check"].keys() == {"words", "regions"}
    edited = Detector.from_pretrained(tiny_checkpoints["bsean"]).predict(Post("😀 &amp; storm", photo))
    assert result["what_if"][0]["p_fake"] == pytest.approx(edited.p_fake, abs=1e-5)


def test_faithfulness_is_measured_on_validation_posts(postlens, tiny, table):
    result = json.loads(postlens("faithfulness", *tiny, "--data", table, "--posts", 5, "--json").out)
    assert result["posts"] == 5
    assert result["words"]["beats_random"]
    assert result["words"]["interval"][0] < result["words"]["advantage"] < result["words"]["interval"][1]


def test_an_audit_prints_json_or_sentences(postlens, table):
    assert json.loads(postlens("data", "audit", table, "--json").out)["same_photo"] == []
    assert "Where the text contains hoax (18 posts), 100.0% are fake" in postlens("data", "audit", table).out


def test_bench_reports_a_ratio_beside_its_target(postlens, tiny):
    [row] = json.loads(postlens("bench", *tiny, "--only", "explanation", "--json").out)
    assert row["value"] == pytest.approx(row["seconds"] / row["baseline_seconds"])
    assert row["met"] == (row["value"] <= row["target"])


def test_stress_finds_that_retyping_moves_a_plain_reader_nowhere(postlens, tiny_checkpoints, table):
    arguments = "stress", "--checkpoint", tiny_checkpoints["bsean-plus"], "--data", table
    [result] = json.loads(postlens(*arguments, "--json").out).values()
    assert (result["photos"], list(result["real_posts"])) == (6, ["own", "swapped", "other_event"])
    assert [result["moved"][change] for change in ("upper_case", "punctuation", "link")] == [0, 0, 0]
    assert f"auc {result['real_posts']['swapped']['deviation_auc']:.3f}" in postlens(*arguments).out


def test_an_archives_index_adds_its_matches(postlens, tiny, tmp_path):
    (tmp_path / "archive" / "the flood").mkdir(parents=True)
    picture(3, (480, 360)).save(tmp_path / "archive" / "the flood" / "a.JPG", "JPEG")
    (tmp_path / "archive" / "broken.png").write_bytes(b"junk")
    picture(3, (480, 360)).crop((40, 30, 440, 330)).save(tmp_path / "copy.png")
    assert "1 photos of archive" in postlens("index", tmp_path / "archive", "--out", tmp_path / "index").out
    assert "exists already" in postlens("index", tmp_path / "archive", "--out", tmp_path / "index").status

    asked = "predict", *tiny, "--text", "storm", "--image", tmp_path / "copy.png"
    plain, indexed = (
        json.loads(postlens(*asked, "--json", *more).out) for more in ([], ["--index", tmp_path / "index"])
    )
    assert [(each["image_id"], each["dataset"]) for each in indexed["seen_before"]] == [("the flood/a.JPG", "archive")]
    assert indexed | {"seen_before": []} == plain
    assert "circulating, about the flood." in postlens(*asked, "--index", tmp_path / "index").out
    assert "not a whole index" in postlens(*asked, "--index", tmp_path / "archive").status
