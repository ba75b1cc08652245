"""Photo fingerprints: SIFT keypoints to align a copy, and a "sketch" (a map of gradient signs) to verify it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageOps

from postlens.photos.layout import Layout, flat_areas, inset_of, layout_of, part_of
from postlens.post import Box, Photo

SIDE = 448
STORED_KEYPOINTS = 300
QUERY_KEYPOINTS = 500  # More than are stored, since an added caption or frame takes many of the strongest.
QUANTISATION_EDGES = (8, 28, 70)  # Each value of a descriptor is quantised to two bits.
BIT_SHIFTS = np.arange(0, 8, 2, dtype=np.uint8)
GRID_CELL_SIDE = 64
TEXT_LINE_WINDOW, MAX_FLAT_SHARE, MIN_ALL_PICTURE_SHARE = (23, 23), 0.1, 0.9
SKETCH_SIDE = 128
MIN_SLOPE = 1.5  # in grey levels per pixel

# One record of an index's fingerprint file. A photo may have several records, one for each view.
FINGERPRINT = np.dtype([
    ("photo", "<u4"),  # the photo's index in the catalogue
    ("size", "<u2", 2),  # of the picture in which the points lie; zeros if there is no sketch
    ("is_all_picture", "?"),  # whether it has no flat background, on which text and icons could lie
    ("inset", "<f2", 4),  # the box of a smaller photo overlaid on this one, or zeros
    ("count", "<u2"),
    ("points", "<f2", (STORED_KEYPOINTS, 2)),
    ("descriptors", "u1", (STORED_KEYPOINTS, 32)),
    ("sketch", "u1", SKETCH_SIDE**2 // 4),
])  # fmt: skip


class Keypoints(NamedTuple):
    points: np.ndarray  # (keypoints, 2), in pixels
    descriptors: np.ndarray  # (keypoints, 128), SIFT, from 0 to 3


@dataclass(frozen=True)
class View:
    """An image, or one photo in it, ready to be looked up."""

    pixels: np.ndarray  # (height, width, 3)
    keypoints: Keypoints
    frames_photos: bool  # whether it is a whole image in which photos were found
    has_text: bool  # whether it has text on a flat background
    box: Box  # where it lies in the image

    @property
    def mirrored(self) -> "View":
        """The view flipped left to right. Its SIFT descriptors are a permutation of the original's."""
        points, descriptors = self.keypoints
        points = np.column_stack([self.pixels.shape[1] - 1 - points[:, 0], points[:, 1]])
        descriptors = descriptors.reshape(-1, 4, 4, 8)[:, ::-1, :, -np.arange(8)].reshape(-1, 128)
        box = self.box._replace(left=self.box.right, right=self.box.left)  # Its left edge is now the right one.
        return replace(self, pixels=cv2.flip(self.pixels, 1), keypoints=Keypoints(points, descriptors), box=box)

    @cached_property
    def grey(self) -> np.ndarray:
        return cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY)

    @cached_property
    def picture(self) -> np.ndarray:
        """A mask that is 1 on photographic content, and 0 on flat backgrounds and the text and icons on them."""
        flats = flat_areas(self.pixels)
        flat = np.any([np.zeros_like(self.grey), *flats], axis=0).astype(np.float32)
        return (cv2.blur(flat, TEXT_LINE_WINDOW) < MAX_FLAT_SHARE).astype(np.uint8)

    @cached_property
    def inset(self) -> Box | None:
        return inset_of(self.pixels)

    def fingerprint(self, photo: int = 0) -> np.ndarray:
        record = stored(self.keypoints, photo)
        record["size"], record["is_all_picture"] = self.grey.shape[::-1], self.picture.mean() > MIN_ALL_PICTURE_SHARE
        record["inset"] = self.inset or 0
        small = cv2.resize(self.grey, (SKETCH_SIDE, SKETCH_SIDE), interpolation=cv2.INTER_AREA)
        record["sketch"] = packed(sketch(small).ravel() + 1)
        return record


def views_of(photo: Photo) -> list[View]:
    """Return a view of each photo found in the image, then one of the whole image unless it is a screenshot."""
    layout = layout_of(photo)
    parts = [_view(part_of(photo, box, SIDE), Layout(), box) for box in layout.photos]
    return parts if layout.is_screen else [*parts, _view(photo.upright(), layout, Box())]


def stored(keypoints: Keypoints, photo: int) -> np.ndarray:
    """Make a fingerprint record that holds only the keypoints, with no sketch."""
    record, count = np.zeros((), FINGERPRINT), min(len(keypoints.points), STORED_KEYPOINTS)
    record["photo"], record["count"] = photo, count
    record["points"][:count] = keypoints.points[:count]
    record["descriptors"][:count] = packed(keypoints.descriptors[:count])
    return record


def keypoints_of(fingerprint: np.ndarray) -> Keypoints:
    count = fingerprint["count"]
    return Keypoints(fingerprint["points"][:count].astype(np.float32), unpacked(fingerprint["descriptors"][:count]))


def sketch_of(fingerprint: np.ndarray) -> np.ndarray:
    return unpacked(fingerprint["sketch"]).reshape(SKETCH_SIDE, SKETCH_SIDE).astype(np.float32) - 1


def sketch(grey: np.ndarray) -> np.ndarray:
    """Return the sign of the horizontal gradient, or 0 where it is weak. Vertically, any two paragraphs would match."""
    slope = cv2.Sobel(cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 0.8), cv2.CV_32F, 1, 0, scale=1 / 8)
    return np.sign(slope) * (np.abs(slope) > MIN_SLOPE)


def packed(values: np.ndarray) -> np.ndarray:
    """Pack four 2-bit values into each byte, along the last axis."""
    fours = values.astype(np.uint8).reshape(*values.shape[:-1], values.shape[-1] // 4, 4)
    return (fours << BIT_SHIFTS).sum(axis=-1, dtype=np.uint8)


def unpacked(values: np.ndarray) -> np.ndarray:
    return (values[..., None] >> BIT_SHIFTS & 3).reshape(*values.shape[:-1], 4 * values.shape[-1])


def _view(image: Image.Image, layout: Layout, box: Box) -> View:
    scale = SIDE / max(image.size)
    width, height = (max(round(side * scale), 8) for side in image.size)
    image = image.resize((width, height), Image.Resampling.BICUBIC)
    sift = cv2.SIFT.create(3 * QUERY_KEYPOINTS, contrastThreshold=0.02)
    found, descriptors = sift.detectAndCompute(np.asarray(ImageOps.grayscale(image)), None)
    points = np.array([keypoint.pt for keypoint in found], np.float32).reshape(-1, 2)
    strengths = np.array([keypoint.response * keypoint.size for keypoint in found])
    order = _round_robin_order(points, strengths)[:QUERY_KEYPOINTS]
    levels = np.digitize(descriptors[order] if found else np.empty((0, 128)), QUANTISATION_EDGES).astype(np.uint8)
    return View(np.asarray(image), Keypoints(points[order], levels), bool(layout.photos), layout.has_text, box)


def _round_robin_order(points: np.ndarray, strengths: np.ndarray) -> np.ndarray:
    """Order keypoints so that each grid cell gives its strongest in turn. Otherwise bold text would take them all."""
    cells = points.astype(int) // GRID_CELL_SIDE @ [1, SIDE]
    by_cell = np.lexsort([-strengths, cells])
    turns = np.arange(len(cells)) - np.searchsorted(cells[by_cell], cells[by_cell])
    return by_cell[np.lexsort([-strengths[by_cell], turns])]
