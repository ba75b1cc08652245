"""The part of a post's image that is judged, and cutting it out."""

import threading

from cachetools import LRUCache, cached
from PIL import Image

from postlens.errors import PostlensError
from postlens.photos.borders import trimmed
from postlens.photos.layout import layout_of
from postlens.post import Box, Photo, Post

CROP_SIDE = 2048


def frame_of(post: Post) -> Box:
    """The one that it was given, or else the photo in a screenshot, or else the whole."""
    if post.frame is not None or post.image is None:
        return post.frame or Box()
    layout = layout_of(post.image)
    return borderless(post.image, layout.photos[0]) if layout.is_screen else Box()


@cached(LRUCache(256), key=lambda photo, box: (photo.sha256, box), lock=threading.Lock())
def borderless(photo: Photo, box: Box) -> Box:
    """The box of a screenshot's photo, less the border and the round corners that the app drew."""
    return trimmed(photo.legible(CROP_SIDE), box)


def framed(post: Post) -> Post:
    """With its frame as its whole image."""
    image = post.image and cropped(post.image, frame_of(post))
    return Post(post.text, image, post.caption, post.id, post.date, Box())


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
    part = part_of(photo, box, CROP_SIDE)
    part.thumbnail((CROP_SIDE, CROP_SIDE))
    return Photo.from_image(part, compress_level=1)
