import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

from benchmarks.edits import card, collage, screen
from postlens import Photo, Post, PostlensError, analyse
from postlens.explain.explanation import explain
from postlens.explain.what_if import Change, what_if
from postlens.photos.frames import cropped, frame_of
from postlens.photos.layout import layout_of
from postlens.post import Box
from postlens.teaching.examples import EXAMPLES
from tests.made_up import dated, picture
from tests.screens import SIZE, facebook_screen, instagram_screen, whatsapp_screen, x_screen

PHOTOS = [example.post().photo for example in EXAMPLES[::2]]
COFFEE = next(photo for photo in PHOTOS if "coffee" in photo.filename)


@pytest.mark.parametrize("lay_out", [x_screen, whatsapp_screen, instagram_screen, facebook_screen])
@pytest.mark.parametrize("dark", [False, True])
@pytest.mark.parametrize("format", ["PNG", "JPEG"])
def test_the_photos_rectangle_is_found(lay_out, dark, format):
    for photo in PHOTOS:
        image, edges = lay_out(photo.upright(), dark)
        assert frame_of(Post(image=Photo.from_image(image, format))) == pytest.approx(edges, abs=0.025)


def red_photo():
    """No colour of any interface is in it."""
    return ImageOps.colorize(COFFEE.upright().convert("L"), "#900000", "#ff7000")


@pytest.mark.parametrize("lay_out", [x_screen, whatsapp_screen])
@pytest.mark.parametrize("dark", [False, True])
def test_a_frame_holds_no_pixel_of_a_hairline_or_a_round_corner(lay_out, dark):
    image, edges = lay_out(red_photo(), dark)
    screenshot = Photo.from_image(image)
    frame = frame_of(Post(image=screenshot))
    assert np.asarray(cropped(screenshot, frame).upright())[..., 2].max() == 0
    assert frame.area > 0.9 * Box(*edges).area


@pytest.mark.parametrize("format", ["PNG", "JPEG"])
def test_a_photo_with_square_corners_loses_next_to_nothing(format):
    image, edges = instagram_screen(COFFEE.upright(), dark=False)
    frame = frame_of(Post(image=Photo.from_image(image, format)))
    assert frame.pixels(SIZE) == pytest.approx(Box(*edges).pixels(SIZE), abs=0.005 * SIZE[0])


@pytest.mark.parametrize("height", [2340, 3200, 12_000, 30_000])
def test_the_photo_of_a_long_screenshot_keeps_its_pixels(height):
    screenshot = Photo.from_image(screen(height)(COFFEE.upright()), "JPEG", quality=90)
    assert cropped(screenshot, frame_of(Post(image=screenshot))).header.size == pytest.approx((1000, 667), abs=8)


def test_a_plain_photo_a_card_a_collage_and_a_page_of_text_are_judged_whole():
    page = Image.new("RGB", (600, 1200), "white")
    ImageDraw.Draw(page).text((20, 20), "Many words stand in this line of a page of text\n" * 40, "black", font_size=24)
    images = [card("white")(COFFEE.upright()), collage([picture(1)], gutter=20)(COFFEE.upright()), page]
    assert {frame_of(Post(image=each)) for each in [*PHOTOS, *map(Photo.from_image, images)]} == {Box()}
    assert [layout_of(photo).photos for photo in PHOTOS] == [()] * 4


def test_a_screenshot_is_judged_and_explained_by_its_photo_and_its_file_still_speaks(detector):
    post = Post("storm on 3 May 2024", dated(screen(6000)(COFFEE.upright()), "2017:08:31 11:20:45"), caption="a cup")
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
    prediction = detector.predict(whole, look_up=False)
    assert (prediction.verdict, prediction.frame) == ("unsure", None)
    assert "11 times as long as wide" in prediction.reasons[0]


def test_an_empty_rectangle_is_refused():
    with pytest.raises(PostlensError, match="rectangle is empty"):
        cropped(PHOTOS[0], Box(0.6, 0, 0.4, 1))
