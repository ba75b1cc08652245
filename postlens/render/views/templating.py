"""The Jinja environment. It escapes every value, so that a post's text is never read as HTML."""

import base64
import io
import threading
from collections.abc import Hashable
from importlib.resources import files
from typing import Any

import numpy as np
import regex
from cachetools import LRUCache, cached
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from PIL import Image

from postlens.checks.summary import REVERSE_SEARCHES
from postlens.detectors.prediction import REAL_IS_NOT_TRUE, headline_of, output_of, percent, remarks_of
from postlens.evaluation.wording import counted
from postlens.post import Photo, shrunk_to
from postlens.render.plots.chart import ACCENTS, FAKE, NEUTRAL, REAL
from postlens.render.plots.heatmaps import HOTTEST, WEAK_STRENGTH, is_faint, overlay, region_strengths
from postlens.render.terminal import NOT_THE_SAME

OVERLAY_SIZE = (400, 400)  # The page stretches it over the photo.
PREVIEW_BYTES = 8 * 2**20

_static = files(__package__) / "static"
_css_colours = {"fake": FAKE, "real": REAL, "unsure": NEUTRAL, "accent": ACCENTS[0], "second-accent": ACCENTS[1]}
_css_colours |= {"hottest-fake": HOTTEST[FAKE], "hottest-real": HOTTEST[REAL]}
_css_variables = f":root {{ {' '.join(f'--{name}: {colour};' for name, colour in _css_colours.items())} }}\n"
STYLE = Markup(_css_variables + (_static / "postlens.css").read_text(encoding="utf-8"))
SCRIPT = Markup("".join((_static / name).read_text(encoding="utf-8") for name in ("attention.js", "copy.js")))


def data_uri(image: Image.Image) -> str:
    encoded = io.BytesIO()
    image.save(encoded, "WEBP", quality=85, method=1)
    return f"data:image/webp;base64,{base64.b64encode(encoded.getvalue()).decode()}"


@cached(LRUCache(PREVIEW_BYTES, len), key=lambda photo, side=720: (photo.sha256, side), lock=threading.Lock())
def photo_uri(photo: Photo, side: int = 720) -> str:
    """Re-encodes the photo as a data URI, since browsers cannot show every format and the file may hold metadata."""
    image = photo.upright()
    image = shrunk_to(image, side)
    return data_uri(image)


def picture_uri(image: Image.Image | Photo) -> str:
    return photo_uri(image if isinstance(image, Photo) else Photo.from_image(image.convert("RGB")))


def _heatmap_key(regions: Any, finds_signs: bool) -> tuple[Hashable, ...]:
    return np.shape(regions), np.asarray(regions, float).tobytes(), finds_signs


@cached(LRUCache(PREVIEW_BYTES, len), key=_heatmap_key, lock=threading.Lock())
def heatmap_uri(regions: Any, finds_signs: bool) -> str:
    """Cached, since every phone in a class keeps asking for the same card."""
    return data_uri(overlay(np.asarray(regions), OVERLAY_SIZE, finds_signs))


_templates = Environment(
    loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
_templates.filters |= {
    "photo_uri": photo_uri,
    "picture_uri": picture_uri,
    "aspect": lambda photo: round(np.divide(*photo.upright().size), 3),
    "counted": counted,
    "percent": percent,
    "thousands": "{:,}".format,
    "heatmap_uri": heatmap_uri,
    "headline": headline_of,
    "output": output_of,
    "remarks": remarks_of,
}
_templates.tests["faint"] = lambda regions, finds_signs: is_faint(np.asarray(regions), finds_signs)
_templates.tests["pale"] = lambda regions: region_strengths(np.asarray(regions), finds_signs=True).max() < WEAK_STRENGTH
_templates.tests["web_address"] = regex.compile(r"(?i)https?://\S+").fullmatch
_templates.globals |= {
    "reverse_searches": REVERSE_SEARCHES,
    "not_the_same": NOT_THE_SAME,
    "real_is_not_true": REAL_IS_NOT_TRUE,
}


def render(template: str, **values: Any) -> Markup:
    html = _templates.get_template(f"{template}.html").render(values)
    return Markup(html.encode(errors="replace").decode())  # A lone surrogate cannot be encoded as UTF-8.
