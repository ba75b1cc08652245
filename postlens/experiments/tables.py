"""The tables that the terminal, the docs and the Evaluate tab make of the results."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import pandas as pd

from postlens.evaluation.wording import markdown_table, short
from postlens.experiments.reported import reported
from postlens.experiments.results import Entry, Results, table_of

FIGURES = {
    "accuracy": "Accuracy",
    "auc": "AUC",
    "macro_f1": "Macro-F1",
    "accuracy_per_photo": "Per photo",
    "raw_ece": "ECE, raw",
    "ece": "ECE, calibrated",
}
FIGURES_PER_SOURCE = {
    "validation_auc": "Validation AUC",
    "real_called_fake": "Real posts over .5",
    "swapped_called_real": "Swaps called real",
    "moved_by_halving": "Moved by halving",
    "accuracy": "Test accuracy",
    "auc": "Test AUC",
}
OUTDATED = " (outdated: other code or settings made these)"


class Table(NamedTuple):
    title: str
    rows: list[list[str]]  # the first is the header


def all_tables(results: Results) -> list[Table]:
    return [*single_set_tables(results), *joint_tables(results)]


def single_set_tables(results: Results) -> Iterator[Table]:
    """Each table of runs, and then that of the claims judged on it."""
    for title, runs in _by_title(run for run in results["runs"] if "per_source" not in run).items():
        data = runs[0]["data"]
        rows = [
            [str(row), str(len(seeds)), *(_spread(seeds[figure]) for figure in FIGURES), reported(data, str(row))]
            for row, seeds in pd.DataFrame(runs).groupby("row", sort=False)
        ]
        yield Table(title, [["Row", "Seeds", *FIGURES.values(), "Reported"], *rows])
        if claims := _by_title(results["claims"]).get(title):
            rows = [[claim["claim"], claim["finding"], claim["evidence"], str(claim["seeds"])] for claim in claims]
            yield Table(f"The claims on {title}", [["Claim", "Finding", "Evidence", "Seeds"], *rows])


def joint_tables(results: Results) -> Iterator[Table]:
    """The rows that train on the sets together. A cell has one figure for each set."""
    for title, runs in _by_title(run for run in results["runs"] if "per_source" in run).items():
        rows = [[run["row"], *(_per_source(run, figure) for figure in FIGURES_PER_SOURCE)] for run in runs]
        yield Table(f"Trained together on {title}", [["Row", *FIGURES_PER_SOURCE.values()], *rows])


def tables_markdown(tables: Iterable[Table]) -> str:
    return "\n\n".join(f"### {table.title}\n\n{markdown_table(table.rows)}" for table in tables)


def _by_title(entries: Iterable[Entry]) -> dict[str, Sequence[Entry]]:
    grouped: dict[str, Sequence[Entry]] = {}
    for entry in entries:
        data, recipe, outdated = table_of(entry)
        title = f"{data}, {recipe} recipe{OUTDATED if outdated else ''}"
        grouped[title] = [*grouped.get(title, []), entry]
    return grouped


def _per_source(run: Entry, figure: str) -> str:
    return " / ".join(short(figures.get(figure)) for figures in run["per_source"].values())


def _spread(values: pd.Series) -> str:
    if values.isna().any():
        return short(None)
    return f"{short(values.mean())} ± {short(values.std())}" if len(values) > 1 else short(values.mean())
