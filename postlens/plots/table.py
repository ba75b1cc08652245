"""A table is described once, for the page, the terminal and each kind of file."""

from itertools import groupby
from typing import NamedTuple

GROUP = ": "  # "Fake news: Recall" is the column Recall, under a heading that it shares with its neighbours.


class Table(NamedTuple):
    title: str
    rows: list[list[str]]  # the first is the header
    note: str = ""
    keys: int = 0  # leading columns, whose repeats a reader is spared

    def without_constant_key(self) -> "Table":
        """For a narrow screen, where a first column that only names the data set would push the figures out of view."""
        if self.rows[0][0] != "Dataset" or len({row[0] for row in self.rows[1:]}) > 1:
            return self
        return self._replace(rows=[row[1:] for row in self.rows], keys=self.keys - 1)

    @property
    def groups(self) -> list[tuple[str, int]]:
        """Each heading over the columns, with how many it spans; empty if there is none."""
        headings = [name.rpartition(GROUP)[0] for name in self.rows[0]]
        return [(heading, len(list(run))) for heading, run in groupby(headings)] if any(headings) else []

    @property
    def columns(self) -> list[str]:
        return [name.rpartition(GROUP)[2] for name in self.rows[0]]

    @property
    def body(self) -> list[list[str]]:
        return [
            [
                "" if place < self.keys and row[: place + 1] == above[: place + 1] else cell
                for place, cell in enumerate(row)
            ]
            for above, row in zip([[], *self.rows[1:]], self.rows[1:], strict=False)
        ]
