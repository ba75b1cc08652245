"""Finding a post inside a screenshot: the photo's rectangle, and its text without the interface's."""

from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from postlens.errors import PostlensError
from postlens.photos.ocr import read_lines
from postlens.photos.screen_text import is_interface, post_text
from postlens.post import Photo

TOLERANCE = 7  # How far JPEG moves a flat colour.
MIN_COLOUR_SHARE = 0.01
MIN_INTERFACE_SHARE = 0.25
MIN_PHOTO_SHARE = 0.03


class Box(NamedTuple):
    """Its edges are shares of the picture's width and height."""

    left: float = 0
    top: float = 0
    right: float = 1
    bottom: float = 1


class Proposal(NamedTuple):
    box: Box
    text: str
    is_screen: bool  # whether it has an interface's text around a photo


def propose(photo: Photo) -> Proposal:
    box, lines = photo_box(photo.upright()), read_lines(photo.upright(longest=2048))
    if box is None:
        return Proposal(Box(), post_text(lines, []), False)
    above = [line for line in lines if line.middle < box.top]
    below = [line for line in lines if line.middle > box.bottom]
    return Proposal(box, post_text(above, below, box.bottom), sum(map(is_interface, above + below)) > 1)


def cropped(photo: Photo, box: Box) -> Photo:
    if box == Box():
        return photo
    image = photo.upright(longest=4096)
    left, top, right, bottom = (np.clip(box, 0, 1) * np.tile(image.size, 2)).round().astype(int).tolist()
    if right <= left or bottom <= top:
        raise PostlensError("The photo's rectangle is empty; move its edges apart.")
    part = image.crop((left, top, right, bottom))
    part.thumbnail((2048, 2048))
    return Photo.from_image(part, compress_level=1)


def photo_box(image: Image.Image) -> Box | None:
    """The largest patch that has none of the interface's flat colours, grown until such a colour borders it."""
    pixels = np.asarray(image)
    flats = [_where(pixels, colour) for colour in _flat(pixels)]
    if not flats or (interface := np.any(flats, axis=0)).mean() < MIN_INTERFACE_SHARE:
        return None
    stroke = np.ones((side := max(image.width // 60, 3) | 1, side), np.uint8)
    patches = cv2.morphologyEx((~interface).astype(np.uint8), cv2.MORPH_OPEN, stroke)
    stats = cv2.connectedComponentsWithStats(patches)[2][1:]
    if not len(stats) or stats[:, 4].max() < MIN_PHOTO_SHARE * interface.size:
        return None
    left, top, width, height, _ = stats[stats[:, 4].argmax()].tolist()
    right, bottom = left + width, top + height
    # A flat sky is no border: the interface's colours also lie beyond the patch's own rows.
    borders = [flat for flat in flats if _reaches_beyond(flat, left, right)]
    for _ in range(2):
        top, bottom = _grown(top, bottom, [flat[:, left:right].mean(axis=1) for flat in borders], image.height)
        left, right = _grown(left, right, [flat[top:bottom].mean(axis=0) for flat in borders], image.width)
    box = Box(left / image.width, top / image.height, right / image.width, bottom / image.height)
    return None if box == Box() else box


def _flat(pixels: np.ndarray) -> list[np.ndarray]:
    """The colours that fill perfectly even areas."""
    even = cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)).max(axis=2) == 0
    codes, counts = np.unique(pixels[even].astype(int) @ [65536, 256, 1], return_counts=True)
    return [
        np.array([code >> 16, code >> 8 & 255, code & 255]) for code in codes[counts > MIN_COLOUR_SHARE * even.size]
    ]


def _where(pixels: np.ndarray, colour: np.ndarray) -> np.ndarray:
    """Where a colour fills an area, and not where a photo's grain happens to hit it."""
    near = cv2.inRange(pixels, colour - TOLERANCE, colour + TOLERANCE)
    return cv2.morphologyEx(near, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)) > 0


def _reaches_beyond(flat: np.ndarray, left: int, right: int) -> bool:
    """Or to the screen's edges, around a photo that is as wide as the screen."""
    beside = np.delete(flat, np.s_[max(left - 1, 1) : min(right + 1, flat.shape[1] - 1)], axis=1)
    return bool(beside.mean(axis=0).max() > 0.05)


def _grown(start: int, end: int, shares: list[np.ndarray], length: int) -> tuple[int, int]:
    walls = np.flatnonzero(np.max([np.zeros(length), *shares], axis=0) > 0.95)
    return int(walls[walls < start].max(initial=-1)) + 1, int(walls[walls >= end].min(initial=length))
