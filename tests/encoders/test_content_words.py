import pytest
import torch
from torch.testing import assert_close

from postlens import Post
from postlens.detectors.registry import build_model
from postlens.encoders.cache import MemoryCache
from postlens.training.recipe import load_recipe


@pytest.fixture(scope="module")
def encoder(recipes):
    return build_model(load_recipe(recipes["bsean-plus"])).content_words


def test_content_words_keep_their_place_in_the_text_as_typed(encoder):
    text = "RT @x: The SHARK http://t.co/a in 2 #CityStorm"
    words = encoder.words_of(text)
    assert [(word.text, text[slice(*word.span)]) for word in words[:1]] == [("shark", "SHARK")]
    assert [word.text for word in words] == ["shark", "city", "storm"]


def test_no_word_past_the_cut_is_read(encoder):
    assert {word.text for word in encoder.words_of("storm " * 15 + "shark")} == {"storm"}


def test_the_cached_words_are_those_that_fine_tuning_computes(encoder):
    posts = [Post("the storm over the city"), Post("of the"), Post("shark")]
    cached, computed = MemoryCache().features(encoder, posts), encoder.encode(posts)
    assert [len(each["content_words"]) for each in cached] == [2, 0, 1]
    assert_close(cached, computed)
    assert encoder.encode(posts[1:2])[0]["content_words"].shape == (0, 16)


def test_a_word_is_encoded_once(encoder, monkeypatch):
    cache, texts, encode = MemoryCache(), [], encoder.text.encode
    monkeypatch.setattr(encoder.text, "encode", lambda posts: texts.extend(posts) or encode(posts))
    first, second = (cache.features(encoder, [Post(text)])[0] for text in ("storm city", "river storm"))
    assert [each.text for each in texts].count("storm") == 1
    assert torch.equal(first["content_words"][0], second["content_words"][1])
