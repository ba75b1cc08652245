from dataclasses import replace

import pytest

from postlens import Post, PostlensError
from postlens.app.analyse.examples import example_photo
from postlens.checks import Context
from postlens.checks.fit import FitCheck, FitScorer, fit_settings, plain_words
from postlens.detectors.checkpoint import Checkpoint
from postlens.encoders.cache import MemoryCache

pytestmark = pytest.mark.usefixtures("real_fit")
CAT, ROCKET = example_photo("chelsea.png"), example_photo("rocket.jpg")
FILLER = "The council met on Tuesday to discuss parking fees, and nothing was decided. " * 8


@pytest.mark.parametrize(
    "text",
    [
        "Our tabby cat at home",
        "Unsere getigerte Katze zu Hause",
        "Notre chat tigré à la maison",
        "Наша полосатая кошка",
    ],
)
def test_a_text_fits_its_own_photo_and_not_another(finding, text):
    own, other = finding("fit", CAT, text), finding("fit", ROCKET, text)
    assert (own.status, other.status) == ("clear", "warning")
    assert other.text == "The photo does not show what the text describes."


def test_big_ben_is_not_the_eiffel_tower(finding, real_data):
    paris = real_data / "photos" / "paris.jpg"
    statuses = [finding("fit", paris, text).status for text in ("Big Ben in London", "The Eiffel Tower in Paris")]
    assert statuses == ["warning", "clear"]


def test_the_end_of_a_long_text_counts(finding):
    statuses = [finding("fit", CAT, text).status for text in (FILLER, f"{FILLER}Here is my tabby cat with green eyes.")]
    assert statuses == ["warning", "clear"]


@pytest.mark.parametrize("text", [" ".join(f"word{number}" for number in range(300)), "地震" * 200 + "。完", "a" * 900])
def test_no_passage_is_cut_and_none_is_lost(text):
    scorer = FitScorer(fit_settings(), MemoryCache())
    passages = scorer.passages(text)
    assert not any(scorer.text.read(passage).cut for passage in passages)
    assert set("".join(passages)) >= set(plain_words(text)) - {" "}
    assert passages[-1][-1] == text[-1]


def test_digits_and_the_words_of_hashtags_are_read():
    assert plain_words("RT @a: Boeing 747! #PrayForBoston 😀 https://a.b") == "Boeing 747 Pray For Boston"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("বন্যায় আটকে পড়া মানুষের কাছে উদ্ধারকর্মীরা", "language"),
        ("https://a.b 😀 12", "no words"),
        ("So proud!!", "describes nothing"),
    ],
)
def test_what_cannot_be_compared_is_unchecked_and_says_why(finding, text, cause):
    result = finding("fit", ROCKET, text)
    assert (result.status, cause in result.text) == ("unchecked", True)


def test_a_backbone_that_cannot_be_had_costs_this_finding_alone(finding, monkeypatch):
    def fail(*_):
        raise PostlensError("It has to be downloaded once.")

    monkeypatch.setattr(FitScorer, "text_vectors", fail)
    result = finding("fit", CAT, "A cat")
    assert (result.status, result.text) == ("unchecked", "It has to be downloaded once.")


def test_it_shares_the_default_detectors_backbone():
    assert fit_settings().backbone == Checkpoint.open().config.backbones["image"]


def test_it_never_finds_nothing_above_a_detector_that_finds_a_mismatch():
    fitting = Context(Post("Our tabby cat at home", CAT), (), [], MemoryCache())
    statuses = [FitCheck().run(replace(fitting, mismatched=each)).status for each in (False, True)]
    assert statuses == ["clear", "note"]
