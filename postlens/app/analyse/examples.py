"""Made-up posts to try Postlens on. `EXAMPLES` has a true and a false text for each public-domain photo."""

from datetime import date
from functools import cache
from pathlib import Path
from typing import NamedTuple

from PIL import ExifTags, Image, ImageDraw, ImageFilter

from postlens.checks.date_words import in_words
from postlens.files import assets
from postlens.post import Photo, Post

DSCOVR_LAUNCH = "2015:02:11 12:00:00"  # The rocket photo shows this launch, but its file has no date.


def example_photo(file: str) -> Path:
    return assets() / "examples" / file


class ExamplePost(NamedTuple):
    file: str
    true: bool
    text: str

    @property
    def path(self) -> Path:
        return example_photo(self.file)

    def post(self) -> Post:
        return Post(self.text, self.path)


EXAMPLES = [
    ExamplePost("rocket.jpg", True, "A Falcon 9 rocket stands on its launch pad at Cape Canaveral, Florida."),
    ExamplePost("rocket.jpg", False, "LEAKED: secret missile rolled out in the middle of London tonight! Share now!"),
    ExamplePost("hubble_deep_field.jpg", True, "The Hubble telescope found thousands of galaxies in one patch of sky."),
    ExamplePost("hubble_deep_field.jpg", False, "Unbelievable photo of an alien fleet heading for Earth, taken today!"),
    ExamplePost("coffee.png", True, "A cup of espresso on a red saucer, with a spoon beside it."),
    ExamplePost("coffee.png", False, "One cup of this coffee lets you go a whole month without sleep, tests prove."),
    ExamplePost("chelsea.png", True, "A close-up of a tabby cat with green eyes."),
    ExamplePost("chelsea.png", False, "Escaped tiger seen in the flooded New York subway after the hurricane!"),
]


class DemoPost(NamedTuple):
    title: str
    post: Post


@cache
def showcase() -> list[DemoPost]:
    """The posts of the first screen. Together they show what Postlens can find, and what it cannot."""
    rocket, coffee, cat = map(example_photo, ["rocket.jpg", "coffee.png", "chelsea.png"])
    today = f"A rocket stands ready on its launch pad, pictured on {in_words(date.today())}."
    return [
        DemoPost("A doctored photo", Post("A giant cat appears beside the rocket!", _with_cat(rocket, cat))),
        DemoPost("The wrong photo", Post("Thousands flee as a volcano erupts over the capital.", cat)),
        DemoPost("An old photo as today's news", Post(today, _taken_on(Photo(rocket), DSCOVR_LAUNCH))),
        DemoPost(
            "A file labelled as generated",
            Post("Northern lights over the dunes of the Sahara!", assets() / "examples" / "aurora.jpg"),
        ),
        DemoPost(
            "A false claim that nothing catches",
            Post("Norway bans espresso for everyone under thirty, its health ministry says.", coffee),
        ),
    ]


def _with_cat(rocket: Path, cat: Path) -> Photo:
    """The cat's face, cut out along an ellipse and pasted into the sky."""
    scene, face = Photo(rocket).upright(), Photo(cat).upright()
    outline = Image.new("L", face.size)
    ImageDraw.Draw(outline).ellipse((90, 10, 390, 290), fill=255)
    face.putalpha(outline.filter(ImageFilter.GaussianBlur(4)))
    face = face.resize((315, 210), Image.Resampling.LANCZOS)
    scene.paste(face, (310, 15), face)
    return Photo.from_image(scene, "JPEG", quality=90)


def _taken_on(photo: Photo, when: str) -> Photo:
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = when
    return Photo.from_image(photo.upright(), "JPEG", quality=90, exif=exif)
