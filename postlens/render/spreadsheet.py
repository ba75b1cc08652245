"""Write results as a spreadsheet: CSV, or xlsx, which keeps an id such as 007 as text."""

import codecs
import csv
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import regex
from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter

from postlens.checks import Status
from postlens.data.table import Entry
from postlens.detectors.prediction import headline_of, output_of
from postlens.errors import PostlensError
from postlens.files import replacing
from postlens.render.terminal import sources

OUTPUT = "uncalibrated_output"
REPEATED_COLUMNS = ("id", "text", "image")
MAX_OTHER_COLUMNS = 1000
FORMULA = regex.compile(r"(?!-[0-9]*\.?[0-9]+\Z)[=+@-]")  # how a formula starts, unless it is a negative number
COLUMN_WIDTHS = {
    "summary": 45,
    "findings": 90,
    "verdict": 24,
    "text": 45,
    "signs": 35,
    "reasons": 35,
    "notes": 35,
    "error": 35,
}

Result = dict[str, Any]
Rows = Iterable[list[Any]]


def other_columns(entries: Iterable[Entry]) -> list[str]:
    """The names of a table's columns that the results do not repeat anyway. In JSON Lines, each row may add some."""
    names = dict.fromkeys(name for entry in entries for name in entry.row.cells if name not in ("", *REPEATED_COLUMNS))
    if len(names) > MAX_OTHER_COLUMNS:
        raise PostlensError(f"The table has more than {MAX_OTHER_COLUMNS:,} columns; remove some.")
    return list(names)


def input_cells(entry: Entry, columns: Sequence[str]) -> Result:
    """What an input row adds to its result, even if it could not be read. `others` are its cells in `columns`."""
    others = [entry.row.cells.get(name, "") for name in columns]
    return {"id": entry.id, "text": entry.cell("text"), "image": entry.cell("image"), "others": others}


def write_for_programs(results: Iterable[Result], path: Path, signals: Iterable[str], columns: Sequence[str]) -> None:
    """Writes a machine-readable sheet, with the same keys and values as `--json`, and then the user's `columns`."""
    header = ["id", "checkpoint", "verdict", "p_fake", "reasons", "notes", "error", *signals]
    header += ["seen_before", "summary", "findings", "text", "image", "signs"]
    with replacing(path) as scratch, scratch.open("wb") as file:
        _write(map(_cells, results), header, columns, path.suffix.lower(), file)


def write_for_readers(results: Sequence[Result], columns: Sequence[str], suffix: str, file: BinaryIO) -> None:
    """Writes a sheet in the page's order and wording, for a recipient who has not seen the page."""
    worded = [_cells(result) | _in_words(result) for result in results]
    output = [OUTPUT] if any(row.get(OUTPUT) for row in worded) else []
    signals = dict.fromkeys(name for result in results for name in result.get("signals", {}))
    header = ["id", "summary", "findings", "text", "image", "verdict", "signs", "p_fake", *output, "reasons", "notes"]
    _write(worded, [*header, "checkpoint", *signals, "error"], columns, suffix, file)


def _in_words(result: Result) -> Result:
    if "error" in result:
        return {"summary": f"No answer. {result['error']}"}
    return {"verdict": headline_of(result), OUTPUT: output_of(result)}


def _cells(result: Result) -> Result:
    findings = result.get("findings", [])
    seen = [_text_with_sources(each) for each in findings if each["check"] == "seen_before" and result["seen_before"]]
    lines = [f"{Status(each['status']).words}, {each['title']}: {_text_with_sources(each)}" for each in findings]
    return result | result.get("signals", {}) | {"findings": lines, "seen_before": seen}


def _text_with_sources(finding: Mapping[str, Any]) -> str:
    return " ".join([finding["text"], *sources(finding)])


def _write(cells: Iterable[Result], ours: list[str], theirs: Sequence[str], suffix: str, file: BinaryIO) -> None:
    """Writes our columns, and then the user's. One of theirs that has the name of one of ours gets a prefix."""
    header = list(ours)
    for name in theirs:
        renamed = name
        while renamed in header or (renamed != name and renamed in theirs):
            renamed = f"input_{renamed}"
        header.append(renamed)
    WRITERS[suffix](header, ([*map(row.get, ours), *row.get("others", ())] for row in cells), file)


def _write_csv(header: list[str], rows: Rows, file: BinaryIO) -> None:
    # Without the byte-order mark, Excel decodes the file in the local code page.
    writer = csv.writer(codecs.getwriter("utf-8-sig")(file, "replace"))
    writer.writerow(map(as_cell, header))
    writer.writerows(map(as_cell, row) for row in rows)


def as_cell(value: Any) -> Any:
    """Joins a list into text, and puts an apostrophe before text that a spreadsheet would run as a formula."""
    if isinstance(value, list):
        value = " ".join(map(str, value))
    return f"'{value}" if isinstance(value, str) and FORMULA.match(value.strip()) else value


def _write_xlsx(header: list[str], rows: Rows, file: BinaryIO) -> None:
    def cell(value: Any, bold: bool = False) -> WriteOnlyCell:
        value = "\n".join(value) if isinstance(value, list) else value
        is_text = isinstance(value, str)
        styled = WriteOnlyCell(sheet, _legal_in_xml(value) if is_text else value)
        if is_text:
            styled.data_type, styled.number_format = "s", "@"  # plain text, never a formula or an error code
        styled.alignment, styled.font = Alignment(vertical="top", wrap_text=True), Font(bold=bold)
        return styled

    book = Workbook(write_only=True)
    sheet = book.create_sheet("Postlens")
    sheet.freeze_panes = "B2"
    for index, name in enumerate(header, 1):
        sheet.column_dimensions[get_column_letter(index)].width = COLUMN_WIDTHS.get(name, 20)
    sheet.append([cell(name, bold=True) for name in header])
    for row in rows:
        sheet.append([cell(value) for value in row])
    book.save(file)


def _legal_in_xml(text: str) -> str:
    return ILLEGAL_CHARACTERS_RE.sub(" ", text).encode(errors="replace").decode().translate({0xFFFE: "?", 0xFFFF: "?"})


WRITERS = {".xlsx": _write_xlsx, ".csv": _write_csv}
