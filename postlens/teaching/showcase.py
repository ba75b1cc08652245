"""The made-up posts of the first screen. Together they show what Postlens can find, and what it cannot."""

from datetime import date
from functools import cache
from typing import NamedTuple

from PIL import ExifTags, Image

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
        Showpiece("The wrong photo", Post("Thousands flee as a volcano erupts over the capital.", cat)),
        Showpiece("An old photo as today's news", Post(today, _taken_on(Photo(rocket), DSCOVR_LAUNCH))),
        Showpiece(
            "A file labelled as generated",
            Post("Northern lights over the dunes of the Sahara!", assets() / "examples" / "aurora.jpg"),
        ),
        Showpiece(
            "A hoax that the detector only suspects",
            Post("Unbelievable photo of an alien fleet among the stars!", example_photo("hubble_deep_field.jpg")),
        ),
        Showpiece(
            "A false claim that nothing catches",
            Post("Norway bans espresso for everyone under thirty, its health ministry says.", coffee),
        ),
    ]


def _taken_on(photo: Photo, when: str) -> Photo:
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = when
    return Photo.from_image(photo.upright(), "JPEG", quality=90, exif=exif)
