"""Run rows of the papers' tables. Each finished run leaves its test predictions, on which the claims are judged."""

import logging
import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from filelock import FileLock

from postlens.data.dataset import Dataset, Split
from postlens.data.splits import split_dataset
from postlens.detectors.checkpoint import Checkpoint, read_predictions, write_predictions
from postlens.detectors.detector import Detector
from postlens.detectors.registry import build_model
from postlens.encoders.cache import DiskCache
from postlens.encoders.loading import serving_precision
from postlens.errors import PostlensError
from postlens.evaluation.scoring import post_columns
from postlens.experiments.baseline_rows import Fit, Inputs
from postlens.experiments.claims import judge_claims
from postlens.experiments.figures import figures_on_test, figures_per_source
from postlens.experiments.results import Entry, read_results, table_of, write_results
from postlens.experiments.rows import ROWS, plan
from postlens.files import replacing
from postlens.training.recipe import Recipe
from postlens.training.run import posts_to_use, train_checkpoint
from postlens.training.run_name import run_name
from postlens.versions import code_version

log = logging.getLogger(__name__)
KEPT_COLUMNS = ["id", "source", "photo_group", "label", "logit", "p_fake", "deviation", "gate_text", "gate_image"]


@dataclass
class Reproduction:
    out: Path
    cache: DiskCache
    kind: str = "laptop"
    overrides: Sequence[str] = ()

    @property
    def label(self) -> str:
        """Runs with other settings never share a table."""
        return " ".join([self.kind, *self.overrides])

    def run(self, datasets: Sequence[Dataset], patterns: Sequence[str], seeds: int) -> None:
        """Seed by seed, so that an unfinished reproduction already has every row once."""
        planned = plan(datasets, patterns, self.kind)
        for dataset in datasets:
            self._refuse_other_posts(dataset)
        self._mark_outdated([dataset for dataset, _ in planned])
        for dataset, rows in planned:
            for seed in range(seeds):
                for row in rows:
                    if seed == 0 or ROWS[row].seeded:
                        self._run_row(dataset, row, seed)

    def _refuse_other_posts(self, dataset: Dataset) -> None:
        name, digest = dataset.source.name, dataset.digest()
        if any(run["data"] == name and run.get("digest", digest) != digest for run in read_results(self.out)["runs"]):
            raise PostlensError(f"'{self.out}' holds results for other posts named {name}; choose another --out.")

    def _mark_outdated(self, datasets: Sequence[Dataset]) -> None:
        """The stored runs that this command would now make differently, whether or not it is asked to."""
        by_name = {data_name(dataset): dataset for dataset in datasets}
        if not read_results(self.out)["runs"]:
            return
        with self._stored_runs() as runs:
            for run in runs:
                if run["row"] not in ROWS:
                    run["outdated"] = True
                elif run["recipe"] == self.label and (dataset := by_name.get(run["data"])):
                    recipe = self._recipe(dataset, run["row"], run["seed"])
                    run["outdated"] = run.get("predictions") != predictions_file(run["row"], recipe, dataset)

    def _run_row(self, dataset: Dataset, name: str, seed: int) -> None:
        row, recipe = ROWS[name], self._recipe(dataset, name, seed)
        file = predictions_file(name, recipe, dataset)
        run = {"data": data_name(dataset), "recipe": self.label, "row": name, "seed": seed, "predictions": file}
        if (self.out / file).exists() and any(run.items() <= done.items() for done in read_results(self.out)["runs"]):
            return
        log.info("Running %s on %s, seed %d.", name, dataset.source.name, seed)
        folder = self.cache.folder / "reproduce" / Path(file).stem / name
        scored = self._fitted(row.fit, recipe, dataset) if row.fit else self._trained(recipe, dataset, folder)
        if scored.empty and not row.together:
            raise PostlensError(f"{dataset.source.name} has no test split to score.")
        with replacing(self.out / file) as scratch:
            write_predictions(scored.filter(KEPT_COLUMNS), scratch)

        run |= {"digest": dataset.digest(), "code": code_version(), "outdated": False, "baseline": row.baseline}
        if row.together:
            log.info("The checkpoint of %s is in '%s'.", name, folder)
            validation = split_dataset(dataset, recipe.training.split).split(Split.VALIDATION)
            detector = Detector(Checkpoint.open(folder), self.cache)
            self._record(run | {"per_source": figures_per_source(detector, validation)})
        else:
            self._record(run | figures_on_test(read_predictions(self.out / file)))
            # `postlens train` with the row's changes makes the weights again.
            shutil.rmtree(folder.parent, ignore_errors=True)

    def _recipe(self, dataset: Dataset, row: str, seed: int) -> Recipe:
        return ROWS[row].recipe(dataset.source, self.kind, self.overrides, seed)

    def _trained(self, recipe: Recipe, dataset: Dataset, folder: Path) -> pd.DataFrame:
        if not folder.exists():
            train_checkpoint(recipe, dataset, folder, self.cache, with_probe=False)
        scored = Checkpoint.open(folder).predictions
        return scored[scored.split == Split.TEST]

    def _fitted(self, fit: Fit, recipe: Recipe, dataset: Dataset) -> pd.DataFrame:
        dataset = split_dataset(dataset, recipe.training.split)
        train, validation = posts_to_use(dataset, Split.TRAIN, recipe), dataset.split(Split.VALIDATION)
        if not (test := dataset.split(Split.TEST)):
            return pd.DataFrame()
        baseline = fit(
            Inputs(build_model(recipe.pinned(), serving_precision()), dataset, train, validation, self.cache)
        )
        logits = baseline.logits(test)
        p_fake = baseline.calibration.probability(logits)
        return pd.DataFrame(map(post_columns, test)).assign(logit=logits, p_fake=p_fake)

    def _record(self, run: Entry) -> None:
        with self._stored_runs() as runs:
            runs[:] = sorted([*(each for each in runs if place_of(each) != place_of(run)), run], key=place_of)

    @contextmanager
    def _stored_runs(self) -> Iterator[list[Entry]]:
        """To change in place. Several reproductions may share one folder, each with its own rows."""
        with FileLock(self.cache.folder / "results.lock"):
            runs = read_results(self.out)["runs"]
            yield runs
            write_results(self.out, {"runs": runs, "claims": self._claims(runs)})

    def _claims(self, runs: Sequence[Entry]) -> list[Entry]:
        tables: dict[tuple[str, str, bool], dict[str, list[pd.DataFrame]]] = defaultdict(lambda: defaultdict(list))
        for run in runs:
            if "per_source" not in run:
                tables[table_of(run)][run["row"]].append(read_predictions(self.out / run["predictions"]))
        return [
            {"data": data, "recipe": recipe, "code": code_version(), "outdated": outdated, **claim._asdict()}
            for (data, recipe, outdated), rows in tables.items()
            for claim in judge_claims(rows)
        ]


def data_name(dataset: Dataset) -> str:
    """Several sets are named in the order of their figures."""
    return " / ".join(sorted({example.source for example in dataset.examples})) or dataset.source.name


def predictions_file(row: str, recipe: Recipe, dataset: Dataset) -> str:
    return f"predictions/{row}-{run_name(recipe, dataset)}.csv"


def place_of(run: Entry) -> tuple[str, str, int, str, int]:
    """A row that an earlier release had comes last."""
    return run["data"], run["recipe"], [*ROWS, run["row"]].index(run["row"]), run["row"], run["seed"]
