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
from postlens.errors import sentence_for
from postlens.files import assets, check_new_folder
from postlens.photos.fingerprint import views_of
from postlens.photos.index import IndexedPhoto, PhotoIndex, write_index
from postlens.photos.matching import batches_on_every_core
from postlens.photos.metadata import file_facts
from postlens.post import Photo

log = logging.getLogger(__name__)


class Listed(NamedTuple):
    path: Path
    facts: dict[str, Any]


class Indexed(NamedTuple):
    photos: PhotoIndex
    left_out: list[str]  # each with its cause


Fingerprinted = tuple[IndexedPhoto, list[np.ndarray]]


def build_index(path: Path, out: Path, fake_label: str | None = None) -> Indexed:
    """A file that cannot be read costs no other."""
    check_new_folder(out)
    name, title, left_out = path.resolve().stem, "", list[str]()
    if not path.is_dir():
        listed = list(_of_table(path, fake_label, left_out))
    elif mediaeval.recognises(path):
        name, title, listed = "mediaeval2016", "MediaEval's collection of tweets", list(_of_mediaeval(path))
    else:
        listed = list(_of_folder(path, left_out))
    try:
        write_index(out.resolve(), name, _batches(listed, left_out), title)
    finally:
        for cause in left_out:
            log.warning("Left out: %s", cause)
    return Indexed(PhotoIndex.open(out), left_out)


def event_titles() -> dict[str, str]:
    return yaml.safe_load((assets() / "mediaeval-events.yaml").read_bytes())


def _batches(listed: Sequence[Listed], left_out: list[str]) -> Iterator[list[Fingerprinted]]:
    with tqdm(desc="Indexing", total=len(listed), unit="photo", disable=not listed) as bar:
        for batch in batches_on_every_core(_fingerprinted, listed):
            left_out += [each for each in batch if isinstance(each, str)]
            yield [each for each in batch if not isinstance(each, str)]
            bar.update(len(batch))


def _fingerprinted(listed: Listed) -> Fingerprinted | str:
    """Or why the file cannot be read."""
    try:
        photo = Photo(listed.path)
        year: dict[str, Any] = {} if "year" in listed.facts else {"year": _year(str(file_facts(photo).taken or ""))}
        fingerprints = [view.fingerprint() for view in views_of(photo)]
    except Exception as error:
        name = f"'{listed.path.name}'"
        return sentence_for(error, f"Indexing {name}").replace(name, f"'{listed.path}'", 1)
    return IndexedPhoto(sha256=photo.sha256, **listed.facts | year), fingerprints


def _of_folder(folder: Path, left_out: list[str]) -> Iterator[Listed]:
    """A subfolder's name is the event, and the year is the one in which the file says that it was taken."""
    for path in sorted(folder.rglob("*")):
        within = path.relative_to(folder)
        if is_hidden(path, folder):
            left_out += [] if is_hidden(path.parent, folder) else [f"'{path}' is hidden."]
        elif path.is_file():
            image_id = within.as_posix().encode(errors="replace").decode()
            yield Listed(path, {"image_id": image_id, "event": Path(image_id).parent.name})
        elif path.is_symlink() or not path.is_dir():
            left_out.append(f"'{path}' is neither a file nor a plain folder.")


def _of_table(table: Path, fake_label: str | None, left_out: list[str]) -> Iterator[Listed]:
    left_out += sheets_left_out(table, ["image"])
    for entry in entries(table, required=["image"]):
        try:
            yield _of_entry(entry, fake_label)
        except RowError as error:
            left_out.append(str(error))


def _of_entry(entry: Entry, fake_label: str | None) -> Listed:
    if entry.row.fault:
        raise entry.error(entry.row.fault)
    date = entry.cell("year") or entry.cell("date")
    if date and not _year(date):
        raise entry.error(f"has the date '{date}', which has no year of four digits")
    if entry.image is None:
        raise entry.error("names no image")
    facts = {"image_id": entry.cell("id") or entry.cell("image"), "label": label_of(entry, fake_label)}
    facts |= {column: entry.cell(column) for column in ("event", "shows", "publisher", "url")}
    return Listed(entry.image, facts | ({"year": _year(date)} if date else {}))


def _of_mediaeval(folder: Path) -> Iterator[Listed]:
    """The year is that of the first tweet with the photo or, for a photo that no tweet lists, about its event."""
    tweets, titles, stories = defaultdict(list), event_titles(), mediaeval.stories()
    for tweet in mediaeval.tweets(folder):
        for key in {*tweet.image_ids, *map(mediaeval.event_of, tweet.image_ids)}:
            tweets[key].append(tweet)
    for path in image_files(folder):
        image_id, event = path.stem, mediaeval.event_of(path.stem)
        filed_as = {"fakes": "fake", "reals": "real"}.get(path.parent.name)
        label = mode(tweet.label for tweet in tweets[image_id]) if tweets[image_id] else filed_as
        year = _year(min((tweet.date for tweet in tweets[image_id] or tweets[event]), default=""))
        facts = {"image_id": image_id, "event": titles.get(event, event), "year": year, "label": label}
        yield Listed(path, facts | stories.get(image_id, {}))


def _year(date: str) -> int | None:
    found = regex.search(r"(?<!\d)(?:18|19|20)\d\d(?=(?:\d{4})?(?!\d))", date)
    return int(found[0]) if found else None
