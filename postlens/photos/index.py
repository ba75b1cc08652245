"""An index of photos that were circulating before, which holds keypoints and no pixels."""

import json
import threading
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence, Set
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from cachetools import LRUCache, cached

from postlens.errors import PostlensError
from postlens.files import assets, replacing
from postlens.photos.fingerprint import BEST_MATCHES, DescriptorTree, Keypoints, align, fingerprint
from postlens.post import Label, Photo
from postlens.settings import Settings, validating

FORMAT_VERSION = 1
CATALOGUE, KEYPOINTS = "index.json", "keypoints.npz"
STORED_KEYPOINTS = 300
QUERY_KEYPOINTS = 500  # More, since a caption or a frame takes many of the strongest.
LEVELS = (8, 28, 70)  # Two bits of each of a descriptor's values are kept.
SHIFTS = np.arange(0, 8, 2, dtype=np.uint8)
CANDIDATES, MAX_MISSES = 16, 5
MAX_MATCHES = 5
# Set on the tuning edits of benchmarks/seen_before.py.
MIN_AGREEING = 12
MIN_SPREAD = 4.0  # thumbnail pixels, across the narrower direction: a shared banner or logo has less
MAX_STRETCH = 2.0


class IndexedPhoto(Settings):
    image_id: str
    sha256: str
    event: str = ""  # in words that can follow "about"
    year: int | None = None
    label: Label | None = None


class Catalogue(Settings):
    format_version: int = FORMAT_VERSION
    dataset: str
    photos: list[IndexedPhoto]


class PhotoIndex:
    def __init__(self, catalogue: Catalogue, keypoints: Sequence[Keypoints]) -> None:
        self.catalogue, self.keypoints = catalogue, keypoints
        self._places = {known.sha256: place for place, known in enumerate(catalogue.photos)}
        self._owners = np.repeat(np.arange(len(keypoints)), [len(each.points) for each in keypoints])

    @classmethod
    def build(cls, dataset: str, photos: Iterable[tuple[IndexedPhoto, Photo]]) -> Self:
        pairs = [(known, coarse_keypoints(photo, STORED_KEYPOINTS)) for known, photo in photos]
        return cls(Catalogue(dataset=dataset, photos=[known for known, _ in pairs]), [each for _, each in pairs])

    @classmethod
    def open(cls, folder: Path) -> Self:
        try:
            stored = json.loads((folder / CATALOGUE).read_bytes())
            if stored["format_version"] > FORMAT_VERSION:
                raise PostlensError(f"'{folder}' was saved by a newer Postlens; upgrade to open it.")
            with validating(f"The index '{folder}'"):
                catalogue = Catalogue.model_validate(stored)
            with np.load(folder / KEYPOINTS) as arrays:
                ends = arrays["counts"].reshape(len(catalogue.photos)).cumsum()[:-1]
                points, descriptors = arrays["points"].astype(np.float32), _unpacked(arrays["descriptors"])
        except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise PostlensError(f"'{folder}' is not a whole index; make one with `postlens index`.") from error
        return cls(catalogue, [*map(Keypoints, np.split(points, ends), np.split(descriptors, ends))])

    def save(self, out: Path) -> None:
        with replacing(out) as folder:
            folder.mkdir()
            (folder / CATALOGUE).write_text(self.catalogue.model_dump_json() + "\n", encoding="utf-8")
            np.savez_compressed(
                folder / KEYPOINTS,
                counts=[len(each.points) for each in self.keypoints],
                points=np.concatenate([each.points for each in self.keypoints]).astype(np.float16),
                descriptors=_packed(np.concatenate([each.descriptors for each in self.keypoints])),
            )

    @property
    def files(self) -> Set[str]:
        """The SHA-256 of each."""
        return self._places.keys()

    def __str__(self) -> str:
        years = sorted({known.year for known in self.catalogue.photos if known.year})
        span = f", {' to '.join(map(str, sorted({years[0], years[-1]})))}" if years else ""
        return f"{len(self.keypoints):,} photos of {self.catalogue.dataset}{span}"

    def matches(self, photo: Photo) -> list[dict[str, Any]]:
        """`similarity` is the share of the best keypoint pairs that agree on one alignment; 1 for the same file."""
        similarities = {self._places[photo.sha256]: 1.0} if photo.sha256 in self._places else {}
        misses = 0
        for query, place in self._candidates(photo):
            if (agreeing := _agreeing(query, self.keypoints[place])) >= MIN_AGREEING:
                similarities[place] = max(similarities.get(place, 0), round(agreeing / BEST_MATCHES, 2))
            elif (misses := misses + 1) == MAX_MISSES:
                break
        return [
            self.catalogue.photos[place].model_dump(mode="json")
            | {"dataset": self.catalogue.dataset, "similarity": similarity}
            for place, similarity in similarities.items()
        ]

    def _candidates(self, photo: Photo) -> list[tuple[Keypoints, int]]:
        """The photos that hold most of the nearest descriptors, each with the side of the query that found it."""
        queries = _queries(photo) if len(self._owners) > 1 else ()
        votes = Counter(
            (side, place)
            for side, query in enumerate(queries)
            for place in self._owners[_tree(self).nearest(query.descriptors, 2)].ravel().tolist()
        )
        return [(queries[side], place) for (side, place), _ in votes.most_common(CANDIDATES)]


@cache
def shipped_index() -> PhotoIndex:
    return PhotoIndex.open(assets() / "index")


def with_shipped(folders: Iterable[Path] = ()) -> tuple[PhotoIndex, ...]:
    return shipped_index(), *map(PhotoIndex.open, folders)


@cached(LRUCache(256), key=lambda photo, indexes: (photo.sha256, indexes), lock=threading.Lock())
def seen_before(photo: Photo, indexes: tuple[PhotoIndex, ...]) -> tuple[dict[str, Any], ...]:
    """The closest matches in each index, the closest first."""

    def closest(matches: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
        return sorted(matches, key=lambda match: -match["similarity"])

    return tuple(closest(match for index in indexes for match in closest(index.matches(photo))[:MAX_MATCHES]))


def match_lines(matches: Iterable[dict[str, Any]]) -> list[str]:
    """A sentence for each event, with its earliest year."""
    earliest = {each["event"]: each["year"] for each in sorted(matches, key=lambda each: -(each["year"] or 9999))}
    return [
        f"Resembles a photo already circulating{f' in {year}' if year else ''}{f', about {event}' if event else ''}."
        for event, year in earliest.items()
    ]


def coarse_keypoints(photo: Photo, count: int) -> Keypoints:
    points, descriptors, _ = fingerprint(photo.upright(), count)
    return Keypoints(points[:count], np.digitize(descriptors[:count], LEVELS).astype(np.uint8))


@cached(LRUCache(8), condition=threading.Condition())
def _tree(index: PhotoIndex) -> DescriptorTree:
    return DescriptorTree([each.descriptors for each in index.keypoints])


@cached(LRUCache(8), key=lambda photo: photo.sha256, lock=threading.Lock())
def _queries(photo: Photo) -> tuple[Keypoints, Keypoints]:
    """The photo and its mirror image, whose SIFT descriptors are the same values in another order."""
    plain = coarse_keypoints(photo, QUERY_KEYPOINTS)
    flipped = plain.descriptors.reshape(-1, 4, 4, 8)[:, ::-1, :, -np.arange(8)]
    return plain, Keypoints(plain.points * np.array([-1, 1], np.float32), flipped.reshape(-1, 128))


def _agreeing(query: Keypoints, known: Keypoints) -> int:
    """How many distinct points agree on an alignment that a real copy could have."""
    if not (alignment := align(query, known)):
        return 0
    longer, shorter = np.linalg.svd(alignment.matrix[:, :2], compute_uv=False)
    spread = max(np.linalg.eigvalsh(np.cov(points.T))[0] for points in (alignment.source, alignment.target))
    if longer > MAX_STRETCH * shorter or spread < MIN_SPREAD**2:
        return 0
    return min(len(np.unique(points, axis=0)) for points in (alignment.source, alignment.target))


def _packed(descriptors: np.ndarray) -> np.ndarray:
    return (descriptors.reshape(-1, 32, 4) << SHIFTS).sum(axis=2, dtype=np.uint8)


def _unpacked(packed: np.ndarray) -> np.ndarray:
    return (packed[..., None] >> SHIFTS & 3).reshape(-1, 128)
