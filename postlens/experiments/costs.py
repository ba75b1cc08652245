"""What a model lost without one of its parts, in a sentence for each data set."""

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
LUCK = 0.05


def costs(row: str, results: Results) -> Iterator[tuple[str, str]]:
    """By data set: the claim about that ablation if there is one, and else the two accuracies."""
    current = [run for run in results["runs"] if not run["outdated"]]
    whole_row = ROWS[row].architecture if row in ROWS else row.partition("-without-")[0]
    claim = next((name for name, each in COMPARISONS.items() if each.other == row), None)
    for data, recipe in dict.fromkeys((run["data"], run["recipe"]) for run in current if run["row"] == row):
        here = [run for run in current if (run["data"], run["recipe"]) == (data, recipe)]
        whole, ablated = ([run for run in here if run["row"] == name] for name in (whole_row, row))
        judged = (
            each for each in results["claims"] if (each["data"], each["recipe"], each["claim"]) == (data, recipe, claim)
        )
        name = "" if recipe == "laptop" else f", {recipe} recipe"
        if found := next((each for each in judged if not each["outdated"]), None):
            yield data + name, f"{found['evidence']}: {FINDINGS[found['finding']]}."
        elif whole and "per_source" in whole[0]:
            pairs = (
                (source, [each], [ablated[0]["per_source"][source]]) for source, each in whole[0]["per_source"].items()
            )
            yield from ((source + name, _accuracies(*runs)) for source, *runs in pairs if "accuracy" in runs[0][0])
        elif whole:
            yield data + name, _accuracies(whole, ablated)


def _accuracies(whole: list[Entry], ablated: list[Entry]) -> str:
    """Uncalibrated, unless a run was stored without that figure, as BSEAN+'s were."""
    figure = "raw_accuracy" if all("raw_accuracy" in run for run in whole + ablated) else "accuracy"
    seeds = [run[figure] for run in whole]
    with_it, without = np.mean(seeds), np.mean([run[figure] for run in ablated])
    doubt = " That gap can be luck." if abs(with_it - without) < max(LUCK, np.ptp(seeds)) else ""
    return f"Right on {with_it:.1%} of test posts with it, and {without:.1%} without.{doubt}"
