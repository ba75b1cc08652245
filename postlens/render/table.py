"""A table, described once for the page and the terminal, and written as Markdown, CSV or LaTeX.

Cells may hold user input, so every writer escapes them.
"""

import csv
import io
import re
from collections.abc import Callable, Iterable
from itertools import groupby
from typing import NamedTuple

from postlens.evaluation.wording import markdown_table
from postlens.render.spreadsheet import as_cell

GROUP_SEPARATOR = ": "  # "Fake news: Recall" is the column "Recall" under the group heading "Fake news".
NUMBER = re.compile(r"[+-]?\d*\.?\d+")
SIGNED_FIGURE = re.compile(r"[+-]\d*\.\d+ ")  # the start of a cell such as "-.013 ± .008"
LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "±": r"$\pm$", "†": r"\dag{}", "“": "``", "”": "''"}
)
MAX_UNWRAPPED_LENGTH = 45  # characters in a cell
MAX_ROWS_PER_PAGE = 50


class Table(NamedTuple):
    title: str
    rows: list[list[str]]  # the first is the header
    note: str = ""
    keys: int = 0  # number of leading key columns, in which `body` blanks a repeat of the row above

    def without_constant_key(self) -> "Table":
        """Drops the Dataset column if it has a single value, so that the metrics stay in view on a narrow screen."""
        if self.rows[0][0] != "Dataset" or len({row[0] for row in self.rows[1:]}) > 1:
            return self
        return self._replace(rows=[row[1:] for row in self.rows], keys=self.keys - 1)

    @property
    def groups(self) -> list[tuple[str, int]]:
        """Each group heading, with the number of columns that it spans. Empty if no column is in a group."""
        headings = [name.rpartition(GROUP_SEPARATOR)[0] for name in self.rows[0]]
        return [(heading, len(list(run))) for heading, run in groupby(headings)] if any(headings) else []

    @property
    def columns(self) -> list[str]:
        return [name.rpartition(GROUP_SEPARATOR)[2] for name in self.rows[0]]

    @property
    def body(self) -> list[list[str]]:
        return [
            [
                "" if index < self.keys and row[: index + 1] == above[: index + 1] else cell
                for index, cell in enumerate(row)
            ]
            for above, row in zip([[], *self.rows[1:]], self.rows[1:], strict=False)
        ]


def as_markdown(table: Table) -> str:
    cells = [[_in_markdown(cell) for cell in row] for row in (table.rows[0], *table.body)]
    return f"### {_in_markdown(table.title)}\n\n{markdown_table(cells)}\n\n{_in_markdown(table.note)}".rstrip()


def tables_markdown(tables: Iterable[Table]) -> str:
    """Omits the tables' notes, since tables of one kind would all repeat the same note."""
    return "\n\n".join(as_markdown(table._replace(note="")) for table in tables)


def as_csv(table: Table) -> str:
    """Starts with a byte-order mark, without which Excel decodes the file in the local code page."""
    file = io.StringIO()
    csv.writer(file).writerows(map(_in_csv, row) for row in table.rows)
    return f"\ufeff{file.getvalue()}"


def as_latex(table: Table) -> str:
    """A LaTeX `table` scaled to fit the page, or a multi-page `longtable` if it is long and narrow."""
    columns = "".join(_latex_column(cells) for cells in zip(*table.rows[1:] or table.rows, strict=True))
    caption = rf"\caption{{{_in_latex(f'{table.title}. {table.note}')}}}"
    head = [r"\toprule", *_latex_groups(table), _latex_row(table.columns), r"\midrule"]
    body = [
        (r"\midrule " if index and table.keys and row[0] else "") + _latex_row(row)
        for index, row in enumerate(table.body)
    ]
    if len(body) > MAX_ROWS_PER_PAGE and len(table.columns) <= 6:
        start = [rf"\begin{{longtable}}{{{columns}}}", rf"{caption} \\", *head, r"\endfirsthead", *head, r"\endhead"]
        end = [r"\end{longtable}"]
    else:
        box = r"\begin{adjustbox}{max width=\linewidth, max totalheight=0.8\textheight}"
        start = [r"\begin{table}[htbp]", r"\centering", caption, box, rf"\begin{{tabular}}{{{columns}}}", *head]
        end = [r"\end{tabular}", r"\end{adjustbox}", r"\end{table}"]
    return "\n".join(
        [r"% Needs \usepackage{adjustbox, array, booktabs, longtable}", *start, *body, r"\bottomrule", *end]
    )


WRITERS: dict[str, Callable[[Table], str]] = {
    "md": lambda table: as_markdown(table) + "\n",
    "csv": as_csv,
    "tex": lambda table: as_latex(table) + "\n",
}


def _in_csv(text: str) -> str:
    """A spreadsheet reads a leading + or - as a formula. A figure needs no apostrophe once it starts with neither."""
    if SIGNED_FIGURE.match(text):
        return text.removeprefix("+").replace("-", "\N{MINUS SIGN}")
    return text if NUMBER.fullmatch(text) else as_cell(text)


def _in_markdown(text: str) -> str:
    return re.sub(r"[\\|<\[*`$]|(?<![^\W_])_", r"\\\g<0>", " ".join(text.split()))


def _in_latex(text: str) -> str:
    return re.sub(r"(?<!\S)-(?=\.?\d)", "$-$", " ".join(text.split()).translate(LATEX_ESCAPES))


def _latex_row(cells: Iterable[str]) -> str:
    return " & ".join(map(_in_latex, cells)) + r" \\"


def _latex_column(cells: tuple[str, ...]) -> str:
    if max(map(len, cells)) > MAX_UNWRAPPED_LENGTH:
        return r">{\raggedright\arraybackslash}p{7cm}"
    return "r" if all(NUMBER.fullmatch(cell) for cell in cells if cell) else "l"


def _latex_groups(table: Table) -> list[str]:
    headings, rules, first = [], "", 1
    for heading, span in table.groups:
        headings.append(rf"\multicolumn{{{span}}}{{c}}{{{_in_latex(heading)}}}")
        rules += rf"\cmidrule(lr){{{first}-{first + span - 1}}}" if heading else ""
        first += span
    return [" & ".join(headings) + r" \\", rules] if headings else []
