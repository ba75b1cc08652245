"""What an archive of 100,000 fact checks costs: to build, in memory, and for each lookup.

From the root of a clone: .venv/bin/python -m benchmarks.fact_check_scale DATA [--json]
Each claim joins halves of two of DATA's, with a title, and the posts are CheckThat!'s development tweets.
"""

import csv
import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from .fact_checks import TWEETS, claims_by_file, queries
from .reporting import cost_of_command, print_rows

CLAIMS = 100_000
# In a process of its own, and after the imports that a detector needs anyway.
LOOKING_UP = """
import json, sys, time, pathlib, psutil, numpy, transformers.models.siglip.modeling_siglip
from postlens.checks.fact_checks import archive, matching
before = psutil.Process().memory_info().rss
archives, times = [archive.Archive.open(pathlib.Path(sys.argv[1]))], []
matching.warm_up(archives)
for text in json.load(sys.stdin):
    start = time.perf_counter()
    matching.matches([text], archives)
    times.append(time.perf_counter() - start)
print(json.dumps({
    "median_seconds": numpy.median(times),
    "slowest_seconds": max(times),
    "megabytes": (psutil.Process().memory_info().rss - before) / 1e6,
}))
"""


def measured(data: Path, folder: Path) -> dict[str, Any]:
    by_file = claims_by_file(data)
    checks = [check for some in by_file.values() for check in some]
    with (table := folder / "claims.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["claim", "title", "url"])
        for number, places in enumerate(np.random.default_rng(0).integers(len(checks), size=(CLAIMS, 2))):
            first, second = (checks[place].claim.split() for place in places)
            claim = " ".join(first[: len(first) // 2] + second[len(second) // 2 :])
            writer.writerow([claim, checks[places[0]].title, f"https://example.org/{number}"])
    build = cost_of_command(["factchecks", "build", str(table), "--out", str(folder / "archive")])
    tweets = json.dumps([query.text for query in dict(queries(data, by_file, tuning=False))[TWEETS]])
    looked_up = subprocess.check_output([sys.executable, "-c", LOOKING_UP, folder / "archive"], input=tweets.encode())
    size = sum(path.stat().st_size for path in (folder / "archive").iterdir()) / 1e6
    return {"claims": CLAIMS, "build_seconds": build["seconds"], "disk_megabytes": size, **json.loads(looked_up)}


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        row = measured(Path(sys.argv[1]), Path(scratch))
    print_rows([row], lambda **row: ", ".join(f"{name} {value:g}" for name, value in row.items()))
