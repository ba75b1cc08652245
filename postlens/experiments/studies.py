"""The stored predictions that can be compared: those of one data set under one recipe."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import pandas as pd

from postlens.detectors.checkpoint import read_predictions
from postlens.errors import PostlensError
from postlens.evaluation.comparison import Runs, same_posts
from postlens.evaluation.metrics import uncalibrated
from postlens.evaluation.wording import counted
from postlens.experiments.results import RESULTS, Entry, Results, read_results, table_of, title_of


@dataclass(frozen=True, eq=False)
class Study:
    folder: Path
    results: Results  # its own part of them
    data: str
    recipe: str
    outdated: bool

    @cached_property
    def runs(self) -> dict[str, list[pd.DataFrame]]:
        """By row, the test predictions of each seed. `p_fake` is uncalibrated, as in the papers."""
        return self._read(self.results["runs"])

    @cached_property
    def folds(self) -> list[dict[str, list[pd.DataFrame]]]:
        """For each number of folds, the most first: by row, the predictions of each fold, if all are done."""
        found = []
        for count in sorted({entry["folds"] for entry in self.results["folds"]}, reverse=True):
            rows = self._read(entry for entry in self.results["folds"] if entry["folds"] == count)
            found.append({row: runs for row, runs in rows.items() if len(runs) == count})
        return found

    @property
    def title(self) -> str:
        return title_of(self.data, self.recipe, self.outdated)

    @property
    def about(self) -> str:
        """The data set and the split, for a caption."""
        posts = self._usual_posts
        counts = f"{counted(len(posts), 'post')} on {counted(posts.photo_group.nunique(), 'photo')}"
        return f"{self.title}: test split, {counts}."

    @property
    def current(self) -> "Study":
        """With nothing in it, if it is outdated."""
        return replace(self, results={part: [] for part in self.results}) if self.outdated else self

    @property
    def own_rows(self) -> list[str]:
        """Those from a user's recipe files that were tested on the same posts as the rest, and with no leak."""
        own = dict.fromkeys(run["row"] for run in self.results["runs"] if run.get("own"))
        return [row for row in own if "-leaky-" not in row and same_posts(self.runs[row][0], self._usual_posts)]

    @property
    def extended(self) -> dict[str, str]:
        """For each of a user's rows that extends another's recipe, that other row."""
        return {run["row"]: run["extends"] for run in self.results["runs"] if "extends" in run}

    def figures(self, row: str) -> pd.DataFrame:
        """What `results.json` keeps of each of its seeds. Runs from before format 4 lack some of it."""
        missing = {"validation_accuracy": None, "epoch": None}
        return pd.DataFrame([missing | run for run in self.results["runs"] if run["row"] == row])

    def compared(self, rows: Mapping[str, str]) -> dict[str, Runs]:
        """By their names, the runs of a whole model, which comes first, and of its variants. Empty without both."""
        found: dict[str, Runs] = {name: self.runs[row] for name, row in rows.items() if row in self.runs}
        return found if len(found) > 1 and next(iter(rows)) in found else {}

    @property
    def _usual_posts(self) -> pd.DataFrame:
        """A row whose name ends in "-split" has test posts of its own."""
        return self.runs[min(self.runs, key=lambda row: row.endswith("-split"))][0]

    def _read(self, entries: Iterable[Entry]) -> dict[str, list[pd.DataFrame]]:
        tables: dict[str, list[pd.DataFrame]] = {}
        for entry in entries:
            try:
                scored = read_predictions(self.folder / entry["predictions"])
                tables.setdefault(entry["row"], []).append(uncalibrated(scored))
            except (OSError, ValueError, AttributeError) as error:
                raise PostlensError(
                    f"'{self.folder / entry['predictions']}' is missing or damaged. Copy the whole folder of results; "
                    "or delete that file, and `postlens reproduce` makes it again."
                ) from error
        return tables


def studies(folder: Path, results: Results) -> list[Study]:
    """Of the rows that train on one set."""
    single = results | {"runs": [run for run in results["runs"] if "per_source" not in run]}
    return [
        Study(
            folder,
            {part: [each for each in entries if table_of(each) == table] for part, entries in single.items()},
            *table,
        )
        for table in dict.fromkeys(map(table_of, single["runs"]))
    ]


def check_results(path: Path) -> Path:
    """The folder of a user's results, who may have named their `results.json` instead."""
    folder = path.parent if path.name == RESULTS else path
    if not (folder / RESULTS).is_file() or not (results := read_results(folder))["runs"]:
        raise PostlensError(f"'{path}' holds no results; give the folder that `postlens reproduce --out` wrote.")
    for study in studies(folder, results):
        _ = study.current.runs
    return folder
