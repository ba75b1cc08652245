"""What an archive of 100,000 fact checks costs: to build, in memory, and for each lookup.

From the root of a clone: .venv/bin/python -m benchmarks.fact_check_scale DATA [--json]
Building is timed on 4,000 of DATA's claims. Each claim of the large archive joins halves of two of those, and gets the
mean of their embeddings. The posts are CheckThat!'s development tweets.
"""

import csv
import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np

from postlens.checks.fact_checks import models
from postlens.checks.fact_checks.archive import Archive, FactCheck, searched_text

from .fact_checks import TWEETS, claims_by_file, queries
from .reporting import cost_of_command, print_rows

CLAIMS, REAL_CLAIMS = 100_000, 4000
# In a process of its own, and after the imports that a detector needs anyway.
LOOKING_UP = """
import json, sys, time, pathlib, psutil, numpy, transformers.models.siglip.modeling_siglip
from postlens.checks.fact_checks import archive, matching
before = psutil.Process().memory_info()
archives, times = [archive.Archive.open(pathlib.Path(sys.argv[1]))], []
matching.warm_up(archives)
for text in json.load(sys.stdin):
    start = time.perf_counter()
    matching.matches([text], archives)
    times.append(time.perf_counter() - start)
after = psutil.Process().memory_info()
print(json.dumps({
    "median_seconds": numpy.median(times),
    "slowest_seconds": max(times),
    "megabytes": (after.rss - before.rss) / 1e6,
    "mapped_megabytes": (after.shared - before.shared) / 1e6,
}))
"""


def build_rate(checks: Sequence[FactCheck], folder: Path) -> float:
    """Claims per second, on the command line. The small archive is left in `folder`."""
    with (table := folder.with_suffix(".csv")).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([FactCheck._fields, *checks])
    return len(checks) / cost_of_command(["factchecks", "build", str(table), "--out", str(folder)])["seconds"]


def build_from_halves(small: Archive, folder: Path) -> None:
    sources, vectors = [small.get(row_id) or FactCheck("") for row_id in range(len(small))], small.vectors()
    checks, blends = [], {}
    for number, pair in enumerate(np.random.default_rng(0).integers(len(sources), size=(CLAIMS, 2))):
        first, second = (sources[row_id].claim.split() for row_id in pair)
        claim = " ".join(first[: len(first) // 2] + second[len(second) // 2 :])
        checks.append(FactCheck(claim, url=f"https://example.org/{number}", title=sources[pair[0]].title))
        total = vectors[pair].sum(axis=0, dtype=np.float32)
        blends[searched_text(checks[-1])] = total / np.linalg.norm(total)
    with patch.object(models, "embed", lambda texts: np.stack([blends[text] for text in texts])):
        Archive.create(folder).add(checks)


def measured(data: Path, folder: Path) -> dict[str, Any]:
    by_file = claims_by_file(data)
    checks = [check for some in by_file.values() for check in some]
    rate = build_rate(checks[:: len(checks) // REAL_CLAIMS][:REAL_CLAIMS], folder / "small")
    build_from_halves(Archive.open(folder / "small"), folder / "archive")
    tweets = json.dumps([query.text for query in dict(queries(data, by_file, tuning=False))[TWEETS]])
    looked_up = subprocess.check_output([sys.executable, "-c", LOOKING_UP, folder / "archive"], input=tweets.encode())
    size = sum(path.stat().st_size for path in (folder / "archive").iterdir()) / 1e6
    return {"claims": CLAIMS, "claims_per_second": rate, "disk_megabytes": size, **json.loads(looked_up)}


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        row = measured(Path(sys.argv[1]), Path(scratch))
    print_rows([row], lambda **row: ", ".join(f"{name} {value:g}" for name, value in row.items()))
