import numpy as np
import pytest
from matplotlib.font_manager import findfont
from PIL import Image, ImageDraw, ImageFont, ImageOps

from benchmarks.edits import screen
from postlens import Photo, Post
from postlens.app.analyse.examples import EXAMPLES
from postlens.detectors.detector import why_unscored
from postlens.photos.layout import layout_of
from postlens.photos.ocr import Line, joined, read_lines
from postlens.photos.screen_text import feed_text, first_post_text, panel_text, post_text, text_under_stamp
from postlens.photos.screenshot import frame_of, parse_screenshot, words_in
from postlens.post import Box
from tests.screens import TEXT, facebook_screen, instagram_screen, link_card, whatsapp_screen, x_screen

PHOTOS = [example.post().photo for example in EXAMPLES[::2]]


@pytest.mark.parametrize("lay_out", [x_screen, whatsapp_screen, instagram_screen, facebook_screen])
@pytest.mark.parametrize("dark", [False, True])
def test_the_text_comes_without_names_times_and_counters(lay_out, dark):
    screenshot = Photo.from_image(lay_out(PHOTOS[0].upright(), dark)[0], "JPEG")
    proposal = parse_screenshot(screenshot)
    assert (proposal.text, proposal.is_screen) == (TEXT, True)
    assert proposal.box == frame_of(Post(image=screenshot))


@pytest.mark.parametrize("lay_out", [instagram_screen, facebook_screen])
def test_a_post_with_no_text_is_a_screenshot_with_no_text(lay_out):
    proposal = parse_screenshot(Photo.from_image(lay_out(PHOTOS[0].upright(), dark=False, text="")[0]))
    assert (proposal.text, proposal.is_screen) == ("", True)


def test_a_photo_as_wide_as_its_card_is_found_by_the_words_around_it():
    image, edges = facebook_screen(PHOTOS[3].upright(), dark=False, margin=30)
    card = image.crop((0, 260, 1080, 1670))
    screenshot = Photo.from_image(card)
    box, text, is_screen = parse_screenshot(screenshot)
    assert (text, is_screen, layout_of(screenshot).is_screen) == (TEXT, True, False)
    assert box.pixels(card.size) == pytest.approx(np.subtract(Box(*edges).pixels(image.size), (0, 260) * 2), abs=4)


def test_a_meme_that_says_how_long_ago_is_no_screenshot():
    meme = Image.new("RGB", (800, 760), "white")
    meme.paste(ImageOps.fit(PHOTOS[3].upright(), (800, 560)), (0, 120))
    ImageDraw.Draw(meme).text((400, 60), "10 years ago", "black", font_size=48, anchor="mm")
    ImageDraw.Draw(meme).text((400, 720), "and look at him now", "black", font_size=48, anchor="mm")
    photo = Photo.from_image(meme)
    assert (parse_screenshot(photo).is_screen, words_in(photo)) == (False, "10 years ago and look at him now")


def feed(texts, top):
    """A row that starts with ">" stands beside an avatar, and one of 40 letters is full."""
    rows = [(row, text.lstrip(">"), 0.15 if text[:1] == ">" else 0.03) for row, text in enumerate(texts.split("|"))]
    return [
        Line(text, left, top + 0.02 * row, left + len(text) / 43, top + 0.02 * (row + 1))
        for row, text, left in rows
        if text
    ]


@pytest.mark.parametrize(
    ("above", "below", "text"),
    [
        (">nasa|>Houston", "|1,234 likes|nasa The dam burst… more|View all 56 comments|amy So sad", "The dam burst"),
        (">the_real_jo·2h", "6.5K Q 88 7.4K||the real jo ✔ The dam burst|amy So sad|March 12", "The dam burst"),
        (
            ">nasa",
            "|9 likes|nasa The dam above the town burst and the|water has not been as high since May|2021.|3 days ago",
            "The dam above the town burst and the water has not been as high since May 2021.",
        ),
        ("amy Look @tom|>nasa", "|Liked by amy and others|nasa The dam burst|Add a comment...", "The dam burst"),
        (">nasa·2h|>Suggested for you", "|Liked by amy and others|amy So sad", ""),
        (">nasa", "6.5K 88 7.4K||3 days ago", ""),
        ("", "|1,234 likes|nasa The dam burst|2 hours ago", "The dam burst"),
        (">Tom Harris|>… ×|>3h · ⊕|The dam burst|@nasa knew… See|more", "12 5 3", "The dam burst @nasa knew"),
        (">River Friends|>Ann Lee · 6h ·|The dam burst|See translation", "", "The dam burst"),
        (">Amy|>2d|Earlier|Like Comment Share|>Tom|>vor 3 Std.|Der Damm", "Like Comment Share", "Der Damm"),
        (">Tom Harris|>March 12 at 2:05 PM ·", "Ann Lee and 876 others|Like Comment Share", ""),
        (">NASA|>@nasa|The dam burst", "10:32 AM · 2M Views|5,120 Likes", None),
        (">the dam|Aunt May", "the dam burst|10:02", None),
    ],
)
def test_instagram_and_facebook_give_the_posts_own_words_and_other_apps_nothing(above, below, text):
    assert feed_text(feed(above, 0), feed(below, 0.6), Box(0, 0.3, 1, 0.6)) == text


@pytest.mark.parametrize(
    "panel",
    [
        "nasa|Follow|Houston|nasa The dam burst|3d|amy So sad|1,234 likes",
        "Tom Harris|3h ·|The dam burst|56 comments 12 shares|Like Comment Share|Amy|So sad",
    ],
)
def test_an_opened_post_has_its_text_in_the_panel_beside_it(panel):
    assert panel_text(feed(panel, 0)) == "The dam burst"


def test_a_facebook_post_with_no_photo_ends_at_its_reactions():
    assert text_under_stamp(feed(">Tom|>3h ·|The dam burst|Like Comment Share|>Amy|>2h|Lunch", 0)) == "The dam burst"
    assert text_under_stamp(feed("Yesterday|The dam burst", 0)) is None


def test_all_the_words_of_a_feed_come_without_its_likes_and_ages():
    words = words_in(Photo.from_image(instagram_screen(PHOTOS[0].upright(), dark=True)[0]))
    assert "rocket stands" in words
    assert words.endswith("What a view")
    assert "Liked" not in words


def lines(texts, top):
    rows = enumerate(texts.split("|"))
    return [Line(text, 0, top + 0.03 * row, 1, top + 0.03 * row + 0.02) for row, text in rows if text]


@pytest.mark.parametrize(
    ("above", "below", "text"),
    [
        ("NASA|@NASA|The dam burst||Share this now|Show more", "9:41 · 2M Views", "The dam burst Share this now"),
        (
            "Old @old · 3h|Earlier|NASA @NASA 2h X|Replying to @a|It reached|12,000.|@reuters",
            "",
            "It reached 12,000. @reuters",
        ),
        ("NASA @NASA ·2小时|地震", "3 5", "地震"),
        (
            "Today Show @today · 2h|A shark|@BBCNews|says @cnn 5 dead so far|more",
            "",
            "A shark @BBCNews says @cnn 5 dead so far more",
        ),
        (
            "Aunt May",
            "The dam broke at 10:30|and hit|1,200|people 11:02|Really?",
            "The dam broke at 10:30 and hit 1,200 people",
        ),
        ("NASA @NASA · 2h", "Q2.9K|Amy @amy · 1h|A reply", ""),
        ("9:41|NASA @NASA|A shark", "", "A shark"),
        ("NASA|@NASA", "9:41 · 2M Views||||||A reply", ""),
        ("Aunt May", "2 dead in Paris 10:02|Aunt May|Is this real?", "2 dead in Paris"),
        ("Aunt May", "Petrol now costs $4.99|10:02|Really?", "Petrol now costs $4.99"),
        ("Family group|Aunt May", "||||Is this real?", ""),
    ],
)
def test_other_layouts_give_the_posts_own_words(above, below, text):
    assert post_text(lines(above, 0), lines(below, 0.61), photo_bottom=0.6) == text


def test_a_sentence_right_above_the_photo_is_its_text_and_the_lines_below_are_replies():
    above = lines("Amazing clouds over the mountain this morning", 0)
    assert post_text(above, lines("What a view|Lovely", 0.61), 0.6, 0.03) == above[0].text


def test_a_memes_text_is_read():
    meme = PHOTOS[3].upright()
    ImageDraw.Draw(meme).text(
        (20, 10), "TIGER  IN  THE  SUBWAY", "white", font_size=38, stroke_width=3, stroke_fill="black"
    )
    assert joined(read_lines(meme)) == "TIGER IN THE SUBWAY"
    assert read_lines(PHOTOS[2].upright().resize((900, 2))) == []


def test_all_the_words_of_a_long_screenshot_are_read_once_inside_and_outside_its_photo():
    photo = PHOTOS[3].upright()
    ImageDraw.Draw(photo).text((20, 10), "TIGER  AHEAD", "white", font_size=38, stroke_width=3, stroke_fill="black")
    image = screen(5000)(photo)
    words = words_in(Photo.from_image(image))
    assert words.startswith("Evening Sample Look at what has just happened here TIGER AHEAD I cannot believe")
    assert words.count("believe") == len(range(640 + ImageOps.contain(photo, (1000, 900)).height, 4900, 170))
    assert not any(furniture in words for furniture in ("@", "Views", "10:32"))


def test_a_meme_keeps_a_line_that_looks_like_a_counter():
    meme = PHOTOS[3].upright()
    ImageDraw.Draw(meme).text((20, 10), "SUMMER\n2020", "white", font_size=48, stroke_width=3, stroke_fill="black")
    assert words_in(Photo.from_image(meme)) == "SUMMER 2020"


@pytest.mark.parametrize(
    "footer",
    [
        "3:31 PM ·Nov 13, 2021 ·Twitter for iPhone|6 Retweets",
        "3:31PM·Nov13,2021·Hootsuite Inc.",
        "10:12 AM · Jun 2, 2022 from Austin, TX",
        "3:31 p. m.· 13 nov. 2021",
        "5:35 AM· 11/10/20· SocialFlow",
        "下午3:31 · 2021年11月13日",
        "2,584 Retweets791 Quote Tweets 14.2K Likes",
        "RETWEETS|780",
        "Mar.24, 2015",
    ],
)
def test_a_post_on_x_with_no_photo_ends_before_its_time_and_counters(footer):
    body = "The dam burst at|10:30 and 12 people fled|on 3 May 2024, with 6 likes"
    assert first_post_text(lines(f"Dana|@dana|{body}|{footer}|A reply", 0)) == body.replace("|", " ")


def test_a_link_card_gives_its_photo_and_its_headline():
    image, edges = link_card(PHOTOS[3].upright())
    box, text, _ = parse_screenshot(Photo.from_image(image, "JPEG"))
    assert (box, text) == (pytest.approx(edges, abs=0.02), "Thousands flee as the river bursts its banks")


def test_a_script_that_ocr_cannot_read_gives_no_text_and_the_answer_asks_for_it():
    font, russian = ImageFont.truetype(findfont("DejaVu Sans"), 40), "Срочно! Плотина прорвалась, жители покидают дома"
    image, edges = x_screen(PHOTOS[3].upright(), False, russian, font)
    box, text, _ = parse_screenshot(photo := Photo.from_image(image))
    assert (box, text, words_in(photo)) == (pytest.approx(edges, abs=0.025), None, None)
    assert "Type the post's text in" in why_unscored(Post(image=photo))[-1]
