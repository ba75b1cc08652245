"""Pillow refuses an image over one bad block of metadata, or a missing end marker, where a browser shows it."""

import io
import re
import zlib
from collections.abc import Iterator

from PIL import JpegImagePlugin, PngImagePlugin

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
