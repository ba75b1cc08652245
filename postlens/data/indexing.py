"""Building a photo index from MediaEval, a table, or a folder of images."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import mode
from typing import Any, NamedTuple

import regex
import yaml
from tqdm import tqdm

from postlens.data import mediaeval
from postlens.data.dataset import IMAGE_SUFFIXES, images_by_stem
from postlens.data.table import entries, label_of
from postlens.errors import PostlensError
from postlens.files import assets, check_new_folder
from postlens.photos.index import IndexedPhoto, PhotoIndex
from postlens.photos.metadata import file_facts
from postlens.post import Photo

log = logging.getLogger(__name__)


class Listed(NamedTuple):
    path: Path
    facts: dict[str, Any]


def build_index(path: Path, out: Path, fake_label: str | None = None) -> PhotoIndex:
    """A file that cannot be read is named, and costs no other."""
    check_new_folder(out)
    name = path.resolve().stem
    if not path.is_dir():
        listed = list(_of_table(path, fake_label))
    elif mediaeval.recognises(path):
        name, listed = "mediaeval2016", list(_of_mediaeval(path))
    else:
        listed = list(_of_folder(path))
    index = PhotoIndex.build(name, _readable(tqdm(listed, "Indexing", unit="photo", disable=not listed)))
    if not index.keypoints:
        raise PostlensError(f"'{path}' has no image that can be read.")
    index.save(out.resolve())
    return index


def event_titles() -> dict[str, str]:
    return yaml.safe_load((assets() / "mediaeval-events.yaml").read_bytes())


def _readable(listed: Iterable[Listed]) -> Iterator[tuple[IndexedPhoto, Photo]]:
    for path, facts in listed:
        try:
            photo = Photo(path)
        except PostlensError as error:
            log.warning("Left out: %s", error)
            continue
        facts = facts if "year" in facts else facts | {"year": _year(str(file_facts(photo).taken or ""))}
        yield IndexedPhoto(sha256=photo.sha256, **facts), photo


def _of_folder(folder: Path) -> Iterator[Listed]:
    """A subfolder's name is the event, and the year is the one in which the file says that it was taken."""
    for path in sorted(folder.rglob("*")):
        within = path.relative_to(folder)
        if path.suffix.lower() in IMAGE_SUFFIXES and not any(part.startswith(".") for part in within.parts):
            yield Listed(path, {"image_id": within.as_posix(), "event": within.parent.name})


def _of_table(table: Path, fake_label: str | None) -> Iterator[Listed]:
    for entry in entries(table, required=["image"]):
        if entry.row.fault:
            raise entry.error(entry.row.fault)
        date = entry.cell("year") or entry.cell("date")
        if date and not _year(date):
            raise entry.error(f"has the date '{date}', which has no year of four digits")
        if entry.image is None:
            log.warning("Left out: %s", entry.error("names no image"))
            continue
        facts = {"image_id": entry.cell("id") or entry.cell("image"), "event": entry.cell("event")}
        yield Listed(
            entry.image, facts | {"label": label_of(entry, fake_label)} | ({"year": _year(date)} if date else {})
        )


def _of_mediaeval(folder: Path) -> Iterator[Listed]:
    """The year is that of the first tweet with the photo or, for a photo that no tweet lists, about its event."""
    tweets, titles = defaultdict(list), event_titles()
    for tweet in mediaeval.tweets(folder):
        for key in {*tweet.image_ids, *map(mediaeval.event_of, tweet.image_ids)}:
            tweets[key].append(tweet)
    for image_id, path in images_by_stem(folder).items():
        event = mediaeval.event_of(image_id)
        filed_as = {"fakes": "fake", "reals": "real"}.get(path.parent.name)
        label = mode(tweet.label for tweet in tweets[image_id]) if tweets[image_id] else filed_as
        year = _year(min((tweet.date for tweet in tweets[image_id] or tweets[event]), default=""))
        yield Listed(path, {"image_id": image_id, "event": titles.get(event, event), "year": year, "label": label})


def _year(date: str) -> int | None:
    found = regex.search(r"(?<!\d)(?:18|19|20)\d\d(?=(?:\d{4})?(?!\d))", date)
    return int(found[0]) if found else None
