"""Retrain BSEAN+ on several sets together, whole and without each of its ideas."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from filelock import FileLock

from postlens.data import merged
from postlens.data.dataset import Dataset, Example, Split, photo_weights
from postlens.data.splits import split_dataset
from postlens.detectors.checkpoint import Checkpoint
from postlens.detectors.detector import Detector
from postlens.encoders.cache import DiskCache
from postlens.evaluation.metrics import accuracy, auc, is_fake
from postlens.evaluation.results import read_results, write_results
from postlens.evaluation.stress import share_moved, swapped_scores
from postlens.evaluation.wording import parts_by_source
from postlens.files import cache_folder
from postlens.training.recipe import load_recipe
from postlens.training.run import run_name, train
from postlens.workflows.experiments import PLUS_ROWS, recipe_name

log = logging.getLogger(__name__)


def run_ablations(datasets: Sequence[Dataset], rows: Sequence[str], out: Path, overrides: Sequence[str] = ()) -> None:
    dataset = merged(datasets)
    for row in rows:
        recipe = load_recipe(recipe_name("bsean-plus", dataset.source.name, "laptop"), [*overrides, *PLUS_ROWS[row]])
        run = {"row": row, "run": run_name(recipe, dataset)}
        if any(run.items() <= done.items() for done in read_results(out).get("ablations", [])):
            continue
        folder = cache_folder() / "reproduce" / run["run"] / row
        if not folder.exists():
            log.info("Running %s on %s.", row, dataset.source.name)
            train(recipe, dataset, folder, with_probe=False)
        log.info("The checkpoint of %s is in '%s'.", row, folder)
        detector = Detector(Checkpoint.open(folder), DiskCache())
        validation = split_dataset(dataset, recipe.training.split).split(Split.VALIDATION)
        figures = {
            source: _figures(detector, scored, [each for each in validation if each.source in (source, "")])
            for source, scored in parts_by_source(detector.checkpoint, detector.checkpoint.predictions).items()
        }
        _record(out, run | {"title": " ".join([f"BSEAN+ on {' / '.join(figures)}", *overrides]), "figures": figures})


def _figures(detector: Detector, scored: pd.DataFrame, validation: Sequence[Example]) -> dict[str, float | None]:
    """Validation figures count each photo once, as the choices did, and test figures each post."""
    watched, tested = (scored[scored.split == split] for split in (Split.VALIDATION, Split.TEST))
    figures = dict.fromkeys(["validation_auc", "real_called_fake", "swapped_called_real", "moved_by_halving"], np.nan)
    if watched.label.nunique() == 2:
        fake, p_fake, weights = is_fake(watched), watched.p_fake.to_numpy(), photo_weights(watched.photo_group)
        figures = {
            "validation_auc": auc(fake, p_fake, weights),
            "real_called_fake": 1 - accuracy(fake[~fake], p_fake[~fake], weights[~fake]),
            "swapped_called_real": (swapped_scores(detector, validation).verdict == "real").mean(),
            "moved_by_halving": share_moved(detector, validation, "halved"),
        }
    for metric in accuracy, auc:
        arguments = is_fake(tested), tested.p_fake.to_numpy(), np.ones(len(tested))
        figures[metric.__name__] = metric(*arguments) if len(tested) else np.nan
    return {name: None if np.isnan(value) else round(float(value), 6) for name, value in figures.items()}


def _record(out: Path, run: dict[str, Any]) -> None:
    with FileLock(cache_folder() / "results.lock"):
        results = read_results(out)
        by_key = {
            (each["title"], list(PLUS_ROWS).index(each["row"])): each for each in [*results.get("ablations", []), run]
        }
        write_results(out, results | {"ablations": [by_key[key] for key in sorted(by_key)]})
