import pytest
from hypothesis import given
from hypothesis import strategies as st

from postlens import Detector
from postlens.encoders.preprocessing import Preprocessing


@pytest.mark.parametrize(
    ("typed", "cleaned"),
    [
        ("RT @news_1: Flood, 3 dead! http://t.co/x1 #Sandy", "Flood, 3 dead! #Sandy"),
        ("fish &amp; chips &amp;amp; more &lt;3 &#233;", "fish & chips & more <3 é"),
        ("write to me@example.org", "write to me@example.org"),
        ("地震http://t.cn/abc太可怕@小明：转发", "地震 太可怕 转发"),
        ("@bob看到了地震", "看到了地震"),
        ("wow😀really", "wow 😀 really"),
        ("cafe\u0301 \ud83d", "café"),
        ("Awww.so cute on RT today", "Awww.so cute on RT today"),
    ],
)
def test_cleaning_drops_links_mentions_and_retweet_marks_and_nothing_else(typed, cleaned):
    assert Preprocessing().clean(typed).text == cleaned


def test_the_papers_cleaning_is_an_option():
    strict = Preprocessing(lowercase=True, letters_only=True, drop_stop_words=True)
    assert strict.clean("The SHARK's in 3 streets!").text == "sharks streets"


@given(
    st.lists(st.sampled_from(["Ab", "é", "震", "😀", " ", "\n", "&amp;", "@x ", "http://a.b ", "!", "7"])).map("".join)
)
def test_every_cleaned_character_points_to_where_it_was_typed(typed):
    cleaned = Preprocessing().clean(typed)
    assert cleaned.origins == sorted(cleaned.origins)
    for character, (start, end) in zip(cleaned.text, cleaned.origins, strict=True):
        assert character == " " or character in typed[start:end]


def test_a_long_text_is_cut_and_says_so(detector):
    words, tokens = (15, 16) if detector.model.text.is_pooled else (62, 64)
    fits, too_long = (detector.model.text.read("storm " * count) for count in (words, words + 1))
    assert (len(fits.ids), fits.cut) == (tokens, False)
    assert (too_long.ids, too_long.cut) == (fits.ids, True)


def test_a_typed_special_token_is_text(tiny_checkpoints):
    ids = Detector.from_pretrained(tiny_checkpoints["bsean"]).model.text.read("[SEP]").ids
    assert ids.count(ids[-1]) == 1
