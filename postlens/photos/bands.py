"""Where the photo of a feed may be when it is as wide as its card, or too dark or too plain to look like a photo."""

import cv2
import numpy as np

from postlens.photos.layout import WORKING_PIXELS, WORKING_WIDTH, flat_areas
from postlens.post import Box, Photo

TOLERANCE = 3  # Tight, so that a night sky stands out from a black page.
RIPPLE, RIPPLE_REACH, MIN_DROP = 12, 0.1, 0.6
MIN_CARD_SHARE, BLANK = 0.3, 0.95
MIN_WIDTH, MAX_ASPECT, MAX_GROUND = 0.25, 3, 0.75


def bands_of(photo: Photo) -> list[Box]:
    """For each flat colour, the tallest stretch with no blank row; lines of text have such rows between them.

    Any picture with a margin has one, so only the words around it can tell that it is a post's photo.
    """
    pixels = np.asarray(photo.legible(WORKING_WIDTH, WORKING_PIXELS))
    bands = (_band(pixels, np.median(pixels[flat][::50], axis=0)) for flat in flat_areas(pixels))
    return sorted(filter(None, bands), key=lambda box: box.area)  # A card is a band of the page, and holds the photo.


def _band(pixels: np.ndarray, colour: np.ndarray) -> Box | None:
    ground = cv2.inRange(pixels, colour - TOLERANCE, colour + TOLERANCE) > 0
    shares = ground.mean(axis=0)
    first, last = np.flatnonzero(shares >= MIN_CARD_SHARE * shares.max())[[0, -1]]
    card = ground[:, first : last + 1]
    blank = np.flatnonzero(card.mean(axis=1) >= BLANK)
    if len(blank) < 2:
        return None
    widest = np.diff(blank).argmax()
    top, bottom = blank[widest] + 1, blank[widest + 1]
    if bottom == top or card[top:bottom].mean() > MAX_GROUND:
        return None
    left, right = first + np.flatnonzero(card[top:bottom].mean(axis=0) < BLANK)[[0, -1]] + [0, 1]
    if right - left < MIN_WIDTH * min(ground.shape) or right - left > MAX_ASPECT * (bottom - top):
        return None
    # JPEG's ripples can fill the gap between the photo and a row of icons.
    near = cv2.inRange(pixels[top:bottom, left:right], colour - RIPPLE, colour + RIPPLE).mean(axis=1) / 255
    reach = round(RIPPLE_REACH * (right - left))
    top, bottom = top + _overhang(near[:reach]), bottom - _overhang(near[::-1][:reach])
    return Box(*np.divide([left, top, right, bottom], ground.shape[::-1] * 2).tolist())


def _overhang(shares: np.ndarray) -> int:
    """How many rows are mostly ground, if a sharp edge follows them. A photo's own dark end fades instead."""
    end = int((shares < 0.5).argmax())
    return end if end and shares[end - 1] - shares[end : end + 2].min() > MIN_DROP else 0
