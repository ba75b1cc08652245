from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from postlens import Detector, Photo, Post
from postlens.encoders.preprocessing import Preprocessing
from postlens.encoders.text import TextEncoder
from postlens.explain.attribution import AttributionTarget
from postlens.explain.explanation import explain
from postlens.explain.words import MAX_PHRASES, split_phrases, split_words, token_shares, unread_spans
from postlens.render.views.evidence import marked_parts
from postlens.training.recipe import load_recipe
from tests.made_up import picture

PHOTO = Photo.from_image(picture(0))


def words_of(detector, text):
    target = AttributionTarget(detector, Post(text, PHOTO, caption="a river"))
    return target.words


def test_pieces_merge_into_words_as_typed_and_the_unread_are_marked(tiny_checkpoints):
    detector = Detector.from_pretrained(tiny_checkpoints["bsean"])
    words = words_of(detector, "RT @bob: storm!👨‍👩‍👧 地震 #hoax http://t.co/x")
    assert [word.text for word in words if word.read] == ["storm", "!", "地", "震", "#hoax"]
    assert [word.text for word in words if not word.read] == ["RT", "@bob:", "👨‍👩‍👧", "http://t.co/x"]


@pytest.mark.parametrize(
    ("changes", "text", "struck"),
    [
        ({}, "storm http://t.co/x city", ["http://t.co/x"]),
        ({"letters_only": True}, "storm, 12 people... city19! (today)", ["12", "19"]),
        ({"plain_words": True}, "RT @bob: storm &amp; city — 😀 “today”", ["RT @bob:", "😀"]),
        ({"max_tokens": 4}, "storm city today, people.", ["today, people"]),
    ],
)
def test_exactly_what_was_lost_is_struck_out_and_punctuation_is_left_alone(recipes, changes, text, struck):
    encoder = TextEncoder(load_recipe(recipes["bsean"]).backbones["text"], Preprocessing(**changes))
    assert [text[start:end] for start, end in unread_spans(text, encoder.read_characters(text))] == struck


@pytest.mark.parametrize(
    ("text", "phrases"),
    [
        ("A close-up of a cat, with green eyes beside it", ["A close-up", "of a cat,", "with green eyes beside it"]),
        ("Die Polizei war nicht in der Stadt", ["Die Polizei", "war nicht", "in der Stadt"]),
        ("【地震】北京今天下雨了，快跑", ["【地震】", "北京今天下雨了，", "快跑"]),
        ("of the", ["of the"]),
    ],
)
def test_a_text_falls_into_the_phrases_that_a_reader_would_make(text, phrases):
    assert [phrase.text for phrase in split_phrases(text, split_words(text))] == phrases


def test_a_phrase_does_not_run_across_a_mention():
    text = "a spoon. @bob: LEAKED"
    words = [replace(word, read=word.text[0] not in ".@") for word in split_words(text)]
    assert [phrase.text for phrase in split_phrases(text, words)] == ["a spoon", "LEAKED"]


@settings(max_examples=12)
@given(
    st.lists(
        st.sampled_from(["the", "storm", "震", ",", "😀", "http://t.co/x", "-", " ", "\n", "<b>"]),
        min_size=1,
        max_size=60,
    )
)
def test_a_few_phrases_hold_every_read_word_once_and_the_page_shows_the_text_as_typed(detector, pieces):
    explanation = explain(detector, Post(text := "city " + " ".join(pieces), PHOTO, caption="a river"), "grad-cam")
    read = [place for place, word in enumerate(explanation.words) if word.read]
    assert [place for phrase in explanation.phrases for place in phrase.indices] == read
    assert len(explanation.phrases) <= MAX_PHRASES
    assert (
        "".join(
            each.text
            for _, stretches in marked_parts(explanation, [(each.start, each.end) for each in explanation.phrases])
            for each in stretches
        )
        == text
    )


def test_a_cut_tail_is_unread(detector):
    words = words_of(detector, "storm " * 70)
    room = 15 if detector.model.text.is_pooled else 62
    assert [word.read for word in words] == [True] * room + [False] * (70 - room)


@given(st.text() | st.text("a é震😀@&;#.\u200d\u0301\n"))
def test_offsets_hold_for_any_text_and_no_token_is_counted_twice(detector, text):
    words = split_words(text)
    shares = token_shares(words, detector.model.text.read(text).spans)
    assert all(text[word.start : word.end] == word.text for word in words)
    assert "".join("".join(word.text for word in words).split()) == "".join(text.split())
    assert all(min(abs(total), abs(total - 1)) < 1e-5 for total in shares.sum(dim=0).tolist())
