"""Reading a screenshot: the post's text without the interface's."""

import threading
from math import ceil
from typing import NamedTuple

from cachetools import LRUCache, cached

from postlens.photos.bands import bands_of
from postlens.photos.feed_text import feed_text, is_feed_interface, panel_text, text_under_stamp
from postlens.photos.frames import borderless, part_of
from postlens.photos.layout import layout_of
from postlens.photos.ocr import MAX_SIDE, Line, joined, read_lines
from postlens.photos.screen_text import first_post_text, has_header, is_interface, post_text
from postlens.post import Box, Photo

SCREEN_HEIGHT = 2.3  # in widths
COLUMN_MARGIN = 0.1  # in widths of the photo
MIN_GROWTH = 1.03
MAX_SCREENS, OVERLAP = 12, 0.05  # A longer image is read in taller parts.


class Proposal(NamedTuple):
    box: Box
    text: str
    is_screen: bool  # whether it has an interface's text around a photo


def propose(photo: Photo) -> Proposal:
    layout, lines = layout_of(photo), _lines(photo)
    for box in _candidates(photo):
        if (text := _text_in_feed(photo, box)) is not None:
            return Proposal(borderless(photo, box), text, True)
    if not layout.photos:
        return Proposal(Box(), text_under_stamp(lines) or first_post_text(lines), False)
    box = layout.photos[0]
    above, below = _around(lines, box)
    is_screen = layout.is_screen or sum(map(is_interface, above + below)) > 1
    text = post_text(above, below, box.bottom, box.top)
    return Proposal(borderless(photo, box) if is_screen else box, text, is_screen)


def text_in(photo: Photo) -> str:
    """A screenshot's post, or else all the words in the picture."""
    proposal = propose(photo)
    is_post = proposal.text and (proposal.is_screen or not layout_of(photo).photos)
    return proposal.text if is_post else joined([line for line in _lines(photo) if not is_interface(line)])


def words_in(photo: Photo) -> str:
    """All the words of the whole image, inside and outside any frame, less an interface's counters and buttons."""
    lines, (box, _, is_screen) = _all_lines(photo), propose(photo)
    # A meme or a photo may well have a line that says only "2020" or "today".
    if is_screen:
        return joined([line for line in lines if _is_inside(line, box) or not is_feed_interface(line)])
    is_page = has_header(lines) or text_under_stamp(lines) is not None
    return joined([line for line in lines if not (is_page and is_feed_interface(line))])


def screen_around(photo: Photo, box: Box) -> Box:
    """The whole image or, of a long screenshot, about one screen that holds the box."""
    width, height = photo.upright().size
    share = min(max(SCREEN_HEIGHT * width / height, 1.1 * (box.bottom - box.top)), 1)
    top = min(max((box.top + box.bottom - share) / 2, 0), 1 - share)
    return Box(0, top, 1, top + share)


def _candidates(photo: Photo) -> list[Box]:
    """Where a feed's photo may be, the likeliest first. The words around each decide."""
    layout, bands = layout_of(photo), bands_of(photo)
    if not layout.is_screen:
        return [*bands, *layout.photos[:1]]
    # The layout takes a night sky for the dark page. A band keeps it, but may also be a whole card, with its words.
    box = layout.photos[0]
    outside = [line for line in _lines(photo) if not _is_inside(line, box)]
    around = [band for band in bands if _is_inside(box, band) and band.area > MIN_GROWTH * box.area]
    return [*(band for band in around if not any(_is_inside(line, band) for line in outside)), box]


def _text_in_feed(photo: Photo, box: Box) -> str | None:
    lines, (width, height) = _lines(photo), photo.upright().size
    margin = COLUMN_MARGIN * (box.right - box.left) if width > height else 1  # A desktop has sidebars.
    column = [line for line in lines if line.right > box.left - margin and line.left < box.right + margin]
    text = feed_text(*_around(column, box), box)
    beside = [line for line in lines if line.left > box.right and box.top < line.middle < box.bottom]
    return panel_text(beside) if text is None else text


def _around(lines: list[Line], box: Box) -> tuple[list[Line], list[Line]]:
    return [line for line in lines if line.middle < box.top], [line for line in lines if line.middle > box.bottom]


def _is_inside(part: Line | Box, box: Box) -> bool:
    """Whether its centre is."""
    return box.left < (part.left + part.right) / 2 < box.right and box.top < (part.top + part.bottom) / 2 < box.bottom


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
