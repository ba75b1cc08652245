"""Finding the photos in a screenshot, a card or a collage, and cropping them out.

`layout_of` finds them by the flat colours around them, `inset_of` by their straight edges, and `bands_of` by the
blank rows above and below. `borderless` trims the border that an app draws. Each has its own section and constants.
"""

import threading
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import cv2
import numpy as np
from cachetools import LRUCache, cached
from PIL import Image

from postlens.errors import PostlensError
from postlens.post import Box, Photo, shrunk_to

CROP_SIDE = 2048


def cropped(photo: Photo, box: Box) -> Photo:
    return photo if box == Box() else _cropped(photo, box)


def part_of(photo: Photo, box: Box, width: int) -> Image.Image:
    """Crop out the box, decoding the photo at a scale at which the crop is `width` pixels wide, if it is that large."""
    image = photo.legible(round(width / max(box.right - box.left, 0.1)))
    left, top, right, bottom = box.pixels(image.size)
    if right <= left or bottom <= top:
        raise PostlensError("The photo's rectangle is empty; move its edges apart.")
    return image.crop((left, top, right, bottom))


@cached(LRUCache(8), key=lambda photo, box: (photo.sha256, box), lock=threading.Lock())
def _cropped(photo: Photo, box: Box) -> Photo:
    return Photo.from_image(shrunk_to(part_of(photo, box, CROP_SIDE), CROP_SIDE), compress_level=1)


# Finding a photo by its straight edges, where it lies on a wallpaper, a gradient or another picture.
EDGE_CANDIDATES = 14  # how many rows, and how many columns, are tried as edges
MIN_EDGE_STEP, MIN_EDGE_CONTRAST = 8, 1.3  # an edge's colour step, and its ratio to the steps just beside it
MIN_INSET_SIDE, MAX_INSET_AREA, MAX_INSET_ASPECT = 0.25, 0.8, 2.5
MIN_FILLED = 0.6
MIN_EDGE, MIN_OUTLINE = 0.4, 0.62  # the share of edge pixels on the weakest side, and on all four


def inset_of(pixels: np.ndarray) -> Box | None:
    """Return the rectangle with the clearest outline, or `None` if no rectangle has all four sides."""
    height, width = pixels.shape[:2]
    shortest = MIN_INSET_SIDE * min(height, width)
    if shortest < 16:
        return None
    (rows, along_rows), (columns, along_columns) = (
        _edge_pairs(image, shortest) for image in (pixels, cv2.transpose(pixels))
    )
    if not (len(rows) and len(columns)):
        return None
    (top, bottom), (left, right) = rows.T[..., None], columns.T[:, None]
    wide, tall = right - left, bottom - top
    sides = np.array(
        [(along_rows[row, right] - along_rows[row, left]) / wide for row in (top, bottom)]
        + [(along_columns[column, bottom] - along_columns[column, top]) / tall for column in (left, right)]
    )
    is_shaped = (np.maximum(wide, tall) <= MAX_INSET_ASPECT * np.minimum(wide, tall)) & (
        wide * tall <= MAX_INSET_AREA * height * width
    )
    is_outlined = (sides.min(axis=0) >= MIN_EDGE) & (sides.mean(axis=0) >= MIN_OUTLINE) & is_shaped
    # A photo and the chat bubble around it both have outlines, but more of the photo's area has detail.
    detail = cv2.integral((cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, np.ones((3, 3))).max(axis=2) > 0).astype("u1"))
    filled = (detail[bottom, right] - detail[top, right] - detail[bottom, left] + detail[top, left]) / (wide * tall)
    scores = is_outlined * (filled >= MIN_FILLED) * sides.mean(axis=0) * filled * (wide * tall) ** 0.1
    if not scores.any():
        return None
    row, column = np.unravel_index(scores.argmax(), scores.shape)
    (top, bottom), (left, right) = (rows[row] + 1).tolist(), (columns[column] + 1).tolist()
    return Box(left / width, top / height, right / width, bottom / height)


def _edge_pairs(pixels: np.ndarray, shortest: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the row pairs that could be a top and a bottom edge, and each row's cumulative count of edge pixels."""
    steps = np.maximum.reduce(cv2.split(cv2.absdiff(pixels[2:], pixels[:-2])))
    steps = cv2.blur(np.pad(steps, ((1, 1), (0, 0))).astype(np.float32), (5, 1))
    beside = np.maximum(np.roll(steps, 3, axis=0), np.roll(steps, -3, axis=0))
    edges = ((steps >= MIN_EDGE_STEP) & (steps > MIN_EDGE_CONTRAST * beside)).astype(np.float32)
    strengths = cv2.blur(edges, (round(1.5 * shortest), 1)).max(axis=1) + edges.mean(axis=1)
    peaks = np.flatnonzero((strengths >= np.roll(strengths, 1)) & (strengths > np.roll(strengths, -1)))
    best = np.sort(peaks[np.argsort(-strengths[peaks], kind="stable")[:EDGE_CANDIDATES]])
    pairs = [pair for pair in combinations(best, 2) if pair[1] - pair[0] >= shortest]
    return np.array(pairs, int), edges.cumsum(axis=1)


# Finding photos by the flat colours around them.
WORKING_WIDTH, WORKING_PIXELS = 500, 3_000_000
FLAT_TOLERANCE = 7  # How much JPEG compression can change a flat colour.
MAX_COLOURS, MIN_COLOUR_SHARE = 4, 0.01
MIN_FLAT_SHARE = 0.03
MAX_PHOTOS = 6
# Relative to the image's shorter side squared, so that a screenshot may be of any length. An avatar is smaller.
MIN_PHOTO_AREA, MIN_PATCH_AREA = 0.07, 0.02
MAX_FLAT_INSIDE, MAX_PHOTO_ASPECT, MIN_SHADING = 0.5, 3.5, 10
MAX_FLAT_RIM, PHONE_ASPECT = 0.35, 1.7
MIN_MAIN_AREA, MIN_MAIN_ENTROPY, MIN_PHONE_WIDTH, LONG_ASPECT = 0.12, 5.5, 0.6, 3
MIN_LETTERS = 15
MIN_INK, MIN_STROKES, MIN_FLAT_AROUND = 40, 6, 0.25
SCREEN_PHOTO_AREA, PHONE_PHOTO_AREA, SCREEN_FLAT_SHARE = 0.5, 0.68, 0.7


class Layout(NamedTuple):
    photos: tuple[Box, ...] = ()  # the largest first; none in a plain photo, or in a page of text
    has_text: bool = False  # whether there are marks like letters on its flat colours
    is_screen: bool = False  # whether it is mostly text and UI elements, around a photo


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
    """Count the lines of text on a flat colour. Lights in a night sky, or twigs against a white one, do not count."""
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
        around = [mask[inside] for mask in flats if mask.sum() - mask[inside].sum() > MIN_COLOUR_SHARE * flat.size]
        if around and outside[inside].all() and _is_photo(pixels[inside], np.any(around, axis=0), flat.shape):
            photos.append(Box(*np.divide(edges, flat.shape[::-1] * 2).tolist()))
            outside[inside] = False
    largest = PHONE_PHOTO_AREA if image.height >= PHONE_ASPECT * image.width else SCREEN_PHOTO_AREA
    has_text, is_small = _count_letters(~flat & outside) >= MIN_LETTERS, 1 - outside.mean() < largest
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
    common = [index for index in np.argsort(-counts)[:MAX_COLOURS] if counts[index] > MIN_COLOUR_SHARE * even.size]
    return [_colour_mask(pixels, np.array([code >> 16, code >> 8 & 255, code & 255])) for code in codes[common]]


def _solid_parts(flat: np.ndarray) -> np.ndarray:
    """Return a mask of the areas that are not flat, without the thin strokes of text and icons."""
    side = max(min(flat.shape) // 40, 3) | 1
    return cv2.morphologyEx((~flat).astype(np.uint8), cv2.MORPH_OPEN, np.ones((side, side), np.uint8))


def _colour_mask(pixels: np.ndarray, colour: np.ndarray) -> np.ndarray:
    """Return a mask of the areas that a colour fills, ignoring stray pixels of a photo that happen to match it."""
    near = cv2.inRange(pixels, colour - FLAT_TOLERANCE, colour + FLAT_TOLERANCE)
    return cv2.morphologyEx(near, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)) > 0


def _patches(flats: list[np.ndarray], solid: np.ndarray) -> Iterator[tuple[int, int, int, int]]:
    """Yield the bounding boxes of the solid regions that are large enough for a photo, the largest first."""
    patches = cv2.connectedComponentsWithStats(solid)[2][1:].tolist()
    for left, top, width, height, area in sorted(patches, key=lambda patch: -patch[4])[: 2 * MAX_PHOTOS]:
        if area >= MIN_PATCH_AREA * min(solid.shape) ** 2:
            yield _grown_box(flats, left, top, left + width, top + height)


def _is_photo(pixels: np.ndarray, flat: np.ndarray, image_shape: tuple[int, ...]) -> bool:
    if flat.size < MIN_PHOTO_AREA * min(image_shape) ** 2 or max(flat.shape) > MAX_PHOTO_ASPECT * min(flat.shape):
        return False
    # A logo, or a lit face in the dark, touches its rectangle only here and there. So may a photo on a phone's screen.
    rim = np.concatenate([flat[2], flat[-3], flat[:, 2], flat[:, -3]]) if min(flat.shape) > 2 else flat
    is_on_phone = max(image_shape) >= PHONE_ASPECT * min(image_shape)
    if flat.mean() > MAX_FLAT_INSIDE or (rim.mean() > MAX_FLAT_RIM and not is_on_phone):
        return False
    # A paragraph or a button is one colour after a median blur. So is a starry sky, but that is grainy.
    blurred = cv2.medianBlur(cv2.resize(pixels, (128, 128), interpolation=cv2.INTER_NEAREST), 31)
    is_grainy = is_on_phone and flat.mean() < MIN_COLOUR_SHARE and not flat_areas(pixels)
    return bool(blurred.std(axis=(0, 1)).max() >= MIN_SHADING or is_grainy)


def _is_main(image: Image.Image, box: Box) -> bool:
    """Whether the box could be a post's main photo. A piece of a chart or a logo is smaller, or has fewer tones."""
    fills_a_phone = image.height >= PHONE_ASPECT * image.width and box.right - box.left >= MIN_PHONE_WIDTH
    if fills_a_phone or max(image.size) > LONG_ASPECT * min(image.size):
        return True
    part = image.crop(box.pixels(image.size)).convert("L")
    return part.width * part.height >= MIN_MAIN_AREA * min(image.size) ** 2 and part.entropy() >= MIN_MAIN_ENTROPY


def _grown_box(flats: list[np.ndarray], left: int, top: int, right: int, bottom: int) -> tuple[int, int, int, int]:
    """Grow a patch's box until a flat colour borders it."""
    height, width = flats[0].shape
    # A flat sky is not a border. Unlike a sky, the interface's colours also appear to the side of the patch.
    borders = [flat for flat in flats if _reaches_beyond(flat, left, right)]
    for _ in range(2):
        top, bottom = _grown(top, bottom, [flat[:, left:right].mean(axis=1) for flat in borders], height)
        left, right = _grown(left, right, [flat[top:bottom].mean(axis=0) for flat in borders], width)
    return left, top, right, bottom


def _reaches_beyond(flat: np.ndarray, left: int, right: int) -> bool:
    """Whether a flat colour appears outside these columns, or at the screen's edges if the photo is full-width."""
    beside = np.delete(flat, np.s_[max(left - 1, 1) : min(right + 1, flat.shape[1] - 1)], axis=1)
    return bool(beside.mean(axis=0).max() > 0.05)


def _grown(start: int, end: int, shares: list[np.ndarray], length: int) -> tuple[int, int]:
    walls = np.flatnonzero(np.max([np.zeros(length), *shares], axis=0) > 0.95)
    return int(walls[walls < start].max(initial=-1)) + 1, int(walls[walls >= end].min(initial=length))


def _count_letters(ink: np.ndarray) -> int:
    """Estimate the number of letters. A word's letters may merge, so each blob counts by its aspect ratio."""
    _, _, widths, heights, _ = cv2.connectedComponentsWithStats(ink.astype(np.uint8))[2][1:].T
    is_line = (heights >= 4) & (heights < min(ink.shape) / 8)
    return int(np.clip(widths / heights, 1, 6)[is_line].sum())


# Finding a feed's photo when it is as wide as its card, or too dark or too plain to look like a photo.
BAND_TOLERANCE = 3  # Tight, so that a night sky stands out from a black page.
RINGING, RINGING_REACH, MIN_DROP = 12, 0.1, 0.6
MIN_CARD_SHARE, MIN_BLANK_SHARE = 0.3, 0.95
MIN_BAND_WIDTH, MAX_BAND_ASPECT, MAX_BACKGROUND_SHARE = 0.25, 3, 0.75


def bands_of(photo: Photo) -> list[Box]:
    """For each flat colour, return the tallest band with no blank row. Lines of text have blank rows between them.

    Any picture with a margin has such a band, so only the words around it can tell that it is a post's photo.
    """
    pixels = np.asarray(photo.legible(WORKING_WIDTH, WORKING_PIXELS))
    bands = (_band(pixels, np.median(pixels[flat][::50], axis=0)) for flat in flat_areas(pixels))
    return sorted(filter(None, bands), key=lambda box: box.area)  # A card is a band of the page, and holds the photo.


def _band(pixels: np.ndarray, colour: np.ndarray) -> Box | None:
    background = cv2.inRange(pixels, colour - BAND_TOLERANCE, colour + BAND_TOLERANCE) > 0
    shares = background.mean(axis=0)
    first, last = np.flatnonzero(shares >= MIN_CARD_SHARE * shares.max())[[0, -1]]
    card = background[:, first : last + 1]
    blank = np.flatnonzero(card.mean(axis=1) >= MIN_BLANK_SHARE)
    if len(blank) < 2:
        return None
    widest = np.diff(blank).argmax()
    top, bottom = blank[widest] + 1, blank[widest + 1]
    if bottom == top or card[top:bottom].mean() > MAX_BACKGROUND_SHARE:
        return None
    left, right = first + np.flatnonzero(card[top:bottom].mean(axis=0) < MIN_BLANK_SHARE)[[0, -1]] + [0, 1]
    if right - left < MIN_BAND_WIDTH * min(background.shape) or right - left > MAX_BAND_ASPECT * (bottom - top):
        return None
    # JPEG ringing can fill the gap between the photo and a row of icons.
    near = cv2.inRange(pixels[top:bottom, left:right], colour - RINGING, colour + RINGING).mean(axis=1) / 255
    reach = round(RINGING_REACH * (right - left))
    top, bottom = top + _overhang(near[:reach]), bottom - _overhang(near[::-1][:reach])
    return Box(*np.divide([left, top, right, bottom], background.shape[::-1] * 2).tolist())


def _overhang(shares: np.ndarray) -> int:
    """Count the leading rows that are mostly background, if a sharp edge follows. A photo's dark end fades instead."""
    end = int((shares < 0.5).argmax())
    return end if end and shares[end - 1] - shares[end : end + 2].min() > MIN_DROP else 0


# Trimming the hairline border and the round corners that an app draws around a photo.
# In widths of the photo: how far in a border may lie, and how far a round corner may reach along the diagonal.
BORDER_REACH, CORNER_REACH, MIN_REACH = 0.012, 0.035, 5
MIN_BORDER_STEP, MIN_BORDER_CONTRAST = 4, 2  # the colour step that ends a border, and its ratio to the photo's steps
BORDER_TOLERANCE = 12  # JPEG changes a colour more beside an edge.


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
    """Count the leading rows that lie outside the photo, up to the last colour step that runs along the whole side."""
    steps = np.median(np.abs(np.diff(rows[: 2 * reach], axis=0)).max(axis=2), axis=1)
    sharp = np.flatnonzero(steps[:reach] >= max(MIN_BORDER_STEP, MIN_BORDER_CONTRAST * np.median(steps[reach:])))
    return int(sharp.max(initial=-1)) + 1


def _corner(image: Image.Image, edges: np.ndarray, reach: int) -> int:
    """How far the colour around the photo runs in from its corners, along the diagonals."""
    left, top, right, bottom = edges
    along, depths = np.arange(-max(reach // 6, 2), reach), []
    for columns in left + along, right - 1 - along:
        for rows in top + along, bottom - 1 - along:
            points = np.clip(np.stack([columns, rows], axis=1), 0, np.subtract(image.size, 1)).tolist()
            colours = np.array([image.getpixel(tuple(point)) for point in points])
            differs = np.abs(colours - colours[0]).max(axis=1) > BORDER_TOLERANCE
            # A corner that is itself of that colour, such as a white sky on a white page, tells nothing.
            depths += along[differs & (along >= 0)][:1].tolist()
    return min(sorted(depths)[-2:], default=0)  # Two must show it: a messenger may round only the upper ones.
