from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pandas as pd
import pytest

from postlens import Detector, Post
from postlens.explain.explanation import explain
from postlens.explain.faithfulness import rank_correlations, with_random_weights
from postlens.explain.methods import method_names
from postlens.explain.subject import Subject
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


def test_the_shares_add_up_to_the_change_from_a_neutral_post(detector, post):
    subject, shares = Subject(detector, post), explain(detector, post).shares
    neutral = {each.feature: each.neutral for each in detector.model.fixed_inputs(subject.features)}
    assert sum(shares.values()) == pytest.approx(
        float(subject.log_odds() - subject.log_odds(**subject.blank, **neutral)), abs=1e-4
    )
    assert list(shares) == ["text", "image", *(["frequency", "consistency"] if detector.model.captioner else [])]


def test_every_word_has_an_attention_map_and_only_a_signed_one_goes_below_zero(detector, post):
    explanation = explain(detector, post)
    assert {each.name for each in explanation.internals.attention} in ({"BMMN", "SIE"}, {"Co-attention"}, {"Match"})
    for each in explanation.internals.attention:
        assert each.weights.shape == (len(explanation.words), *explanation.regions.shape)
        assert bool((each.weights < 0).any()) == each.signed == (each.name in ("BMMN", "Match"))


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


def test_a_summed_up_texts_word_scores_what_the_answer_loses_without_it(tiny_checkpoints, post):
    detector = Detector.from_pretrained(tiny_checkpoints["bsean-plus"])
    whole, lacking = (
        detector.predict(replace(post, text=text)) for text in (post.text, post.text.removeprefix("hoax"))
    )
    lost = (whole.logit - lacking.logit) / detector.checkpoint.config.calibration.temperature
    assert explain(detector, post).words[0].score == pytest.approx(lost, abs=1e-4)
    assert lost > 0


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
