from hypothesis import given
from hypothesis import strategies as st

from postlens import Detector, Photo, Post
from postlens.explain.subject import Subject
from postlens.explain.words import split_words, token_shares
from tests.made_up import picture

PHOTO = Photo.from_image(picture(0))


def words_of(detector, text):
    subject = Subject(detector, Post(text, PHOTO, caption="a river"))
    return subject.words


def test_pieces_merge_into_words_as_typed_and_the_unread_are_marked(tiny_checkpoints):
    detector = Detector.from_pretrained(tiny_checkpoints["bsean"])
    words = words_of(detector, "RT @bob: Don't panic👨‍👩‍👧 &amp; 地震 #Sandy 3.5 http://t.co/x")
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
    words = words_of(detector, "storm " * 70)
    room = 15 if detector.model.text.summarises else 62
    assert [word.read for word in words] == [True] * room + [False] * (70 - room)


@given(st.text() | st.text("a é震😀@&;#.\u200d\u0301\n"))
def test_offsets_hold_for_any_text_and_no_token_is_counted_twice(detector, text):
    words = split_words(text)
    shares = token_shares(words, detector.model.text.read(text))
    assert all(text[word.start : word.end] == word.text for word in words)
    assert "".join("".join(word.text for word in words).split()) == "".join(text.split())
    assert all(min(abs(total), abs(total - 1)) < 1e-5 for total in shares.sum(dim=0).tolist())
