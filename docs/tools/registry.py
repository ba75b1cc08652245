"""What every table of the docs needs: a name by which pages ask for it, and the stored measurements."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from postlens.evaluation.wording import markdown_table

MEASUREMENTS = Path(__file__).parent.parent / "measurements"
TABLES: dict[str, Callable[[], str]] = {}

Summary = dict[str, Any]


def table(make: Callable[[], str]) -> Callable[[], str]:
    TABLES[make.__name__] = make
    return make


def measured(name: str, part: str = "output") -> Any:
    return json.loads((MEASUREMENTS / f"{name}.json").read_bytes())[part]


def all_measured(kind: str) -> list[Any]:
    return [measured(path.stem) for path in sorted(MEASUREMENTS.glob(f"{kind}-*.json"))]


def by_source(sources: dict[str, Any], rows: dict[str, Callable[[Any], str]]) -> str:
    return markdown_table([["", *sources], *([title, *map(cell, sources.values())] for title, cell in rows.items())])


def sentence(words: str) -> str:
    return words[0].upper() + words[1:]
