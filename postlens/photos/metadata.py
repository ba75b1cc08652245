"""Reading an image file's metadata: EXIF, IPTC, XMP and PNG text chunks. Anyone can edit all of it."""

import io
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import date, timedelta
from email.utils import parsedate
from functools import cache
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, ParseError

import ftfy
import numpy as np
import regex
from defusedxml.ElementTree import fromstring
from PIL import ExifTags, Image

from postlens.decoding import Header
from postlens.post import Photo

BARE_AMPERSAND = regex.compile(rb"&(?!#?\w+;)")  # Programs leave them in captions and prompts.
Tag = ExifTags.Base
MAX_FIELD_CHARACTERS = 400
FIRST_PHOTOGRAPH = date(1826, 1, 1)
IPTC = {
    "created": 55,
    "byline": 80,
    "city": 90,
    "location": 92,
    "state": 95,
    "country": 101,
    "credit": 110,
    "caption": 120,
}
# What cameras write where there is no caption: a slogan, or the name of the file, the camera model or a mode.
NO_CAPTION = regex.compile(
    r"\W*|(?i:untitled|screenshot|.{0,24}(?:digital (?:still )?camera|\bdsc|dcim.*))|[!-~]*[\d_][!-~]*|<.*>|[a-z]{2,7}"
)
# Dates that suggest a clock was never set: the first day of any year, or within days of a common epoch.
UNSET_CLOCK = regex.compile(
    r"\d{4}\D?01\D?01|(?:1904|1970|1980|200[012])\D?01\D?0\d|(?:1899|1969)\D?12\D?3|2002:12:08 12:00:00"
)
MAX_TIME_ZONE_GAP = timedelta(days=1)  # how far time zones can put the camera's date from the GPS date


def xmp_properties(packet: bytes) -> dict[str, list[str]]:
    """Parse an XMP packet into values by name, without namespaces. Those of the picture's source files are left out."""
    try:
        root = fromstring(BARE_AMPERSAND.sub(b"&amp;", packet[: packet.rfind(b">") + 1]))
    except (ParseError, ValueError, LookupError):
        return {}
    properties = defaultdict(list)
    for graph in (element for element in root.iter() if _local_name(element.tag) == "RDF"):
        for description in graph:
            for name, value in description.attrib.items():
                properties[_local_name(name)].append(value)
            for field in description:
                properties[_local_name(field.tag)] += _xmp_values(field)
    return dict(properties)


def _xmp_values(field: Element) -> Iterator[str]:
    yield from (text for text in field.itertext() if text.strip())
    yield from (value for name, value in field.attrib.items() if _local_name(name) == "resource")


def _local_name(tag: str) -> str:
    return tag.rpartition("}")[2]


class FileFacts(NamedTuple):
    """The metadata that the checks use. A text field is empty if the file does not have it."""

    taken: date | None
    saved: date | None  # the earliest day on which it was saved
    caption: str
    credit: str
    place: str  # in words; coordinates are never read
    software: str
    xmp: Mapping[str, list[str]]


def file_facts(photo: Photo) -> FileFacts:
    header = photo.header
    exif, texts, xmp = header.exif, header.texts, xmp_properties(header.xmp)
    iptc = {name: _iptc_text(header, number) for name, number in IPTC.items()}

    def in_xmp(*names: str) -> list[str]:
        return [value for name in names for value in xmp.get(name, [])]

    captions = [
        *in_xmp("description"),
        iptc["caption"],
        exif.get(Tag.ImageDescription),
        texts.get("Description"),
        *in_xmp("Headline"),
    ]
    credits = (
        _first_text([*in_xmp("creator"), iptc["byline"], exif.get(Tag.Artist), texts.get("Author")]),
        _first_text([*in_xmp("Credit"), iptc["credit"], *in_xmp("rights"), exif.get(Tag.Copyright)]),
    )
    places = (_first_text([*in_xmp(part.title()), iptc[part]]) for part in ("location", "city", "state", "country"))
    saves = [exif.get(Tag.DateTimeDigitized), exif.get(Tag.DateTime), *in_xmp("ModifyDate")]
    # An editing program's creation date may be that of a template, so it is the last resort.
    made = _first_date([*in_xmp("CreateDate"), texts.get("Creation Time")])
    taken = _first_date([exif.get(Tag.DateTimeOriginal), *in_xmp("DateTimeOriginal", "DateCreated"), iptc["created"]])
    saved = min(filter(None, map(plausible_date, saves)), default=made)
    # A later GPS date overrides the camera's clock. An earlier one may be from the last GPS fix, and is ignored.
    if (by_gps := plausible_date(header.gps_date)) and (clock := taken or saved) and by_gps - clock > MAX_TIME_ZONE_GAP:
        taken = saved = by_gps
    return FileFacts(
        taken=taken,
        saved=saved,
        caption=_first_text(caption for caption in captions if not NO_CAPTION.fullmatch(_text(caption))),
        credit=", ".join(dict.fromkeys(filter(None, credits))),
        place=", ".join(dict.fromkeys(filter(None, places))),
        software=_first_text([exif.get(Tag.Software), texts.get("Software"), *in_xmp("CreatorTool")]),
        xmp=xmp,
    )


def file_details(photo: Photo) -> dict[str, str]:
    """Return the file's details for display, keyed by title. A value is empty if the file does not have it."""
    header, facts = photo.header, file_facts(photo)
    make, model = _text(header.exif.get(Tag.Make)), _text(header.exif.get(Tag.Model))
    return {
        "File": "{}, {:,} by {:,} pixels".format(header.format, *header.size),
        "Taken": str(facts.taken or ""),
        "Last changed": str(plausible_date(header.exif.get(Tag.DateTime)) or ""),
        "Camera": model if model.lower().startswith(make.lower().partition(" ")[0]) else f"{make} {model}".strip(),
        "Software": facts.software,
        "JPEG quality": f"about {quality}" if (quality := jpeg_quality(header)) else "",
    }


def jpeg_quality(header: Header) -> int | None:
    """Estimate the JPEG quality as the standard setting whose luminance quantisation table is nearest to the file's."""
    if not (table := header.quantization.get(0)):
        return None
    return min(range(100, 0, -1), key=lambda quality: np.abs(_standard_table(quality) - table).sum())


def plausible_date(value: object) -> date | None:
    """Parse 2015:04:25, 2015-04-25, 20150425 or an email-style date. `None` if impossible, or from an unset clock."""
    text = _text(value)
    if UNSET_CLOCK.match(text):
        return None
    numbers = regex.match(r"(\d{4})[:/-]?(\d\d)[:/-]?(\d\d)", text)
    with suppress(ValueError, IndexError, OverflowError):
        if parts := tuple(map(int, numbers.groups())) if numbers else parsedate(text):
            day = date(*parts[:3])
            return day if FIRST_PHOTOGRAPH <= day <= date.today() + timedelta(days=1) else None
    return None


@cache
def _standard_table(quality: int) -> np.ndarray:
    Image.new("L", (8, 8)).save(file := io.BytesIO(), "JPEG", quality=quality)
    saved: Any = Image.open(file)
    return np.array(saved.quantization[0])


def _iptc_text(header: Header, number: int) -> str:
    value = header.iptc.get((2, number))
    return _text(value[0] if isinstance(value, list) else value)


def _first_date(values: Iterable[object]) -> date | None:
    return next(filter(None, map(plausible_date, values)), None)


def _first_text(values: Iterable[object]) -> str:
    return next(filter(None, map(_text, values)), "")


def _text(value: object) -> str:
    """Decode a field. Metadata seldom says whether it is Latin-1 or UTF-8, and Pillow assumes Latin-1."""
    value = value.decode("latin-1") if isinstance(value, bytes) else value
    return one_line(ftfy.fix_encoding(value)) if isinstance(value, str) else ""


def one_line(text: str) -> str:
    """Shorten untrusted text to one line, without control codes that could steer a terminal or reverse the text."""
    line = " ".join(regex.sub(r"[\p{Cc}\p{Cs}\p{Bidi_Control}]", " ", text).split())
    return line if len(line) <= MAX_FIELD_CHARACTERS else f"{line[:MAX_FIELD_CHARACTERS]}…"
