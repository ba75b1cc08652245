"""Grouping the files that show one photo, so that a split never puts a photo on both sides."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryFile, gettempdir
from typing import NamedTuple

import numpy as np
from PIL import Image
from tqdm import tqdm

from postlens import versions
from postlens.errors import log_failure
from postlens.files import cache_folder, replacing, writing
from postlens.photos.fingerprint import View, views_of
from postlens.photos.matching import Gallery, parallel_batches
from postlens.post import Photo

FEW_KEYPOINTS = 50


class _Read(NamedTuple):
    number: int
    views: list[View]
    fingerprints: list[np.ndarray]


def group_copies(photos: Iterable[Photo]) -> dict[Photo, str]:
    """Map each photo to a group name that it shares with its copies. The result is cached on disk for these files."""
    distinct = sorted(set(photos), key=lambda photo: photo.sha256)
    collection = hashlib.sha256("".join(photo.sha256 for photo in distinct).encode()).hexdigest()
    stored = cache_folder() / f"copies-{versions.PHOTO_GROUPS}" / f"{collection}.json"
    try:
        firsts = json.loads(stored.read_bytes())
    except (FileNotFoundError, ValueError):  # A damaged file is rebuilt.
        firsts = first_copies(distinct)
        with replacing(stored) as scratch:
            scratch.write_text(json.dumps(firsts), encoding="utf-8")
    return {photo: distinct[first].sha256[:12] for photo, first in zip(distinct, firsts, strict=True)}


def first_copies(photos: Sequence[Photo]) -> list[int]:
    """For each photo, return the lowest index in its group. A copy of a copy belongs to the same group."""
    from scipy.cluster.hierarchy import DisjointSet

    groups, firsts = DisjointSet(range(len(photos))), dict[int, int]()
    for index, copies in enumerate(tqdm(_copies(photos), "Finding copies of photos", len(photos), unit="photo")):
        for copy in copies:
            groups.merge(index, copy)
    return [firsts.setdefault(groups[index], index) for index in range(len(photos))]


def _copies(photos: Sequence[Photo]) -> Iterator[list[int]]:
    """Yield the indices of each photo's copies. A batch is indexed and then queried, so each photo is decoded once."""
    gallery, look_alikes = Gallery(), dict[bytes, int]()

    def read(index: int) -> _Read:
        views = _views(photos[index])
        return _Read(index, views, [view.fingerprint(index) for view in views])

    with writing(Path(gettempdir())), TemporaryFile() as file:
        for batch in parallel_batches(read, range(len(photos))):
            gallery.append([fingerprint for photo in batch for fingerprint in photo.fingerprints], file)
            [found] = parallel_batches(lambda photo: list(gallery.matches(photo.views, exclude=photo.number)), batch)
            for (index, views, _), copies in zip(batch, found, strict=True):
                is_smooth = views and len(views[-1].keypoints.points) < FEW_KEYPOINTS
                yield [*copies, look_alikes.setdefault(_coarse_hash(views[-1]), index)] if is_smooth else copies


def _views(photo: Photo) -> list[View]:
    """Return the photo's views, or none on failure. The photo then forms its own group, and others are unaffected."""
    try:
        return views_of(photo)
    except Exception as error:
        log_failure("Looking for the copies of a photo", error)
        return []


def _coarse_hash(view: View) -> bytes:
    """Hash a 16x16 thumbnail, to find plain copies of pictures that are too smooth to have keypoints."""
    return (np.asarray(Image.fromarray(view.pixels).resize((16, 16), Image.Resampling.BOX)) >> 3).tobytes()
