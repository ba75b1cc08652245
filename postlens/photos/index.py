"""An index of photos that have circulated before: their stories, and their fingerprints. It stores no pixels."""

import json
import threading
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from cachetools import LRUCache, cached

from postlens.errors import PostlensError
from postlens.files import assets, replacing
from postlens.photos.fingerprint import FINGERPRINT, Keypoints, stored, unpacked, views_of
from postlens.photos.layout import cropped, layout_of
from postlens.photos.matching import MAX_PART_AREA, Gallery, Match, within
from postlens.photos.screenshot import frame_of
from postlens.post import Box, Label, Photo, Post
from postlens.settings import Settings, validating

FORMAT_VERSION = 2
CATALOGUE, FINGERPRINTS, GRAPH = "index.json", "fingerprints.bin", "graph.usearch"
MAX_MATCHES = 5


class IndexedPhoto(Settings):
    image_id: str
    sha256: str
    event: str = ""  # in words that can follow "about"
    year: int | None = None
    label: Label | None = None
    shows: str = ""  # what the photo really shows, in a sentence
    publisher: str = ""  # the source of `shows`
    url: str = ""  # a link to that source


class Catalogue(Settings):
    format_version: int = FORMAT_VERSION
    dataset: str
    title: str = ""  # set for a public data set, whose file names would mean nothing to a reader
    photos: list[IndexedPhoto]


class PhotoIndex:
    def __init__(self, catalogue: Catalogue, fingerprints: np.ndarray, gallery: Gallery | None = None) -> None:
        self.catalogue, self._fingerprints, self._gallery = catalogue, fingerprints, gallery
        self._index_by_hash = {known.sha256: index for index, known in enumerate(catalogue.photos)}
        self._gallery_lock = threading.Lock()

    @classmethod
    def open(cls, folder: Path) -> Self:
        try:
            listed = json.loads((folder / CATALOGUE).read_bytes())
            if listed["format_version"] > FORMAT_VERSION:
                raise PostlensError(f"'{folder}' was saved by a newer Postlens; upgrade to open it.")
            with validating(f"The index '{folder}'"):
                catalogue = Catalogue.model_validate(listed)
            is_old = catalogue.format_version == 1
            fingerprints = _from_format_1(folder) if is_old else np.memmap(folder / FINGERPRINTS, FINGERPRINT, "r")
            if fingerprints[-1]["photo"] != len(catalogue.photos) - 1:
                raise ValueError("The catalogue and the fingerprints end at different photos.")
            gallery = Gallery.view(fingerprints, folder / GRAPH) if (folder / GRAPH).exists() else None
        except (
            OSError,
            ValueError,
            LookupError,
            TypeError,
            EOFError,
            RuntimeError,
            zipfile.BadZipFile,
            zlib.error,
        ) as error:
            raise PostlensError(f"'{folder}' is not a whole index; make one with `postlens index`.") from error
        return cls(catalogue, fingerprints, gallery)

    @property
    def files(self) -> Set[str]:
        """The SHA-256 hashes of the indexed files."""
        return self._index_by_hash.keys()

    @property
    def gallery(self) -> Gallery:
        with self._gallery_lock:
            self._gallery = self._gallery or Gallery(self._fingerprints)
            return self._gallery

    def __str__(self) -> str:
        years = sorted({known.year for known in self.catalogue.photos if known.year})
        span = f", {' to '.join(map(str, sorted({years[0], years[-1]})))}" if years else ""
        count = len(self.catalogue.photos)
        return f"{count:,} photo{'s' * (count != 1)} of {self.catalogue.title or self.catalogue.dataset}{span}"

    def matches(self, photo: Photo) -> list[dict[str, Any]]:
        """Return the indexed photos that match. `beside` marks a match of a secondary photo in a screenshot.

        `similarity` is the share of the best keypoint pairs that agree on one alignment, or 1 for the same file.
        `part` has the edges of what matches, or is `None` if that is all of the photo.
        """
        same_file = {self._index_by_hash[photo.sha256]: Match(1.0, Box())} if photo.sha256 in self.files else {}
        views = _recent_views(photo)
        main_count = 1 if layout_of(photo).is_screen else len(views)
        found = same_file | self.gallery.matches(views[:main_count]) | same_file
        beside = {
            index: match for index, match in self.gallery.matches(views[main_count:]).items() if index not in found
        }
        return [
            self.catalogue.photos[index].model_dump(mode="json")
            | {"dataset": self.catalogue.dataset, "similarity": similarity, "beside": index in beside}
            | {"part": _edges(part) if part.area <= MAX_PART_AREA else None}
            for index, (similarity, part) in (found | beside).items()
        ]


def write_index(
    out: Path, dataset: str, batches: Iterable[Sequence[tuple[IndexedPhoto, list[np.ndarray]]]], title: str = ""
) -> None:
    """Write an index from batches of (photo, fingerprints) pairs. The folder is written atomically."""
    with replacing(out) as folder:
        folder.mkdir()
        photos, gallery = list[IndexedPhoto](), Gallery()
        with (folder / FINGERPRINTS).open("w+b") as file:
            for batch in batches:
                for index, (_, fingerprints) in enumerate(batch, len(photos)):
                    for fingerprint in fingerprints:
                        fingerprint["photo"] = index
                photos += [known for known, _ in batch]
                gallery.append([record for _, fingerprints in batch for record in fingerprints], file)
        if not photos:
            raise PostlensError(f"'{dataset}' has no image that can be read.")
        catalogue = Catalogue(dataset=dataset, title=title, photos=photos)
        (folder / CATALOGUE).write_text(catalogue.model_dump_json() + "\n", encoding="utf-8")
        gallery.save_graph(folder / GRAPH)
        del gallery  # Windows cannot move a folder while one of its files is mapped.


@cache
def shipped_index() -> PhotoIndex:
    return PhotoIndex.open(assets() / "index")


def open_indexes(folders: Iterable[Path] = ()) -> tuple[PhotoIndex, ...]:
    return shipped_index(), *map(PhotoIndex.open, folders)


@cached(LRUCache(256), key=lambda photo, *rest: (photo.sha256, *rest), lock=threading.Lock())
def seen_before(
    photo: Photo, indexes: tuple[PhotoIndex, ...], crops: tuple[Box, ...] = (Box(),)
) -> tuple[dict[str, Any], ...]:
    """Return each index's closest matches of the photo's `crops`. The best that is labelled fake is always kept."""

    def closest(matches: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
        return sorted(matches, key=lambda match: (match["beside"], -match["similarity"]))

    def kept(matches: list[dict[str, Any]]) -> list[dict[str, Any]]:
        misused = [match for match in matches if match["label"] == Label.FAKE][:1]
        return [*misused, *(match for match in matches if match not in misused)][:MAX_MATCHES]

    def in_pictures(index: PhotoIndex) -> Iterator[dict[str, Any]]:
        for picture, crop in pictures.items():
            for match in index.matches(picture):
                part = crop and match["part"] and _edges(within(crop, Box(*match["part"])))
                yield match | {"part": part}

    def in_index(index: PhotoIndex) -> list[dict[str, Any]]:
        best = dict[tuple[str, str], dict[str, Any]]()
        for match in closest(in_pictures(index)):
            best.setdefault((match["image_id"], match["sha256"]), match)
        return list(best.values())

    pictures: dict[Photo, Box | None] = {cropped(photo, crop): crop for crop in crops}
    if Box() in crops:  # An animation's other frames are not shown, so no part of them can be outlined.
        pictures |= dict.fromkeys(photo.other_frames())
    return tuple(closest(match for index in indexes for match in kept(in_index(index))))


def matches_of(post: Post, indexes: tuple[PhotoIndex, ...]) -> tuple[dict[str, Any], ...]:
    """Look up every photo in the post's image, and a few frames of an animation, or just the crop if one was chosen."""
    if post.image is None:
        return ()
    return seen_before(post.image, indexes, (post.frame,) if post.frame else (Box(), frame_of(post)))


def _edges(box: Box) -> list[float]:
    return [round(edge, 3) for edge in box]


_recent_views = cached(LRUCache(8), key=lambda photo: photo.sha256, lock=threading.Lock())(views_of)


def _from_format_1(folder: Path) -> np.ndarray:
    """Load the fingerprints of a format 1 index, which stored only keypoints, at quarter scale, in one .npz file."""
    with np.load(folder / "keypoints.npz") as arrays:
        ends = arrays["counts"].cumsum()[:-1]
        photos = zip(np.split(arrays["points"] * 4, ends), np.split(arrays["descriptors"], ends), strict=True)
    return np.stack(
        [stored(Keypoints(points, unpacked(values)), index) for index, (points, values) in enumerate(photos)]
    )
