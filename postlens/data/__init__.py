"""One reader for each data set's layout, and the splits."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from postlens.data import fakeddit, mediaeval, verite, weibo
from postlens.data.archive import ImageArchive
from postlens.data.dataset import Dataset, Source
from postlens.data.table import read_table
from postlens.errors import PostlensError

LAYOUTS = [mediaeval, weibo, fakeddit, verite]


def read_dataset(path: Path, fake_label: str | None = None, need_labels: bool = True) -> Dataset:
    """A published set's folder, recognised by its files, or a labelled table."""
    if path.is_dir():
        layout = next((layout for layout in LAYOUTS if layout.recognises(path)), None)
        if layout is None:
            names = ", ".join(layout.SOURCE.name for layout in LAYOUTS)
            raise PostlensError(
                f"'{path}' is not the folder of a set that we know ({names}); for a table, name its file."
            )
        dataset: Dataset = layout.read(path)
    else:
        dataset = read_table(path, fake_label)
    if not dataset.examples and (need_labels or not dataset.incomplete):
        raise PostlensError(dataset.report())
    return dataset


def read_upload(table: Path, images: Path, fake_label: str) -> Dataset:
    """A visitor's labelled table, with the zip of its images."""
    dataset = read_table(table, fake_label, ImageArchive(images))
    if not dataset.examples:
        raise PostlensError(dataset.report())
    return dataset


def read_datasets(paths: Sequence[Path], fake_label: str | None = None) -> Dataset:
    return merged([read_dataset(path, fake_label) for path in paths])


def merged(parts: Sequence[Dataset]) -> Dataset:
    """Several sets as one, in which each post remembers its own."""
    if len(parts) == 1:
        return parts[0]
    source = Source(
        name=" and ".join(part.source.name for part in parts),
        posts=" and ".join(dict.fromkeys(part.source.posts for part in parts)),
        credit=" ".join(part.source.credit for part in parts).strip(),
    )
    examples = [replace(example, source=part.source.name) for part in parts for example in part.examples]
    return Dataset(source, examples, sum((part.dropped for part in parts), Counter()))
