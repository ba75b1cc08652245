"""Reading data sets: detecting a folder's layout, reading labelled tables, and merging several sets."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from postlens.data import mediaeval, published
from postlens.data.dataset import Dataset, Source
from postlens.data.images import ImageArchive
from postlens.data.table import count_uploaded, read_table, require_labels
from postlens.errors import PostlensError
from postlens.files import assets

# Two small tables ship with Postlens: one to try training on, and one of posts that could mislead a check.
MADE_UP, TRICKY = "made-up", "tricky"
SHIPPED = {MADE_UP: Source(name="made-up posts"), TRICKY: Source(name="Made-up tricky posts")}
# For each published data set: its description, a function that recognises its folder, and its reader.
LAYOUTS = [
    (mediaeval.SOURCE, mediaeval.recognises, mediaeval.read),
    (published.WEIBO, published.is_weibo, published.read_weibo),
    (published.FAKEDDIT, published.is_fakeddit, published.read_fakeddit),
    (published.VERITE, published.is_verite, published.read_verite),
]


def read_dataset(
    path: Path, fake_label: str | None = None, need_labels: bool = True, textless: bool = False
) -> Dataset:
    """Read a published data set's folder, recognised by its files, or a labelled table.

    With `textless`, accept a set that has only photos with edit masks and no texts.
    """
    if str(path) in SHIPPED and not path.exists():
        return replace(read_table(assets() / path / "posts.csv"), source=SHIPPED[str(path)])
    if published.known_source(path / published.TABLE_FILE):
        path /= published.TABLE_FILE
    if path.is_dir():
        read = next((read for _, recognises, read in LAYOUTS if recognises(path)), None)
        if read is None:
            names = ", ".join(source.name for source, *_ in LAYOUTS)
            raise PostlensError(
                f"'{path}' is not the folder of a set that we know ({names}); for a table, name its file."
            )
        dataset = read(path)
    else:
        if need_labels:
            require_labels(path)
        dataset = read_table(path, fake_label)
    if not (dataset.examples or (textless and dataset.textless)) and (need_labels or not dataset.incomplete):
        raise PostlensError(dataset.report())
    return dataset


def read_upload(table: Path, images: Path | None, fake_label: str) -> Dataset:
    """Read a labelled table that was uploaded to the app, with the zip of its images."""
    count_uploaded(table)
    require_labels(table)
    if images is None:
        raise PostlensError("Add the zip of the table's images: a detector scores a text and an image together.")
    dataset = read_table(table, fake_label, ImageArchive(images))
    if not dataset.examples:
        raise PostlensError(dataset.report())
    return dataset


def read_datasets(paths: Sequence[Path], fake_label: str | None = None) -> Dataset:
    return merged(read_each(paths, fake_label))


def read_each(paths: Sequence[Path], fake_label: str | None = None) -> list[Dataset]:
    """Read each path as a separate data set. Tables with the same file name get their folder's name as a prefix."""
    parts = [read_dataset(path, fake_label, textless=True) for path in paths]
    if parts and not any(part.examples for part in parts):
        raise PostlensError(f"{parts[0].report()} Add a data set whose posts have texts.")
    names = Counter(part.source.name for part in parts)
    for path, part in zip(paths, parts, strict=True):
        if names[path.name] > 1:
            part.source = part.source.model_copy(update={"name": f"{path.resolve().parent.name}/{path.name}"})
    return parts


def merged(parts: Sequence[Dataset]) -> Dataset:
    """Merge data sets into one. Each example's `source` records the set that it came from."""
    if len(parts) == 1:
        return parts[0]
    names = [part.source.part_of or part.source.name for part in parts]
    source = Source(
        name=_listed(names),
        posts=_listed([part.source.posts for part in parts]),
        credit=" ".join(dict.fromkeys(part.source.credit for part in parts)).strip(),
    )
    examples = [
        replace(example, source=name) for name, part in zip(names, parts, strict=True) for example in part.examples
    ]
    textless = [example for part in parts for example in part.textless]
    return Dataset(source, examples, sum((part.dropped for part in parts), Counter()), textless=textless)


def _listed(names: Sequence[str]) -> str:
    *others, last = dict.fromkeys(names)
    return f"{', '.join(others)} and {last}" if others else last
