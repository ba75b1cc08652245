"""What decoding an image needs beyond Pillow: its metadata blocks, repairs to a damaged file, and the choice of an
animation's frame.

What an image file holds beside its pixels, kept from the one time that it is decoded.

Pillow refuses an image over one bad block of metadata, or a missing end marker, where a browser shows it.

Which frame of an animation is judged, and which are looked up.
"""

import io
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageFile, IptcImagePlugin, JpegImagePlugin, PngImagePlugin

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


PNG, JPEG = b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff"
TEXTS = (b"tEXt", b"zTXt", b"iTXt")
PARSED = (*TEXTS, b"iCCP", b"pHYs", b"gAMA", b"cHRM", b"sRGB")
MAX_TEXTS = 32  # Each unpacks to at most a megabyte.
# Pillow keeps a PNG's texts beside its own findings, and would take a text of such a name for one of those.
RESERVED = (b"transparency", b"icc_profile", b"interlace", b"bbox", b"xmp", b"default_image")
START_OF_SCAN, OPTIONAL_SEGMENTS = 0xDA, range(0xE2, 0xF0)
END_OF_IMAGE = b"\xff\xd9"
# The header of a progressive JPEG's scan that gives the last bit of a colour's last coefficient.
LAST_SCAN = re.compile(rb"\xff\xda\x00\x08\x01(.)..\x3f[\x00\x10]", re.DOTALL)


def with_its_end(data: bytes, max_pixels: int) -> bytes:
    """A JPEG lacks only its end marker if it looks the same whatever is put after it."""
    if not data.startswith(JPEG) or (scans := [*_plain_segments(data)][-1]).rfind(END_OF_IMAGE) >= 0:
        return data
    data = data.removesuffix(END_OF_IMAGE[:1])
    first, second = (JpegImagePlugin.JpegImageFile(io.BytesIO(data + _filler(byte))) for byte in (b"\x00", b"\xa5"))
    if first.width * first.height > max_pixels:
        return data
    has_every_scan = not first.info.get("progressive") or len(set(LAST_SCAN.findall(scans))) == len(first.getbands())
    return data + END_OF_IMAGE if has_every_scan and first.tobytes() == second.tobytes() else data


def _filler(byte: bytes) -> bytes:
    """With every restart marker, for a file that was cut just before one."""
    return b"".join(byte * 64 + bytes([0xFF, marker]) for marker in [*range(0xD0, 0xD8), END_OF_IMAGE[1]])


def without_bad_metadata(data: bytes) -> bytes:
    if data.startswith(PNG):
        return b"".join([PNG, *_sound_chunks(data)])
    if data.startswith(JPEG) and not _opens(data):
        return b"".join(_plain_segments(data))
    return data


def _sound_chunks(data: bytes) -> Iterator[bytes]:
    start, texts = len(PNG), 0
    while (kind := data[start + 4 : start + 8]).isalpha():
        chunk = data[start : start + 12 + int.from_bytes(data[start : start + 4])]
        start, texts = start + len(chunk), texts + (kind in TEXTS)
        is_needed, is_surplus = kind[:1].isupper(), kind in TEXTS and texts > MAX_TEXTS
        if is_needed or (not is_surplus and _is_sound(kind, chunk)):
            yield chunk
    yield data[start:]


def _is_sound(kind: bytes, chunk: bytes) -> bool:
    body = chunk[8:-4]
    if zlib.crc32(kind + body) != int.from_bytes(chunk[-4:]) or (kind in TEXTS and body.split(b"\0")[0] in RESERVED):
        return False
    try:
        if kind in PARSED:
            PngImagePlugin.PngStream(io.BytesIO(body)).call(kind, 0, len(body))
    except Exception:  # Its parsers raise all sorts.
        return False
    return True


def _opens(data: bytes) -> bool:
    try:
        JpegImagePlugin.JpegImageFile(io.BytesIO(data))
    except Exception:
        return False
    return True


def _plain_segments(data: bytes) -> Iterator[bytes]:
    """EXIF and XMP stay, since Pillow reads those only when asked."""
    start = 2
    yield data[:start]
    while len(head := data[start : start + 4]) == 4 and head[0] == 0xFF and head[1] != START_OF_SCAN:
        end = start + 2 + int.from_bytes(head[2:])
        if head[1] not in OPTIONAL_SEGMENTS:
            yield data[start:end]
        start = end
    yield data[start:]


FORMATS = ("GIF", "PNG", "WEBP", "AVIF")  # The further pictures of a JPEG, TIFF or HEIC are previews or pages.
MAX_FRAMES, MAX_PIXELS = 300, 60_000_000  # Only so much of the start is decoded.
SAMPLES, LOOKED_UP = 24, 4
# In bits of entropy below the richest frame: how plain the first may be, and how plain one that takes its place.
FIRST_WITHIN, OTHER_WITHIN = 1.5, 0.2


class Animation(NamedTuple):
    """Frames count from 0."""

    length: int
    judged: int
    others: tuple[int, ...]  # that show something, spread over its length


def animation_of(image: Image.Image) -> Animation | None:
    """The first frame is judged unless it is blank, dim or a title. The image is left at another frame."""
    if image.format not in FORMATS or (length := getattr(image, "n_frames", 1)) < 2:
        return None
    last = min(length - 1, MAX_FRAMES, MAX_PIXELS // (image.width * image.height))
    detail = {index: _detail(image, index) for index in _spread(list(range(last + 1)), SAMPLES)}
    richest = max(detail.values())
    showing = [index for index, bits in detail.items() if bits >= richest - FIRST_WITHIN]
    judged = 0 if 0 in showing else next(index for index in showing if detail[index] >= richest - OTHER_WITHIN)
    return Animation(length, judged, tuple(index for index in _spread(showing, LOOKED_UP) if index != judged))


def _spread(indexes: list[int], count: int) -> list[int]:
    return [indexes[each] for each in np.unique(np.linspace(0, len(indexes) - 1, count).round().astype(int))]


def _detail(image: Image.Image, index: int) -> float:
    image.seek(index)
    return image.convert("L").resize((64, 64), Image.Resampling.BOX).entropy()
