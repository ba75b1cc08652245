"""Whether two files show one photo, however it was cropped, scaled, filtered or framed."""

import threading
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageOps

SIDE = 448
THUMBNAIL_SCALE = 1 / 4
KEYPOINTS = 300
BEST_MATCHES = 80
TILE = 16
MIN_TEXTURE = 4  # grey levels
# Set on MediaEval's Hurricane Sandy fakes, which are all in the training split.
MIN_MATCHES = 12
MIN_MATCHED_AREA = 0.03
MIN_CORRELATION = 0.5
KD_TREE = 1


class Keypoints(NamedTuple):
    points: np.ndarray  # (keypoints, 2), in the thumbnail's pixels
    descriptors: np.ndarray  # (keypoints, 128), SIFT


class Fingerprint(NamedTuple):
    points: np.ndarray
    descriptors: np.ndarray
    thumbnail: np.ndarray  # (height, width), grey


class DescriptorTree:
    """Approximate nearest neighbours among the descriptors of many photos, which are numbered end to end."""

    def __init__(self, descriptors: Sequence[np.ndarray]) -> None:
        cv2.setRNGSeed(0)
        self._tree = cv2.flann.Index(np.concatenate(descriptors, dtype=np.float32), {"algorithm": KD_TREE, "trees": 2})
        self._lock = threading.Lock()

    def nearest(self, descriptors: np.ndarray, count: int) -> np.ndarray:
        if not len(descriptors):
            return np.empty((0, count), int)
        with self._lock:
            return self._tree.knnSearch(descriptors.astype(np.float32), count, params={"checks": 32})[0].astype(int)


def fingerprint(image: Image.Image, count: int = KEYPOINTS) -> Fingerprint:
    scale = SIDE / max(image.size)
    width, height = (max(round(side * scale), 8) for side in image.size)
    grey = ImageOps.grayscale(image).resize((width, height), Image.Resampling.BICUBIC)
    keypoints, descriptors = cv2.SIFT.create(count, contrastThreshold=0.02).detectAndCompute(np.asarray(grey), None)
    return Fingerprint(
        np.array([keypoint.pt for keypoint in keypoints], np.float32).reshape(-1, 2) * THUMBNAIL_SCALE,
        np.array(descriptors if keypoints else np.empty((0, 128)), np.uint8),
        np.asarray(grey.reduce(round(1 / THUMBNAIL_SCALE))),
    )


class Alignment(NamedTuple):
    matrix: np.ndarray  # (2, 3), from the first picture to the second
    source: np.ndarray  # the points that agree on it, in the first picture
    target: np.ndarray  # and in the second


def align(first: Keypoints | Fingerprint, second: Keypoints | Fingerprint) -> Alignment | None:
    """The one affine map on which enough matching keypoints agree."""
    if min(len(first.points), len(second.points)) < MIN_MATCHES:
        return None
    matcher = cv2.BFMatcher(cv2.NORM_L2, crossCheck=True)
    matches = matcher.match(first.descriptors.astype(np.float32), second.descriptors.astype(np.float32))
    best = sorted(matches, key=lambda match: match.distance)[:BEST_MATCHES]
    if len(best) < MIN_MATCHES:
        return None
    source, target = first.points[[m.queryIdx for m in best]], second.points[[m.trainIdx for m in best]]
    matrix, agrees = cv2.estimateAffine2D(source, target, ransacReprojThreshold=3 * THUMBNAIL_SCALE, maxIters=500)
    if matrix is None or agrees.sum() < MIN_MATCHES:
        return None
    return Alignment(matrix, source[agrees.ravel() > 0], target[agrees.ravel() > 0])


def same_photo(first: Fingerprint, second: Fingerprint) -> bool:
    """Enough keypoints agree on one alignment, and the pixels bear it out, which a shared logo or font would not."""
    if not (alignment := align(first, second)):
        return False
    smaller, larger = sorted([_share_covered(alignment.source, first), _share_covered(alignment.target, second)])
    if larger < MIN_MATCHED_AREA or smaller < MIN_MATCHED_AREA / 5:
        return False
    return _correlation(first.thumbnail, second.thumbnail, alignment.matrix) > MIN_CORRELATION


def _share_covered(points: np.ndarray, whole: Fingerprint) -> float:
    return cv2.contourArea(cv2.convexHull(points)) / whole.thumbnail.size


def _correlation(first: np.ndarray, second: np.ndarray, alignment: np.ndarray) -> float:
    """The median over tiles, so that one bold banner cannot speak for the whole picture."""
    size = second.shape[::-1]
    overlap = cv2.warpAffine(np.ones_like(first), alignment, size, flags=cv2.INTER_NEAREST) > 0
    aligned = cv2.warpAffine(first, alignment, size, borderMode=cv2.BORDER_REPLICATE)
    rows, columns = np.indices(second.shape) // TILE
    tiles = (rows * second.shape[1] + columns)[overlap]
    pairs = (np.stack([aligned[overlap], second[overlap]])[:, tiles == tile] for tile in np.unique(tiles))
    textured = [np.corrcoef(pair)[0, 1] for pair in pairs if pair.std(axis=1).min() > MIN_TEXTURE]
    return float(np.median(textured)) if textured else 0
