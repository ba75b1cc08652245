"""Reading the post in a screenshot, and choosing which part of a post's image is analysed.

Every interface gets that part from `frame_of`, so that a post gets the same answer everywhere.
"""

import threading
from math import ceil
from statistics import median
from typing import NamedTuple

import numpy as np
import regex
from cachetools import LRUCache, cached

from postlens.photos.layout import (
    WORKING_PIXELS,
    WORKING_WIDTH,
    bands_of,
    borderless,
    cropped,
    layout_of,
    part_of,
    printed_lines,
)
from postlens.photos.ocr import MAX_SIDE, Line, joined, read_lines, readable_part
from postlens.photos.screen_text import (
    feed_text,
    first_post_text,
    has_footer,
    has_header,
    is_feed_interface,
    is_interface,
    panel_text,
    post_text,
    text_under_stamp,
)
from postlens.post import Box, Photo, Post

SCREEN_HEIGHT = 2.3  # in widths of the image
COLUMN_MARGIN = 0.1  # in widths of the photo
MIN_BAND_GROWTH = 1.03
MIN_PRINTED_LINES = 2
MIN_PHOTO_HEIGHT, MAX_TEXT_SHARE = 4.5, 0.4  # in heights of a line; of the photo's area
MAX_SCREENS, SCREEN_OVERLAP = 12, 0.05  # A longer image is read in taller parts.
UNREADABLE = "We cannot read this image's script, only Latin, Chinese and Japanese. Type the post's text in."

# A link card is a photo above a flat strip with a domain and a headline. OCR reads its icon as a character or two.
DOMAIN = regex.compile(r"(?:\S{1,2}\s|\W)?\s*(?:[a-z\d-]+\.)+[a-z]{2,8}|(?:[A-Z\d-]+\.\s?)+[A-Z]{2,8}")
STRIP_TOLERANCE, MIN_STRIP_BACKGROUND = 10, 0.75  # Between lines of text, a row of the strip is nearly all one colour.
MAX_STRIP_HEIGHT, HEADLINE_WITHIN = 8, 2  # in heights of the domain's line


def strip_top(photo: Photo, lines: list[Line], box: Box) -> float | None:
    """Return the top of a link card's strip, if one lies in the lower half of the box or just under it."""
    for domain in (line for line in lines if DOMAIN.fullmatch(line.text) and _has_headline(line, lines)):
        is_low = (box.top + box.bottom) / 2 < domain.top < box.bottom + MAX_STRIP_HEIGHT * domain.height
        if (
            is_low
            and box.left - domain.height < domain.left < box.right
            and (top := _strip_top_above(photo, domain, box))
        ):
            return top
    return None


def _has_headline(domain: Line, lines: list[Line]) -> bool:
    near = (line for line in lines if 0 < abs(line.middle - domain.middle) < HEADLINE_WITHIN * domain.height)
    return any(sum(map(str.isalpha, line.text)) >= 8 for line in near)


def _strip_top_above(photo: Photo, domain: Line, box: Box) -> float | None:
    """Scan upwards from the domain, and return the height at which its background colour ends."""
    image = photo.legible(WORKING_WIDTH, WORKING_PIXELS)
    left, top, right, bottom = Box(*domain[1:]).pixels(image.size)
    pixels = np.asarray(image, np.int16)
    colour = np.median(pixels[top:bottom, left:right], axis=(0, 1))
    rows = pixels[:bottom, left : max(box.pixels(image.size)[2], right)]
    background = (np.abs(rows - colour).max(axis=2) <= STRIP_TOLERANCE).mean(axis=1)
    # The colour must be absent for a whole line's height, so that a line of text is not taken for the photo.
    is_photo = np.convolve(background < MIN_STRIP_BACKGROUND, np.ones(bottom - top))[:bottom] == bottom - top
    end = int(np.flatnonzero(is_photo).max(initial=0))
    return (end + 1) / image.height if 0 < top - end < MAX_STRIP_HEIGHT * (bottom - top) else None


class Proposal(NamedTuple):
    box: Box  # the photo, or the whole image if it has none
    text: str | None  # `None` if OCR cannot read its script
    is_screen: bool  # whether it shows an app's interface


def is_screenshot(photo: Photo) -> bool:
    return may_be_screenshot(photo) and parse_screenshot(photo).is_screen


@cached(LRUCache(256), key=lambda photo: photo.sha256, lock=threading.Lock())
def may_be_screenshot(photo: Photo) -> bool:
    """A cheap test of whether the image is worth running OCR on, which takes about a second."""
    layout = layout_of(photo)
    return layout.is_screen or (bool(layout.photos or layout.has_text) and printed_lines(photo) >= MIN_PRINTED_LINES)


@cached(LRUCache(256), key=lambda photo: photo.sha256, condition=threading.Condition())
def parse_screenshot(photo: Photo) -> Proposal:
    box, text, is_screen = _post_in(photo)
    box = borderless(photo, box) if is_screen and box != Box() else box
    outside = joined([line for line in _lines(photo) if box == Box() or not _is_inside(line, box)])
    return Proposal(box, readable_part(text) if text or readable_part(outside) is not None else None, is_screen)


def text_in(photo: Photo) -> str | None:
    """Return a screenshot's post text, or else all the words in the picture. `None` if OCR cannot read their script."""
    _, text, is_screen = parse_screenshot(photo)
    if text != "" and (is_screen or not layout_of(photo).photos):
        return text
    return readable_part(joined([line for line in _lines(photo) if not is_interface(line)]))


def words_in(photo: Photo) -> str | None:
    """Like `text_in`, but return all words inside and outside the photo, except a screenshot's counters and buttons."""
    lines, (box, text, is_screen) = _all_lines(photo), parse_screenshot(photo)
    # Only screenshots are filtered, since a meme or a photo may have a line that says just "2020" or "today".
    if is_screen:
        lines = [line for line in lines if (box != Box() and _is_inside(line, box)) or not is_feed_interface(line)]
    return None if is_screen and text is None else readable_part(joined(lines))


def _post_in(photo: Photo) -> tuple[Box, str, bool]:
    """The parts of a `Proposal`, before its box is trimmed and its text is cleared of unread lines."""
    layout, lines = layout_of(photo), _lines(photo)
    candidates = [candidate for box in _candidates(photo) if (candidate := _photo_within(photo, box))]
    for box, _ in candidates:
        if (text := _text_in_feed(photo, box)) is not None:
            return box, text, True
    if (whole := _photo_within(photo, Box())) and whole.is_card:
        candidates.append(whole)
    for box, is_card in candidates:
        above, below = _around(lines, box)
        if is_card or has_header(above) or has_footer(below) or _looks_like_app(photo, above + below):
            below = [line for line in below if not (is_card and DOMAIN.fullmatch(line.text))]
            return box, post_text(above, below, box.bottom, box.top), True
    if layout.photos and candidates:
        box = candidates[-1].box
        return box, post_text(*_around(lines, box), box.bottom, box.top), False
    stamped = text_under_stamp(lines)
    has_author = has_header([line for line in lines if line.middle < 0.5])  # A poster may end in a handle.
    return Box(), stamped or first_post_text(lines), stamped is not None or has_author


def _looks_like_app(photo: Photo, around: list[Line]) -> bool:
    """Whether the text confirms an app. Layout alone can mistake a poster or a window for a photo on a wallpaper."""
    layout, interface = layout_of(photo), sum(map(is_interface, around))
    if layout.is_screen:
        return bool(interface) or printed_lines(photo) >= MIN_PRINTED_LINES
    return bool(layout.photos) and interface > 1


class _Candidate(NamedTuple):
    box: Box
    is_card: bool


def _photo_within(photo: Photo, box: Box) -> _Candidate | None:
    """Trim a link card's strip off the box. `None` if it is too short (an avatar) or too full of text (a bubble)."""
    lines = _lines(photo)
    if (top := strip_top(photo, lines, box)) is not None:
        box = box._replace(bottom=min(box.bottom, top))
    inside = [line for line in lines if _is_inside(line, box)]
    heights = [line.height for line in lines if line not in inside and is_interface(line)]
    is_short = heights and box.bottom - box.top < MIN_PHOTO_HEIGHT * median(heights)
    is_wordy = sum(Box(*line[1:]).area for line in inside) > MAX_TEXT_SHARE * box.area
    return None if is_short or is_wordy else _Candidate(box, top is not None)


def screen_around(photo: Photo, box: Box) -> Box:
    """The whole image or, of a long screenshot, about one screen that holds the box."""
    width, height = photo.upright().size
    share = min(max(SCREEN_HEIGHT * width / height, 1.1 * (box.bottom - box.top)), 1)
    top = min(max((box.top + box.bottom - share) / 2, 0), 1 - share)
    return Box(0, top, 1, top + share)


def _candidates(photo: Photo) -> list[Box]:
    """Return the boxes in which a feed's photo may lie, likeliest first. The caller decides by the text around each."""
    layout, bands = layout_of(photo), bands_of(photo)
    if not layout.is_screen:
        return [*bands, *layout.photos[:1]]
    # The layout mistakes a night sky for a dark page. A band includes the sky, but may be a whole card with its text.
    box = layout.photos[0]
    outside = [line for line in _lines(photo) if not _is_inside(line, box)]
    around = [band for band in bands if _is_inside(box, band) and band.area > MIN_BAND_GROWTH * box.area]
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
    """Whether the centre of `part` lies inside the box."""
    return box.left < (part.left + part.right) / 2 < box.right and box.top < (part.top + part.bottom) / 2 < box.bottom


def _lines(photo: Photo) -> list[Line]:
    """Return the OCR lines of the screen-sized window around the largest photo, or else of the top window."""
    photos = layout_of(photo).photos
    return _read(photo, screen_around(photo, photos[0] if photos else Box(bottom=0)))


def _all_lines(photo: Photo) -> list[Line]:
    """Run OCR on the whole image, one screen at a time. The screens overlap, so that each line is whole in one."""
    width, height = photo.upright().size
    count = min(ceil(height / width / SCREEN_HEIGHT), MAX_SCREENS)
    lines = []
    for index in range(count):
        window = Box(0, max((index - SCREEN_OVERLAP) / count, 0), 1, min((index + 1 + SCREEN_OVERLAP) / count, 1))
        lines += [line for line in _read(photo, window) if index <= line.middle * count < index + 1]
    return lines


@cached(LRUCache(32), key=lambda photo, window: (photo.sha256, window), condition=threading.Condition())
def _read(photo: Photo, window: Box) -> list[Line]:
    """Run OCR on a window, and return its lines in the coordinates of the whole image."""
    _, top, _, bottom = window
    return [
        line._replace(top=top + (bottom - top) * line.top, bottom=top + (bottom - top) * line.bottom)
        for line in read_lines(part_of(photo, window, MAX_SIDE))
    ]


def frame_of(post: Post) -> Box:
    """Return the box to analyse: the post's own frame, or else the photo in a screenshot, or else the whole image."""
    if post.frame is not None or post.image is None:
        return post.frame or Box()
    return parse_screenshot(post.image).box if is_screenshot(post.image) else Box()


def framed(post: Post) -> Post:
    """Return the post with its image cropped to the box that is analysed."""
    image = post.image and cropped(post.image, frame_of(post))
    return Post(post.text, image, post.caption, post.id, post.date, Box())
