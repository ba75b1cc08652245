"""Finding a known photo among many fingerprints, and confirming the match.

Whether a view shows a known photo. They must agree in the picture, and not only in text or furniture.

Many fingerprints, searched fast: a vector index names a few candidates, and only those are compared.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, Self, TypeVar, cast

import cv2
import numpy as np
from usearch.index import BatchMatches, Index

from postlens.photos.fingerprint import FINGERPRINT, SKETCH_SIDE, Keypoints, View, keypoints_of, sketch, sketch_of
from postlens.post import Box

BEST_PAIRS = 80
# Set on the tuning edits of benchmarks/seen_before.py.
MIN_AGREEING, MIN_AGREEING_UNSKETCHED = 9, 12
MAX_ERROR, MIN_SPREAD, MIN_SPREAD_UNSKETCHED = 3, 6, 16  # pixels
MAX_STRETCH = 2.0
FEW_POINTS, FEW_POINTS_MARGIN = 18, 2.5
WINDOW = (11, 11)
MIN_DETAIL, AGREES_FROM, DIFFERS_BELOW = 0.15, 0.7, 0.4
MIN_AGREEING_AREA, MAX_PAGE_DIFFERENCE = 0.05, 0.04
MIN_SHARED_INSET, MIN_LONE_INSET, INSET_MARGIN = 0.03, 0.09, 1.7


class Alignment(NamedTuple):
    matrix: np.ndarray  # (2, 3), from the view to the known photo
    source: np.ndarray  # the points that agree on it, in the view
    target: np.ndarray  # and in the known photo


def similarity(view: View, fingerprint: np.ndarray) -> float:
    """The share of the best keypoint pairs that agree on one alignment, or 0 if the photos are not the same."""
    alignment = _align(view.keypoints, keypoints_of(fingerprint))
    if not alignment or (agreeing := _count(alignment.source, alignment.target)) < MIN_AGREEING:
        return 0
    confirm = _sketches_agree if fingerprint["size"].any() else _points_lie_in_the_picture
    return round(agreeing / BEST_PAIRS, 2) if confirm(view, fingerprint, alignment) else 0


def _sketches_agree(view: View, fingerprint: np.ndarray, alignment: Alignment) -> bool:
    """More of the picture agrees than differs, above all in its middle. A page of text must agree throughout."""
    size = tuple(fingerprint["size"].tolist())

    def aligned(image: np.ndarray, border: int = cv2.BORDER_CONSTANT) -> np.ndarray:
        warped = cv2.warpAffine(image, alignment.matrix, size, borderMode=border)
        return cv2.resize(warped, (SKETCH_SIDE, SKETCH_SIDE), interpolation=cv2.INTER_AREA)

    overlap = aligned(np.ones_like(view.grey))
    agrees, differs = _compare(sketch(aligned(view.grey, cv2.BORDER_REPLICATE)), sketch_of(fingerprint), overlap > 0)
    insets = aligned(_mask(view.inset, view.grey.shape)), _mask(Box(*fingerprint["inset"].tolist()), overlap.shape)
    if _insets_differ(insets, agrees, differs):
        return False
    # Heavy compression flattens much of a copy, and then the known photo must vouch for it.
    in_picture = agrees if fingerprint["is_all_picture"] else agrees & (aligned(view.picture) > 0)
    depth = cv2.distanceTransform(np.pad(overlap, 1), cv2.DIST_L2, 3)[1:-1, 1:-1]
    # Two photos of one skyline agree in a few keypoints, and in some of their outlines.
    margin = FEW_POINTS_MARGIN if _count(alignment.source, alignment.target) < FEW_POINTS else 1
    is_large = in_picture.sum() > MIN_AGREEING_AREA * overlap.sum()
    if is_large and depth[in_picture].sum() > margin * depth[differs].sum():
        return True
    return not view.frames_photos and differs.sum() < MAX_PAGE_DIFFERENCE * agrees.sum()


def _insets_differ(insets: tuple[np.ndarray, np.ndarray], agrees: np.ndarray, differs: np.ndarray) -> bool:
    """Whether it is one wallpaper with two photos on it. A small inset on one side alone may be a stamp."""
    ours, theirs = (cv2.erode(each, np.ones(WINDOW)) > 0 for each in insets)  # less their outlines, which agree
    detail = (agrees | differs).sum()
    return any(
        differs[part].sum() > max(least * detail, INSET_MARGIN * agrees[part].sum())
        for part, least in [(ours & theirs, MIN_SHARED_INSET), (ours, MIN_LONE_INSET), (theirs, MIN_LONE_INSET)]
    )


def _mask(box: Box | None, shape: tuple[int, ...]) -> np.ndarray:
    mask = np.zeros(shape, np.uint8)
    if box:
        left, top, right, bottom = box.pixels((shape[1], shape[0]))
        mask[top:bottom, left:right] = 1
    return mask


def _points_lie_in_the_picture(view: View, fingerprint: np.ndarray, alignment: Alignment) -> bool:
    """All that an index of format 1 allows, since it has no sketches."""
    columns, rows = alignment.source.astype(int).T
    inside = (view.picture[rows, columns] > 0) | (not view.has_text)
    count = _count(alignment.source[inside], alignment.target[inside], MIN_SPREAD_UNSKETCHED)
    return not view.frames_photos and count >= MIN_AGREEING_UNSKETCHED


def _align(first: Keypoints, second: Keypoints) -> Alignment | None:
    """The affine map on which most of the best pairs agree, if a real copy could have it."""
    if min(len(first.points), len(second.points)) < MIN_AGREEING:
        return None
    ours, theirs = first.descriptors.astype(np.float32), second.descriptors.astype(np.float32)
    distances, nearest = cv2.batchDistance(ours, theirs, cv2.CV_32F, normType=cv2.NORM_L2SQR, K=1, crosscheck=True)
    best = np.argsort(distances.ravel(), kind="stable")[: min((nearest >= 0).sum(), BEST_PAIRS)]
    if len(best) < MIN_AGREEING:
        return None
    source, target = first.points[best], second.points[nearest.ravel()[best].astype(int)]
    matrix, agrees = cv2.estimateAffine2D(source, target, ransacReprojThreshold=MAX_ERROR, maxIters=500)
    if matrix is None or not np.isfinite(matrix).all():
        return None
    longer, shorter = np.linalg.svd(matrix[:, :2], compute_uv=False)
    chosen = agrees.ravel() > 0
    return Alignment(matrix, source[chosen], target[chosen]) if longer <= MAX_STRETCH * shorter else None


def _count(source: np.ndarray, target: np.ndarray, min_spread: float = MIN_SPREAD) -> int:
    """How many distinct pairs there are, or 0 if they are too few or lie along a line."""
    count = min(len(np.unique(points, axis=0)) for points in (source, target))
    if count < MIN_AGREEING:
        return 0
    spread = max(np.linalg.eigvalsh(np.cov(points.T))[0] for points in (source, target))
    return count if spread >= min_spread**2 else 0


def _compare(first: np.ndarray, second: np.ndarray, overlap: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where two sketches agree, and where they differ. Where both are level, they do neither."""
    product = first * second * overlap
    both = cv2.blur(np.abs(product), WINDOW)
    either = cv2.blur(np.maximum(np.abs(first), np.abs(second)) * overlap, WINDOW)
    # A filter or a blur can level most of the slopes, but turns none of them round.
    agreement = cv2.blur(product, WINDOW) / np.maximum(both, np.maximum(either, MIN_DETAIL) / 3)
    detailed = overlap & (either >= MIN_DETAIL)
    return detailed & (agreement >= AGREES_FROM), detailed & (agreement < DIFFERS_BELOW)


VOTERS = 128  # Of a fingerprint's keypoints, the first so many go into the vector index.
NEIGHBOURS, MAX_BITS_APART = 4, 26
MIN_VOTES, CANDIDATES, MAX_MISSES = 3, 24, 6
BATCH = 64

Item = TypeVar("Item")
Result = TypeVar("Result")


class Gallery:
    """The vector index is USearch's, since Faiss crashes beside torch on macOS."""

    def __init__(self, fingerprints: np.ndarray | None = None, graph: Index | None = None) -> None:
        self.fingerprints = np.empty(0, FINGERPRINT) if fingerprints is None else fingerprints
        self.graph = _new_graph() if graph is None else graph
        self._mapped: np.ndarray | None = None  # the graph's file, which must stay mapped while the graph is in use
        if graph is None:
            self._link(0)

    @classmethod
    def view(cls, fingerprints: np.ndarray, graph_file: Path) -> Self:
        """Reads from the disk only what a search touches."""
        # USearch gets bytes, since on Windows it cannot open a path that is not ASCII.
        graph, mapped = _new_graph(), np.memmap(graph_file, mode="r")
        graph.view(mapped.data)
        gallery = cls(fingerprints, graph)
        gallery._mapped = mapped
        return gallery

    def save_graph(self, graph_file: Path) -> None:
        graph_file.write_bytes(cast(bytes, self.graph.save()))

    def append(self, fingerprints: Sequence[np.ndarray], file: BinaryIO) -> None:
        """They wait in the `file`, so that an archive need not fit in memory."""
        if fingerprints:
            file.write(np.stack(fingerprints).tobytes())
            file.flush()
            start, self.fingerprints = len(self.fingerprints), np.memmap(file, FINGERPRINT, "r")
            self._link(start)

    def matches(self, views: Iterable[View], unless: int | None = None) -> dict[int, float]:
        """The places of the photos that the views show, bar one, each with its similarity."""
        found: dict[int, float] = {}
        for view in views:
            misses, sides = 0, (view, view.mirrored)
            candidates = [(votes, side, place) for side in (0, 1) for place, votes in self._votes(sides[side])]
            for _, side, place in sorted(candidates, reverse=True)[:CANDIDATES]:
                fingerprint = self.fingerprints[place]
                if (photo := int(fingerprint["photo"])) == unless or photo in found:
                    continue
                if score := similarity(sides[side], fingerprint):
                    found[photo] = score
                elif (misses := misses + 1) == MAX_MISSES:
                    break
        return found

    def _votes(self, view: View) -> Iterator[tuple[int, int]]:
        """For each fingerprint, how many of the view's keypoints have a close neighbour in it."""
        if len(view.keypoints.points) < MIN_VOTES or not len(self.graph):
            return
        near = cast(BatchMatches, self.graph.search(_bits(view.keypoints.descriptors), NEIGHBOURS, threads=1))
        voters, ranks = np.nonzero((near.distances <= MAX_BITS_APART) & (np.arange(NEIGHBOURS) < near.counts[:, None]))
        ballots = np.unique(near.keys[voters, ranks].astype(int) * len(near.keys) + voters)
        places, votes = np.unique(ballots // len(near.keys), return_counts=True)
        yield from zip(places[votes >= MIN_VOTES].tolist(), votes[votes >= MIN_VOTES].tolist(), strict=True)

    def _link(self, start: int) -> None:
        """In one thread, so that the same photos always give the same graph."""
        # Format 1 kept its keypoints in no order of strength.
        voters = [
            _bits(keypoints_of(each).descriptors[: VOTERS if each["size"].any() else None])
            for each in self.fingerprints[start:]
        ]
        if keys := [start + place for place, each in enumerate(voters) for _ in each]:
            self.graph.add(np.array(keys), np.concatenate(voters), threads=1)


def batches_on_every_core(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[list[Result]]:
    """In order. The next batch is under way while the caller deals with this one."""
    pool, remaining = ThreadPoolExecutor(os.cpu_count()), iter(items)
    try:
        running = [pool.submit(work, item) for item in islice(remaining, BATCH)]
        while running:
            finishing, running = running, [pool.submit(work, item) for item in islice(remaining, BATCH)]
            yield [each.result() for each in finishing]
    finally:
        pool.shutdown(cancel_futures=True)


def _new_graph() -> Index:
    effort: dict[str, Any] = {"connectivity": 12, "expansion_add": 32, "expansion_search": 24}
    return Index(ndim=128, metric="hamming", dtype="b1", multi=True, enable_key_lookups=False, **effort)


def _bits(descriptors: np.ndarray) -> np.ndarray:
    return np.packbits(descriptors >= 2, axis=1)
