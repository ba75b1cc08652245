"""Streaming the rows of a CSV, TSV, JSON Lines or xlsx file, tolerating the quirks of files that people save."""

import csv
import json
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any, NamedTuple, TextIO
from zipfile import BadZipFile

import openpyxl
import regex
from openpyxl.utils.escape import unescape

from postlens.data.images import MAX_UNPACKED_BYTES, unpacked_bytes
from postlens.errors import PostlensError
from postlens.post import MAX_TEXT_CHARACTERS

SEPARATORS = "\t,;|"  # Tab comes first, or a tab next to a column name would be stripped as whitespace.
HEADER_SEARCH_ROWS = 50
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
FENCE = regex.compile(r"\s*(?:```+|~~~+)\w*\s*")  # a Markdown code fence, which chatbots put around a table

# Far above MAX_TEXT_CHARACTERS, so that an overlong text gets that limit's error, which affects only its own row.
csv.field_size_limit(2**24)


class NoHeader(PostlensError):
    def __init__(self, path: Path, required: Sequence[str]) -> None:
        super().__init__(f"'{path.name}' has no header row with the columns {' and '.join(required)}.")


class Row(NamedTuple):
    line: int
    cells: dict[str, str]  # by lower-case column name
    fault: str = ""  # why the cells cannot be trusted
    sheet: str = ""  # set only if several sheets of a workbook are read

    @property
    def location(self) -> str:
        return f"line {self.line}" + (f" of the sheet '{self.sheet}'" if self.sheet else "")


class Record(NamedTuple):
    line: int
    values: list[str]
    fault: str = ""


def read_rows(path: Path, required: Sequence[str]) -> Iterator[Row]:
    """The rows under the first header that has the required columns. Empty rows are skipped."""
    match path.suffix.lower():
        case suffix if suffix in WORKBOOK_SUFFIXES:
            return _excel_rows(path, required)
        case ".jsonl" | ".ndjson" | ".json":
            return _json_rows(path, required)
        case ".xls" | ".ods" | ".numbers":
            raise PostlensError(f"'{path.name}' is in a format that we do not read; save it as xlsx or CSV.")
        case _:
            return _delimited_rows(path, required)


def sheets_left_out(path: Path, required: Sequence[str]) -> list[str]:
    """A message for each non-empty sheet of a workbook that is skipped because it lacks the required header."""
    if path.suffix.lower() not in WORKBOOK_SUFFIXES:
        return []
    with _sheets(path) as sheets:
        unread = [sheet for sheet in sheets if not _named_columns(sheet, required) and any(map(any, sheet.values))]
    lacks = f"it has no header row with {' and '.join(required)}"
    return [f"The sheet '{sheet.title}' of '{path.name}' was left out: {lacks}." for sheet in unread]


@contextmanager
def open_text(path: Path, newline: str = "") -> Iterator[TextIO]:
    try:
        with path.open(encoding="utf-8-sig", newline=newline) as file:
            deque(file, maxlen=0)  # A bad byte near the end fails now, and not after an hour's work.
            file.seek(0)
            yield file
    except UnicodeDecodeError as error:
        raise PostlensError(f"'{path.name}' is not UTF-8 text; save it as \"CSV UTF-8\" or as xlsx.") from error
    except OSError as error:
        raise PostlensError(f"'{path}' cannot be read: {error.strerror}.") from error


def _delimited_rows(path: Path, required: Sequence[str]) -> Iterator[Row]:
    for separator in SEPARATORS:
        with open_text(path) as file:
            if not any(
                _is_header(_names(line.split(separator)), required) for line in islice(file, HEADER_SEARCH_ROWS)
            ):
                continue
            file.seek(0)
            # Programs often write tab-separated files with no quoting, so that a quotation mark is just text.
            unquoted = separator == "\t" and any(map(_misquoted, _records(file, separator)))
            file.seek(0)
            yield from _under_header(_records(file, separator, unquoted), path, required)
            return
    raise NoHeader(path, required)


def _records(file: TextIO, separator: str, unquoted: bool = False) -> Iterator[Record]:
    reader = csv.reader(
        file, delimiter=separator, quotechar=None if unquoted else '"', strict=True, skipinitialspace=True
    )
    while True:
        line = reader.line_num + 1
        try:
            yield Record(line, next(reader))
        except StopIteration:
            return
        except csv.Error as error:
            lost = f", which takes in everything up to line {reader.line_num}" if reader.line_num > line else ""
            too_long = f"has a cell far past the limit of {MAX_TEXT_CHARACTERS:,} characters"
            yield Record(
                line, [], too_long if "limit" in str(error) and not lost else f"has a stray quotation mark{lost}"
            )


def _misquoted(record: Record) -> bool:
    return bool(record.fault) or any("\t" in value and "\n" in value for value in record.values)


def _excel_rows(path: Path, required: Sequence[str]) -> Iterator[Row]:
    with _sheets(path) as sheets:
        tables = [(sheet, columns) for sheet in sheets if (columns := _named_columns(sheet, required))]
        if not tables:
            raise NoHeader(path, required)
        for sheet, columns in tables:
            # Read only the named columns, since formatting can leave empty cells in all 16,384.
            rows = sheet.iter_rows(max_col=columns[-1] + 1, values_only=True)
            cells = ([unescape(_text(row[column])) for column in columns] for row in rows)
            for row in _under_header((Record(*pair) for pair in enumerate(cells, 1)), path, required):
                yield row._replace(sheet=sheet.title) if len(tables) > 1 else row


@contextmanager
def _sheets(path: Path) -> Iterator[list[Any]]:
    try:
        if unpacked_bytes(path, "*/sharedStrings.xml") > MAX_UNPACKED_BYTES:  # openpyxl loads these into memory.
            raise PostlensError(f"'{path.name}' unpacks to more than {MAX_UNPACKED_BYTES >> 20} MB; save it as CSV.")
        with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as workbook:
            for sheet in workbook.worksheets:
                sheet.reset_dimensions()  # Some programs record a wrong size, and rows past it would be lost.
            yield workbook.worksheets
    except (OSError, BadZipFile, KeyError, SyntaxError) as error:
        cause = getattr(error, "strerror", None) or "it is not an xlsx workbook"
        raise PostlensError(f"'{path}' cannot be read: {cause}.") from error


def _named_columns(sheet: Any, required: Sequence[str]) -> list[int]:
    """The indices of the columns that the sheet's header names, or an empty list if it has no header."""
    rows = islice(sheet.values, HEADER_SEARCH_ROWS)
    header = next((row for row in rows if _is_header(_names(filter(None, row)), required)), ())
    return [column for column, name in enumerate(header) if name]


def _json_rows(path: Path, required: Sequence[str]) -> Iterator[Row]:
    with open_text(path) as file:
        for line, text in enumerate(file, 1):
            if line == 1 and text.lstrip().startswith("["):
                raise PostlensError(f"'{path.name}' is a JSON array; write one object a line (JSON Lines).")
            if not text.strip() or FENCE.fullmatch(text):
                continue
            try:
                entry = json.loads(text)
                cells = dict(zip(_names(entry.keys()), map(_text, entry.values()), strict=True))
            except RecursionError:
                yield Row(line, {}, "is nested too deeply")
            except (ValueError, AttributeError):
                yield Row(line, {}, "is not a JSON object")
            else:
                yield Row(line, cells, "" if cells.keys() & set(required) else f"has no {' or '.join(required)} key")


def _under_header(records: Iterator[Record], path: Path, required: Sequence[str]) -> Iterator[Row]:
    header = next((names for record in records if _is_header(names := _names(record.values), required)), None)
    if header is None:
        raise NoHeader(path, required)
    if duplicates := [name for name in header if name and header.count(name) > 1]:
        raise PostlensError(f"'{path.name}' has two columns named '{duplicates[0]}'.")
    for line, values, fault in records:
        if any(value.strip() for value in values[len(header) :]):
            fault = "has more cells than the header; put quotation marks around a text that holds the separator"
        content = "".join(values)
        if fault or (content.strip() and not FENCE.fullmatch(content) and _names(values) != header):
            yield Row(line, dict(zip(header, chain(values, repeat("")), strict=False)), fault)


def _is_header(names: list[str], required: Sequence[str]) -> bool:
    return set(required) <= set(names)


def _names(values: Iterable[object]) -> list[str]:
    return [_text(value).strip().strip('"').strip().lower() for value in values]


def _text(value: object) -> str:
    return "" if value is None else str(value)
