"""The MediaEval 2016 "Verifying Multimedia Use" set, in its published layout."""

import csv
import re
from pathlib import Path

from postlens.data.dataset import Dataset, Source, Split, images_by_stem
from postlens.data.rows import open_text
from postlens.errors import PostlensError
from postlens.post import Label

SOURCE = Source(
    name="MediaEval 2016",
    posts="tweets from 2012 to 2015",
    credit="Collected and labelled by Boididou et al. (MKLab-ITI/image-verification-corpus), Apache-2.0.",
)
DEVELOPMENT = "devset/posts.txt"
TEST = "testset/posts_groundtruth.txt"
# Ten of the fifteen development events have only fakes. These three have both labels, and leave Sandy to train on.
VALIDATION_EVENTS = {"boston", "nepal", "eclipse"}


def recognises(path: Path) -> bool:
    return (path / DEVELOPMENT).is_file() or (path / TEST).is_file()


def read(path: Path) -> Dataset:
    dataset, images = Dataset(SOURCE), images_by_stem(path)
    for name, image_column in (DEVELOPMENT, "image_id(s)"), (TEST, "image_id"):
        with open_text(path / name) as file:
            # Nothing is quoted, so a quotation mark at the start of a tweet must not open a field.
            rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
            for row in rows:
                if row.get("label") not in list(Label) or not {"post_id", "post_text", image_column} <= row.keys():
                    raise PostlensError(f"Line {rows.line_num} of '{name}' is not in MediaEval's layout.")
                listed = [image_id.strip() for image_id in row[image_column].split(",")]
                image_id = next((image_id for image_id in listed if image_id in images), listed[0])
                event, text = event_of(image_id), row["post_text"].replace("\\n", "\n")
                split = Split.TEST if name == TEST else Split.VALIDATION if event in VALIDATION_EVENTS else Split.TRAIN
                dataset.add(row["post_id"], text, images.get(image_id), Label(row["label"]), event=event, split=split)
    return dataset


def event_of(image_id: str) -> str:
    """`sandyB_real_12` is about `sandy`, and `woman_14_children_2` about `woman_14_children`."""
    return re.sub(r"[AB]?(_fake|_real)?_\d+$", "", image_id)
