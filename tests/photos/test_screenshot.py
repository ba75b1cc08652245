import pytest
from PIL import ImageDraw, ImageOps

from benchmarks.edits import screen
from postlens import Photo
from postlens.photos.ocr import Line, joined, read_lines
from postlens.photos.screen_text import post_text
from postlens.photos.screenshot import propose, words_in
from postlens.teaching.examples import EXAMPLES
from tests.screens import TEXT, whatsapp_screen, x_screen

PHOTOS = [example.post().photo for example in EXAMPLES[::2]]
SCREENS = pytest.mark.parametrize(
    ("lay_out", "dark"), [(each, dark) for each in (x_screen, whatsapp_screen) for dark in (0, 1)]
)


@SCREENS
def test_the_text_comes_without_names_times_and_counters(lay_out, dark):
    screenshot = Photo.from_image(lay_out(PHOTOS[0].upright(), dark)[0], "JPEG")
    proposal = propose(screenshot)
    assert (proposal.text, proposal.is_screen) == (TEXT, True)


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
