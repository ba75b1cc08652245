"""Many posts: a stream of results in the input's order, and a CSV file of them."""

import csv
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from tqdm import tqdm

from postlens.data.table import BadRow
from postlens.detectors.detector import Detector
from postlens.encoders.cache import BATCH
from postlens.files import replacing
from postlens.post import Post

COLUMNS = ("id", "checkpoint", "verdict", "p_fake", "reasons", "notes", "error")


def predict_stream(
    detector: Detector, rows: Iterable[Post | BadRow], progress: bool = False
) -> Iterator[dict[str, Any]]:
    remaining = iter(tqdm(rows, "Predicting", unit="post", disable=not progress))
    while batch := list(islice(remaining, BATCH)):
        predictions = iter(detector.predict_many([row for row in batch if isinstance(row, Post)]))
        yield from (next(predictions).to_dict() if isinstance(row, Post) else row._asdict() for row in batch)


def write_csv(results: Iterable[dict[str, Any]], path: Path, signals: Iterable[str]) -> None:
    # Without the byte-order mark, Excel takes the file for a local code page.
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        writer = csv.DictWriter(file, [*COLUMNS, *signals], extrasaction="ignore")
        writer.writeheader()
        for result in results:
            writer.writerow({name: as_cell(value) for name, value in (result | result.get("signals", {})).items()})


def as_cell(value: Any) -> Any:
    """A spreadsheet would run a text that starts like a formula, unless an apostrophe comes first."""
    if isinstance(value, list):
        value = " ".join(map(str, value))
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value
