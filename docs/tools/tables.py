"""Write every table of figures into the docs, from the shipped checkpoints, their results and docs/measurements.

From the root of a clone: .venv/bin/python -m docs.tools.tables
A page asks for a table with `<!-- NAME -->` and `<!-- end -->`, where NAME is a function marked `@table`.
"""

import re
from pathlib import Path

from docs.tools import check_tables, cost_tables, detector_tables, explanation_tables  # noqa: F401
from docs.tools.diagrams import rewrite_diagrams
from docs.tools.registry import TABLES

DOCS = Path(__file__).parent.parent
BLOCK = re.compile(r"^<!-- (\w+) -->\n.*?^<!-- end -->$", re.DOTALL | re.MULTILINE)


def pages() -> list[Path]:
    return [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]


def with_current_tables(page: str) -> str:
    return BLOCK.sub(lambda block: f"<!-- {block[1]} -->\n\n{TABLES[block[1]]()}\n\n<!-- end -->", page)


def rewrite_pages() -> None:
    for path in pages():
        path.write_text(with_current_tables(path.read_text(encoding="utf-8")), encoding="utf-8")


if __name__ == "__main__":
    rewrite_pages()
    rewrite_diagrams()
