"""`results.json`: the runs of `postlens reproduce`, and its findings on the papers' claims."""

import json
from pathlib import Path
from typing import Any

from postlens.detectors.checkpoint import read_predictions
from postlens.errors import PostlensError
from postlens.experiments.run_figures import figures_on_test
from postlens.files import assets, replacing
from postlens.versions import code_version

RESULTS = "results.json"
FORMAT_VERSION = 4
PARTS = ("runs", "folds", "claims")

Entry = dict[str, Any]
Results = dict[str, list[Entry]]
"""`runs` on a test split, runs on the `folds` of a cross-validation, and `claims`."""


def shipped_results() -> Path:
    return assets() / "results"


def read_results(folder: Path | None = None) -> Results:
    """The shipped results, unless a folder is given. Whatever other code made is marked `outdated`."""
    path = (folder or shipped_results()) / RESULTS
    if not path.exists():
        return {part: [] for part in PARTS}
    try:
        stored = json.loads(path.read_bytes())
        if (version := stored.get("format_version", 1)) > FORMAT_VERSION:
            raise PostlensError(f"'{path}' was saved by a newer Postlens; upgrade to open it.")
        stored = _from_format_1(stored) if version == 1 else stored
        stored = stored | {"folds": []} if version <= 2 else stored
        stored = _from_format_3(stored, path.parent) if version <= 3 else stored
        return {part: [_checked(entry) for entry in stored[part]] for part in PARTS}
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise PostlensError(f"'{path}' is damaged, or was not written by `postlens reproduce`.") from error


def write_results(folder: Path, results: Results) -> None:
    with replacing(folder / RESULTS) as scratch:
        content = json.dumps({"format_version": FORMAT_VERSION, **results}, indent=1)
        scratch.write_text(content + "\n", encoding="utf-8")


def table_of(entry: Entry) -> tuple[str, str, bool]:
    """Runs are averaged and compared only within one table."""
    return entry["data"], entry["recipe"], entry["outdated"]


def title_of(data: str, recipe: str, outdated: bool) -> str:
    return f"{data}, {recipe} recipe{' (outdated: other code or settings made these)' if outdated else ''}"


def runs_of(results: Results, data: str, row: str) -> list[Entry]:
    """The current seeds of a row, under the laptop recipe."""
    return [run for run in results["runs"] if table_of(run) == (data, "laptop", False) and run["row"] == row]


def best_baseline(results: Results, data: str) -> Entry | None:
    """By uncalibrated test accuracy, which makes it the hardest to beat."""
    runs = [run for run in results["runs"] if run["data"] == data and run["baseline"] and not run["outdated"]]
    return max(runs, key=lambda run: run["raw_accuracy"], default=None)


def _checked(entry: Entry) -> Entry:
    return entry | {"outdated": entry.get("outdated") or entry.get("code") != code_version()}


def _from_format_3(stored: dict[str, Any], folder: Path) -> dict[str, Any]:
    """It kept no uncalibrated accuracy, which a run's predictions still give, and judged accuracy after calibration."""

    def with_uncalibrated_figures(run: Entry) -> Entry:
        if "per_source" in run or not (file := folder / run.get("predictions", "")).is_file():
            return run
        return figures_on_test(read_predictions(file)) | run

    runs = {part: [with_uncalibrated_figures(run) for run in stored[part]] for part in ("runs", "folds")}
    return runs | {
        "claims": [claim | {"calibrated": ", accuracy is" in claim["evidence"]} for claim in stored["claims"]]
    }


def _from_format_1(stored: dict[str, Any]) -> Results:
    """It kept BSEAN+'s runs in a list of their own, and their settings at the end of a title."""
    baselines = ("larger-class", "tf-idf", "text-only", "image-only", "concatenation", "clip-style", "eann-style")
    runs = [run | {"baseline": run["row"] in baselines} for run in stored["runs"]]
    for run in stored.get("ablations", []):
        data = " / ".join(run["figures"])
        recipe = "laptop" + run["title"].removeprefix(f"BSEAN+ on {data}")
        named = {"data": data, "recipe": recipe, "row": run["row"], "seed": 0, "run": run["run"], "baseline": False}
        runs.append(named | {"per_source": run["figures"]})
    return {"runs": runs, "claims": stored["claims"]}
