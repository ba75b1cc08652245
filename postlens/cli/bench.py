import json
from importlib import import_module
from importlib.util import find_spec
from typing import Annotated, Any

from typer import Option

from postlens.cli.options import CheckpointName, Json
from postlens.cli.output import echo


def bench(
    checkpoint: CheckpointName = None,
    only: Annotated[
        list[str] | None,
        Option(help="verdict, answer, large, explanation, table, edit, cold, start, memory or class. May be repeated."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Measure speed against its targets, as ratios within this one run. All of it takes five to ten minutes."""
    # Like the assets, the benchmarks lie inside the package in a wheel, and beside it in a clone.
    package = "postlens.benchmarks" if find_spec("postlens.benchmarks") else "benchmarks"
    rows = import_module(f"{package}.suite").bench(checkpoint, only or [])
    for line in [json.dumps(list(rows))] if as_json else map(describe, rows):
        echo(line)


def describe(row: dict[str, Any]) -> str:
    times = ", ".join(f"{key.replace('_', ' ')} {value:.3g}" for key, value in row.items() if key.endswith("seconds"))
    outcome = f"target {row['target']}, {'met' if row['met'] else 'missed'}"
    return f"{row['name']}: {row['value']:.3g}; {outcome}{f' ({times})' if times else ''}"
