"""What the benchmarks that run as scripts share."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from time import perf_counter
from typing import Any


def print_rows(rows: Iterable[dict[str, Any]], describe: Callable[..., str]) -> None:
    """A line as each row comes or, with --json, one list."""
    for line in [json.dumps(list(rows))] if "--json" in sys.argv else (describe(**row) for row in rows):
        print(line, flush=True)


def cost_of_command(arguments: Sequence[str], variables: Mapping[str, str] = {}) -> dict[str, float]:
    """The peak memory and the time of `postlens ARGUMENTS`, on Linux."""
    start, command = perf_counter(), [sys.executable, "-m", "postlens", *arguments]
    process = subprocess.Popen(command, env={**os.environ, **variables}, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"postlens {arguments[0]} failed.")
    return {"megabytes": usage.ru_maxrss / 1000, "seconds": perf_counter() - start}
