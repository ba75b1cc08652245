import pytest
from hypothesis import given
from hypothesis import strategies as st

from postlens import Photo, Post, PostlensError
from postlens.explain.what_if import Change, removable_words
from postlens.explain.words import split_words
from tests.made_up import picture

PHOTO = Photo.from_image(picture(0))
PIECES = [
    "storm",
    " ",
    "'",
    "#",
    "@a",
    "&amp;",
    "http://a.b/c",
    "1,5",
    "地震",
    "👩‍👩‍👧",
    "\u0301",
    "\u200b",
    "\r\n",
    "\ud83d",
]


def test_a_word_of_the_post_may_be_removed_while_its_text_is_swapped():
    post = Post("A shark in the storm", PHOTO)
    assert Change(["shark", "storm"], "The storm is over").apply(post).text.split() == ["The", "is", "over"]
    with pytest.raises(PostlensError, match="no word 'whale'"):
        Change(["whale"], "The storm is over").apply(post)


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_every_word_that_the_page_or_a_report_offers_can_be_removed(text):
    post = Post(text, PHOTO)
    for word in {*removable_words(post.text), *(word.text for word in split_words(post.text))}:
        assert Change([word]).apply(post).text != post.text
