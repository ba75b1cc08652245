import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from math import isqrt

import numpy as np
import pandas as pd
import pytest
import torch

from postlens import Detector, Post, PostlensError
from postlens.checks.fit import FitScorer
from postlens.explain.ablation import PASSES
from postlens.explain.explanation import explain
from postlens.explain.faithfulness import rank_correlations, with_random_weights
from postlens.explain.methods import method_names
from postlens.render.views.evidence import evidence, evidence_in_steps, shares
from tests.made_up import WORDS, encoded, picture


def test_integrated_gradients_add_up_and_report_progress(detector, post):
    reports = []
    explanation = explain(detector, post, "integrated-gradients", reports.append)
    change, error = explanation.completeness
    assert error < 0.03 + 0.05 * abs(change)
    assert sum(word.score for word in explanation.words) + explanation.regions.sum() == pytest.approx(
        change, abs=error + 1e-3
    )
    assert reports == [step / 50 for step in range(0, 50, 2)]


def test_integrated_gradients_run_in_float32_whatever_the_verdict_does(tiny_checkpoints, post):
    exact = Detector.from_pretrained(tiny_checkpoints["bsean"])
    quick = Detector(exact.checkpoint, precision=torch.bfloat16)
    ours, reference = (explain(each, post, "integrated-gradients") for each in (quick, exact))
    assert ours.regions.equal(reference.regions)
    assert not explain(quick, post).regions.equal(explain(exact, post).regions)


def test_the_shares_lead_from_an_undecided_post_to_this_one(detector, post):
    explanation = explain(detector, post)
    assert detector.model.finds_signs() or explanation.p_blank == pytest.approx(0.5, abs=0.03)
    further = {"BSEAN": [], "MFFFND-Co": ["frequency", "consistency"], "BSEAN+": ["scene", "fit"]}[detector.model.title]
    assert list(explanation.shares) == ["text", "image", *further]


def test_every_word_has_an_attention_map_and_only_a_signed_one_goes_below_zero(detector, post):
    explanation = explain(detector, post)
    regions = detector.features([post])["regions"].shape[1]
    assert {each.name for each in explanation.internals.attention} in ({"BMMN", "SIE"}, {"Co-attention"}, set())
    for each in explanation.internals.attention:
        assert each.weights.shape == (len(explanation.words), *[isqrt(regions)] * 2)
        assert bool((each.weights < 0).any()) == each.signed == (each.name == "BMMN")


def test_maps_owe_little_to_anything_but_the_networks_weights(detector, post):
    post = replace(post, text=" ".join(WORDS))
    trained, correlations = explain(detector, post), []
    for seed in range(32):
        scrambled = with_random_weights(Detector(detector.checkpoint), seed)
        # Shuffling cannot reach BSEAN+'s single weight on the mismatch.
        for name, values in scrambled.model.network.state_dict().items():
            if name.endswith("direct"):
                values.zero_()
        correlations.append(rank_correlations(trained, explain(scrambled, post)))
    assert rank_correlations(trained, explain(detector, post)) == pytest.approx({"words": 1, "regions": 1})
    assert pd.DataFrame(correlations).mean().max() < 0.3
    assert pd.DataFrame(correlations).abs().mean().max() < 0.6


@pytest.mark.parametrize("method", ["fast", "grad-cam", "occlusion"])
@pytest.mark.parametrize("text", ["hoax storm over the city today", "report", "of the"])
def test_the_words_add_up_to_the_texts_share(detector, post, method, text):
    explanation = explain(detector, replace(post, text=text), method)
    assert sum(word.score for word in explanation.words) == pytest.approx(explanation.shares["text"], abs=1e-4)


def test_the_giveaway_word_of_a_summed_up_text_scores_highest(tiny_checkpoints, post):
    explanation = explain(Detector.from_pretrained(tiny_checkpoints["bsean-plus"]), post)
    assert max(explanation.words, key=lambda word: word.score).text == "hoax"


def test_the_json_has_the_networks_own_attention_for_each_word_that_finds_something(detector, post):
    explanation = explain(detector, replace(post, text="http://t.co/a storm"))
    own = detector.model.attention(detector.model.network(detector.features([explanation.post])))[-1]
    row = [word for word, _ in detector.model.attended_words(explanation.post.text)].index("storm")
    expected = own.weights[0, row].tolist()
    listed = {
        (each["text"], each["start"], each["end"]): each["regions"] for each in explanation.to_dict()["attention"]
    }
    assert list(listed) == ([("storm", 14, 19)] if own.found is None or own.found[0, row] else [])
    assert all(np.ravel(regions) == pytest.approx(expected, abs=1e-6) for regions in listed.values())


def test_a_long_text_costs_no_more_passes_through_the_backbone_than_the_limit(tiny_checkpoints, post, monkeypatch):
    detector, texts = Detector.from_pretrained(tiny_checkpoints["bsean-plus"]), []
    post, encode = replace(post, text=" ".join(WORDS)), detector.model.text.encode
    detector.predict(post)
    monkeypatch.setattr(detector.model.text, "encode", lambda posts: texts.extend(posts) or encode(posts))
    assert explain(detector, post).words
    assert PASSES / 2 < len(texts) <= PASSES


def test_the_json_has_phrases_and_a_fit_map_for_each(detector, post):
    printed = json.loads(json.dumps(explain(detector, post).to_dict()))
    assert [each["text"] for each in printed["phrases"]] == ["hoax storm", "over the city today"]
    assert [each["start"] for each in printed["fit_phrases"]] == [0, 11]
    assert {np.shape(rows) for rows in (printed["fit_regions"], printed["fit_phrases"][1]["regions"])} == {(7, 7)}
    assert set(printed["words"][0]) == {"text", "start", "end", "score", "read"}


def test_the_fit_map_owes_nothing_to_a_tail_that_is_struck_out(tiny_checkpoints, post):
    detector = Detector.from_pretrained(tiny_checkpoints["bsean-plus"])
    first, second = (
        explain(detector, replace(post, text="storm " * 15 + tail)) for tail in ("city. " * 30, "shark. " * 30)
    )
    assert first.unread
    assert first.fit.regions.equal(second.fit.regions)


def test_without_the_fit_checks_model_there_is_still_an_explanation(tiny_checkpoints, post, monkeypatch):
    def unreachable(*_):
        raise PostlensError("The Hub cannot be reached.")

    monkeypatch.setattr(FitScorer, "text_vectors", unreachable)
    explanation = explain(Detector.from_pretrained(tiny_checkpoints["bsean"]), post)
    assert "fit_regions" not in explanation.to_dict()
    assert "Captum heatmap" in evidence(explanation)


def test_explanations_in_progress_change_no_other_prediction(detector, post):
    others = [Post(f"report {number}", encoded(picture(number)), caption="a city") for number in range(6)]
    expected = [Detector(detector.checkpoint).predict(other).p_fake for other in others]
    serial = [explain(detector, post, method).regions for method in method_names()]
    with ThreadPoolExecutor(3) as pool:
        running, rounds = [pool.submit(explain, detector, post, method) for method in method_names()], 0
        while not all(future.done() for future in running):
            detector.cache = type(detector.cache)()  # So that each prediction goes through the shared backbones.
            assert [detector.predict(other).p_fake for other in others] == pytest.approx(expected, abs=1e-5)
            rounds += 1
    assert rounds
    assert all(future.result().regions.allclose(each, atol=1e-5) for future, each in zip(running, serial, strict=True))


@pytest.mark.parametrize("text", ["http://only.a/link", "!", "\u200b"])
def test_a_post_with_next_to_no_text_is_still_explained(detector, post, text):
    explanation = explain(detector, replace(post, text=text))
    assert [word.text for word in explanation.words] == [text]
    assert explanation.regions.any()
    assert ("It read none of the text" in shares(explanation)) != explanation.words[0].read


@pytest.mark.parametrize("text_share", [1.0, -1.0])
def test_the_pictures_do_not_wait_for_the_words_scores(tiny_checkpoints, post, text_share):
    whole, asked = explain(Detector.from_pretrained(tiny_checkpoints["bsean-plus"]), post), []
    explanation = replace(
        whole, shares=whole.shares | {"text": text_share}, score_words=lambda: asked.append(1) or whole.score_words()
    )
    steps = evidence_in_steps(explanation)
    first = next(steps)
    assert "Captum heatmap" in first
    assert not asked
    # Words that do not count toward fake get no colour, so their scores are never needed.
    assert ("Working out which words mattered" in first) == (text_share > 0)
    assert [first, *steps][-1] == evidence(explanation)
    assert bool(asked) == (text_share > 0)
