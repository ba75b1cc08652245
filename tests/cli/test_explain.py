import json

import pytest

from postlens import Detector, Post


def test_explain_gives_words_regions_and_what_was_asked(postlens, tiny, tiny_checkpoints, photo):
    text = "😀 hoax &amp; storm https://a.b"
    result = json.loads(
        postlens("explain", *tiny, "--text", text, "--image", photo, "--json", "--check", "--without", "hoax").out
    )
    assert [text[word["start"] : word["end"]] for word in result["words"]] == text.split()
    assert [word["text"] for word in result["words"] if not word["read"]] == ["😀", "https://a.b"]
    assert [len(row) for row in result["regions"]] == [4] * 4
    assert result["check"].keys() == {"words", "replaced_words", "regions"}
    edited = Detector.from_pretrained(tiny_checkpoints["bsean"]).predict(Post("😀 &amp; storm", photo))
    assert result["what_if"][0]["p_fake"] == pytest.approx(edited.p_fake, abs=1e-5)


def test_explain_takes_a_data_sets_post_by_its_id_or_else_its_first_test_post(postlens, tiny, table, dataset):
    for chosen, number in (["--id", "post-3"], 3), ([], 10):
        result = json.loads(postlens("explain", *tiny, "--data", table, *chosen, "--json").out)
        assert result["id"] == f"post-{number}"
        assert [word["text"] for word in result["words"]] == dataset.examples[number].post.text.split()
    assert "no usable post with the id 'post-99'" in postlens("explain", "--data", table, "--id", "post-99").status
    assert "choose the post with --id" in postlens("explain", "--data", table, "--text", "hoax").status
    assert "Give either a post" in postlens("explain", "--text", "hoax").status


def test_faithfulness_is_measured_on_validation_posts(postlens, tiny, table):
    result = json.loads(postlens("faithfulness", *tiny, "--data", table, "--posts", 5, "--json").out)
    assert result["posts"] == 5
    assert result["words"]["beats_random"]
    assert result["words"]["interval"][0] < result["words"]["advantage"] < result["words"]["interval"][1]
