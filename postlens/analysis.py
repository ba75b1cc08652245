"""The answers to many posts, as a stream in the input's order."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from tqdm import tqdm

from postlens.data.table import BadRow
from postlens.detectors.detector import Detector
from postlens.encoders.cache import BATCH
from postlens.post import Post


def predict_stream(
    detector: Detector, rows: Iterable[Post | BadRow], progress: bool = False, size: int = BATCH
) -> Iterator[dict[str, Any]]:
    remaining = iter(tqdm(rows, "Predicting", unit="post", disable=not progress))
    while batch := list(islice(remaining, size)):
        predictions = iter(detector.predict_many([row for row in batch if isinstance(row, Post)]))
        yield from (next(predictions).to_dict() if isinstance(row, Post) else row._asdict() for row in batch)
