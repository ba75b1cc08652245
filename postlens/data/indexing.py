"""Building a photo index from MediaEval, a table, or a folder of images."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mode
from typing import Any, NamedTuple

import numpy as np
import regex
import yaml
from tqdm import tqdm

from postlens.data import mediaeval
from postlens.data.images import image_files, is_hidden
from postlens.data.rows import sheets_left_out
from postlens.data.table import Entry, RowError, entries, label_of
from postlens.errors import user_message
from postlens.files import assets, check_new_folder
from postlens.photos.fingerprint import views_of
from postlens.photos.index import IndexedPhoto, PhotoIndex, write_index
from postlens.photos.matching import parallel_batches
from postlens.photos.metadata import file_facts
from postlens.post import Photo

log = logging.getLogger(__name__)


class ImageRecord(NamedTuple):
    path: Path
    facts: dict[str, Any]


class IndexResult(NamedTuple):
    photos: PhotoIndex
    left_out: list[str]  # a message for each skipped file, with the cause


Fingerprinted = tuple[IndexedPhoto, list[np.ndarray]]


def build_index(path: Path, out: Path, fake_label: str | None = None) -> IndexResult:
    """Index the images at `path` into the new folder `out`. An unreadable file is skipped and reported."""
    check_new_folder(out)
    name, title, left_out = path.resolve().stem, "", list[str]()
    if not path.is_dir():
        records = list(_from_table(path, fake_label, left_out))
    elif mediaeval.recognises(path):
        name, title, records = "mediaeval2016", "MediaEval's collection of tweets", list(_from_mediaeval(path))
    else:
        records = list(_from_folder(path, left_out))
    try:
        write_index(out.resolve(), name, _batches(records, left_out), title)
    finally:
        for cause in left_out:
            log.warning("Left out: %s", cause)
    return IndexResult(PhotoIndex.open(out), left_out)


def event_titles() -> dict[str, str]:
    return yaml.safe_load((assets() / "mediaeval-events.yaml").read_bytes())


def _batches(records: Sequence[ImageRecord], left_out: list[str]) -> Iterator[list[Fingerprinted]]:
    with tqdm(desc="Indexing", total=len(records), unit="photo", disable=not records) as bar:
        for batch in parallel_batches(_fingerprinted, records):
            left_out += [result for result in batch if isinstance(result, str)]
            yield [result for result in batch if not isinstance(result, str)]
            bar.update(len(batch))


def _fingerprinted(record: ImageRecord) -> Fingerprinted | str:
    """The photo's index entry and fingerprints, or an error message if the file cannot be read."""
    try:
        photo = Photo(record.path)
        year: dict[str, Any] = {} if "year" in record.facts else {"year": _year(str(file_facts(photo).taken or ""))}
        fingerprints = [view.fingerprint() for view in views_of(photo)]
    except Exception as error:
        name = f"'{record.path.name}'"
        return user_message(error, f"Indexing {name}").replace(name, f"'{record.path}'", 1)
    return IndexedPhoto(sha256=photo.sha256, **record.facts | year), fingerprints


def _from_folder(folder: Path, left_out: list[str]) -> Iterator[ImageRecord]:
    """List a folder's files. A subfolder's name is the event; the year comes later, from the file's metadata."""
    for path in sorted(folder.rglob("*")):
        within = path.relative_to(folder)
        if is_hidden(path, folder):
            left_out += [] if is_hidden(path.parent, folder) else [f"'{path}' is hidden."]
        elif path.is_file():
            image_id = within.as_posix().encode(errors="replace").decode()
            yield ImageRecord(path, {"image_id": image_id, "event": Path(image_id).parent.name})
        elif path.is_symlink() or not path.is_dir():
            left_out.append(f"'{path}' is neither a file nor a plain folder.")


def _from_table(table: Path, fake_label: str | None, left_out: list[str]) -> Iterator[ImageRecord]:
    left_out += sheets_left_out(table, ["image"])
    for entry in entries(table, required=["image"]):
        try:
            yield _from_entry(entry, fake_label)
        except RowError as error:
            left_out.append(str(error))


def _from_entry(entry: Entry, fake_label: str | None) -> ImageRecord:
    if entry.row.fault:
        raise entry.error(entry.row.fault)
    date = entry.cell("year") or entry.cell("date")
    if date and not _year(date):
        raise entry.error(f"has the date '{date}', which has no year of four digits")
    if entry.image is None:
        raise entry.error("names no image")
    facts = {"image_id": entry.cell("id") or entry.cell("image"), "label": label_of(entry, fake_label)}
    facts |= {column: entry.cell(column) for column in ("event", "shows", "publisher", "url")}
    return ImageRecord(entry.image, facts | ({"year": _year(date)} if date else {}))


def _from_mediaeval(folder: Path) -> Iterator[ImageRecord]:
    """List MediaEval's images. A photo's year is that of its first tweet, or else that of its event's first tweet."""
    tweets, titles, stories = defaultdict(list), event_titles(), mediaeval.stories()
    for tweet in mediaeval.tweets(folder):
        for key in {*tweet.image_ids, *map(mediaeval.event_of, tweet.image_ids)}:
            tweets[key].append(tweet)
    for path in image_files(folder):
        image_id, event = path.stem, mediaeval.event_of(path.stem)
        folder_label = {"fakes": "fake", "reals": "real"}.get(path.parent.name)
        label = mode(tweet.label for tweet in tweets[image_id]) if tweets[image_id] else folder_label
        year = _year(min((tweet.date for tweet in tweets[image_id] or tweets[event]), default=""))
        facts = {"image_id": image_id, "event": titles.get(event, event), "year": year, "label": label}
        yield ImageRecord(path, facts | stories.get(image_id, {}))


def _year(date: str) -> int | None:
    found = regex.search(r"(?<!\d)(?:18|19|20)\d\d(?=(?:\d{4})?(?!\d))", date)
    return int(found[0]) if found else None
