from dataclasses import replace

import pytest

from postlens import Label, Photo
from postlens.data import read_dataset
from postlens.data.audit import audit
from postlens.data.dataset import Split
from tests.made_up import write_table


def traits(result, kind):
    return [finding["trait"] for finding in result["shortcuts"][kind]["findings"]]


def test_a_clean_set_has_no_leaks_and_no_file_shortcut(dataset):
    result = audit(dataset)
    assert result["class_balance"]["train"] == {"real": 12, "fake": 12}
    assert result["same_photo"] == result["photos_across_splits"] == traits(result, "file_format") == []
    assert result["shortcuts"]["photo_lookup"]["random_split"] <= 0.5


@pytest.mark.slow
def test_a_planted_copy_is_found_across_splits_and_labels(dataset):
    first = dataset.examples[0]
    smaller = Photo.from_image(first.post.photo.upright().resize((120, 90)), "JPEG")
    post = replace(first.post, id="copy", image=smaller, text=f"{first.post.text.upper()} http://t.co/x")
    result = audit(
        replace(dataset, examples=[*dataset.examples, replace(first, post=post, split=Split.TEST, label=Label.FAKE)])
    )
    for key in "same_photo", "photos_across_splits", "photos_under_both_labels", "texts_under_both_labels":
        assert result[key] == [[first.post.id, "copy"]]


@pytest.fixture
def no_copies(monkeypatch):
    """Finding them takes seconds, and has its own tests."""
    monkeypatch.setattr("postlens.data.audit.group_copies", lambda photos: {each: each.sha256 for each in photos})


def test_planted_shortcuts_are_found_and_scored(dataset, no_copies):
    def planted(example):
        image = Photo.from_image(example.post.photo.upright()) if example.label == Label.FAKE else example.post.image
        return replace(example, post=replace(example.post, image=image))

    result = audit(replace(dataset, examples=[*map(planted, dataset.examples)] * 5))
    assert "is a PNG" in traits(result, "file_format")
    assert "contains hoax" in traits(result, "text")
    shortcuts = result["shortcuts"]
    assert shortcuts["file_format"]["accuracy"] == shortcuts["photo_lookup"]["random_split"] == 1
    assert shortcuts["photo_lookup"]["official_split"] == 0.5


def test_weibos_bracket_is_found_unaided(real_set, no_copies):
    assert "opens with 【" in traits(audit(real_set("weibo")), "text")


def test_a_table_without_labels_still_shows_its_copies(table, tmp_path):
    rows = [{"text": "", "image": table.parent / f"{number}.jpg"} for number in (0, 1, 0)]
    assert audit(read_dataset(write_table(tmp_path / "bare.csv", rows), need_labels=False))["same_photo"] == [
        ["1", "3"]
    ]
