"""Grouping the files that show one photo, so that a split never puts a photo on both sides."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryFile, gettempdir

import numpy as np
from PIL import Image
from tqdm import tqdm

from postlens import versions
from postlens.errors import log_failure
from postlens.files import cache_folder, replacing, writing
from postlens.photos.fingerprint import View, views_of
from postlens.photos.matching import Gallery, batches_on_every_core
from postlens.post import Photo

FEW_KEYPOINTS = 50


def group_copies(photos: Iterable[Photo]) -> dict[Photo, str]:
    """For each photo, a name that it shares with its copies. The answer for a set of files is kept on disk."""
    distinct = sorted(set(photos), key=lambda photo: photo.sha256)
    collection = hashlib.sha256("".join(photo.sha256 for photo in distinct).encode()).hexdigest()
    stored = cache_folder() / f"copies-{versions.PHOTO_GROUPS}" / f"{collection}.json"
    try:
        firsts = json.loads(stored.read_bytes())
    except (FileNotFoundError, ValueError):  # A damaged file is made anew.
        firsts = first_copies(distinct)
        with replacing(stored) as scratch:
            scratch.write_text(json.dumps(firsts), encoding="utf-8")
    return {photo: distinct[first].sha256[:12] for photo, first in zip(distinct, firsts, strict=True)}


def first_copies(photos: Sequence[Photo]) -> list[int]:
    """For each photo, the place of the first that is a copy of it, or of one of its copies."""
    from scipy.cluster.hierarchy import DisjointSet

    groups, firsts = DisjointSet(range(len(photos))), dict[int, int]()
    for place, copies in enumerate(tqdm(_copies(photos), "Finding copies of photos", len(photos), unit="photo")):
        for copy in copies:
            groups.merge(place, copy)
    return [firsts.setdefault(groups[place], place) for place in range(len(photos))]


def _copies(photos: Sequence[Photo]) -> Iterator[list[int]]:
    """Each batch joins the gallery and is then looked up in it, so a photo is decoded once."""
    gallery, look_alikes = Gallery(), dict[bytes, int]()

    def look_up(photo: tuple[int, list[View]]) -> list[int]:
        return list(gallery.matches(photo[1], unless=photo[0]))

    with writing(Path(gettempdir())), TemporaryFile() as file:
        for batch in batches_on_every_core(lambda place: (place, _views(photos[place])), range(len(photos))):
            gallery.append([view.fingerprint(place) for place, views in batch for view in views], file)
            [found] = batches_on_every_core(look_up, batch)
            for (place, views), copies in zip(batch, found, strict=True):
                is_smooth = views and len(views[-1].keypoints.points) < FEW_KEYPOINTS
                yield [*copies, look_alikes.setdefault(_outline(views[-1]), place)] if is_smooth else copies


def _views(photo: Photo) -> list[View]:
    """A photo on which this fails is a group by itself, and costs no other."""
    try:
        return views_of(photo)
    except Exception as error:
        log_failure("Looking for the copies of a photo", error)
        return []


def _outline(view: View) -> bytes:
    """A coarse hash, which finds plain copies of pictures too smooth to have keypoints."""
    return (np.asarray(Image.fromarray(view.pixels).resize((16, 16), Image.Resampling.BOX)) >> 3).tobytes()
