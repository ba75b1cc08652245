"""Finding a known photo among many fingerprints.

A vector index proposes a few candidates. Each is verified by aligning keypoints (RANSAC) and comparing sketches.
The two images must agree in their photographic content, and not only in text or UI elements.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, Self, TypeVar, cast

import cv2
import numpy as np
from usearch.index import BatchMatches, Index

from postlens.photos.fingerprint import FINGERPRINT, SKETCH_SIDE, Keypoints, View, keypoints_of, sketch, sketch_of
from postlens.post import Box

BEST_PAIRS = 80
# These thresholds were set on the tuning edits of benchmarks/seen_before.py.
MIN_INLIERS, MIN_INLIERS_NO_SKETCH = 9, 12
MAX_REPROJECTION_ERROR, MIN_SPREAD, MIN_SPREAD_NO_SKETCH = 3, 6, 16  # pixels
MAX_STRETCH = 2.0
FEW_POINTS, FEW_POINTS_MARGIN = 18, 2.5
WINDOW = (11, 11)
MIN_DETAIL, AGREE_THRESHOLD, DIFFER_THRESHOLD = 0.15, 0.7, 0.4
MIN_AGREEING_AREA, MAX_PAGE_DIFFERENCE = 0.05, 0.04
MIN_SHARED_INSET, MIN_LONE_INSET, INSET_MARGIN = 0.03, 0.09, 1.7
MAX_PART_AREA = 0.75  # A match that covers more of an image is not reported as a part of it.
WHOLE_AREA = 0.9  # A known photo that spans more of a view has no neighbours in it.

INDEXED_KEYPOINTS = 128  # How many of a fingerprint's keypoints go into the vector index.
NEIGHBOURS, MAX_HAMMING_DISTANCE = 4, 26
MIN_VOTES, MAX_CANDIDATES, MAX_MISSES = 3, 24, 6
BATCH = 64
SEARCH_THREADS = min(os.cpu_count() or 1, 4)  # USearch needs its own: searches from Python's threads run one at a time.

Item = TypeVar("Item")
Result = TypeVar("Result")


class Alignment(NamedTuple):
    matrix: np.ndarray  # (2, 3), from the view to the known photo
    source: np.ndarray  # the inlier points in the view
    target: np.ndarray  # the corresponding points in the known photo


class Match(NamedTuple):
    similarity: float  # the share of the best keypoint pairs that agree on one alignment
    part: Box  # the part of the image that the known photo covers


def verified(view: View, fingerprint: np.ndarray) -> Match | None:
    """Match a view with a known photo, or return `None` if the photos are not the same."""
    alignment = _align(view.keypoints, keypoints_of(fingerprint))
    if not alignment or (inliers := _count_inliers(alignment.source, alignment.target)) < MIN_INLIERS:
        return None
    confirm = _sketches_agree if fingerprint["size"].any() else _points_lie_in_the_picture
    if not confirm(view, fingerprint, alignment):
        return None
    return Match(round(inliers / BEST_PAIRS, 2), within(view.box, _covered(view, fingerprint, alignment)))


def within(outer: Box, inner: Box) -> Box:
    """Convert `inner`, whose edges are fractions of `outer`, to fractions of the whole image."""
    return _around(outer[:2] + np.reshape(inner, (2, 2)) * np.subtract(outer[2:], outer[:2]))


def _around(points: np.ndarray) -> Box:
    return Box(*points.min(axis=0).tolist(), *points.max(axis=0).tolist())


def _covered(view: View, fingerprint: np.ndarray, alignment: Alignment) -> Box:
    """The part of the view that shows the known photo. Format 1 does not store a photo's size, so it covers all."""

    def in_view(known: Box) -> Box:
        corners = np.array([[(x, y) for x in known[::2] for y in known[1::2]]], float) * fingerprint["size"]
        corners = cv2.transform(corners, cv2.invertAffineTransform(alignment.matrix))[0]
        return _around((corners / view.grey.shape[::-1]).clip(0, 1))

    if not fingerprint["size"].any() or in_view(Box()).area > WHOLE_AREA:
        return Box()
    # A collage often crops the photo, whose edges would then reach into its neighbours. The sketches differ there.
    _, agrees, differs = _compare_sketches(view, fingerprint, alignment)
    (left, right), (top, bottom) = (_best_span(agrees.sum(axis) - differs.sum(axis)) for axis in (0, 1))
    return in_view(Box(left, top, right, bottom))


def _best_span(scores: np.ndarray) -> tuple[float, float]:
    """The start and end, from 0 to 1, of the longest run of scores that has the highest sum."""
    sums = np.cumsum([0, *scores])
    end = len(scores) - int((sums - np.minimum.accumulate(sums))[::-1].argmax())
    return int(sums[: end + 1].argmin()) / len(scores), end / len(scores)


def _as_sketched(
    fingerprint: np.ndarray, alignment: Alignment, image: np.ndarray, border: int = cv2.BORDER_CONSTANT
) -> np.ndarray:
    """Warp an image of the view's size onto the known photo's sketch."""
    warped = cv2.warpAffine(image, alignment.matrix, tuple(fingerprint["size"].tolist()), borderMode=border)
    return cv2.resize(warped, (SKETCH_SIDE, SKETCH_SIDE), interpolation=cv2.INTER_AREA)


def _compare_sketches(view: View, fingerprint: np.ndarray, alignment: Alignment) -> tuple[np.ndarray, ...]:
    """Masks, on the known photo's sketch, of where the view overlaps it, agrees with it and differs from it."""
    overlap = _as_sketched(fingerprint, alignment, np.ones_like(view.grey))
    grey = _as_sketched(fingerprint, alignment, view.grey, cv2.BORDER_REPLICATE)
    return overlap, *_compare(sketch(grey), sketch_of(fingerprint), overlap > 0)


def _sketches_agree(view: View, fingerprint: np.ndarray, alignment: Alignment) -> bool:
    """Whether more of the picture agrees than differs, with most weight on its centre. Text must agree throughout."""
    aligned = partial(_as_sketched, fingerprint, alignment)
    overlap, agrees, differs = _compare_sketches(view, fingerprint, alignment)
    insets = aligned(_mask(view.inset, view.grey.shape)), _mask(Box(*fingerprint["inset"].tolist()), overlap.shape)
    if _insets_differ(insets, agrees, differs):
        return False
    # Heavy compression makes much of a copy look flat, so its mask is ignored if the known photo is all picture.
    in_picture = agrees if fingerprint["is_all_picture"] else agrees & (aligned(view.picture) > 0)
    depth = cv2.distanceTransform(np.pad(overlap, 1), cv2.DIST_L2, 3)[1:-1, 1:-1]
    # Few inliers need a wider margin: two photos of one skyline share a few keypoints and some outlines.
    margin = FEW_POINTS_MARGIN if _count_inliers(alignment.source, alignment.target) < FEW_POINTS else 1
    is_large = in_picture.sum() > MIN_AGREEING_AREA * overlap.sum()
    if is_large and depth[in_picture].sum() > margin * depth[differs].sum():
        return True
    return not view.frames_photos and differs.sum() < MAX_PAGE_DIFFERENCE * agrees.sum()


def _insets_differ(insets: tuple[np.ndarray, np.ndarray], agrees: np.ndarray, differs: np.ndarray) -> bool:
    """Whether the images are one wallpaper with different photos on it. A small inset in just one may be a stamp."""
    in_view, in_known = (cv2.erode(mask, np.ones(WINDOW)) > 0 for mask in insets)  # drops the outlines, which agree
    detail = (agrees | differs).sum()
    return any(
        differs[part].sum() > max(min_share * detail, INSET_MARGIN * agrees[part].sum())
        for part, min_share in [
            (in_view & in_known, MIN_SHARED_INSET),
            (in_view, MIN_LONE_INSET),
            (in_known, MIN_LONE_INSET),
        ]
    )


def _mask(box: Box | None, shape: tuple[int, ...]) -> np.ndarray:
    mask = np.zeros(shape, np.uint8)
    if box:
        left, top, right, bottom = box.pixels((shape[1], shape[0]))
        mask[top:bottom, left:right] = 1
    return mask


def _points_lie_in_the_picture(view: View, fingerprint: np.ndarray, alignment: Alignment) -> bool:
    """Whether enough inliers lie on photographic content. This is the test for format 1, which has no sketches."""
    columns, rows = alignment.source.astype(int).T
    inside = (view.picture[rows, columns] > 0) | (not view.has_text)
    count = _count_inliers(alignment.source[inside], alignment.target[inside], MIN_SPREAD_NO_SKETCH)
    return not view.frames_photos and count >= MIN_INLIERS_NO_SKETCH


def _align(first: Keypoints, second: Keypoints) -> Alignment | None:
    """Fit an affine map to the best keypoint pairs with RANSAC. `None` if none fits, or it stretches too much."""
    if min(len(first.points), len(second.points)) < MIN_INLIERS:
        return None
    ours, theirs = _best_pairs(first.descriptors, second.descriptors)
    if len(ours) < MIN_INLIERS:
        return None
    source, target = first.points[ours], second.points[theirs]
    matrix, inliers = cv2.estimateAffine2D(source, target, ransacReprojThreshold=MAX_REPROJECTION_ERROR, maxIters=500)
    if matrix is None or not np.isfinite(matrix).all():
        return None
    longer, shorter = np.linalg.svd(matrix[:, :2], compute_uv=False)
    is_inlier = inliers.ravel() > 0
    return Alignment(matrix, source[is_inlier], target[is_inlier]) if longer <= MAX_STRETCH * shorter else None


def _best_pairs(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The indices of the closest descriptors: what `cv2.batchDistance` gives with its cross-check, five times faster.

    A keypoint that fails the cross-check keeps its rank and gets the partner -1, an outlier that RANSAC discards.
    Dropping those pairs would change a few photo groups, and with them the splits of the shipped runs.
    """
    first, second = first.astype(np.float32), second.astype(np.float32)
    squares = np.square(first).sum(axis=1)[:, None] + np.square(second).sum(axis=1)
    distances = cv2.gemm(first, second, -2, squares, 1, flags=cv2.GEMM_2_T)
    forward, backward, closest = distances.argmin(axis=1), distances.argmin(axis=0), np.full(len(first), np.inf)
    np.minimum.at(closest, backward, distances.min(axis=0))
    is_mutual = backward[forward] == np.arange(len(first))
    best = np.argsort(closest, kind="stable")[: min(is_mutual.sum(), BEST_PAIRS)]
    return best, np.where(is_mutual, forward, -1)[best]


def _count_inliers(source: np.ndarray, target: np.ndarray, min_spread: float = MIN_SPREAD) -> int:
    """Count the distinct point pairs, or return 0 if they are too few or nearly collinear."""
    count = min(len(np.unique(points, axis=0)) for points in (source, target))
    if count < MIN_INLIERS:
        return 0
    spread = max(np.linalg.eigvalsh(np.cov(points.T))[0] for points in (source, target))
    return count if spread >= min_spread**2 else 0


def _compare(first: np.ndarray, second: np.ndarray, overlap: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return masks of where two sketches agree and where they differ. Areas that are flat in both are in neither."""
    product = first * second * overlap
    both = cv2.blur(np.abs(product), WINDOW)
    either = cv2.blur(np.maximum(np.abs(first), np.abs(second)) * overlap, WINDOW)
    # A filter or a blur can flatten most gradients, but does not reverse their sign.
    agreement = cv2.blur(product, WINDOW) / np.maximum(both, np.maximum(either, MIN_DETAIL) / 3)
    detailed = overlap & (either >= MIN_DETAIL)
    return detailed & (agreement >= AGREE_THRESHOLD), detailed & (agreement < DIFFER_THRESHOLD)


class Gallery:
    """Fingerprints with a nearest-neighbour index. It uses USearch, since Faiss crashes beside torch on macOS."""

    def __init__(self, fingerprints: np.ndarray | None = None, graph: Index | None = None) -> None:
        self.fingerprints = np.empty(0, FINGERPRINT) if fingerprints is None else fingerprints
        self.graph = _new_graph() if graph is None else graph
        self._mapped: np.ndarray | None = None  # the graph's file, which must stay mapped while the graph is in use
        if graph is None:
            self._add_to_graph(0)

    @classmethod
    def view(cls, fingerprints: np.ndarray, graph_file: Path) -> Self:
        """Memory-map a saved graph, so that only the parts that a search touches are read from disk."""
        # USearch gets bytes, since on Windows it cannot open a path that is not ASCII.
        graph, mapped = _new_graph(), np.memmap(graph_file, mode="r")
        graph.view(mapped.data)
        gallery = cls(fingerprints, graph)
        gallery._mapped = mapped
        return gallery

    def save_graph(self, graph_file: Path) -> None:
        graph_file.write_bytes(cast(bytes, self.graph.save()))

    def append(self, fingerprints: Sequence[np.ndarray], file: BinaryIO) -> None:
        """Add fingerprints. They are kept in the memory-mapped `file`, so that an archive need not fit in memory."""
        if fingerprints:
            file.write(np.stack(fingerprints).tobytes())
            file.flush()
            start, self.fingerprints = len(self.fingerprints), np.memmap(file, FINGERPRINT, "r")
            self._add_to_graph(start)

    def matches(self, views: Iterable[View], exclude: int | None = None) -> dict[int, Match]:
        """Map the index of each known photo that the views show to its match, skipping the photo `exclude`."""
        found: dict[int, Match] = {}
        for view in views:
            misses, variants = 0, (view, view.mirrored)
            candidates = [(votes, flip, index) for flip in (0, 1) for index, votes in self._votes(variants[flip])]
            for _, flip, index in sorted(candidates, reverse=True)[:MAX_CANDIDATES]:
                fingerprint = self.fingerprints[index]
                earlier = found.get(photo := int(fingerprint["photo"]))
                if photo == exclude or (earlier and earlier.part.area > MAX_PART_AREA):
                    continue
                if match := verified(variants[flip], fingerprint):
                    # Several views may each show a part of one known photo, as in a copy of a known collage.
                    first = earlier or match
                    found[photo] = first._replace(part=_around(np.reshape([first.part, match.part], (4, 2))))
                elif not earlier and (misses := misses + 1) == MAX_MISSES:
                    break
        return found

    def _votes(self, view: View) -> Iterator[tuple[int, int]]:
        """Yield (fingerprint index, votes). A vote is a keypoint of the view with a close neighbour in it."""
        if len(view.keypoints.points) < MIN_VOTES or not len(self.graph):
            return
        near = cast(
            BatchMatches, self.graph.search(_bits(view.keypoints.descriptors), NEIGHBOURS, threads=SEARCH_THREADS)
        )
        voters, ranks = np.nonzero(
            (near.distances <= MAX_HAMMING_DISTANCE) & (np.arange(NEIGHBOURS) < near.counts[:, None])
        )
        ballots = np.unique(near.keys[voters, ranks].astype(int) * len(near.keys) + voters)
        indices, votes = np.unique(ballots // len(near.keys), return_counts=True)
        yield from zip(indices[votes >= MIN_VOTES].tolist(), votes[votes >= MIN_VOTES].tolist(), strict=True)

    def _add_to_graph(self, start: int) -> None:
        """Index the fingerprints from `start` on. One thread is used, so that the graph is deterministic."""
        # Format 1 did not sort its keypoints by strength, so all of them are indexed.
        voters = [
            _bits(keypoints_of(record).descriptors[: INDEXED_KEYPOINTS if record["size"].any() else None])
            for record in self.fingerprints[start:]
        ]
        if keys := [start + index for index, bits in enumerate(voters) for _ in bits]:
            self.graph.add(np.array(keys), np.concatenate(voters), threads=1)


def parallel_batches(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[list[Result]]:
    """Map `work` over `items` in threads, yielding batches in order. The next batch runs while the caller uses one."""
    pool, remaining = ThreadPoolExecutor(os.cpu_count()), iter(items)
    try:
        running = [pool.submit(work, item) for item in islice(remaining, BATCH)]
        while running:
            finishing, running = running, [pool.submit(work, item) for item in islice(remaining, BATCH)]
            yield [future.result() for future in finishing]
    finally:
        pool.shutdown(cancel_futures=True)


def _new_graph() -> Index:
    hnsw_settings: dict[str, Any] = {"connectivity": 12, "expansion_add": 32, "expansion_search": 24}
    return Index(ndim=128, metric="hamming", dtype="b1", multi=True, enable_key_lookups=False, **hnsw_settings)


def _bits(descriptors: np.ndarray) -> np.ndarray:
    return np.packbits(descriptors >= 2, axis=1)
