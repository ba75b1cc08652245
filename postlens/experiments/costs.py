"""The effect of an ablation, as one sentence per data set."""

from collections.abc import Iterator

import numpy as np

from postlens.experiments.claims import COMPARISONS
from postlens.experiments.results import Entry, Results
from postlens.experiments.rows import ROWS

FINDINGS = {
    "held": "a real gain",
    "failed": "a real loss",
    "within noise": "too small to tell from luck",
    "not tested": "too uncertain to judge",
}
NOISE_GAP = 0.05  # A smaller difference in accuracy may be chance.


def costs(row: str, results: Results) -> Iterator[tuple[str, str]]:
    """Yield (data set, sentence): the tested claim about the ablation `row` if any, or else both accuracies."""
    current = [run for run in results["runs"] if not run["outdated"]]
    full_row = ROWS[row].architecture if row in ROWS else row.partition("-without-")[0]
    claim = next((name for name, comparison in COMPARISONS.items() if comparison.other == row), None)
    for data, recipe in dict.fromkeys((run["data"], run["recipe"]) for run in current if run["row"] == row):
        in_table = [run for run in current if (run["data"], run["recipe"]) == (data, recipe)]
        full, ablated = ([run for run in in_table if run["row"] == name] for name in (full_row, row))
        judged = (
            each for each in results["claims"] if (each["data"], each["recipe"], each["claim"]) == (data, recipe, claim)
        )
        name = "" if recipe == "laptop" else f", {recipe} recipe"
        if found := next((each for each in judged if not each["outdated"]), None):
            yield data + name, f"{found['evidence']}: {FINDINGS[found['finding']]}."
        elif full and "per_source" in full[0]:
            pairs = (
                (source, [part], [ablated[0]["per_source"][source]]) for source, part in full[0]["per_source"].items()
            )
            yield from ((source + name, _accuracies(*runs)) for source, *runs in pairs if "accuracy" in runs[0][0])
        elif full:
            yield data + name, _accuracies(full, ablated)


def _accuracies(full: list[Entry], ablated: list[Entry]) -> str:
    """Compare uncalibrated accuracies, or calibrated ones if a run was stored without them, as BSEAN+'s were."""
    metric = "raw_accuracy" if all("raw_accuracy" in run for run in full + ablated) else "accuracy"
    seeds = [run[metric] for run in full]
    with_it, without = np.mean(seeds), np.mean([run[metric] for run in ablated])
    doubt = " That gap can be luck." if abs(with_it - without) < max(NOISE_GAP, np.ptp(seeds)) else ""
    return f"Right on {with_it:.1%} of test posts with it, and {without:.1%} without.{doubt}"
