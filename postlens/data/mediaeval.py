"""The MediaEval 2016 "Verifying Multimedia Use" set, in its published layout."""

import csv
import re
from collections.abc import Container, Iterator
from email.utils import parsedate
from functools import cache
from pathlib import Path
from typing import NamedTuple

import yaml

from postlens.data.dataset import Dataset, Source, Split
from postlens.data.fetch import read_manifest
from postlens.data.images import images_by_stem
from postlens.data.rows import open_text
from postlens.errors import PostlensError
from postlens.files import assets
from postlens.post import Label

SOURCE = Source(
    name="MediaEval 2016",
    posts="tweets from 2012 to 2015",
    platform="twitter",
    credit="Collected and labelled by Boididou et al. (MKLab-ITI/image-verification-corpus), Apache-2.0.",
)
DEVELOPMENT = "devset/posts.txt"
TEST = "testset/posts_groundtruth.txt"
# Ten of the fifteen development events have only fakes. These three have both labels, and leave Sandy to train on.
VALIDATION_EVENTS = {"boston", "nepal", "eclipse"}


def recognises(path: Path) -> bool:
    return (path / DEVELOPMENT).is_file() or (path / TEST).is_file()


class Tweet(NamedTuple):
    id: str
    text: str
    image_ids: list[str]
    label: Label
    date: str  # as 2012-10-29, or empty
    is_test: bool


def read(path: Path, only: Container[str] | None = None) -> Dataset:
    dataset, images = Dataset(SOURCE), images_by_stem(path, set(read_manifest().values()))
    for tweet in (tweet for tweet in tweets(path) if only is None or tweet.id in only):
        image_id = next((image_id for image_id in tweet.image_ids if image_id in images), tweet.image_ids[0])
        event = event_of(image_id)
        split = Split.TEST if tweet.is_test else Split.VALIDATION if event in VALIDATION_EVENTS else Split.TRAIN
        dataset.add(tweet.id, tweet.text, images.get(image_id), tweet.label, date=tweet.date, event=event, split=split)
    return dataset


def tweets(path: Path) -> Iterator[Tweet]:
    for name, image_column in (DEVELOPMENT, "image_id(s)"), (TEST, "image_id"):
        with open_text(path / name) as file:
            # Nothing is quoted, so a quotation mark at the start of a tweet must not open a field.
            rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
            for row in rows:
                if row.get("label") not in list(Label) or not {"post_id", "post_text", image_column} <= row.keys():
                    raise PostlensError(f"Line {rows.line_num} of '{name}' is not in MediaEval's layout.")
                image_ids = [image_id.strip() for image_id in row[image_column].split(",")]
                text, date = row["post_text"].replace("\\n", "\n"), _date(row.get("timestamp", ""))
                yield Tweet(row["post_id"], text, image_ids, Label(row["label"]), date, name == TEST)


@cache
def stories() -> dict[str, dict[str, str]]:
    """By image id: what the photo really `shows`, and the `publisher` and `url` of the page that says so."""
    entries = yaml.safe_load((assets() / "mediaeval-stories.yaml").read_bytes())
    return {image_id: entry for entry in entries for image_id in entry.pop("photos").split()}


def _date(timestamp: str) -> str:
    """Convert Twitter's "Mon Oct 29 22:34:01 +0000 2012" to "2012-10-29", or to an empty string if it is malformed."""
    words = timestamp.split()
    parts = parsedate(" ".join([*words[:4], *words[-1:]]))
    return "{:04}-{:02}-{:02}".format(*parts) if parts else ""


def event_of(image_id: str) -> str:
    """`sandyB_real_12` is about `sandy`, and `woman_14_children_2` about `woman_14_children`."""
    return re.sub(r"[AB]?(_fake|_real)?_\d+$", "", image_id)
