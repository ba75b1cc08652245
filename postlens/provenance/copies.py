"""Grouping the files that show one photo, so that a split never puts a photo on both sides."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import cv2
import numpy as np
from PIL import Image, ImageOps
from scipy.cluster.hierarchy import DisjointSet
from tqdm import tqdm

from postlens.files import cache_folder, replacing
from postlens.post import Photo
from postlens.provenance.fingerprint import Fingerprint, fingerprint, same_photo

CANDIDATES = 6
INDEX_PHOTOS = 2000  # Bounds the search tree's memory.
KD_TREE = 1


def group_copies(photos: Iterable[Photo]) -> dict[Photo, str]:
    """For each photo, a name that it shares with its copies. The answer for a set of files is kept on disk."""
    distinct = sorted(set(photos), key=lambda photo: photo.sha256)
    collection = hashlib.sha256("".join(photo.sha256 for photo in distinct).encode()).hexdigest()
    stored = cache_folder() / "copies-1" / f"{collection}.json"
    if not stored.exists():
        with replacing(stored) as scratch:
            scratch.write_text(json.dumps(_first_copies(distinct)), encoding="utf-8")
    firsts = json.loads(stored.read_text(encoding="utf-8"))
    return {photo: distinct[first].sha256[:12] for photo, first in zip(distinct, firsts, strict=True)}


def _first_copies(photos: Sequence[Photo]) -> list[int]:
    groups = DisjointSet(range(len(photos)))
    plain, mirrored, look_alikes = [], [], dict[bytes, int]()
    for place, photo in enumerate(tqdm(photos, "Finding copies of photos", unit="photo")):
        image = photo.upright()
        plain.append(fingerprint(image))
        mirrored.append(fingerprint(ImageOps.mirror(image)))
        groups.merge(place, look_alikes.setdefault(_outline(image), place))
    for queries in plain, mirrored:
        for query, candidate in _candidates(queries, plain):
            if not groups.connected(query, candidate) and same_photo(queries[query], plain[candidate]):
                groups.merge(query, candidate)
    return [min(groups.subset(place)) for place in range(len(photos))]


def _outline(image: Image.Image) -> bytes:
    """A coarse hash, which finds plain copies of pictures too smooth to have keypoints."""
    return (np.asarray(image.resize((16, 16), Image.Resampling.BOX)) >> 3).tobytes()


def _candidates(queries: Sequence[Fingerprint], known: Sequence[Fingerprint]) -> Iterator[tuple[int, int]]:
    """For each query, the photos that hold most of its descriptors' nearest neighbours."""
    for start in range(0, len(known), INDEX_PHOTOS):
        part = [each.descriptors for each in known[start : start + INDEX_PHOTOS]]
        owners = start + np.repeat(np.arange(len(part)), [len(descriptors) for descriptors in part])
        if len(owners) < CANDIDATES:
            continue
        cv2.setRNGSeed(0)
        descriptors = np.concatenate(part, dtype=np.float32)
        tree = cv2.flann.Index(descriptors, {"algorithm": KD_TREE, "trees": 2})
        for place, query in enumerate(queries):
            if len(query.descriptors):
                nearest, _ = tree.knnSearch(query.descriptors.astype(np.float32), 4, params={"checks": 32})
                votes = Counter(owner for owner in owners[nearest.astype(int)].ravel().tolist() if owner != place)
                yield from ((place, owner) for owner, _ in votes.most_common(CANDIDATES))
