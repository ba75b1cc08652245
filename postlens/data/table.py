"""Reading a user's own table of posts, which has the columns `text` and `image`, and some optional ones."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from postlens.data.dataset import Dataset, Split
from postlens.data.images import ImageArchive, resolve_case, unpacked_bytes
from postlens.data.published import source_of
from postlens.data.rows import NoHeader, Row, read_rows, sheets_left_out
from postlens.errors import PostlensError, user_message
from postlens.post import Label, Photo, Post

MAX_UPLOADED_POSTS = 500
MAX_UPLOADED_TABLE_BYTES = 50 * 2**20
COLUMNS, MASK_COLUMNS = ("text", "image"), ("image", "mask")
SPLITS = {
    **dict.fromkeys(["train", "training"], Split.TRAIN),
    **dict.fromkeys(["validation", "validate", "valid", "val", "dev"], Split.VALIDATION),
    **dict.fromkeys(["test", "testing"], Split.TEST),
}
# Data sets disagree on which of these means fake, and so does a column that asks "is it true?" or "is it fake?".
AMBIGUOUS_LABEL_PAIRS = [{"0", "1"}, {"false", "true"}, {"no", "yes"}]


class AmbiguousLabel(PostlensError):
    """A label such as 0, which may mean fake or real. The command line asks for an option; the app asks its user."""

    def __init__(self, fault: str, choices: Sequence[str]) -> None:
        super().__init__(f"{fault}; add {' or '.join(f'--fake-label {choice}' for choice in choices)}.")
        self.fault, self.choices = fault, choices


class BadRow(NamedTuple):
    id: str | None
    error: str


class Entry(NamedTuple):
    """A row of the table at `path`. Its `number`, counted from 1, serves as its id if it has none."""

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
        return self.file("image")

    def file(self, column: str) -> Path | None:
        name = self.cell(column).replace("\\", "/")
        return resolve_case(self.path.parent / name) if name else None

    def error(self, fault: str) -> "RowError":
        return RowError(self, fault)


class RowError(PostlensError):
    def __init__(self, entry: Entry, fault: str) -> None:
        location = entry.row.location
        super().__init__(f"{location[0].upper()}{location[1:]} of '{entry.path.name}' {fault}.")
        self.fault = fault


def stream_posts(path: Path, images: ImageArchive | None = None) -> Iterator[Post | BadRow]:
    """Yield each row in order, as a `BadRow` if it is unreadable. If `images` is given, images come only from it."""
    return (_post(entry, images) for entry in entries(path))


def count_uploaded(path: Path) -> int:
    if unpacked_bytes(path) > MAX_UPLOADED_TABLE_BYTES:
        raise PostlensError(
            f"'{path.name}' holds more than the limit of {MAX_UPLOADED_TABLE_BYTES >> 20} MB for a table."
        )
    if (count := sum(1 for _ in islice(entries(path), MAX_UPLOADED_POSTS + 1))) > MAX_UPLOADED_POSTS:
        raise PostlensError(f"'{path.name}' has more than {MAX_UPLOADED_POSTS} posts; the command line has no limit.")
    return count


def omissions(path: Path) -> list[str]:
    """Messages about what is not read from a table of posts (images, whole sheets), other than single rows."""
    columns = _post_columns(path)
    texts_only = f"'{path.name}' has no column named image, so its texts are checked alone."
    return [*([texts_only] if columns != COLUMNS else []), *sheets_left_out(path, columns)]


def read_table(path: Path, fake_label: str | None = None, images: ImageArchive | None = None) -> Dataset:
    """Read a labelled table. `fake_label` says which of 0 and 1, or of true and false, means fake.

    With `images`, the table is an upload, and its images come from that zip alone.
    """
    columns = _columns(path, MASK_COLUMNS)
    dataset = Dataset(source_of(path), advice=sheets_left_out(path, columns))
    for entry in entries(path, columns):
        row_name = entry.row.location + (f" ('{entry.cell('image')}')" if entry.cell("image") else "")
        try:
            _add(dataset, entry, row_name, fake_label, images)
        except AmbiguousLabel:
            raise
        except Exception as error:
            dataset.drop(
                row_name, f"the row {error.fault}" if isinstance(error, RowError) else user_message(error, "Reading")
            )
    return dataset


def require_labels(path: Path) -> None:
    if not any("label" in entry.row.cells for entry in entries(path, _columns(path, MASK_COLUMNS))):
        raise PostlensError(f"'{path.name}' has no label column; add one that says fake or real for each post.")


def entries(path: Path, required: Sequence[str] | None = None) -> Iterator[Entry]:
    """The rows of a table, by default one of posts. A file that is not a table fails now, before any model loads."""
    rows = read_rows(path, required or _post_columns(path))
    if (first := next(rows, None)) is None:
        raise PostlensError(f"'{path.name}' has no posts.")
    return (Entry(path, number, row) for number, row in enumerate(chain([first], rows), 1))


def _post_columns(path: Path) -> tuple[str, ...]:
    return _columns(path, ("text",))


def _columns(path: Path, fallback: tuple[str, ...]) -> tuple[str, ...]:
    """The columns to require: `text` and `image` if the table has both, and otherwise `fallback`."""
    for columns in COLUMNS, fallback:
        with suppress(NoHeader):
            next(read_rows(path, columns), None)
            return columns
    raise NoHeader(path, COLUMNS)


def _add(dataset: Dataset, entry: Entry, row_name: str, fake_label: str | None, images: ImageArchive | None) -> None:
    if entry.row.fault:
        raise entry.error(entry.row.fault)
    label, split = label_of(entry, fake_label), _split(entry)
    text, caption = entry.cell("text"), entry.cell("caption") or None
    image = images.find(entry.cell("image")) if images else entry.image
    about = {"event": entry.cell("event").casefold(), "kind": entry.cell("kind").casefold(), "split": split}
    mask = None if images else entry.file("mask")  # An uploaded table is only scored, so it needs no masks.
    dataset.add(entry.id, text, image, label, caption, entry.cell("date"), row_name, mask, **about)
    if images and not image and (advice := images.why_missing(entry.cell("image"))) and advice not in dataset.advice:
        dataset.advice.append(advice)


def _post(entry: Entry, images: ImageArchive | None) -> Post | BadRow:
    try:
        if entry.row.fault:
            raise entry.error(entry.row.fault)
        image = images.find(entry.cell("image")) if images else entry.image
        if images and image is None and (name := entry.cell("image")):
            raise PostlensError(f"'{name}' is not in the zip. {images.why_missing(name)}".strip())
        photo = Photo(image) if image else None
        return Post(entry.cell("text"), photo, entry.cell("caption") or None, entry.id, entry.cell("date"))
    except Exception as error:
        return BadRow(entry.id, user_message(error, "Reading this post"))


def label_of(entry: Entry, fake_label: str | None) -> Label | None:
    value, fake = entry.cell("label").lower().removesuffix(".0"), (fake_label or "").lower()
    if value in ("", *Label):
        return Label(value) if value else None
    pair = next((pair for pair in AMBIGUOUS_LABEL_PAIRS if value in pair), None)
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
