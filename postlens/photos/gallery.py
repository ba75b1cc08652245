"""Many fingerprints, searched fast: a vector index names a few candidates, and only those are compared."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, Self, TypeVar, cast

import numpy as np
from usearch.index import BatchMatches, Index

from postlens.photos.agreement import similarity
from postlens.photos.fingerprint import FINGERPRINT, View, keypoints_of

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
