"""How a recipe scores true posts from a source that it never saw, which is where a detector's users take it."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from accelerate import Accelerator

from postlens.data.dataset import Example, calibration_weights, labels_and_weights
from postlens.encoders.cache import DiskCache
from postlens.evaluation.calibration import calibrate
from postlens.post import Label
from postlens.training.fitting import fit_model, made_ready
from postlens.training.recipe import Recipe

log = logging.getLogger(__name__)


class RealPosts(NamedTuple):
    p_fake: np.ndarray
    weights: np.ndarray


def leave_each_source_out(
    recipe: Recipe,
    train: Sequence[Example],
    validation: Sequence[Example],
    accelerator: Accelerator,
    cache: DiskCache,
    states: Path,
    textless: Sequence[Example] = (),
) -> Iterator[RealPosts]:
    """For each source that the others can do without: its true posts, under a model trained and calibrated on them."""
    for number, source in enumerate(sorted({example.source for example in train})):
        rest, held_out = ([each for each in split if each.source != source] for split in (train, validation))
        reals = [each for each in (*train, *validation) if each.source == source and each.label == Label.REAL]
        if not reals or any({each.label for each in split} != set(Label) for split in (rest, held_out)):
            continue
        log.info("Training without %s, to see how it treats an unseen source.", source)
        trainer, _ = fit_model(recipe, rest, held_out, accelerator, cache, states / f"without-{number}", textless)
        with accelerator.main_process_first():
            ready = [made_ready(trainer.model, each, cache) for each in (held_out, reals)]
        logits = [trainer.logits(each) for each in ready]
        del trainer
        accelerator.free_memory()
        calibration = calibrate(labels_and_weights(held_out)[0], logits[0], calibration_weights(held_out))
        scored = RealPosts(calibration.probability(logits[1]), labels_and_weights(reals)[1])
        low = np.average(scored.p_fake <= 0.5 - recipe.unsure.margin, weights=scored.weights)
        log.info("Without it, %.0f%% of the true posts of %s score low enough to be called real.", 100 * low, source)
        yield scored
