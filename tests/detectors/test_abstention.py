from dataclasses import replace

import pytest
from PIL import Image, ImageDraw

from postlens import Detector, Photo, Post
from postlens.app.analyse.examples import EXAMPLES
from postlens.detectors.abstention import MISMATCH, AbstentionRules
from postlens.detectors.checkpoint import Checkpoint

ORDINARY = "BREAKING: SpaceX's Falcon 9 is on the pad at Cape Canaveral, lift-off at 6:05 PM! #launch"


@pytest.mark.parametrize(
    ("p_fake", "deviation", "reasons"),
    [
        (0.2, 0.5, []),
        (0.2, 1.5, [MISMATCH]),
        (0.55, 0.5, ["The probability is too close to even."]),
        (0.7, 0.5, ["It leans toward fake, but too many true posts score as high."]),
        (0.9, 1.5, []),
    ],
)
def test_a_verdict_needs_a_clear_probability_and_real_also_a_fitting_photo(p_fake, deviation, reasons):
    assert AbstentionRules(fake_from=0.8, max_deviation=1).reasons(p_fake, {"deviation": deviation}, {}) == reasons


def test_a_low_score_is_no_verdict_where_there_is_a_sign():
    rules = AbstentionRules(signs_from={"region": 0.5})
    assert [bool(rules.reasons(p, {"region": value}, {})) for p, value in [(0.2, 0.4), (0.2, 0.6), (0.9, 0.6)]] == [
        False,
        True,
        False,
    ]


def page_of_text():
    page = Image.new("RGB", (800, 1100), "white")
    ImageDraw.Draw(page).text((40, 40), f"{ORDINARY}\n" * 40, "black", font_size=17, spacing=8)
    return Photo.from_image(page)


@pytest.fixture(scope="module", params=["bsean-plus", "bsean-twitter"])
def shipped(request):
    return Detector.from_pretrained(request.param)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"text": "Die Rakete steht seit gestern auf der Startrampe"}, "another language"),
        ({"text": "火箭已经在发射台上"}, "another language"),
        ({"text": "asdfasdf qwpoeiru zxmnvb"}, "does not look like the words"),
        ({"text": f"{ORDINARY} " * 20}, "far longer"),
        ({"image": Photo.from_image(Image.new("RGB", (400, 300), "white"))}, "almost blank"),
        ({"image": page_of_text()}, "mostly text"),
    ],
)
def test_a_post_unlike_the_training_data_is_unsure_and_says_how(shipped, change, cause):
    prediction = shipped.predict(replace(EXAMPLES[0].post(), **change))
    assert prediction.verdict == "unsure"
    assert cause in prediction.reasons[0]


def test_an_ordinary_post_with_capitals_digits_and_a_large_photo_is_not_unusual(shipped):
    large = Photo.from_image(EXAMPLES[0].post().photo.upright().resize((4032, 3024)), "JPEG")
    assert not any("unlike" in reason for reason in shipped.predict(Post(ORDINARY, large)).reasons)


def test_the_default_calls_no_true_example_real_under_a_photo_on_another_topic():
    true = [example.post() for example in EXAMPLES if example.true]
    topics = dict(zip(true, ["space", "space", "coffee", "cat"], strict=True))
    swaps = [Post(one.text, other.image) for one in true for other in true if topics[one] != topics[other]]
    assert "real" not in {each.verdict for each in Detector.from_pretrained().predict_many(swaps)}


def test_training_fits_the_rules_so_that_few_real_validation_posts_are_called_fake(trained):
    checkpoint = Checkpoint.open(trained("bsean", "epochs=1", "unsure.margin=0", "unsure.false_alarms=0"))
    real = checkpoint.predictions.query("split == 'validation' and label == 'real'")
    assert checkpoint.config.unsure.fake_from == pytest.approx(max(real.p_fake.max(), 0.5), abs=1e-3)
    assert "fake" not in set(real.verdict)
