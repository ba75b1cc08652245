"""Leaving out the hairline and the round corners that an app draws around a photo."""

import threading

import numpy as np
from cachetools import LRUCache, cached
from PIL import Image

from postlens.photos.crops import CROP_SIDE
from postlens.post import Box, Photo

# In widths of the photo: how far in a border may lie, and how far a round corner may reach along the diagonal.
BORDER_REACH, CORNER_REACH, MIN_REACH = 0.012, 0.035, 5
MIN_STEP, MIN_CONTRAST = 4, 2  # A border ends in a step of colour, this much sharper than the photo's own.
TOLERANCE = 12  # JPEG moves a colour further beside an edge.


@cached(LRUCache(256), key=lambda photo, box: (photo.sha256, box), lock=threading.Lock())
def borderless(photo: Photo, box: Box) -> Box:
    """The box of a screenshot's photo, shrunk just enough to hold nothing but the photo."""
    image = photo.legible(CROP_SIDE)
    edges = np.array(box.pixels(image.size))
    inwards, width = np.array([1, 1, -1, -1]), edges[2] - edges[0]
    border_reach, corner_reach = (max(round(share * width), MIN_REACH) for share in (BORDER_REACH, CORNER_REACH))
    if min(edges[2:] - edges[:2]) <= 4 * (border_reach + corner_reach):
        return box
    pixels = np.asarray(image.crop(tuple(edges.tolist())), np.int16)
    sides = pixels.swapaxes(0, 1), pixels, pixels.swapaxes(0, 1)[::-1], pixels[::-1]
    borders = np.array([_border(side, border_reach) for side in sides])
    edges += inwards * borders
    if corner := _corner(image, edges, corner_reach):
        edges += inwards * (corner + max(borders.min(), 1))  # The hairline goes round the corner too.
    return Box(*(edges / np.tile(image.size, 2)).tolist())


def _border(rows: np.ndarray, reach: int) -> int:
    """How many of the first rows lie outside the photo: up to the last step that runs all along them."""
    steps = np.median(np.abs(np.diff(rows[: 2 * reach], axis=0)).max(axis=2), axis=1)
    sharp = np.flatnonzero(steps[:reach] >= max(MIN_STEP, MIN_CONTRAST * np.median(steps[reach:])))
    return int(sharp.max(initial=-1)) + 1


def _corner(image: Image.Image, edges: np.ndarray, reach: int) -> int:
    """How far the colour around the photo runs in from its corners, along the diagonals."""
    left, top, right, bottom = edges
    along, depths = np.arange(-max(reach // 6, 2), reach), []
    for columns in left + along, right - 1 - along:
        for rows in top + along, bottom - 1 - along:
            points = np.clip(np.stack([columns, rows], axis=1), 0, np.subtract(image.size, 1)).tolist()
            colours = np.array([image.getpixel(tuple(point)) for point in points])
            differs = np.abs(colours - colours[0]).max(axis=1) > TOLERANCE
            # A corner that is itself of that colour, such as a white sky on a white page, tells nothing.
            depths += along[differs & (along >= 0)][:1].tolist()
    return min(sorted(depths)[-2:], default=0)  # Two must show it: a messenger may round only the upper ones.
