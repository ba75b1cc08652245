from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from postlens import Detector, Post
from postlens.explain.attribution import Method
from postlens.explain.explanation import explain
from postlens.explain.subject import Subject
from postlens.explain.words import split_words
from postlens.workflows.faithfulness import likeness, with_random_weights
from tests.made_up import encoded, picture


def words_of(detector, text):
    return split_words(text, detector.model.text.read(text))


def test_pieces_merge_into_words_as_typed_and_the_unread_are_marked(tiny_checkpoints):
    detector = Detector.from_pretrained(tiny_checkpoints["bsean"])
    words, _ = words_of(detector, "RT @bob: Don't panic👨‍👩‍👧 &amp; 地震 #Sandy 3.5 http://t.co/x")
    assert [word.text for word in words if not word.read] == ["RT", "@bob:", "http://t.co/x"]
    assert [word.text for word in words if word.read] == [
        "Don't",
        "panic",
        "👨‍👩‍👧",
        "&amp;",
        "地",
        "震",
        "#Sandy",
        "3.5",
    ]


def test_a_cut_tail_is_unread(detector):
    words, _ = words_of(detector, "storm " * 70)
    assert [word.read for word in words] == [True] * (room := 15 if detector.model.text.summarises else 62) + [
        False
    ] * (70 - room)


@given(st.text() | st.text("a é震😀@&;#.\u200d\u0301\n"))
def test_offsets_hold_for_any_text_and_no_token_is_counted_twice(detector, text):
    words, shares = words_of(detector, text)
    assert all(text[word.start : word.end] == word.text for word in words)
    assert "".join("".join(word.text for word in words).split()) == "".join(text.split())
    assert all(min(abs(total), abs(total - 1)) < 1e-5 for total in shares.sum(dim=0).tolist())


def test_integrated_gradients_add_up_and_report_progress(detector, post):
    reports = []
    explanation = explain(detector, post, Method.INTEGRATED_GRADIENTS, reports.append)
    change, error = explanation.completeness
    assert error < 0.1 * abs(change)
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
    assert {each.name for each in explanation.attention} in ({"BMMN", "SIE"}, {"Co-attention"}, {"Match"})
    for each in explanation.attention:
        assert each.weights.shape == (len(explanation.words), *explanation.regions.shape)
        assert bool((each.weights < 0).any()) == each.signed == (each.name in ("BMMN", "Match"))


@pytest.mark.parametrize("architecture", ["bsean", "mfffnd"])
def test_maps_change_when_the_trained_weights_are_randomised(tiny_checkpoints, architecture, post):
    detector = Detector.from_pretrained(tiny_checkpoints[architecture])
    scrambled = with_random_weights(Detector(detector.checkpoint))
    trained, random = explain(detector, post), explain(scrambled, post)
    assert likeness(trained, explain(detector, post)) == pytest.approx({"words": 1, "regions": 1})
    assert max(likeness(trained, random).values()) < 0.95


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
    serial = [explain(detector, post, method).regions for method in Method]
    with ThreadPoolExecutor(3) as pool:
        running, rounds = [pool.submit(explain, detector, post, method) for method in Method], 0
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
