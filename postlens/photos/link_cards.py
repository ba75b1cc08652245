"""The card that an app draws for a link: a photo above a flat strip with a domain and a headline."""

import numpy as np
import regex

from postlens.photos.layout import WORKING_PIXELS, WORKING_WIDTH
from postlens.photos.ocr import Line
from postlens.post import Box, Photo

# OCR reads the icon of a link as a character or two.
DOMAIN = regex.compile(r"(?:\S{1,2}\s|\W)?\s*(?:[a-z\d-]+\.)+[a-z]{2,8}|(?:[A-Z\d-]+\.\s?)+[A-Z]{2,8}")
TOLERANCE, MIN_GROUND = 10, 0.75  # Between its lines of text, a row of the strip is nearly all of one colour.
MAX_STRIP, HEADLINE_WITHIN = 8, 2  # in heights of the domain's line


def strip_top(photo: Photo, lines: list[Line], box: Box) -> float | None:
    """Where the strip begins, if one lies in the lower half of the box or just under it."""
    for domain in (line for line in lines if DOMAIN.fullmatch(line.text) and _has_headline(line, lines)):
        is_low = (box.top + box.bottom) / 2 < domain.top < box.bottom + MAX_STRIP * domain.height
        if is_low and box.left - domain.height < domain.left < box.right and (top := _top_of(photo, domain, box)):
            return top
    return None


def _has_headline(domain: Line, lines: list[Line]) -> bool:
    near = (line for line in lines if 0 < abs(line.middle - domain.middle) < HEADLINE_WITHIN * domain.height)
    return any(sum(map(str.isalpha, line.text)) >= 8 for line in near)


def _top_of(photo: Photo, domain: Line, box: Box) -> float | None:
    """The colour behind the domain ends there, going up."""
    image = photo.legible(WORKING_WIDTH, WORKING_PIXELS)
    left, top, right, bottom = Box(*domain[1:]).pixels(image.size)
    pixels = np.asarray(image, np.int16)
    colour = np.median(pixels[top:bottom, left:right], axis=(0, 1))
    rows = pixels[:bottom, left : max(box.pixels(image.size)[2], right)]
    ground = (np.abs(rows - colour).max(axis=2) <= TOLERANCE).mean(axis=1)
    # For a whole line's height, so that a line of text is not taken for the photo.
    is_photo = np.convolve(ground < MIN_GROUND, np.ones(bottom - top))[:bottom] == bottom - top
    end = int(np.flatnonzero(is_photo).max(initial=0))
    return (end + 1) / image.height if 0 < top - end < MAX_STRIP * (bottom - top) else None
