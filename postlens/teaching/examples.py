"""Made-up posts over the public-domain photos that scikit-image ships: a true and a false text for each."""

from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from postlens.post import Post


def example_photo(file: str) -> Path:
    return Path(str(files("skimage") / "data" / file))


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
