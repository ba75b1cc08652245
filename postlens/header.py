"""What an image file holds beside its pixels, kept from the one time that it is decoded."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from PIL import ExifTags, ImageFile, IptcImagePlugin

MAX_FIELDS, MAX_FIELD_LENGTH, MAX_XMP_LENGTH = 256, 200_000, 2**21
XMP_IN_PNG = "XML:com.adobe.xmp"


class Header(NamedTuple):
    format: str
    size: tuple[int, int]
    quantization: dict[int, list[int]]  # a JPEG's tables
    exif: dict[int, Any]
    has_gps: bool
    gps_date: Any
    iptc: dict[tuple[int, int], Any]
    xmp: bytes
    texts: dict[str, Any]  # a PNG's by their keyword, and another format's `comment`


def read_header(image: ImageFile.ImageFile, size: tuple[int, int]) -> Header:
    """Of a loaded `image`, whose `size` in the file may be larger than it was decoded."""
    xmp = image.info.get("xmp") or image.info.get(XMP_IN_PNG) or b""
    gps = _fields(lambda: image.getexif().get_ifd(ExifTags.IFD.GPSInfo))
    return Header(
        format=image.format or "",
        size=size,
        quantization=getattr(image, "quantization", {}),
        exif=_fields(lambda: {**image.getexif(), **image.getexif().get_ifd(ExifTags.IFD.Exif)}),
        has_gps=ExifTags.GPS.GPSLatitude in gps,
        gps_date=gps.get(ExifTags.GPS.GPSDateStamp),
        iptc=_fields(lambda: IptcImagePlugin.getiptcinfo(image) or {}),
        xmp=(xmp.encode(errors="replace") if isinstance(xmp, str) else bytes(xmp))[:MAX_XMP_LENGTH],
        texts=_fields(lambda: {key: value for key, value in image.info.items() if _is_text(key, value)}),
    )


def _is_text(key: object, value: object) -> bool:
    return key == "comment" or (isinstance(value, str) and key != XMP_IN_PNG)


def _fields(read: Callable[[], dict[Any, Any]]) -> dict[Any, Any]:
    with suppress(Exception):  # Pillow's parsers raise all sorts at garbled metadata, which then says nothing.
        fields = islice(read().items(), MAX_FIELDS)
        return {key: value[:MAX_FIELD_LENGTH] if isinstance(value, Sequence) else value for key, value in fields}
    return {}
