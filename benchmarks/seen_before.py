"""How many edited copies the shipped index finds, and how many unrelated photos it matches.

From the root of a clone: .venv/bin/python -m benchmarks.seen_before DATA [--tuning] [--json]
DATA holds mediaeval2016, fakeddit and sandy_same_photo.csv. The thresholds were set with --tuning, which takes other
edits, and other photos on both sides.
"""

import csv
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageOps

from postlens import Photo
from postlens.data.dataset import images_by_stem
from postlens.photos.index import shipped_index

from .reporting import print_rows

Edit = Callable[[Image.Image], Image.Image]


def crop(left: float, top: float, right: float, bottom: float) -> Edit:
    return lambda image: image.crop(tuple(np.multiply([left, top, right, bottom], np.tile(image.size, 2))))


def shrink(side: int) -> Edit:
    return lambda image: ImageOps.contain(image, (side, side))


def jpeg(quality: int) -> Edit:
    return lambda image: Photo.from_image(image, "JPEG", quality=quality).upright()


def sepia(image: Image.Image) -> Image.Image:
    toned = ImageOps.colorize(image.convert("L"), "#301808", "#fff0c8")
    return ImageEnhance.Contrast(toned).enhance(1.4).filter(ImageFilter.GaussianBlur(1))


def banner(image: Image.Image) -> Image.Image:
    framed = ImageOps.expand(image, (0, image.height // 5, 0, 0), "white")
    ImageDraw.Draw(framed).text((5, 5), "You will not believe this", "black", font_size=image.width // 13)
    return framed


def meme(image: Image.Image) -> Image.Image:
    size = image.width // 10
    style: dict[str, Any] = {"fill": "white", "font_size": size, "stroke_width": size // 12 + 1, "stroke_fill": "black"}
    ImageDraw.Draw(image).text((size / 2, 0), "HAPPENING NOW", **style)
    ImageDraw.Draw(image).text((size / 2, image.height - 1.3 * size), "SHARE THIS TODAY", **style)
    return image


TUNING: dict[str, list[Edit]] = {
    "cropped": [crop(0.1, 0.1, 0.85, 0.85)],
    "shrunk and recompressed": [shrink(260), jpeg(40)],
    "mirrored and brightened": [ImageOps.mirror, lambda image: ImageEnhance.Brightness(image).enhance(1.3)],
    "captioned": [banner],
}
HELD_OUT: dict[str, list[Edit]] = {
    "cropped to half the area": [crop(0.25, 0.05, 0.95, 0.75)],
    "shrunk to 200 pixels": [shrink(200)],
    "recompressed at quality 15": [jpeg(15)],
    "mirrored": [ImageOps.mirror],
    "sepia and blur": [sepia],
    "meme text on the photo": [meme],
    "cropped, mirrored, captioned and shrunk": [crop(0.05, 0.1, 0.9, 0.95), ImageOps.mirror, meme, shrink(320)],
}


def found(path: Path, edits: Iterable[Edit] = ()) -> set[str]:
    image = Photo(path).upright()
    for edit in edits:
        image = edit(image)
    return {match["image_id"] for match in shipped_index().matches(Photo.from_image(image, "JPEG", quality=80))}


def tally(name: str, outcomes: list[bool]) -> dict[str, Any]:
    return {"name": name, "found": sum(outcomes), "of": len(outcomes)}


def tallies(data: Path, tuning: bool) -> Iterator[dict[str, Any]]:
    known = images_by_stem(data / "mediaeval2016")
    originals = sorted(known)[tuning::2]
    for place, (name, edits) in enumerate((TUNING if tuning else HELD_OUT).items()):
        yield tally(name, [id in found(known[id], edits) for id in originals[place % 5 :: 5]])
    unrelated = sorted(images_by_stem(data / "fakeddit").values())[tuning::2][: 200 if tuning else 400]
    yield tally("Unrelated photos that match", [bool(found(path)) for path in unrelated])
    yield tally("Unrelated photos with meme text that match", [bool(found(path, [meme])) for path in unrelated[:100]])
    if not tuning:
        with (data / "sandy_same_photo.csv").open(encoding="utf-8") as file:
            shows = {row["image_id"]: row["photo"] for row in csv.DictReader(file)}
        others = {id: {shows.get(other) for other in found(known[id]) - {id}} - {None} for id in shows}
        yield tally("Sandy files that find another file of their photo", [shows[id] in others[id] for id in shows])
        yield tally("Sandy files that find a file of another photo", [bool(others[id] - {shows[id]}) for id in shows])


if __name__ == "__main__":
    print_rows(tallies(Path(sys.argv[1]), "--tuning" in sys.argv), "{name}: {found} of {of}".format)
