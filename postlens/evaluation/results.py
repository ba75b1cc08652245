"""The results file of `postlens reproduce`, and the tables that the docs and the Evaluate tab make of it."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from postlens.evaluation.reported import reported
from postlens.evaluation.wording import markdown_table, short
from postlens.files import assets, replacing

RESULTS = "results.json"
BASELINES = ("larger-class", "tf-idf", "text-only", "image-only", "concatenation", "clip-style")
FIGURES = {
    "accuracy": "Accuracy",
    "auc": "AUC",
    "macro_f1": "Macro-F1",
    "accuracy_per_photo": "Per photo",
    "raw_ece": "ECE, raw",
    "ece": "ECE, calibrated",
}
ABLATION_FIGURES = {
    "validation_auc": "Validation AUC",
    "real_called_fake": "Real posts over .5",
    "swapped_called_real": "Swaps called real",
    "moved_by_halving": "Moved by halving",
    "accuracy": "Test accuracy",
    "auc": "Test AUC",
}


class Table(NamedTuple):
    title: str
    rows: list[list[str]]  # the first is the header


def read_results(folder: Path | None = None) -> dict[str, Any]:
    """The shipped results, unless a folder is given."""
    path = (folder or assets() / "results") / RESULTS
    return json.loads(path.read_bytes()) if path.exists() else {"runs": [], "claims": []}


def write_results(folder: Path, results: dict[str, Any]) -> None:
    with replacing(folder / RESULTS) as scratch:
        scratch.write_text(json.dumps(results, indent=1) + "\n", encoding="utf-8")


def best_baseline(results: dict[str, Any], data: str) -> dict[str, Any] | None:
    """By test accuracy, which makes it the hardest to beat."""
    runs = [run for run in results["runs"] if run["data"] == data and run["row"] in (*BASELINES, "eann-style")]
    return max(runs, key=lambda run: run["accuracy"], default=None)


def result_tables(results: dict[str, Any]) -> Iterator[Table]:
    if not results["runs"]:
        return
    for (data, recipe), runs in pd.DataFrame(results["runs"]).groupby(["data", "recipe"], sort=False):
        rows = [
            [str(row), str(len(seeds)), *(_spread(seeds[figure]) for figure in FIGURES), reported(str(data), str(row))]
            for row, seeds in runs.groupby("row", sort=False)
        ]
        yield Table(f"{data}, {recipe} recipe", [["Row", "Seeds", *FIGURES.values(), "Reported"], *rows])
        claims = [
            [claim["claim"], claim["finding"], claim["evidence"], str(claim["seeds"])]
            for claim in results["claims"]
            if (claim["data"], claim["recipe"]) == (data, recipe)
        ]
        if claims:
            yield Table(f"The claims on {data}, {recipe} recipe", [["Claim", "Finding", "Evidence", "Seeds"], *claims])


def ablation_tables(results: dict[str, Any]) -> Iterator[Table]:
    """BSEAN+ and what it loses without each idea. A cell has one figure for each data set."""
    runs = results.get("ablations", [])
    for title in dict.fromkeys(run["title"] for run in runs):
        rows = [
            [
                run["row"],
                *(" / ".join(short(each[key]) for each in run["figures"].values()) for key in ABLATION_FIGURES),
            ]
            for run in runs
            if run["title"] == title
        ]
        yield Table(title, [["Row", *ABLATION_FIGURES.values()], *rows])


def _spread(values: pd.Series) -> str:
    if values.isna().any():
        return short(None)
    return f"{short(values.mean())} ± {short(values.std())}" if len(values) > 1 else short(values.mean())


def tables_markdown(tables: Iterable[Table]) -> str:
    return "\n\n".join(f"### {table.title}\n\n{markdown_table(table.rows)}" for table in tables)
