"""A folder of results: what `results.json` keeps of each run, and reading and changing it.

The figures that `results.json` keeps of a run.

`results.json`: the runs of `postlens reproduce`, and its findings on the papers' claims.

The stored predictions that can be compared: those of one data set under one recipe.

Changing a folder's `results.json`, so that its claims always follow from its runs.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import yaml
from filelock import FileLock

from postlens.data import mediaeval
from postlens.data.dataset import Dataset, Example, Split, photo_weights
from postlens.detectors.checkpoint import read_predictions
from postlens.detectors.detector import Detector
from postlens.errors import PostlensError
from postlens.evaluation.comparison import Runs, same_posts
from postlens.evaluation.metrics import METRICS, accuracy, auc, is_fake, uncalibrated
from postlens.evaluation.stress import share_moved, swapped_scores
from postlens.evaluation.wording import counted, parts_by_source
from postlens.experiments.claims import judge_claims
from postlens.experiments.rows import ROWS
from postlens.explain.explanation import explain
from postlens.files import assets, replacing
from postlens.versions import code_version

Figures = dict[str, float | None]


def figures_on_test(scored: pd.DataFrame) -> Figures:
    """Those that start with `raw_` are of the uncalibrated outputs."""
    raw = {f"raw_{name}": value for name, value in _figures(uncalibrated(scored)).items() if name != "auc"}
    return _rounded(_figures(scored) | raw)


def figures_on_validation(scored: pd.DataFrame, per_post: bool) -> Figures:
    """Uncalibrated, since calibration is fitted on these posts. They are weighed as for the choice of epoch."""
    fake, p_fake = is_fake(scored), uncalibrated(scored).p_fake.to_numpy()
    weights = np.ones(len(scored)) if per_post else photo_weights(scored.photo_group)
    return _rounded({f"validation_{name}": METRICS[name](fake, p_fake, weights) for name in ("accuracy", "auc")})


def _figures(scored: pd.DataFrame) -> dict[str, float]:
    fake, p_fake, each = is_fake(scored), scored.p_fake.to_numpy(), np.ones(len(scored))
    per_photo = accuracy(fake, p_fake, photo_weights(scored.photo_group))
    return {name: metric(fake, p_fake, each) for name, metric in METRICS.items()} | {"accuracy_per_photo": per_photo}


def figures_per_source(detector: Detector, validation: Sequence[Example]) -> dict[str, Figures]:
    """For each set that the detector learned from, where its posts allow them."""
    figures = {}
    for source, scored in parts_by_source(detector.checkpoint, detector.checkpoint.predictions).items():
        validated, tested = (scored[scored.split == split] for split in (Split.VALIDATION, Split.TEST))
        figures[source] = figures_on_test(tested) if len(tested) else {}
        if validated.label.nunique() == 2:
            examples = [example for example in validation if example.source in (source, "")]
            figures[source] |= _behaviour_on_validation(detector, validated, examples)
    return figures


def _behaviour_on_validation(detector: Detector, scored: pd.DataFrame, examples: Sequence[Example]) -> Figures:
    """Each photo counts once, as it did for the choices."""
    fake, p_fake, weights = is_fake(scored), scored.p_fake.to_numpy(), photo_weights(scored.photo_group)
    return _rounded(
        {
            "validation_auc": auc(fake, p_fake, weights),
            "real_called_fake": 1 - accuracy(fake[~fake], p_fake[~fake], weights[~fake]),
            "swapped_called_real": (swapped_scores(detector, examples).verdict == "real").mean(),
            "moved_by_halving": share_moved(detector, examples, "halved"),
        }
    )


def _rounded(figures: Mapping[str, float]) -> Figures:
    return {name: None if np.isnan(value) else round(float(value), 6) for name, value in figures.items()}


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


class Ledger(NamedTuple):
    """Several reproductions may share one folder, each with its own rows."""

    folder: Path
    lock: Path

    def has(self, run: Entry) -> bool:
        stored = read_results(self.folder)[_part_of(run)]
        return any(run.items() <= done.items() and not done["outdated"] for done in stored)

    def record(self, run: Entry) -> None:
        with self.editing(only=(run["data"], run["recipe"])) as results:
            others = (each for each in results[_part_of(run)] if _place_of(each) != _place_of(run))
            results[_part_of(run)] = sorted([*others, run], key=_place_of)

    @contextmanager
    def editing(self, only: tuple[str, str] | None = None) -> Iterator[Results]:
        """To change in place. The current claims are then judged again: all, or `only` one set's and recipe's."""
        with FileLock(self.lock):
            results = read_results(self.folder)
            yield results
            claims = []
            for study in studies(self.folder, results):
                judged = not study.outdated and only in (None, (study.data, study.recipe))
                claims += _claims(study) if judged else study.results["claims"]
            write_results(self.folder, results | {"claims": claims})


def _claims(study: Study) -> list[Entry]:
    about = {"data": study.data, "recipe": study.recipe, "code": code_version(), "outdated": False}
    return [about | claim._asdict() for claim in judge_claims(study.runs, study.folds, study.extended)]


def _part_of(run: Entry) -> str:
    return "folds" if "folds" in run else "runs"


def _place_of(run: Entry) -> tuple[str, str, int, str, int, int]:
    """A user's row, or one that an earlier release had, comes last."""
    order = [*ROWS, run["row"]].index(run["row"])
    return run["data"], run["recipe"], order, run["row"], run.get("folds", 0), run["seed"]


@cache
def reported_cases() -> dict[str, dict[str, str]]:
    """By the id of the post."""
    return {case["post"]: case for case in yaml.safe_load((assets() / "cases" / "papers.yaml").read_bytes())}


def case_examples(dataset: Dataset) -> list[Example]:
    examples = dataset.examples if dataset.source == mediaeval.SOURCE else []
    return [example for example in examples if example.post.id in reported_cases()]


def case_outputs(detector: Detector, examples: list[Example]) -> dict[str, Entry]:
    """By the id of the post."""
    outputs = {}
    for example in examples:
        explanation = explain(detector, example.post)
        outputs[str(example.post.id)] = {
            "label": example.label,
            "split": example.split,
            "logit": round(explanation.prediction.logit or 0, 6),
            "heatmap": explanation.heatmap.double().round(decimals=4).tolist(),
        }
    return outputs
