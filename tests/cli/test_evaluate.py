import json

import pandas as pd
import pytest

from postlens.evaluation.wording import metrics_table
from tests.made_up import write_table


def test_evaluate_gives_the_model_cards_figures_with_or_without_the_data(postlens, detector, table):
    folder = detector.checkpoint.folder
    stored, fresh = (
        json.loads(postlens("evaluate", "--checkpoint", folder, "--json", *data).out)
        for data in ([], ["--data", table])
    )
    assert metrics_table(stored) in (folder / "README.md").read_text(encoding="utf-8")
    assert (fresh["split"], fresh["posts"], fresh["confusion"]) == ("test", 6, stored["confusion"])
    for name in "accuracy", "macro_f1", "auc", "ece":
        assert fresh[name] == pytest.approx(stored[name], abs=1e-4)


def test_evaluate_splits_a_checkpoints_own_data_as_its_training_did(postlens, trained, table):
    own = ["evaluate", "--checkpoint", trained("bsean", "split=photo"), "--json"]
    stored, fresh = (json.loads(postlens(*own, *data).out)["per_event"] for data in ([], ["--data", table]))
    assert stored == fresh
    assert any(event.startswith("train") for event in fresh)


@pytest.mark.parametrize("split", [[], ["--split", "validation"]])
def test_a_table_without_a_split_is_scored_whole(postlens, tiny, photo, split):
    rows = [
        {"text": text, "image": "photo.jpg", "label": label} for text, label in [("hoax", "fake"), ("report", "real")]
    ]
    table = write_table(photo.parent / "t.csv", rows)
    summary = json.loads(postlens("evaluate", *tiny, "--data", table, "--json", *split).out)
    assert (summary["split"], summary["posts"], summary["photos"]) == ("all", 2, 1)


def test_a_split_that_a_table_lacks_is_not_made_from_its_other_rows(postlens, tiny, table, tmp_path):
    rows = pd.read_csv(table).replace({"split": {"validation": "train"}})
    rows.assign(image=[table.parent / name for name in rows.image]).to_csv(tmp_path / "mine.csv", index=False)
    printed = postlens("evaluate", *tiny, "--data", tmp_path / "mine.csv", "--split", "validation")
    assert printed == ("mine.csv has no validation posts; it names only test and train posts.", "")


def test_stress_finds_that_retyping_moves_a_plain_reader_nowhere(postlens, tiny_checkpoints, table):
    arguments = "stress", "--checkpoint", tiny_checkpoints["bsean-plus"], "--data", table
    [result] = json.loads(postlens(*arguments, "--json").out).values()
    assert (result["photos"], list(result["real_posts"])) == (6, ["own", "swapped", "other_event"])
    assert [result["moved"][change] for change in ("upper_case", "punctuation", "link")] == [0, 0, 0]
    assert f"auc {result['real_posts']['swapped']['deviation_auc']:.3f}" in postlens(*arguments).out


def test_out_writes_each_figure_in_three_formats_with_its_data_and_split_on_it(postlens, tiny_checkpoints, tmp_path):
    (tmp_path / "thesis.tex").write_text("mine", encoding="utf-8")
    printed = postlens(
        "evaluate", "--checkpoint", tiny_checkpoints["mfffnd"], "--split", "validation", "--json", "--out", tmp_path
    )
    start = "tiny-mfffnd-posts-csv-validation"
    for name in "reliability", "confusion-matrix", "roc-curve", "consistency-by-class":
        assert {path.suffix for path in tmp_path.glob(f"{start}-{name}.*")} == {".svg", ".pdf", ".png"}
        assert "posts.csv, validation split" in (tmp_path / f"{start}-{name}.svg").read_text(encoding="utf-8")
    before, row = pd.read_csv(tmp_path / f"{start}-figures.csv").to_dict("records")
    assert (before["Outputs"].lower(), row["Outputs"].lower()) == ("uncalibrated", "calibrated")
    assert row["Fake news: Recall"] == pytest.approx(json.loads(printed.out)["per_class"]["fake"]["recall"], abs=1e-3)
    assert (tmp_path / "thesis.tex").read_text(encoding="utf-8") == "mine"
