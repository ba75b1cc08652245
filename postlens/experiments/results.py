"""A results folder: `results.json` with the runs and claims of `postlens reproduce`, and the runs' predictions."""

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

RESULTS = "results.json"
FORMAT_VERSION = 4
PARTS = ("runs", "folds", "claims")

Metrics = dict[str, float | None]
Entry = dict[str, Any]
Results = dict[str, list[Entry]]
"""Holds `runs` (on a test split), `folds` (cross-validation runs) and `claims`."""


def metrics_on_test(scored: pd.DataFrame) -> Metrics:
    """The test metrics that a run stores. Those that start with `raw_` use the uncalibrated outputs."""
    raw = {f"raw_{name}": value for name, value in _metrics(uncalibrated(scored)).items() if name != "auc"}
    return _rounded(_metrics(scored) | raw)


def metrics_on_validation(scored: pd.DataFrame, per_post: bool) -> Metrics:
    """Uncalibrated metrics, since calibration is fitted on these posts. Posts are weighted as for epoch selection."""
    fake, p_fake = is_fake(scored), uncalibrated(scored).p_fake.to_numpy()
    weights = np.ones(len(scored)) if per_post else photo_weights(scored.photo_group)
    return _rounded({f"validation_{name}": METRICS[name](fake, p_fake, weights) for name in ("accuracy", "auc")})


def _metrics(scored: pd.DataFrame) -> dict[str, float]:
    fake, p_fake, weights = is_fake(scored), scored.p_fake.to_numpy(), np.ones(len(scored))
    per_photo = accuracy(fake, p_fake, photo_weights(scored.photo_group))
    return {name: metric(fake, p_fake, weights) for name, metric in METRICS.items()} | {"accuracy_per_photo": per_photo}


def metrics_per_source(detector: Detector, validation: Sequence[Example]) -> dict[str, Metrics]:
    """Test and validation metrics for each data set that the detector was trained on, where it has such posts."""
    metrics = {}
    for source, scored in parts_by_source(detector.checkpoint, detector.checkpoint.predictions).items():
        validated, tested = (scored[scored.split == split] for split in (Split.VALIDATION, Split.TEST))
        metrics[source] = metrics_on_test(tested) if len(tested) else {}
        if validated.label.nunique() == 2:
            examples = [example for example in validation if example.source in (source, "")]
            metrics[source] |= _behaviour_on_validation(detector, validated, examples)
    return metrics


def _behaviour_on_validation(detector: Detector, scored: pd.DataFrame, examples: Sequence[Example]) -> Metrics:
    """AUC, false alarms and stress tests on validation posts. Each photo counts once, as in model selection."""
    fake, p_fake, weights = is_fake(scored), scored.p_fake.to_numpy(), photo_weights(scored.photo_group)
    return _rounded(
        {
            "validation_auc": auc(fake, p_fake, weights),
            "real_called_fake": 1 - accuracy(fake[~fake], p_fake[~fake], weights[~fake]),
            "swapped_called_real": (swapped_scores(detector, examples).verdict == "real").mean(),
            "moved_by_halving": share_moved(detector, examples, "halved"),
        }
    )


def _rounded(metrics: Mapping[str, float]) -> Metrics:
    return {name: None if np.isnan(value) else round(float(value), 6) for name, value in metrics.items()}


def shipped_results() -> Path:
    return assets() / "results"


def read_results(folder: Path | None = None) -> Results:
    """Read `folder`, or by default the shipped results. Entries from another code version are marked `outdated`."""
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
        return {part: [_with_outdated_flag(entry) for entry in stored[part]] for part in PARTS}
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise PostlensError(f"'{path}' is damaged, or was not written by `postlens reproduce`.") from error


def write_results(folder: Path, results: Results) -> None:
    with replacing(folder / RESULTS) as scratch:
        content = json.dumps({"format_version": FORMAT_VERSION, **results}, indent=1)
        scratch.write_text(content + "\n", encoding="utf-8")


def study_key(entry: Entry) -> tuple[str, str, bool]:
    """The key of the entry's table. Runs are averaged and compared only within one table."""
    return entry["data"], entry["recipe"], entry["outdated"]


def title_of(data: str, recipe: str, outdated: bool) -> str:
    return f"{data}, {recipe} recipe{' (outdated: other code or settings made these)' if outdated else ''}"


def runs_of(results: Results, data: str, row: str) -> list[Entry]:
    """A row's up-to-date runs, one per seed, under the laptop recipe."""
    return [run for run in results["runs"] if study_key(run) == (data, "laptop", False) and run["row"] == row]


def best_baseline(results: Results, data: str) -> Entry | None:
    """The baseline run with the highest uncalibrated test accuracy, which is the hardest to beat."""
    runs = [run for run in results["runs"] if run["data"] == data and run["baseline"] and not run["outdated"]]
    return max(runs, key=lambda run: run["raw_accuracy"], default=None)


def _with_outdated_flag(entry: Entry) -> Entry:
    return entry | {"outdated": entry.get("outdated") or entry.get("code") != code_version()}


def _from_format_3(stored: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Format 3 stored no uncalibrated metrics, so recompute them. Its accuracy claims used calibrated outputs."""

    def with_uncalibrated_metrics(run: Entry) -> Entry:
        if "per_source" in run or not (file := folder / run.get("predictions", "")).is_file():
            return run
        return metrics_on_test(read_predictions(file)) | run

    runs = {part: [with_uncalibrated_metrics(run) for run in stored[part]] for part in ("runs", "folds")}
    return runs | {
        "claims": [claim | {"calibrated": ", accuracy is" in claim["evidence"]} for claim in stored["claims"]]
    }


def _from_format_1(stored: dict[str, Any]) -> Results:
    """Format 1 stored BSEAN+'s runs in a separate list, with their settings at the end of a title."""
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
    """The runs that can be compared with one another: those of one data set under one recipe."""

    folder: Path
    results: Results  # only this study's entries
    data: str
    recipe: str
    outdated: bool

    @cached_property
    def runs(self) -> dict[str, list[pd.DataFrame]]:
        """By row, the test predictions of each seed. `p_fake` is uncalibrated, as in the papers."""
        return self._read(self.results["runs"])

    @cached_property
    def folds(self) -> list[dict[str, list[pd.DataFrame]]]:
        """One mapping per fold count, largest first, from each fully finished row to its folds' predictions."""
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
        posts = self._standard_test_posts
        counts = f"{counted(len(posts), 'post')} on {counted(posts.photo_group.nunique(), 'photo')}"
        return f"{self.title}: test split, {counts}."

    @property
    def current(self) -> "Study":
        """This study, or an empty copy if it is outdated."""
        return replace(self, results={part: [] for part in self.results}) if self.outdated else self

    @property
    def user_rows(self) -> list[str]:
        """The rows from a user's recipe files that have no leak and share the other rows' test posts."""
        own = dict.fromkeys(run["row"] for run in self.results["runs"] if run.get("own"))
        return [row for row in own if "-leaky-" not in row and same_posts(self.runs[row][0], self._standard_test_posts)]

    @property
    def extended(self) -> dict[str, str]:
        """Maps each user row whose recipe extends another to that other row."""
        return {run["row"]: run["extends"] for run in self.results["runs"] if "extends" in run}

    def metrics(self, row: str) -> pd.DataFrame:
        """A row's stored metrics, one table row per seed. Runs from before format 4 lack some of them."""
        missing = {"validation_accuracy": None, "epoch": None}
        return pd.DataFrame([missing | run for run in self.results["runs"] if run["row"] == row])

    def compared(self, rows: Mapping[str, str]) -> dict[str, Runs]:
        """Map display names to runs. `rows` lists the full model first; empty unless it and a variant have runs."""
        found: dict[str, Runs] = {name: self.runs[row] for name, row in rows.items() if row in self.runs}
        return found if len(found) > 1 and next(iter(rows)) in found else {}

    @property
    def _standard_test_posts(self) -> pd.DataFrame:
        """The test posts that most rows share. A row whose name ends in "-split" has its own."""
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
    """Group the runs into studies, leaving out those that train on several data sets at once."""
    single = results | {"runs": [run for run in results["runs"] if "per_source" not in run]}
    return [
        Study(
            folder,
            {part: [entry for entry in entries if study_key(entry) == table] for part, entries in single.items()},
            *table,
        )
        for table in dict.fromkeys(map(study_key, single["runs"]))
    ]


def check_results(path: Path) -> Path:
    """Validate a user's results and return their folder. `path` is that folder or its `results.json`."""
    folder = path.parent if path.name == RESULTS else path
    if not (folder / RESULTS).is_file() or not (results := read_results(folder))["runs"]:
        raise PostlensError(f"'{path}' holds no results; give the folder that `postlens reproduce --out` wrote.")
    for study in studies(folder, results):
        _ = study.current.runs
    return folder


class ResultsStore(NamedTuple):
    """Updates `results.json` under a lock, since several reproductions with different rows may share a folder."""

    folder: Path
    lock: Path

    def has(self, run: Entry) -> bool:
        stored = read_results(self.folder)[_part_of(run)]
        return any(run.items() <= done.items() and not done["outdated"] for done in stored)

    def record(self, run: Entry) -> None:
        with self.editing(only=(run["data"], run["recipe"])) as results:
            others = (entry for entry in results[_part_of(run)] if _sort_key(entry) != _sort_key(run))
            results[_part_of(run)] = sorted([*others, run], key=_sort_key)

    @contextmanager
    def editing(self, only: tuple[str, str] | None = None) -> Iterator[Results]:
        """Yield the results to edit in place, then retest the current claims: all, or `only` one (data, recipe)."""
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


def _sort_key(run: Entry) -> tuple[str, str, int, str, int, int]:
    """Identifies and orders a run. Rows outside `ROWS` (a user's, or an earlier release's) come last."""
    order = [*ROWS, run["row"]].index(run["row"])
    return run["data"], run["recipe"], order, run["row"], run.get("folds", 0), run["seed"]


@cache
def reported_cases() -> dict[str, dict[str, str]]:
    """The papers' case studies, keyed by post id."""
    return {case["post"]: case for case in yaml.safe_load((assets() / "cases" / "papers.yaml").read_bytes())}


def case_examples(dataset: Dataset) -> list[Example]:
    examples = dataset.examples if dataset.source == mediaeval.SOURCE else []
    return [example for example in examples if example.post.id in reported_cases()]


def case_outputs(detector: Detector, examples: list[Example]) -> dict[str, Entry]:
    """The detector's logit and heatmap for each case study, keyed by post id."""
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
