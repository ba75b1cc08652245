"""The real checkpoints on their real backbones, which the first run downloads."""

import json
import os
import socket
import subprocess
import sys
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import regex
import torch

from benchmarks.heatmaps import correlation, mirrored
from postlens import Detector, Photo, Post, analyse
from postlens.app.analyse.examples import EXAMPLES, showcase
from postlens.checks import fit
from postlens.detectors.abstention import MISMATCH
from postlens.detectors.checkpoint import Checkpoint, shipped_names
from postlens.encoders.cache import MemoryCache
from postlens.evaluation.metrics import summarise
from postlens.evaluation.wording import metrics_table, parts_by_source
from postlens.explain.attribution import AttributionTarget
from postlens.explain.explanation import explain
from postlens.explain.fit_map import VAGUE_TEXTS, fit_map
from postlens.files import assets
from postlens.render.plots.heatmaps import region_strengths
from postlens.render.views.answer import verdict
from postlens.render.views.evidence import evidence, shares
from postlens.training.recipe import load_recipe

CAT = (0.75, 0.28)
FOLDERS = {
    "MediaEval 2016": "mediaeval2016",
    "Fakeddit": "fakeddit",
    "PHEME news": "pheme_news",
    "Weibo (MFAN)": "weibo_mfan",
}


@pytest.fixture(scope="module", params=shipped_names())
def shipped(request):
    return Detector.from_pretrained(request.param)


def test_the_card_holds_the_figures_of_the_stored_predictions(shipped):
    card = (shipped.checkpoint.folder / "README.md").read_text(encoding="utf-8")
    for _, scored in shipped.checkpoint.predictions.groupby("split"):
        assert metrics_table(summarise(scored)) in card


def test_the_recipe_of_the_same_name_is_the_one_it_was_trained_with(shipped):
    recipe, config = load_recipe(shipped.name), shipped.checkpoint.config
    assert (recipe.backbones, recipe.preprocessing) == (config.backbones, config.preprocessing)
    assert recipe.network.items() <= config.network.items()
    assert recipe.training == type(recipe.training)(**config.learned.settings)


def test_todays_code_gives_the_stored_predictions(shipped, real_set):
    for source, scored in parts_by_source(shipped.checkpoint, shipped.checkpoint.predictions).items():
        check_stored_predictions(shipped, real_set(FOLDERS[source]), scored)


def check_stored_predictions(shipped, dataset, scored):
    posts = {example.post.id: example.post for example in dataset.examples}
    stored = scored.drop_duplicates("id", keep=False).sample(6, random_state=0)
    fresh = shipped.predict_many([posts[id] for id in stored.id])
    assert [each.logit for each in fresh] == pytest.approx(stored.logit.tolist(), abs=2e-3)
    assert [each.verdict for each in fresh] == stored.verdict.tolist()


@pytest.mark.parametrize("name", ["bsean-plus", "bsean-reddit", "bsean-twitter", "bsean-weibo"])
def test_both_gates_span_over_a_tenth_on_test_posts(name):
    gates = Checkpoint.open(name).predictions.query("split == 'test'")[["gate_text", "gate_image"]]
    assert (gates.quantile(0.95) - gates.quantile(0.05)).min() > 0.1


def test_the_default_tells_numbers_apart_and_lets_the_fit_check_share_its_encodings(real_fit, monkeypatch):
    detector, post = Detector.from_pretrained(), Post("BREAKING: 12 dead at the #RocketLaunch!", EXAMPLES[0].path)
    first = detector.predict(post)
    encoded, put = [], detector.cache.put
    monkeypatch.setattr(detector.cache, "put", lambda key, features: encoded.append(key) or put(key, features))
    assert {each.check: each.status for each in analyse(post, detector, look_up=False).findings}["fit"] == "clear"
    assert encoded == []
    assert detector.predict(replace(post, text=post.text.replace("12", "12,000"))).logit != first.logit


def test_the_fit_map_finds_the_spoon_and_no_volcano(real_fit):
    post = replace(EXAMPLES[4].post(), text="A spoon, and a volcano erupting")
    fit = explain(Detector.from_pretrained(), post).fit
    row, column = divmod(int(fit.phrases[0].argmax()), 7)
    assert (row >= 3, column >= 4, fit.found) == (True, True, [True, False])


def test_chinese_words_do_not_find_something_in_every_photo_from_china(real_fit, real_set):
    detector, posts = (
        Detector.from_pretrained(),
        [each.post for each in real_set("weibo_mfan").split("validation")[:60:12]],
    )
    swapped = [Post(post.text[:40], other.photo) for post, other in pairwise(posts)]
    found = [
        each for post in swapped for each in fit_map(detector, post, AttributionTarget(detector, post).phrases).found
    ]
    assert np.mean(found) < 0.4
    assert VAGUE_TEXTS.keys() == fit.fit_settings().thresholds.keys()


def test_the_default_marks_the_paste_also_when_mirrored_and_each_word_looks_at_its_own_thing():
    detector, post = Detector.from_pretrained(), showcase()[0].post
    explanation, flipped = explain(detector, post), explain(detector, mirrored(post))
    assert peak_of(explanation.regions) == pytest.approx(CAT, abs=0.2)
    assert correlation(explanation.regions, flipped.regions.flip(1)) > 0.7
    assert "A region stands out." in explanation.prediction.signs
    looks = {each["text"]: peak_of(torch.tensor(each["regions"])) for each in explanation.to_dict()["attention"]}
    assert looks["cat"] == pytest.approx(CAT, abs=0.2)
    assert looks["rocket"][0] == pytest.approx(0.5, abs=0.1)
    assert "No region stands out" in evidence(explain(detector, EXAMPLES[0].post()))


def peak_of(grid):
    """From the left and from the top."""
    row, column = divmod(int(grid.argmax()), len(grid))
    return (column + 0.5) / len(grid), (row + 0.5) / len(grid)


def test_under_the_wrong_photo_the_page_names_the_mismatch_once_and_dots_the_words_that_find_nothing(real_fit):
    detector, post = Detector.from_pretrained(), showcase()[1].post
    explanation, card = explain(detector, post), verdict(detector.checkpoint, detector.predict(post))
    assert card.count(MISMATCH) == 1
    assert max(explanation.shares, key=explanation.shares.get) == "fit"
    assert "volcano" not in {each["text"] for each in explanation.to_dict()["attention"]}
    assert regex.search(r'pl-not-found"[^>]*>(<span[^>]*>)?volcano', evidence(explanation))


def test_a_low_score_vouches_for_nothing_on_the_page():
    detector, post = Detector.from_pretrained(), showcase()[-1].post
    card, shown = verdict(detector.checkpoint, detector.predict(post)), evidence(explain(detector, post))
    assert "Weak signs of a fake, but a false caption shows none" in card
    assert "%" not in regex.sub(r"(?s)<details.*?</details>", "", card)
    assert "pl-real" not in shown


def test_bsean_for_twitter_shows_and_explains_its_own_output_on_the_papers_first_case(real_set):
    detector = Detector.from_pretrained("bsean-twitter")
    [post] = (each.post for each in real_set("mediaeval2016").examples if each.post.id == "552000556756385793")
    explanation = explain(detector, post)
    prediction = explanation.prediction
    assert (prediction.output[:7], prediction.verdict, round(prediction.p_fake, 1)) == ("fake, 9", "unsure", 0.5)
    for labelled in True, False:
        card = regex.sub(r"(?s)<details.*?</details>", "", verdict(detector.checkpoint, prediction, labelled=labelled))
        assert (card.index(prediction.output) < card.index("t tell")) == labelled
        assert "no better than chance in validation" in card
    strengths = region_strengths(explanation.heatmap.numpy())
    assert strengths[:4].mean() > 0.5 > strengths[5:].mean() >= 0  # the cloud, and not the lake
    assert "from 50% to 9" in shares(explanation)


def test_the_shipped_words_are_what_the_backbone_gives():
    encoder, post = Detector.from_pretrained().model.content_words, Post("water police")
    assert {"water", "police"} <= encoder.common_words().keys()
    torch.testing.assert_close(MemoryCache().features(encoder, [post]), encoder.encode([post]), atol=1e-3, rtol=0)


def test_siglip_does_not_seem_to_read_a_link_before_a_word():
    text = "A rocket http://t.co/x stands"
    assert [
        word.read for word in AttributionTarget(Detector.from_pretrained(), Post(text, EXAMPLES[0].path)).words
    ] == [
        True,
        True,
        False,
        True,
    ]


@pytest.mark.parametrize("name", shipped_names())
def test_every_shipped_checkpoint_knows_its_neutral_post(name):
    assert Checkpoint.open(name).neutral_rows.keys() >= {"words", "regions"}


def test_the_defaults_gates_both_close_as_deviation_rises():
    scored = Checkpoint.open().predictions.query("split == 'test'").sort_values("deviation")
    low, high = (scored.iloc[round(share * len(scored))] for share in (0.05, 0.95))
    assert low.gate_text - high.gate_text > 0.3
    assert low.gate_image - high.gate_image > 0.15


def test_mfffnd_reddit_does_not_read_the_label_from_the_file_format(real_set):
    """Most of Fakeddit's PNGs are fake, and its JPEGs are thumbnails of one quality."""
    detector, validation = Detector.from_pretrained("mfffnd-reddit"), real_set("fakeddit").split("validation")
    pngs = [each.post for each in validation if each.post.photo.read_bytes().startswith(b"\x89PNG")]
    originals = detector.model.captioned(pngs[:12])
    jpegs = [replace(post, image=post.photo.recompressed(75)) for post in originals]
    before, after = ([each.p_fake for each in detector.predict_many(posts)] for posts in (originals, jpegs))
    assert len(before) >= 8
    assert abs(np.mean(before) - np.mean(after)) < 0.04


def test_the_captioner_sees_a_cat():
    prediction = Detector.from_pretrained("mfffnd-twitter").predict(EXAMPLES[-1].post())
    assert "cat" in prediction.signals["caption"].lower()


def test_the_captioner_still_writes_the_shipped_captions(real_data, monkeypatch):
    photo = Photo(next((real_data / "mediaeval2016").rglob("fuji_lenticular_1.jpg")))
    captioner = Detector.from_pretrained("mfffnd-twitter").model.captioner
    with monkeypatch.context() as patch:
        patch.setattr(captioner, "generate", lambda _: pytest.fail("Its caption is not shipped."))
        [known] = captioner.captioned([Post(image=photo)])
    assert captioner.generate([photo]) == [known.caption]


def test_the_shipped_checkpoints_fit_in_60_megabytes():
    assert sum(path.stat().st_size for path in (assets() / "checkpoints").rglob("*")) < 60e6


def predict_without_a_hub(**variables):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        variables["HF_ENDPOINT"] = f"http://127.0.0.1:{closed.getsockname()[1]}"
        arguments = ["predict", "--text", "Séisme 地震 😀", "--image", EXAMPLES[0].path, "--json"]
        return subprocess.run(
            [sys.executable, "-m", "postlens", *arguments], env=os.environ | variables, capture_output=True, timeout=300
        )


def test_a_later_start_needs_no_network_and_no_utf8_locale():
    expected = Detector.from_pretrained().predict(Post("Séisme 地震 😀", EXAMPLES[0].path))
    result = predict_without_a_hub(LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0")
    assert json.loads(result.stdout)["p_fake"] == pytest.approx(expected.p_fake, abs=1e-5)
    assert result.stderr == b""


def test_an_unreachable_hub_gets_one_sentence(tmp_path):
    result = predict_without_a_hub(HF_HUB_CACHE=str(tmp_path))
    [sentence] = result.stderr.decode().splitlines()
    assert (result.returncode, result.stdout) == (1, b"")
    assert Checkpoint.open().config.backbones["text"].id in sentence
    assert "cannot be reached" in sentence
