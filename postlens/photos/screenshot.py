"""Reading a screenshot: the post's text without the interface's."""

import threading
from math import ceil
from typing import NamedTuple

from cachetools import LRUCache, cached

from postlens.photos.frames import part_of
from postlens.photos.layout import layout_of
from postlens.photos.ocr import MAX_SIDE, Line, joined, read_lines
from postlens.photos.screen_text import first_post_text, is_interface, post_text
from postlens.post import Box, Photo

SCREEN_HEIGHT = 2.3  # in widths
MAX_SCREENS, OVERLAP = 12, 0.05  # A longer image is read in taller parts.


class Proposal(NamedTuple):
    box: Box
    text: str
    is_screen: bool  # whether it has an interface's text around a photo


def propose(photo: Photo) -> Proposal:
    layout, lines = layout_of(photo), _lines(photo)
    if not layout.photos:
        return Proposal(Box(), first_post_text(lines), False)
    box = layout.photos[0]
    above = [line for line in lines if line.middle < box.top]
    below = [line for line in lines if line.middle > box.bottom]
    is_screen = layout.is_screen or sum(map(is_interface, above + below)) > 1
    return Proposal(box, post_text(above, below, box.bottom, box.top), is_screen)


def text_in(photo: Photo) -> str:
    """A screenshot's post, or else all the words in the picture."""
    proposal = propose(photo)
    is_post = proposal.text and (proposal.is_screen or not layout_of(photo).photos)
    return proposal.text if is_post else joined([line for line in _lines(photo) if not is_interface(line)])


def words_in(photo: Photo) -> str:
    """All the words of the whole image, inside and outside any frame, less an interface's counters and buttons."""
    lines = _all_lines(photo)
    # A meme may well have a line that says only "2020" or "today".
    has_interface = layout_of(photo).is_screen or sum(map(is_interface, lines)) > 1
    return joined([line for line in lines if not (has_interface and is_interface(line))])


def screen_around(photo: Photo, box: Box) -> Box:
    """The whole image or, of a long screenshot, about one screen that holds the box."""
    width, height = photo.upright().size
    share = min(max(SCREEN_HEIGHT * width / height, 1.1 * (box.bottom - box.top)), 1)
    top = min(max((box.top + box.bottom - share) / 2, 0), 1 - share)
    return Box(0, top, 1, top + share)


def _lines(photo: Photo) -> list[Line]:
    """Those of the screen that holds the largest photo, or else of the first."""
    photos = layout_of(photo).photos
    return _read(photo, screen_around(photo, photos[0] if photos else Box(bottom=0)))


def _all_lines(photo: Photo) -> list[Line]:
    """A screen at a time. The screens overlap, so that each line is whole in one of them."""
    width, height = photo.upright().size
    count = min(ceil(height / width / SCREEN_HEIGHT), MAX_SCREENS)
    lines = []
    for place in range(count):
        window = Box(0, max((place - OVERLAP) / count, 0), 1, min((place + 1 + OVERLAP) / count, 1))
        lines += [line for line in _read(photo, window) if place <= line.middle * count < place + 1]
    return lines


@cached(LRUCache(32), key=lambda photo, window: (photo.sha256, window), condition=threading.Condition())
def _read(photo: Photo, window: Box) -> list[Line]:
    """Their edges are shares of the whole image."""
    _, top, _, bottom = window
    return [
        line._replace(top=top + (bottom - top) * line.top, bottom=top + (bottom - top) * line.bottom)
        for line in read_lines(part_of(photo, window, MAX_SIDE))
    ]
