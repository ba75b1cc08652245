"""Run rows of the papers' tables. Each finished run leaves its test predictions, from which all figures follow."""

import logging
import shutil
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from filelock import FileLock
from scipy.special import expit

from postlens.data.dataset import Dataset, Split, photo_weights
from postlens.data.splits import split_dataset
from postlens.detectors.checkpoint import Checkpoint, read_predictions, write_predictions
from postlens.detectors.registry import build_model
from postlens.errors import PostlensError
from postlens.evaluation import baselines
from postlens.evaluation.claims import judge_claims
from postlens.evaluation.metrics import METRICS, accuracy, ece, is_fake
from postlens.evaluation.results import read_results, write_results
from postlens.evaluation.scoring import described
from postlens.files import cache_folder, replacing
from postlens.training.recipe import Recipe, load_recipe
from postlens.training.run import run_name, train, usable
from postlens.workflows.experiments import ROWS, chosen_rows, recipe_name

log = logging.getLogger(__name__)
KEPT_COLUMNS = ["id", "photo_group", "label", "logit", "p_fake", "deviation", "gate_text", "gate_image"]


@dataclass
class Reproduction:
    out: Path
    recipe: str = "laptop"
    overrides: Sequence[str] = ()

    def run(self, dataset: Dataset, patterns: list[str], seeds: int) -> None:
        """Seed by seed, so that an unfinished reproduction already has every row once."""
        name, rows = dataset.source.name, chosen_rows(patterns, dataset.source.name, self.recipe)
        if any(run["data"] == name and run["digest"] != dataset.digest() for run in read_results(self.out)["runs"]):
            raise PostlensError(f"'{self.out}' holds results for other posts named {name}; choose another --out.")
        for seed in range(seeds):
            for row in rows:
                if seed == 0 or ROWS[row].seeded:
                    self.run_row(dataset, row, seed)

    def run_row(self, dataset: Dataset, row: str, seed: int) -> None:
        data, (architecture, changes, _) = dataset.source.name, ROWS[row]
        name = recipe_name(architecture or "bsean", data, self.recipe if architecture else "laptop")
        recipe = load_recipe(name, [*self.overrides, *changes, f"seed={seed}"])
        file = f"predictions/{row}-{run_name(recipe, dataset)}.csv"
        if not (self.out / file).exists():
            log.info("Running %s on %s, seed %d.", row, data, seed)
            scored = _network(recipe, dataset, Path(file).stem) if architecture else _baseline(row, recipe, dataset)
            if scored.empty:
                raise PostlensError(f"{data} has no test split to score.")
            with replacing(self.out / file) as scratch:
                write_predictions(scored.filter(KEPT_COLUMNS), scratch)
        label = " ".join([self.recipe, *self.overrides])  # Runs with other settings never share a table.
        self.record(
            {"data": data, "digest": dataset.digest(), "recipe": label, "row": row, "seed": seed, "predictions": file}
        )

    def record(self, run: dict[str, Any]) -> None:
        """Several reproductions may share one folder, each with its own rows."""
        run |= _figures(read_predictions(self.out / run["predictions"]))
        with FileLock(cache_folder() / "results.lock"):
            results = read_results(self.out)
            if run in results["runs"]:
                return
            by_key = {
                (each["data"], each["recipe"], list(ROWS).index(each["row"]), each["seed"]): each
                for each in [*results["runs"], run]
            }
            runs = [by_key[key] for key in sorted(by_key)]
            write_results(self.out, results | {"runs": runs, "claims": self.claims(runs)})

    def claims(self, runs: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
        tables: dict[tuple[str, str], dict[str, list[pd.DataFrame]]] = defaultdict(lambda: defaultdict(list))
        for run in runs:
            tables[run["data"], run["recipe"]][run["row"]].append(read_predictions(self.out / run["predictions"]))
        return [
            {"data": data, "recipe": recipe, **claim._asdict()}
            for (data, recipe), rows in tables.items()
            for claim in judge_claims(rows)
        ]


def _network(recipe: Recipe, dataset: Dataset, name: str) -> pd.DataFrame:
    """The weights are not kept: `postlens train` with the row's changes makes them again."""
    work = cache_folder() / "reproduce" / name
    if not (work / "checkpoint").exists():
        train(recipe, dataset, work / "checkpoint", with_probe=False)
    scored = Checkpoint.open(work / "checkpoint").predictions
    shutil.rmtree(work)
    return scored[scored.split == Split.TEST]


def _baseline(row: str, recipe: Recipe, dataset: Dataset) -> pd.DataFrame:
    dataset = split_dataset(dataset, recipe.training.split)
    taught, validation, test = (
        usable(dataset, Split.TRAIN, recipe),
        dataset.split(Split.VALIDATION),
        dataset.split(Split.TEST),
    )
    match row:
        case "larger-class":
            baseline = baselines.larger_class(dataset.split(Split.TRAIN))
        case "tf-idf":
            baseline = baselines.tf_idf(taught, validation, recipe.preprocessing)
        case "clip-style":
            aligned = load_recipe(recipe_name("bsean-plus", dataset.source.name, "laptop"))
            baseline = baselines.aligned_probe(aligned, taught, validation)
        case _:
            model = build_model(recipe.model_copy(update={"backbones": recipe.backbones.pinned()}))
            baseline = baselines.backbone_probe(
                model, taught, validation, text=row != "image-only", image=row != "text-only"
            )
    logits = baseline.logits(test)
    return pd.DataFrame(map(described, test)).assign(logit=logits, p_fake=baseline.calibration.probability(logits))


def _figures(scored: pd.DataFrame) -> dict[str, float | None]:
    fake, p_fake, each = is_fake(scored), scored.p_fake.to_numpy(), np.ones(len(scored))
    figures = {name: metric(fake, p_fake, each) for name, metric in METRICS.items()} | {
        "accuracy_per_photo": accuracy(fake, p_fake, photo_weights(scored.photo_group)),
        "raw_ece": ece(fake, expit(scored.logit.to_numpy()), each),
    }
    return {name: None if np.isnan(value) else round(value, 6) for name, value in figures.items()}
