"""The made-up posts of the first screen. Together they show what Postlens can find, and what it cannot."""

from datetime import date
from functools import cache
from pathlib import Path
from typing import NamedTuple

from PIL import ExifTags, Image, ImageDraw, ImageFilter

from postlens.checks.date_words import in_words
from postlens.files import assets
from postlens.post import Photo, Post
from postlens.teaching.examples import example_photo

DSCOVR_LAUNCH = "2015:02:11 12:00:00"  # The photo of the rocket is of that launch; its file has no date of its own.


class Showpiece(NamedTuple):
    title: str
    post: Post


@cache
def showcase() -> list[Showpiece]:
    rocket, coffee, cat = map(example_photo, ["rocket.jpg", "coffee.png", "chelsea.png"])
    today = f"A rocket stands ready on its launch pad, pictured on {in_words(date.today())}."
    return [
        Showpiece("A doctored photo", Post("A flying saucer hovers beside the rocket!", _with_saucer(rocket, coffee))),
        Showpiece("The wrong photo", Post("Thousands flee as a volcano erupts over the capital.", cat)),
        Showpiece("An old photo as today's news", Post(today, _taken_on(Photo(rocket), DSCOVR_LAUNCH))),
        Showpiece(
            "A file labelled as generated",
            Post("Northern lights over the dunes of the Sahara!", assets() / "examples" / "aurora.jpg"),
        ),
        Showpiece(
            "A false claim that nothing catches",
            Post("Norway bans espresso for everyone under thirty, its health ministry says.", coffee),
        ),
    ]


def _with_saucer(rocket: Path, coffee: Path) -> Photo:
    """The cup and its saucer, cut out along two ellipses and pasted into the sky."""
    scene, cup = Photo(rocket).upright(), Photo(coffee).upright()
    outline = Image.new("L", cup.size)
    for ellipse in (78, 70, 478, 388), (170, 18, 410, 205):
        ImageDraw.Draw(outline).ellipse(ellipse, fill=255)
    cup.putalpha(outline.filter(ImageFilter.GaussianBlur(2)))
    cup = cup.resize((225, 125), Image.Resampling.LANCZOS)
    scene.paste(cup, (350, 28), cup)
    return Photo.from_image(scene, "JPEG", quality=90)


def _taken_on(photo: Photo, when: str) -> Photo:
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = when
    return Photo.from_image(photo.upright(), "JPEG", quality=90, exif=exif)
