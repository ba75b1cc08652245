"""Which frame of an animation is judged, and which are looked up."""

from typing import NamedTuple

import numpy as np
from PIL import Image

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
