"""Whether two files show one photo, however it was cropped, scaled, filtered or framed."""

from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageOps

SIDE = 448
THUMBNAIL_SCALE = 1 / 4
KEYPOINTS = 300
TILE = 16
MIN_TEXTURE = 4  # grey levels
# Set on MediaEval's Hurricane Sandy fakes, which are all in the training split.
MIN_MATCHES = 12
MIN_MATCHED_AREA = 0.03
MIN_CORRELATION = 0.5


class Fingerprint(NamedTuple):
    points: np.ndarray  # (keypoints, 2), in the thumbnail's pixels
    descriptors: np.ndarray  # (keypoints, 128), SIFT
    thumbnail: np.ndarray  # (height, width), grey


def fingerprint(image: Image.Image) -> Fingerprint:
    scale = SIDE / max(image.size)
    width, height = (max(round(side * scale), 8) for side in image.size)
    grey = ImageOps.grayscale(image).resize((width, height), Image.Resampling.BICUBIC)
    keypoints, descriptors = cv2.SIFT.create(KEYPOINTS, contrastThreshold=0.02).detectAndCompute(np.asarray(grey), None)
    return Fingerprint(
        np.array([keypoint.pt for keypoint in keypoints], np.float32).reshape(-1, 2) * THUMBNAIL_SCALE,
        np.array(descriptors if keypoints else np.empty((0, 128)), np.uint8),
        np.asarray(grey.reduce(round(1 / THUMBNAIL_SCALE))),
    )


def same_photo(first: Fingerprint, second: Fingerprint) -> bool:
    """Enough keypoints agree on one alignment, and the pixels bear it out, which a shared logo or font would not."""
    if min(len(first.points), len(second.points)) < MIN_MATCHES:
        return False
    matcher = cv2.BFMatcher(cv2.NORM_L2, crossCheck=True)
    matches = matcher.match(first.descriptors.astype(np.float32), second.descriptors.astype(np.float32))
    best = sorted(matches, key=lambda match: match.distance)[:80]
    if len(best) < MIN_MATCHES:
        return False
    source, target = first.points[[m.queryIdx for m in best]], second.points[[m.trainIdx for m in best]]
    alignment, agrees = cv2.estimateAffine2D(source, target, ransacReprojThreshold=3 * THUMBNAIL_SCALE, maxIters=500)
    if alignment is None or agrees.sum() < MIN_MATCHES:
        return False
    inliers = agrees.ravel() > 0
    smaller, larger = sorted([_share_covered(source[inliers], first), _share_covered(target[inliers], second)])
    if larger < MIN_MATCHED_AREA or smaller < MIN_MATCHED_AREA / 5:
        return False
    return _correlation(first.thumbnail, second.thumbnail, alignment) > MIN_CORRELATION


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
