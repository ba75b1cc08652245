import json

import pytest

from postlens.evaluation.warnings import SWAPPED, shipped_counts, warnings_table
from tests.made_up import dated, picture, write_table


@pytest.mark.slow
def test_warnings_are_counted_by_kind_and_an_index_of_the_same_photos_is_left_out(postlens, tmp_path):
    posts = [("real", "", "2017-08-31"), ("real", "", "2020-01-01"), ("fake", "Recycled", "2020-01-01")]
    rows = [
        {"text": "Photo taken today", "image": f"{place}.jpg", "label": label, "kind": kind, "date": date}
        for place, (label, kind, date) in enumerate(posts)
    ]
    for place in range(3):
        (tmp_path / f"{place}.jpg").write_bytes(dated(picture(place), "2017:08:31 11:20:45"))
    table = write_table(tmp_path / "posts.csv", rows)
    postlens("index", table, "--out", tmp_path / "index")
    counted = json.loads(postlens("checks", "--data", table, "--index", tmp_path / "index", "--json").out)
    assert [(row["kind"], row["posts"], row["any"], row["warnings"]["seen_before"]) for row in counted] == [
        ("", 2, 1, 0),
        ("recycled", 1, 1, 0),
        (SWAPPED, 2, 1, 0),
    ]
    header, true, *_ = warnings_table(counted)
    assert dict(zip(header, true, strict=True)).items() >= {
        ("Kind of post", "true"),
        ("Posts", "2"),
        ("Any warning", "1 (50.0%)"),
        ("Date", "1"),
        ("Credentials", "n/a"),
    }


def test_the_lookup_is_not_counted_on_the_photos_that_it_was_made_of():
    looked_up = {row["source"]: row["checked"]["seen_before"] for row in shipped_counts() if row["label"] == "real"}
    assert looked_up["MediaEval 2016"] == 0 < looked_up["Fakeddit"]


@pytest.mark.slow
def test_no_date_label_or_credentials_accuse_a_shipped_honest_post_and_each_catches_a_false_one(postlens):
    rows = json.loads(postlens("checks", "--data", "tricky", "--json").out)
    warned = {row["kind"]: [row["warnings"][name] for name in ("date", "generated", "credentials")] for row in rows}
    assert {kind: counts for kind, counts in warned.items() if any(counts)} == {
        "old photo, dated anew": [8, 0, 0],
        "changed or generated file": [0, 1, 1],
    }
    stored = {row["kind"]: row["warnings"]["date"] for row in shipped_counts() if row["source"] == rows[0]["source"]}
    assert stored == {kind: counts[0] for kind, counts in warned.items()}


def test_without_data_the_command_prints_the_stored_counts(postlens):
    assert json.loads(postlens("checks", "--json").out) == shipped_counts()
