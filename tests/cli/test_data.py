import json

from tests.made_up import picture


def test_an_audit_prints_json_or_sentences(postlens, table):
    assert json.loads(postlens("data", "audit", table, "--json").out)["same_photo"] == []
    assert "Where the text contains hoax (18 posts), 100.0% are fake" in postlens("data", "audit", table).out


def test_an_archives_index_adds_its_matches(postlens, tiny, tmp_path):
    (tmp_path / "archive" / "the flood").mkdir(parents=True)
    picture(3, (480, 360)).save(tmp_path / "archive" / "the flood" / "a.JPG", "JPEG")
    (tmp_path / "archive" / "broken.png").write_bytes(b"junk")
    picture(3, (480, 360)).crop((40, 30, 440, 330)).save(tmp_path / "copy.png")
    assert "1 photo of archive" in postlens("index", tmp_path / "archive", "--out", tmp_path / "index").out
    assert "exists already" in postlens("index", tmp_path / "archive", "--out", tmp_path / "index").status

    asked = "predict", *tiny, "--text", "storm", "--image", tmp_path / "copy.png"
    plain, indexed = (
        json.loads(postlens(*asked, "--json", *more).out) for more in ([], ["--index", tmp_path / "index"])
    )
    assert [(each["image_id"], each["dataset"]) for each in indexed["seen_before"]] == [("the flood/a.JPG", "archive")]
    assert (indexed["p_fake"], plain["seen_before"]) == (plain["p_fake"], [])
    assert (
        "unchecked, but this photo is in an archive of photos about the flood."
        in postlens(*asked, "--index", tmp_path / "index").out
    )
    assert "not a whole index" in postlens(*asked, "--index", tmp_path / "archive").status
