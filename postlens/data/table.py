"""A user's own table: the columns `text` and `image`, and some optional ones."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from postlens.data.archive import ImageArchive, unpacked_bytes
from postlens.data.dataset import Dataset, Split
from postlens.data.images import in_its_own_case
from postlens.data.known_tables import source_of
from postlens.data.rows import Row, read_rows
from postlens.errors import PostlensError
from postlens.post import Label, Photo, Post

MAX_UPLOADED_POSTS = 500
MAX_UPLOADED_TABLE_BYTES = 50 * 2**20
COLUMNS = ("text", "image")
SPLITS = {
    **dict.fromkeys(["train", "training"], Split.TRAIN),
    **dict.fromkeys(["validation", "validate", "valid", "val", "dev"], Split.VALIDATION),
    **dict.fromkeys(["test", "testing"], Split.TEST),
}
# Data sets disagree on which of these means fake, and so does a column that asks "is it true?" or "is it fake?".
OPPOSITES = [{"0", "1"}, {"false", "true"}, {"no", "yes"}]


class AmbiguousLabel(PostlensError):
    """The command line asks for an option, and the page asks its visitor."""

    def __init__(self, fault: str, choices: Sequence[str]) -> None:
        super().__init__(f"{fault}; add {' or '.join(f'--fake-label {choice}' for choice in choices)}.")
        self.fault, self.choices = fault, choices


class BadRow(NamedTuple):
    id: str
    error: str


class Entry(NamedTuple):
    """A row of the table at `path`. One without an id goes by its place among the rows, counted from 1."""

    path: Path
    number: int
    row: Row

    def cell(self, column: str) -> str:
        return self.row.cells.get(column, "").strip()

    @property
    def id(self) -> str:
        return self.cell("id") or str(self.number)

    @property
    def image(self) -> Path | None:
        name = self.cell("image").replace("\\", "/")
        return in_its_own_case(self.path.parent / name) if name else None

    def error(self, fault: str) -> PostlensError:
        return PostlensError(f"Line {self.row.line} of '{self.path.name}' {fault}.")


def stream_posts(path: Path, images: ImageArchive | None = None) -> Iterator[Post | BadRow]:
    """Every row, in order. One that cannot be read costs no other. With `images`, they come from that zip alone."""
    return (_post(entry, images) for entry in entries(path))


def count_uploaded(path: Path) -> int:
    if unpacked_bytes(path) > MAX_UPLOADED_TABLE_BYTES:
        raise PostlensError(
            f"'{path.name}' holds more than the limit of {MAX_UPLOADED_TABLE_BYTES >> 20} MB for a table."
        )
    if (count := sum(1 for _ in islice(entries(path), MAX_UPLOADED_POSTS + 1))) > MAX_UPLOADED_POSTS:
        raise PostlensError(f"'{path.name}' has more than {MAX_UPLOADED_POSTS} posts; the command line has no limit.")
    return count


def read_table(path: Path, fake_label: str | None = None, images: ImageArchive | None = None) -> Dataset:
    """A labelled table. `fake_label` says which of 0 and 1, or of true and false, means fake.

    With `images`, the table is a visitor's: its images come from that zip alone, and its length is limited.
    """
    dataset = Dataset(source_of(path))
    if images:
        count_uploaded(path)
    for entry in entries(path):
        if entry.row.fault:
            raise entry.error(entry.row.fault)
        label, split = label_of(entry, fake_label), _split(entry)
        text, caption = entry.cell("text"), entry.cell("caption") or None
        image = images.find(entry.cell("image")) if images else entry.image
        event, kind = entry.cell("event").casefold(), entry.cell("kind").casefold()
        called = f"line {entry.row.line}" + (f" ('{entry.cell('image')}')" if entry.cell("image") else "")
        dataset.add(
            entry.id, text, image, label, caption, entry.cell("date"), called, event=event, split=split, kind=kind
        )
        if images and not image:
            dataset.advice = dataset.advice or images.why_missing(entry.cell("image"))
    return dataset


def entries(path: Path, required: Sequence[str] = COLUMNS) -> Iterator[Entry]:
    """A file that is no table fails at this call, before any model loads."""
    rows = read_rows(path, required)
    if (first := next(rows, None)) is None:
        raise PostlensError(f"'{path.name}' has no posts.")
    return (Entry(path, number, row) for number, row in enumerate(chain([first], rows), 1))


def _post(entry: Entry, images: ImageArchive | None) -> Post | BadRow:
    try:
        if entry.row.fault:
            raise entry.error(entry.row.fault)
        image = images.find(entry.cell("image")) if images else entry.image
        if images and image is None and (name := entry.cell("image")):
            raise PostlensError(f"'{name}' is not in the zip. {images.why_missing(name)}".strip())
        photo = Photo(image) if image else None
        return Post(entry.cell("text"), photo, entry.cell("caption") or None, entry.id, entry.cell("date"))
    except PostlensError as error:
        return BadRow(entry.id, str(error))


def label_of(entry: Entry, fake_label: str | None) -> Label | None:
    value, fake = entry.cell("label").lower().removesuffix(".0"), (fake_label or "").lower()
    if value in ("", *Label):
        return Label(value) if value else None
    pair = next((pair for pair in OPPOSITES if value in pair), None)
    if pair is None:
        raise entry.error(f"has the label '{entry.cell('label')}', which is neither fake nor real")
    if fake not in pair:
        fault = entry.error(f"has the label '{value}', which means fake in some data sets and real in others")
        raise AmbiguousLabel(str(fault).removesuffix("."), sorted(pair))
    return Label.FAKE if value == fake else Label.REAL


def _split(entry: Entry) -> Split | None:
    value = entry.cell("split")
    if value and value.lower() not in SPLITS:
        raise entry.error(f"has the split '{value}', which is not train, validation or test")
    return SPLITS.get(value.lower())
