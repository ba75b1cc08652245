"""Grouping the files that show one photo, so that a split never puts a photo on both sides."""

import hashlib
import json
import shelve
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from math import ceil
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps
from tqdm import tqdm

from postlens import versions
from postlens.files import cache_folder, replacing
from postlens.photos.fingerprint import DescriptorTree, Fingerprint, fingerprint, same_photo
from postlens.post import Photo

CANDIDATES = 6
TREE_PHOTOS = 500  # Bounds the search tree's memory.


class Sides(NamedTuple):
    plain: Fingerprint
    mirrored: Fingerprint


def group_copies(photos: Iterable[Photo]) -> dict[Photo, str]:
    """For each photo, a name that it shares with its copies. The answer for a set of files is kept on disk."""
    distinct = sorted(set(photos), key=lambda photo: photo.sha256)
    collection = hashlib.sha256("".join(photo.sha256 for photo in distinct).encode()).hexdigest()
    stored = cache_folder() / f"copies-{versions.PHOTO_GROUPS}" / f"{collection}.json"
    if not stored.exists():
        with replacing(stored) as scratch:
            scratch.write_text(json.dumps(_first_copies(distinct)), encoding="utf-8")
    firsts = json.loads(stored.read_text(encoding="utf-8"))
    return {photo: distinct[first].sha256[:12] for photo, first in zip(distinct, firsts, strict=True)}


def _first_copies(photos: Sequence[Photo]) -> list[int]:
    from scipy.cluster.hierarchy import DisjointSet

    groups, look_alikes = DisjointSet(range(len(photos))), dict[bytes, int]()
    # Fingerprints wait on disk, so that memory does not grow with the data.
    with TemporaryDirectory() as folder, shelve.open(f"{folder}/fingerprints") as shelf:
        for place, photo in enumerate(tqdm(photos, "Finding copies of photos", unit="photo")):
            image = photo.upright()
            shelf[str(place)] = Sides(fingerprint(image), fingerprint(ImageOps.mirror(image)))
            groups.merge(place, look_alikes.setdefault(_outline(image), place))
        for (query, side), votes in _candidates(lambda place: shelf[str(place)], len(photos)).items():
            looked_for = shelf[str(query)][side]
            for candidate in votes:
                if not groups.connected(query, candidate) and same_photo(looked_for, shelf[str(candidate)].plain):
                    groups.merge(query, candidate)
    return [min(groups.subset(place)) for place in range(len(photos))]


def _outline(image: Image.Image) -> bytes:
    """A coarse hash, which finds plain copies of pictures too smooth to have keypoints."""
    return (np.asarray(image.resize((16, 16), Image.Resampling.BOX)) >> 3).tobytes()


def _candidates(sides_of: Callable[[int], Sides], photos: int) -> dict[tuple[int, int], Counter[int]]:
    """For each photo and side, the photos that hold most of its descriptors' nearest neighbours."""
    leading: dict[tuple[int, int], Counter[int]] = defaultdict(Counter)
    for part in np.array_split(np.arange(photos), ceil(photos / TREE_PHOTOS) or 1):
        known = [sides_of(place).plain.descriptors for place in part]
        owners = np.repeat(part, [len(descriptors) for descriptors in known])
        if len(owners) < CANDIDATES:
            continue
        tree = DescriptorTree(known)
        for place in range(photos):
            for side, query in enumerate(sides_of(place)):
                votes = Counter(owners[tree.nearest(query.descriptors, 4)].ravel().tolist())
                del votes[place]
                leading[place, side] = Counter(dict((leading[place, side] + votes).most_common(CANDIDATES)))
    return leading
