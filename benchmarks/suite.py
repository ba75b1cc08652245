"""Speed and memory targets, each beside its baseline in the same run."""

from collections.abc import Iterator, Sequence
from typing import Any

from postlens.errors import PostlensError

from . import models, serving

BENCHMARKS = {
    "verdict": models.verdicts,
    "answer": models.answers,
    "lookup": models.lookup,
    "large": models.large_photo,
    "explanation": models.explanation,
    "table": models.table,
    "edit": models.edited_text,
    "cold": serving.cold_answer,
    "start": serving.start_up,
    "memory": serving.memory,
    "class": serving.class_of_thirty,
}


def bench(checkpoint: str | None = None, only: Sequence[str] = ()) -> Iterator[dict[str, Any]]:
    if unknown := set(only) - BENCHMARKS.keys():
        raise PostlensError(f"There is no benchmark named '{min(unknown)}'; choose from {', '.join(BENCHMARKS)}.")
    for name in only or BENCHMARKS:
        yield from BENCHMARKS[name](checkpoint)
