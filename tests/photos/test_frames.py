import json

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageEnhance, ImageOps

from benchmarks.edits import card, collage, screen
from postlens import Detector, Photo, Post, PostlensError, analyse
from postlens.app.analyse.examples import EXAMPLES
from postlens.checks.check import FAILED
from postlens.data import read_dataset
from postlens.evaluation.scores import score_dataset
from postlens.explain.explanation import explain
from postlens.explain.what_if import Change, what_if
from postlens.photos import screenshot
from postlens.photos.layout import Layout, cropped, layout_of
from postlens.photos.screenshot import frame_of
from postlens.post import Box
from postlens.render import views
from tests.made_up import dated, picture, write_table
from tests.screens import SIZE, facebook_screen, instagram_screen, link_card, whatsapp_screen, x_screen

PHOTOS = [each.post().photo for each in EXAMPLES[::2]]
COFFEE = next(photo for photo in PHOTOS if "coffee" in photo.filename)


@pytest.mark.parametrize("lay_out", [x_screen, whatsapp_screen, instagram_screen, facebook_screen])
@pytest.mark.parametrize("dark", [False, True])
@pytest.mark.parametrize("format", ["PNG", "JPEG"])
def test_the_layout_finds_the_photos_rectangle_without_ocr(lay_out, dark, format):
    for photo in PHOTOS:
        image, edges = lay_out(photo.upright(), dark)
        layout = layout_of(Photo.from_image(image, format, compress_level=1))
        assert (layout.photos[0], layout.is_screen) == (pytest.approx(edges, abs=0.025), True)


def red_photo():
    """No colour of any interface is in it."""
    return ImageOps.colorize(COFFEE.upright().convert("L"), "#900000", "#ff7000")


@pytest.mark.parametrize("lay_out", [x_screen, whatsapp_screen])
@pytest.mark.parametrize("dark", [False, True])
def test_a_frame_holds_no_pixel_of_a_hairline_or_a_round_corner(lay_out, dark):
    image, edges = lay_out(red_photo(), dark)
    shot = Photo.from_image(image)
    frame = frame_of(Post(image=shot))
    assert np.asarray(cropped(shot, frame).upright())[..., 2].max() == 0
    assert frame.area > 0.9 * Box(*edges).area


@pytest.mark.parametrize("format", ["PNG", "JPEG"])
def test_a_photo_with_square_corners_loses_next_to_nothing(format):
    image, edges = instagram_screen(COFFEE.upright(), dark=False)
    frame = frame_of(Post(image=Photo.from_image(image, format)))
    assert frame.pixels(SIZE) == pytest.approx(Box(*edges).pixels(SIZE), abs=0.005 * SIZE[0])


@pytest.mark.parametrize("height", [2340, 30_000])
def test_the_photo_of_a_long_screenshot_keeps_its_pixels(height):
    shot = Photo.from_image(screen(height)(COFFEE.upright()), "JPEG", quality=90)
    assert cropped(shot, frame_of(Post(image=shot))).header.size == pytest.approx((1000, 667), abs=8)


def test_a_plain_photo_a_card_a_collage_and_a_page_of_text_are_judged_whole():
    page = Image.new("RGB", (600, 1200), "white")
    ImageDraw.Draw(page).text((20, 20), "Many words stand in this line of a page of text\n" * 40, "black", font_size=24)
    images = [card("white")(COFFEE.upright()), collage([picture(1)], gutter=20)(COFFEE.upright()), page]
    assert {frame_of(Post(image=each)) for each in [*PHOTOS, *map(Photo.from_image, images)]} == {Box()}
    assert [layout_of(photo).photos for photo in PHOTOS] == [()] * 4


def test_a_screenshot_is_judged_and_explained_by_its_photo_and_its_file_still_speaks(detector):
    post = Post(
        "storm, pictured on 3 May 2024", dated(screen(6000)(COFFEE.upright()), "2017:08:31 11:20:45"), caption="a cup"
    )
    alone = Post(post.text, cropped(post.photo, frame := frame_of(post)), caption="a cup")
    analysis, explanation = analyse(post, detector), explain(detector, post)
    assert analysis.prediction.p_fake == pytest.approx(detector.predict(alone).p_fake)
    assert (analysis.to_dict()["frame"], analysis.findings[0].check) == (list(frame), "date")
    assert "Only the photo" in analysis.prediction.notes[0]
    assert explanation.post.photo == what_if(detector, post, Change(without=["storm"])).after.post.photo == alone.photo

    rows = explanation.to_dict()["regions"]
    scored = [place / len(rows) for place, row in enumerate(rows) if any(row)]
    assert (scored[0], scored[-1] + 1 / len(rows)) == pytest.approx((frame.top, frame.bottom), abs=0.02)


def test_a_sliver_gets_no_confident_verdict(detector):
    whole = Post("hoax", Photo.from_image(screen(12_000)(COFFEE.upright())), caption="a cup", frame=(0, 0, 1, 1))
    prediction = detector.predict(whole)
    assert (prediction.verdict, prediction.frame) == ("unsure", None)
    assert "11 times as long as wide" in prediction.reasons[0]


def test_an_empty_rectangle_is_refused():
    with pytest.raises(PostlensError, match="rectangle is empty"):
        cropped(PHOTOS[0], Box(0.6, 0, 0.4, 1))


def test_a_plain_photo_pays_for_no_ocr(real_data, monkeypatch):
    monkeypatch.setattr(screenshot, "read_lines", None)
    # Their night skies, white walls and margins have marks that pass for letters.
    paths = [next(real_data.glob(f"verite/**/{name}.jpg")) for name in ("false_181", "false_211", "true_86", "true_90")]
    assert all(layout_of(Photo(path)) != Layout() for path in paths)
    assert {frame_of(Post(image=photo)) for photo in [*paths, *PHOTOS]} == {Box()}


def test_predict_and_evaluate_crop_alike_and_training_does_not(postlens, tiny_checkpoints, tmp_path):
    image, edges = link_card(COFFEE.upright())
    image.save(tmp_path / "card.png")
    table = write_table(tmp_path / "posts.csv", [{"text": "a storm", "image": "card.png", "label": "real"}])
    detector, dataset = Detector.from_pretrained(tiny_checkpoints["bsean"]), read_dataset(table)
    predicted = json.loads(
        postlens("predict", "--table", table, "--json", "--checkpoint", detector.checkpoint.folder).out
    )
    assert predicted["frame"] == pytest.approx(edges, abs=0.02)
    assert score_dataset(detector, dataset).table.p_fake[0] == pytest.approx(predicted["p_fake"], abs=1e-3)
    assert frame_of(dataset.examples[0].post) == Box()


def test_an_animation_that_fades_in_is_judged_by_a_frame_that_shows_something(detector):
    first, *others = (ImageEnhance.Brightness(COFFEE.upright()).enhance(level) for level in (0, 0.2, 1, 0.9))
    fading = Photo.from_image(first, "PNG", save_all=True, append_images=others)
    steady = Photo.from_image(others[2], "GIF", save_all=True, append_images=others[1:2])
    assert np.array_equal(fading.upright(), COFFEE.upright())
    assert steady.animation.judged == 0
    assert "frame 3 of 4" in detector.predict(Post("a cup", fading, caption="a cup")).notes[0]


@settings(max_examples=12)
@given(st.integers(1, 40), st.integers(1, 40) | st.integers(1, 20_000), st.booleans())
@example(1, 1, False)
@example(1, 3000, False)
@example(1, 3000, True)
@example(3, 3000, False)
def test_a_picture_of_any_size_gets_an_answer(detector, short, long, is_tall):
    noise = np.random.default_rng(0).integers(0, 256, (long, short, 3) if is_tall else (short, long, 3), np.uint8)
    post = Post("a thin line", Photo.from_image(Image.fromarray(noise)), caption="a line")
    analysis = analyse(post, detector)
    assert 0 < analysis.prediction.p_fake < 1
    assert FAILED not in [finding.text for finding in analysis.findings]
    assert views.evidence(explain(detector, post))
    assert screenshot.words_in(post.photo) in ("", None)
