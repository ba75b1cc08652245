"""Finding the photos in a screenshot, a card or a collage: chiefly by the flat colours around them."""

import threading
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from cachetools import LRUCache, cached
from PIL import Image

from postlens.photos.insets import inset_of
from postlens.post import Box, Photo

WORKING_WIDTH, WORKING_PIXELS = 500, 3_000_000
TOLERANCE = 7  # How far JPEG moves a flat colour.
MAX_COLOURS, MIN_COLOUR_SHARE = 4, 0.01
MIN_FLAT_SHARE = 0.03
MAX_PHOTOS = 6
# Against a square on the picture's shorter side, so that a screenshot may be of any length. An avatar is smaller.
MIN_PHOTO_AREA, MIN_PATCH_AREA = 0.07, 0.02
MAX_FLAT_INSIDE, MAX_ASPECT, MIN_SHADING = 0.5, 3.5, 10
MAX_FLAT_RIM, PHONE_ASPECT = 0.35, 1.7
MIN_MAIN_AREA, MIN_MAIN_BITS, MIN_PHONE_WIDTH, LONG_ASPECT = 0.12, 5.5, 0.6, 3
MIN_LETTERS = 15
MIN_INK, MIN_STROKES, MIN_FLAT_AROUND = 40, 6, 0.25
SCREEN_PHOTO_AREA, PHONE_PHOTO_AREA, SCREEN_FLAT_SHARE = 0.5, 0.68, 0.7


class Layout(NamedTuple):
    photos: tuple[Box, ...] = ()  # the largest first; none in a plain photo, or in a page of text
    has_text: bool = False  # whether there are marks like letters on its flat colours
    is_screen: bool = False  # whether it is mostly text and furniture, around a photo


@cached(LRUCache(256), key=lambda photo: photo.sha256, lock=threading.Lock())
def layout_of(photo: Photo) -> Layout:
    image = photo.legible(WORKING_WIDTH, WORKING_PIXELS)
    pixels = np.asarray(image.reduce(max(round(min(image.size) / WORKING_WIDTH), 1)))
    layout = _on_flat_colours(image, pixels)
    if layout.is_screen or image.height < PHONE_ASPECT * image.width:
        return layout
    inset = inset_of(pixels)
    is_main = inset and inset.right - inset.left >= MIN_PHONE_WIDTH and inset.area < SCREEN_PHOTO_AREA
    return Layout((inset,), True, True) if inset and is_main else layout


def printed_lines(photo: Photo) -> int:
    """How many lines of print stand on a flat colour. Lights in a night sky, and twigs in a white one, form none."""
    image = photo.legible(WORKING_WIDTH, WORKING_PIXELS)
    pixels = np.asarray(image.reduce(max(round(min(image.size) / WORKING_WIDTH), 1)))
    grey, count = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), 0
    for flat in flat_areas(pixels):
        ink = (np.abs(grey - np.median(grey[flat])) > MIN_INK).astype(np.uint8)
        words = cv2.dilate(ink, np.ones((1, max(min(ink.shape) // 50, 5)), np.uint8))
        for left, top, width, height, _ in cv2.connectedComponentsWithStats(words)[2][1:].tolist():
            if 4 <= height <= width / 3:
                strokes = np.count_nonzero(np.diff(ink[top : top + height, left : left + width]), axis=1).max() // 2
                margin = flat[max(top - 6, 0) : top + height + 6, left : left + width]
                count += strokes >= max(MIN_STROKES, width / height) and margin.mean() > MIN_FLAT_AROUND
    return count


def _on_flat_colours(image: Image.Image, pixels: np.ndarray) -> Layout:
    flats = flat_areas(pixels)
    if not flats or (flat := np.any(flats, axis=0)).mean() < MIN_FLAT_SHARE:
        return Layout()
    outside, photos = np.ones_like(flat), list[Box]()
    for edges in _patches(flats, _solid_parts(flat)):
        inside = np.s_[edges[1] : edges[3], edges[0] : edges[2]]
        # A night sky may be flat too, but only within its photo.
        around = [each[inside] for each in flats if each.sum() - each[inside].sum() > MIN_COLOUR_SHARE * flat.size]
        if around and outside[inside].all() and _is_photo(pixels[inside], np.any(around, axis=0), flat.shape):
            photos.append(Box(*np.divide(edges, flat.shape[::-1] * 2).tolist()))
            outside[inside] = False
    largest = PHONE_PHOTO_AREA if image.height >= PHONE_ASPECT * image.width else SCREEN_PHOTO_AREA
    has_text, is_small = _letters(~flat & outside) >= MIN_LETTERS, 1 - outside.mean() < largest
    if not (photos and (has_text or is_small or len(photos) > 1)):
        return Layout(has_text=has_text)
    photos.sort(key=lambda box: -box.area)
    is_screen = has_text and is_small and flat[outside].mean() > SCREEN_FLAT_SHARE and _is_main(image, photos[0])
    return Layout(tuple(photos[:MAX_PHOTOS]), has_text, bool(is_screen))


def flat_areas(pixels: np.ndarray) -> list[np.ndarray]:
    """A mask for each of the commonest colours that fill perfectly even areas."""
    gradient = cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8))[::3, ::3]
    even = ~gradient.any(axis=2)
    codes, counts = np.unique(pixels[::3, ::3][even].astype(int) @ [65536, 256, 1], return_counts=True)
    common = [place for place in np.argsort(-counts)[:MAX_COLOURS] if counts[place] > MIN_COLOUR_SHARE * even.size]
    return [_where(pixels, np.array([code >> 16, code >> 8 & 255, code & 255])) for code in codes[common]]


def _solid_parts(flat: np.ndarray) -> np.ndarray:
    """What is not flat, less the strokes of text and icons."""
    side = max(min(flat.shape) // 40, 3) | 1
    return cv2.morphologyEx((~flat).astype(np.uint8), cv2.MORPH_OPEN, np.ones((side, side), np.uint8))


def _where(pixels: np.ndarray, colour: np.ndarray) -> np.ndarray:
    """Where a colour fills an area, and not where a photo's grain happens to hit it."""
    near = cv2.inRange(pixels, colour - TOLERANCE, colour + TOLERANCE)
    return cv2.morphologyEx(near, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)) > 0


def _patches(flats: list[np.ndarray], solid: np.ndarray) -> Iterator[tuple[int, int, int, int]]:
    """The edges of those that are large enough for a photo, the largest first."""
    patches = cv2.connectedComponentsWithStats(solid)[2][1:].tolist()
    for left, top, width, height, area in sorted(patches, key=lambda patch: -patch[4])[: 2 * MAX_PHOTOS]:
        if area >= MIN_PATCH_AREA * min(solid.shape) ** 2:
            yield _walled(flats, left, top, left + width, top + height)


def _is_photo(pixels: np.ndarray, flat: np.ndarray, whole: tuple[int, ...]) -> bool:
    if flat.size < MIN_PHOTO_AREA * min(whole) ** 2 or max(flat.shape) > MAX_ASPECT * min(flat.shape):
        return False
    # A logo, or a lit face in the dark, touches its rectangle only here and there. So may a photo on a phone's screen.
    rim = np.concatenate([flat[2], flat[-3], flat[:, 2], flat[:, -3]]) if min(flat.shape) > 2 else flat
    is_on_phone = max(whole) >= PHONE_ASPECT * min(whole)
    if flat.mean() > MAX_FLAT_INSIDE or (rim.mean() > MAX_FLAT_RIM and not is_on_phone):
        return False
    # A paragraph or a button is of one colour once its letters are rubbed out. So are stars, but they lie on grain.
    rubbed = cv2.medianBlur(cv2.resize(pixels, (128, 128), interpolation=cv2.INTER_NEAREST), 31)
    is_grainy = is_on_phone and flat.mean() < MIN_COLOUR_SHARE and not flat_areas(pixels)
    return bool(rubbed.std(axis=(0, 1)).max() >= MIN_SHADING or is_grainy)


def _is_main(image: Image.Image, box: Box) -> bool:
    """Whether it could be what a post shows. A piece of a chart or a logo is smaller, or has fewer tones."""
    fills_a_phone = image.height >= PHONE_ASPECT * image.width and box.right - box.left >= MIN_PHONE_WIDTH
    if fills_a_phone or max(image.size) > LONG_ASPECT * min(image.size):
        return True
    part = image.crop(box.pixels(image.size)).convert("L")
    return part.width * part.height >= MIN_MAIN_AREA * min(image.size) ** 2 and part.entropy() >= MIN_MAIN_BITS


def _walled(flats: list[np.ndarray], left: int, top: int, right: int, bottom: int) -> tuple[int, int, int, int]:
    """A patch, grown until a flat colour borders it."""
    height, width = flats[0].shape
    # A flat sky is no border: the interface's colours also lie beyond the patch's own rows.
    borders = [flat for flat in flats if _reaches_beyond(flat, left, right)]
    for _ in range(2):
        top, bottom = _grown(top, bottom, [flat[:, left:right].mean(axis=1) for flat in borders], height)
        left, right = _grown(left, right, [flat[top:bottom].mean(axis=0) for flat in borders], width)
    return left, top, right, bottom


def _reaches_beyond(flat: np.ndarray, left: int, right: int) -> bool:
    """Or to the screen's edges, around a photo that is as wide as the screen."""
    beside = np.delete(flat, np.s_[max(left - 1, 1) : min(right + 1, flat.shape[1] - 1)], axis=1)
    return bool(beside.mean(axis=0).max() > 0.05)


def _grown(start: int, end: int, shares: list[np.ndarray], length: int) -> tuple[int, int]:
    walls = np.flatnonzero(np.max([np.zeros(length), *shares], axis=0) > 0.95)
    return int(walls[walls < start].max(initial=-1)) + 1, int(walls[walls >= end].min(initial=length))


def _letters(ink: np.ndarray) -> int:
    """About how many there are. Those of a word may run together, so a mark counts by its length."""
    _, _, widths, heights, _ = cv2.connectedComponentsWithStats(ink.astype(np.uint8))[2][1:].T
    is_line = (heights >= 4) & (heights < min(ink.shape) / 8)
    return int(np.clip(widths / heights, 1, 6)[is_line].sum())
