"""What an image file says of itself. Anyone can edit all of it."""

import io
import struct
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
import regex
from PIL import ExifTags, Image

from postlens.post import Photo

Tag = ExifTags.Base
MAX_CHARACTERS = 200


def file_details(photo: Photo) -> dict[str, str]:
    """By title; a value is empty where the file is silent."""
    with photo.decoded() as image:
        tags = _tags(image)
        make, model = _text(tags.get(Tag.Make)), _text(tags.get(Tag.Model))
        return {
            "File": f"{image.format}, {image.width:,} by {image.height:,} pixels",
            "Taken": _date(tags.get(Tag.DateTimeOriginal)),
            "Last changed": _date(tags.get(Tag.DateTime)),
            "Camera": model if model.lower().startswith(make.lower().partition(" ")[0]) else f"{make} {model}".strip(),
            "Software": _text(tags.get(Tag.Software) or image.info.get("Software") or _xmp_tool(image)),
            "JPEG quality": f"about {quality}" if (quality := jpeg_quality(image)) else "",
        }


def jpeg_quality(image: Image.Image) -> int | None:
    """The setting of the standard encoder whose table for brightness is nearest to the file's."""
    if not (table := getattr(image, "quantization", {}).get(0)):
        return None
    return min(range(100, 0, -1), key=lambda quality: np.abs(_standard_table(quality) - table).sum())


@cache
def _standard_table(quality: int) -> np.ndarray:
    Image.new("L", (8, 8)).save(file := io.BytesIO(), "JPEG", quality=quality)
    saved: Any = Image.open(file)
    return np.array(saved.quantization[0])


def _tags(image: Image.Image) -> dict[int, Any]:
    with suppress(SyntaxError, ValueError, OSError, struct.error):  # Garbled EXIF says nothing.
        exif = image.getexif()
        return {**exif, **exif.get_ifd(ExifTags.IFD.Exif)}
    return {}


def _xmp_tool(image: Image.Image) -> str:
    found = regex.search(rb"""CreatorTool(?:=["']|>)([^"'<]+)""", image.info.get("xmp") or b"")
    return found[1].decode(errors="replace") if found else ""


def _text(value: object) -> str:
    return value.replace("\0", " ").strip()[:MAX_CHARACTERS] if isinstance(value, str) else ""


def _date(value: object) -> str:
    """EXIF writes 2015:04:25, and zeros for a date that it does not know."""
    found = regex.match(r"([12]\d{3}):(\d\d):(\d\d)(.*)", _text(value))
    return "{}-{}-{}{}".format(*found.groups()) if found else ""
