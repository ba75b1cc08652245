"""What decoding an image needs beyond Pillow: reading its metadata, repairing it, and choosing an animation's frames.

The repairs exist because Pillow refuses an image that a browser shows, over one bad metadata block or no end marker.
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
    """An image file's metadata, read once when the file is decoded."""

    format: str
    size: tuple[int, int]
    quantization: dict[int, list[int]]  # a JPEG's quantization tables
    exif: dict[int, Any]
    has_gps: bool
    gps_date: Any
    iptc: dict[tuple[int, int], Any]
    xmp: bytes
    texts: dict[str, Any]  # a PNG's text chunks by keyword, or another format's `comment`


def read_header(image: ImageFile.ImageFile, size: tuple[int, int]) -> Header:
    """Read a loaded image's metadata. `size` is its size in the file, which may be larger than the decoded size."""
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
    with suppress(Exception):  # Garbled metadata makes Pillow raise many kinds of error. It counts as absent.
        fields = islice(read().items(), MAX_FIELDS)
        return {key: value[:MAX_FIELD_LENGTH] if isinstance(value, Sequence) else value for key, value in fields}
    return {}


PNG_SIGNATURE, JPEG_SIGNATURE = b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff"
TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")
PARSED_CHUNKS = (*TEXT_CHUNKS, b"iCCP", b"pHYs", b"gAMA", b"cHRM", b"sRGB")
MAX_TEXT_CHUNKS = 32  # Each decompresses to at most a megabyte.
# Pillow stores a PNG's text chunks in `info` beside its own entries, so these keywords would be mistaken for those.
RESERVED_KEYWORDS = (b"transparency", b"icc_profile", b"interlace", b"bbox", b"xmp", b"default_image")
START_OF_SCAN, OPTIONAL_SEGMENTS = 0xDA, range(0xE2, 0xF0)
END_OF_IMAGE = b"\xff\xd9"
# The header of a progressive JPEG's scan that holds the lowest bit of a colour channel's last DCT coefficient.
LAST_SCAN = re.compile(rb"\xff\xda\x00\x08\x01(.)..\x3f[\x00\x10]", re.DOTALL)


def with_end_marker(data: bytes, max_pixels: int) -> bytes:
    """Add a JPEG's end marker if it is all that is missing, that is, if any padding decodes to the same pixels."""
    if not data.startswith(JPEG_SIGNATURE) or (scans := [*_essential_segments(data)][-1]).rfind(END_OF_IMAGE) >= 0:
        return data
    data = data.removesuffix(END_OF_IMAGE[:1])
    first, second = (JpegImagePlugin.JpegImageFile(io.BytesIO(data + _padding(byte))) for byte in (b"\x00", b"\xa5"))
    if first.width * first.height > max_pixels:
        return data
    has_every_scan = not first.info.get("progressive") or len(set(LAST_SCAN.findall(scans))) == len(first.getbands())
    return data + END_OF_IMAGE if has_every_scan and first.tobytes() == second.tobytes() else data


def _padding(byte: bytes) -> bytes:
    """Padding for a truncated JPEG. It holds every restart marker, in case the file was cut just before one."""
    return b"".join(byte * 64 + bytes([0xFF, marker]) for marker in [*range(0xD0, 0xD8), END_OF_IMAGE[1]])


def without_bad_metadata(data: bytes) -> bytes:
    if data.startswith(PNG_SIGNATURE):
        return b"".join([PNG_SIGNATURE, *_valid_chunks(data)])
    if data.startswith(JPEG_SIGNATURE) and not _opens(data):
        return b"".join(_essential_segments(data))
    return data


def _valid_chunks(data: bytes) -> Iterator[bytes]:
    start, texts = len(PNG_SIGNATURE), 0
    while (kind := data[start + 4 : start + 8]).isalpha():
        chunk = data[start : start + 12 + int.from_bytes(data[start : start + 4])]
        start, texts = start + len(chunk), texts + (kind in TEXT_CHUNKS)
        is_critical, is_surplus = kind[:1].isupper(), kind in TEXT_CHUNKS and texts > MAX_TEXT_CHUNKS
        if is_critical or (not is_surplus and _is_valid_chunk(kind, chunk)):
            yield chunk
    yield data[start:]


def _is_valid_chunk(kind: bytes, chunk: bytes) -> bool:
    body = chunk[8:-4]
    if zlib.crc32(kind + body) != int.from_bytes(chunk[-4:]) or (
        kind in TEXT_CHUNKS and body.split(b"\0")[0] in RESERVED_KEYWORDS
    ):
        return False
    try:
        if kind in PARSED_CHUNKS:
            PngImagePlugin.PngStream(io.BytesIO(body)).call(kind, 0, len(body))
    except Exception:  # Pillow's parsers raise many kinds of error.
        return False
    return True


def _opens(data: bytes) -> bool:
    try:
        JpegImagePlugin.JpegImageFile(io.BytesIO(data))
    except Exception:
        return False
    return True


def _essential_segments(data: bytes) -> Iterator[bytes]:
    """A JPEG's bytes without the optional metadata segments. EXIF and XMP stay, since Pillow parses them lazily."""
    start = 2
    yield data[:start]
    while len(head := data[start : start + 4]) == 4 and head[0] == 0xFF and head[1] != START_OF_SCAN:
        end = start + 2 + int.from_bytes(head[2:])
        if head[1] not in OPTIONAL_SEGMENTS:
            yield data[start:end]
        start = end
    yield data[start:]


ANIMATED_FORMATS = ("GIF", "PNG", "WEBP", "AVIF")  # Extra images in a JPEG, TIFF or HEIC are previews or pages.
MAX_FRAMES, MAX_ANIMATION_PIXELS = 300, 60_000_000  # An animation is decoded only up to these limits.
SAMPLED_FRAMES, LOOKUP_FRAMES = 24, 4
# In bits below the highest frame entropy: the gap allowed for a usable frame, and for one that replaces the first.
MAX_ENTROPY_GAP, MAX_REPLACEMENT_GAP = 1.5, 0.2


class Animation(NamedTuple):
    """An animation's frame count, the index of the frame that is analysed (`judged`), and others to look up."""

    length: int
    judged: int
    others: tuple[int, ...]  # indices of frames that are not blank, evenly spaced


def animation_of(image: Image.Image) -> Animation | None:
    """Choose the first frame unless it is blank, dim or a title card. This leaves `image` at an arbitrary frame."""
    if image.format not in ANIMATED_FORMATS or (length := getattr(image, "n_frames", 1)) < 2:
        return None
    last = min(length - 1, MAX_FRAMES, MAX_ANIMATION_PIXELS // (image.width * image.height))
    entropies = {index: _entropy(image, index) for index in _evenly_spaced(list(range(last + 1)), SAMPLED_FRAMES)}
    highest = max(entropies.values())
    usable = [index for index, bits in entropies.items() if bits >= highest - MAX_ENTROPY_GAP]
    judged = 0 if 0 in usable else next(index for index in usable if entropies[index] >= highest - MAX_REPLACEMENT_GAP)
    return Animation(length, judged, tuple(index for index in _evenly_spaced(usable, LOOKUP_FRAMES) if index != judged))


def _evenly_spaced(indices: list[int], count: int) -> list[int]:
    return [indices[index] for index in np.unique(np.linspace(0, len(indices) - 1, count).round().astype(int))]


def _entropy(image: Image.Image, index: int) -> float:
    image.seek(index)
    return image.convert("L").resize((64, 64), Image.Resampling.BOX).entropy()
