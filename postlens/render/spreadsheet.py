"""Write results as a spreadsheet: CSV, or xlsx, which keeps an id such as 007 as text."""

import codecs
import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter

from postlens.data.table import Entry
from postlens.detectors.prediction import headline_of
from postlens.files import replacing
from postlens.render.terminal import sources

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


def with_input_cells(results: Iterable[Result], rows: Iterable[Entry]) -> Iterator[Result]:
    """Adds each input row's text and image name to its result, even if the row could not be read."""
    for result, row in zip(results, rows, strict=True):
        yield result | {"text": row.cell("text"), "image": row.cell("image")}


def write_for_programs(results: Iterable[Result], path: Path, signals: Iterable[str]) -> None:
    """Writes a machine-readable sheet, with the same keys and values as `--json`."""
    header = ["id", "checkpoint", "verdict", "p_fake", "reasons", "notes", "error", *signals]
    header += ["seen_before", "summary", "findings", "text", "image", "signs"]
    with replacing(path) as scratch, scratch.open("wb") as file:
        WRITERS[path.suffix.lower()](header, _rows(map(_cells, results), header), file)


def write_for_readers(results: Sequence[Result], suffix: str, file: BinaryIO) -> None:
    """Writes a sheet in the page's order and wording, for a recipient who has not seen the page."""
    signals = dict.fromkeys(name for result in results for name in result.get("signals", {}))
    header = ["id", "summary", "findings", "text", "image", "verdict", "signs", "p_fake", "reasons", "notes"]
    header += ["checkpoint", *signals, "error"]
    worded = (
        _cells(row) | ({"summary": f"No answer. {row['error']}"} if "error" in row else {"verdict": headline_of(row)})
        for row in results
    )
    WRITERS[suffix](header, _rows(worded, header), file)


def _cells(result: Result) -> Result:
    findings = result.get("findings", [])
    seen = [_text_with_sources(each) for each in findings if each["check"] == "seen_before" and result["seen_before"]]
    lines = [f"{each['status'].words}, {each['title']}: {_text_with_sources(each)}" for each in findings]
    return result | result.get("signals", {}) | {"findings": lines, "seen_before": seen}


def _text_with_sources(finding: Mapping[str, Any]) -> str:
    return " ".join([finding["text"], *sources(finding)])


def _rows(cells: Iterable[Result], header: list[str]) -> Rows:
    return ([row.get(column) for column in header] for row in cells)


def _write_csv(header: list[str], rows: Rows, file: BinaryIO) -> None:
    # Without the byte-order mark, Excel decodes the file in the local code page.
    writer = csv.writer(codecs.getwriter("utf-8-sig")(file, "replace"))
    writer.writerow(header)
    writer.writerows(map(as_cell, row) for row in rows)


def as_cell(value: Any) -> Any:
    """Joins a list into text, and puts an apostrophe before text that a spreadsheet would run as a formula."""
    if isinstance(value, list):
        value = " ".join(map(str, value))
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value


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
