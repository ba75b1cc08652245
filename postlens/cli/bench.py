import json
from typing import Annotated, Any

from typer import Option, echo

from postlens.cli.options import Checkpoint, Json


def bench(
    checkpoint: Checkpoint = None,
    only: Annotated[
        list[str] | None, Option(help="verdict, explanation, table, edit, start, memory or class. May be repeated.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Measure speed against its targets, as ratios within this one run. All of it takes about eight minutes."""
    from postlens.workflows import bench as benchmarks

    rows = benchmarks.bench(checkpoint, only or [])
    for line in [json.dumps(list(rows))] if as_json else map(describe, rows):
        echo(line)


def describe(row: dict[str, Any]) -> str:
    times = ", ".join(f"{key.replace('_', ' ')} {value:.3g}" for key, value in row.items() if key.endswith("seconds"))
    outcome = f"target {row['target']}, {'met' if row['met'] else 'missed'}"
    return f"{row['name']}: {row['value']:.3g}; {outcome}{f' ({times})' if times else ''}"
