"""Run rows of the papers' tables. Each run saves its test predictions, on which the claims are tested."""

import logging
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, product
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from postlens.data.dataset import Dataset, Split
from postlens.data.splits import cross_validation_folds, split_dataset
from postlens.detectors.checkpoint import Checkpoint, read_predictions, write_predictions
from postlens.detectors.detector import Detector
from postlens.detectors.registry import build_model
from postlens.encoders.cache import DiskCache
from postlens.encoders.loading import float_precision
from postlens.errors import PostlensError
from postlens.evaluation.scores import post_columns
from postlens.experiments.claims import compared_rows
from postlens.experiments.results import (
    Entry,
    ResultsStore,
    case_examples,
    case_outputs,
    metrics_on_test,
    metrics_on_validation,
    metrics_per_source,
    read_results,
)
from postlens.experiments.rows import ROWS, Fit, Inputs, Planned, Row, plan, seeded, usual_folds
from postlens.files import replacing
from postlens.training.cost import Forecast, Steps, when_out_of_memory
from postlens.training.recipe import Recipe
from postlens.training.run import planned_runs, posts_to_use, run_name, train_checkpoint
from postlens.versions import code_version

log = logging.getLogger(__name__)
FOLDS_UNUSED = (
    "Warning: --folds is not used, since no two of these rows are compared. "
    "Add a model and its ablation, or a recipe file that `extends` another recipe."
)
KEPT_COLUMNS = ["id", "source", "photo_group", "label", "logit", "p_fake", "deviation", "gate_text", "gate_image"]
NOT_IN_LABEL = ("accumulate", "workers")  # These fit a run to a machine, and are not in its name either.


class Job(NamedTuple):
    """One run of a row. In a cross-validation, the seed is also the index of its fold."""

    dataset: Dataset
    name: str
    row: Row
    seed: int
    folds: int = 0


@dataclass
class Reproduction:
    out: Path
    cache: DiskCache
    kind: str = "laptop"
    overrides: Sequence[str] = ()
    _folds: dict[tuple[str, int], list[Dataset]] = field(default_factory=dict, init=False)

    @property
    def label(self) -> str:
        """The recipe kind and its overrides, so that runs with different settings never share a table."""
        keys = {override: override.partition("=")[0].removeprefix("training.") for override in self.overrides}
        return " ".join([self.kind, *(override for override in self.overrides if keys[override] not in NOT_IN_LABEL)])

    @property
    def store(self) -> ResultsStore:
        return ResultsStore(self.out, self.cache.folder / "results.lock")

    @when_out_of_memory()
    def run(
        self, datasets: Sequence[Dataset], only: Sequence[str], seeds: int | None = None, folds: int | None = None
    ) -> None:
        """Run the planned rows. `seeds` and `folds` override each row's and each data set's default."""
        planned = plan(datasets, only, self.kind)
        for dataset in datasets:
            self._refuse_other_posts(dataset)
        compared = [self._rows_to_cross_validate(group, asked=bool(folds)) for group in planned]
        counts = [
            self._fold_count(group.dataset, folds) if names else 0
            for group, names in zip(planned, compared, strict=True)
        ]
        if folds and not any(counts):
            log.warning(FOLDS_UNUSED)
        self._mark_outdated(planned)
        jobs = [Job(dataset, name, rows[name], seed) for dataset, rows in planned for name, seed in seeded(rows, seeds)]
        for (dataset, rows), names, count in zip(planned, compared, counts, strict=True):
            jobs += [Job(dataset, name, rows[name], fold, count) for name, fold in product(names, range(count))]
        costs = list(self._costs(jobs))
        Forecast(chain(*costs)).announce()
        for index, job in enumerate(jobs):
            self._run_row(job, Forecast(chain(*costs[index:])))

    def _costs(self, jobs: Sequence[Job]) -> Iterator[list[Steps]]:
        """The training runs that each job needs: none if it is finished, or is a baseline that takes no steps."""
        splits: dict[tuple[int, str], Dataset] = {}
        for job in jobs:
            if job.row.fit or self.store.has(self._entry(job)):
                yield []
                continue
            recipe, posts = self._recipe(job.dataset, job.row, job.seed), self._posts(job.dataset, job.seed, job.folds)
            if (key := (id(posts), recipe.training.split)) not in splits:
                splits[key] = split_dataset(posts, recipe.training.split)
            yield planned_runs(recipe, splits[key])

    def _entry(self, job: Job) -> Entry:
        """What identifies the job's run in the results."""
        run: Entry = {"data": data_name(job.dataset), "recipe": self.label, "row": job.name, "seed": job.seed}
        if job.folds:
            run["folds"] = job.folds
        if job.row.own and job.row.base:
            run["extends"] = job.row.base
        return run

    def _refuse_other_posts(self, dataset: Dataset) -> None:
        name, digest = dataset.source.name, dataset.digest()
        if any(run["data"] == name and run.get("digest", digest) != digest for run in read_results(self.out)["runs"]):
            raise PostlensError(f"'{self.out}' holds results for other posts named {name}; choose another --out.")

    def _rows_to_cross_validate(self, planned: Planned, asked: bool) -> list[str]:
        dataset, rows = planned
        compared = compared_rows(rows, {name: row.base for name, row in rows.items() if row.own and row.base})
        splits = {name: self._recipe(dataset, rows[name], 0).training.split for name in rows if name in compared}
        if asked and set(splits.values()) - {"official"}:
            raise PostlensError("--folds makes its own splits, so it does not go with --set split or a recipe's own.")
        return [name for name, split in splits.items() if split == "official"]

    def _fold_count(self, dataset: Dataset, asked: int | None) -> int:
        """The number of folds. They are built now, so that an impossible split fails before any training."""
        if count := usual_folds(dataset) if asked is None else asked:
            self._posts(dataset, 0, count)
        return count

    def _posts(self, dataset: Dataset, seed: int, folds: int) -> Dataset:
        """The data for one job."""
        if not folds:
            return dataset
        if (key := (dataset.source.name, folds)) not in self._folds:
            self._folds[key] = cross_validation_folds(dataset, folds)
        return self._folds[key][seed]

    def _mark_outdated(self, planned: Sequence[Planned]) -> None:
        """Mark stored runs whose predictions are missing, or that the current settings and data would not reproduce."""
        datasets = {data_name(dataset): dataset for dataset, _ in planned}
        rows = ROWS | {name: row for group in planned for name, row in group.rows.items()}
        if not (stored := read_results(self.out)["runs"]):
            return
        for name in sorted({run["row"] for run in stored if run.get("own") and not run["outdated"]} - rows.keys()):
            log.info("Keeping the stored runs of %s unchecked; name its recipe file if it may have changed.", name)
        with self.store.editing() as results:
            for run in results["runs"] + results["folds"]:
                if "predictions" in run and not (self.out / run["predictions"]).exists():
                    run["outdated"] = True
                elif run["row"] not in rows:
                    run["outdated"] = run["outdated"] or not run.get("own")
                elif run["recipe"] == self.label and (dataset := datasets.get(run["data"])):
                    recipe = self._recipe(dataset, rows[run["row"]], run["seed"])
                    posts = self._posts(dataset, run["seed"], run.get("folds", 0))
                    run["outdated"] = run.get("predictions") != predictions_file(run["row"], recipe, posts)

    def _run_row(self, job: Job, forecast: Forecast) -> None:
        dataset, name, row, seed, folds = job
        recipe, posts = self._recipe(dataset, row, seed), self._posts(dataset, seed, folds)
        file = predictions_file(name, recipe, posts)
        run = self._entry(job) | {"predictions": file}
        which = f"fold {seed + 1} of {folds}" if folds else f"seed {seed}"
        if self.store.has(run):
            log.info("Reusing the finished run of %s on %s, %s.", name, dataset.source.name, which)
            return
        log.info("Running %s on %s, %s.", name, dataset.source.name, which)
        split = split_dataset(posts, recipe.training.split)
        if not (row.together or split.split(Split.TEST)):
            raise PostlensError(f"{dataset.source.name} has no test split to score.")
        folder = self.cache.folder / "reproduce" / Path(file).stem / name
        cases = case_examples(split) if name == "bsean" and not folds else []
        complete = row.together or bool(cases)
        if row.fit:
            scored = self._fitted(row.fit, recipe, split)
        else:
            scored = self._trained(recipe, posts, folder, complete, forecast)
        with replacing(self.out / file) as scratch:
            write_predictions(scored[scored.split == Split.TEST].filter(KEPT_COLUMNS), scratch)

        run |= {"digest": dataset.digest(), "code": code_version(), "outdated": False, "baseline": row.baseline}
        if row.own:
            run["own"] = True
        if row.together:
            log.info("The checkpoint of %s is in '%s'.", name, folder)
            detector = Detector(Checkpoint.open(folder), self.cache)
            self.store.record(run | {"per_source": metrics_per_source(detector, split.split(Split.VALIDATION))})
        else:
            run |= metrics_on_validation(scored[scored.split == Split.VALIDATION], recipe.training.monitor_per_post)
            if not row.fit:
                run["epoch"] = Checkpoint.open(folder).config.learned.epoch
            if cases:
                run["cases"] = case_outputs(Detector(Checkpoint.open(folder), self.cache), cases)
            self.store.record(run | metrics_on_test(read_predictions(self.out / file)))
            # The weights are not kept: `postlens train` with the row's changes recreates them.
            shutil.rmtree(folder.parent, ignore_errors=True)

    def _recipe(self, dataset: Dataset, row: Row, seed: int) -> Recipe:
        return row.recipe(dataset.source, self.kind, self.overrides, seed)

    def _trained(
        self, recipe: Recipe, dataset: Dataset, folder: Path, complete: bool, forecast: Forecast
    ) -> pd.DataFrame:
        """Train and return the predictions. A `complete` checkpoint is slower to make, but can be served."""
        if folder.exists():
            log.info("Reusing the weights in '%s'.", folder)
        else:
            train_checkpoint(recipe, dataset, folder, self.cache, metrics_only=not complete, forecast=forecast)
        return Checkpoint.open(folder).predictions

    def _fitted(self, fit: Fit, recipe: Recipe, dataset: Dataset) -> pd.DataFrame:
        train, validation = posts_to_use(dataset, Split.TRAIN, recipe), dataset.split(Split.VALIDATION)
        model, held_out = build_model(recipe.pinned(), float_precision()), validation + dataset.split(Split.TEST)
        baseline = fit(Inputs(model, dataset, train, validation, self.cache))
        logits = baseline.logits(held_out)
        p_fake = baseline.calibration.probability(logits)
        return pd.DataFrame(map(post_columns, held_out)).assign(logit=logits, p_fake=p_fake)


def data_name(dataset: Dataset) -> str:
    """The data set's name. A merged one lists its sources sorted, which is the order of their metrics."""
    return " / ".join(sorted({example.source for example in dataset.examples})) or dataset.source.name


def predictions_file(row: str, recipe: Recipe, dataset: Dataset) -> str:
    return f"predictions/{row}-{run_name(recipe, dataset)}.csv"
