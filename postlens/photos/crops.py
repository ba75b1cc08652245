"""Cutting a part out of a photo."""

import threading

from cachetools import LRUCache, cached
from PIL import Image

from postlens.errors import PostlensError
from postlens.post import Box, Photo, shrunk_to

CROP_SIDE = 2048


def cropped(photo: Photo, box: Box) -> Photo:
    return photo if box == Box() else _cropped(photo, box)


def part_of(photo: Photo, box: Box, width: int) -> Image.Image:
    """Cut from a decoding in which the part is `width` pixels wide, if the file has that many."""
    image = photo.legible(round(width / max(box.right - box.left, 0.1)))
    left, top, right, bottom = box.pixels(image.size)
    if right <= left or bottom <= top:
        raise PostlensError("The photo's rectangle is empty; move its edges apart.")
    return image.crop((left, top, right, bottom))


@cached(LRUCache(8), key=lambda photo, box: (photo.sha256, box), lock=threading.Lock())
def _cropped(photo: Photo, box: Box) -> Photo:
    return Photo.from_image(shrunk_to(part_of(photo, box, CROP_SIDE), CROP_SIDE), compress_level=1)
