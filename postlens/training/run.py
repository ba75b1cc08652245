"""A whole training run, from a recipe and a data set to a finished checkpoint folder."""

import hashlib
import json
import logging
import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any

from accelerate import Accelerator

from postlens.data.dataset import Dataset, Example, Split, pick_per_photo
from postlens.data.splits import split_dataset
from postlens.detectors.abstention import AbstentionRules
from postlens.detectors.checkpoint import Checkpoint, save_weights
from postlens.detectors.config import CheckpointConfig
from postlens.detectors.registry import build_model, plugin_source_files
from postlens.encoders.cache import DiskCache
from postlens.errors import PostlensError
from postlens.files import check_new_folder, replacing, writing
from postlens.post import Label
from postlens.training.abstention import leave_each_source_out, sources_to_leave_out
from postlens.training.cost import Forecast, Steps, when_out_of_memory
from postlens.training.finishing import describe_training, finish_checkpoint, score_held_out_posts
from postlens.training.fitting import fit_model, planned_steps, without_known
from postlens.training.loop import best_epoch, make_accelerator
from postlens.training.recipe import Recipe
from postlens.versions import code_version

log = logging.getLogger(__name__)


def run_name(recipe: Recipe, dataset: Dataset) -> str:
    """Hash everything that affects the result, default settings included, so that nothing stale is ever reused."""
    model, start = build_model(recipe.as_published()), recipe.training.start_from
    # Without `accumulate`, so that a run that ran out of memory can resume with a higher one.
    left_out: Any = {"network": True, "backbones": {"__all__": {"megabytes"}}, "training": {"accumulate"}}
    identity = {
        "recipe": recipe.pinned().model_dump(exclude=left_out),
        "network": asdict(model.config),
        "start": start and Checkpoint.open(start).digest,
        "posts": dataset.digest(),
        "sources": [example.source for example in dataset.examples],
        "code": [code_version(), model.version, *(encoder.version for encoder in model.encoders)],
    }
    if files := plugin_source_files(recipe.architecture):
        identity["source"] = [hashlib.sha256(file.read_bytes()).hexdigest() for file in files]
    return hashlib.sha256(json.dumps(identity, sort_keys=True, default=str).encode()).hexdigest()[:12]


def planned_runs(recipe: Recipe, dataset: Dataset) -> list[Steps]:
    """The runs of `train_checkpoint` on a `dataset` that is already split, in their order."""
    train = posts_to_use(dataset, Split.TRAIN, recipe)
    left_out = sources_to_leave_out(train, _monitored_posts(dataset, recipe)) if recipe.unsure.leave_sources_out else ()
    return [planned_steps(recipe, posts, dataset.textless) for posts in (*(each.train for each in left_out), train)]


@when_out_of_memory()
def train_checkpoint(
    recipe: Recipe,
    dataset: Dataset,
    out: Path,
    cache: DiskCache,
    metrics_only: bool = False,
    forecast: Forecast | None = None,
) -> Checkpoint | None:
    """Train, and write the checkpoint to `out` atomically. Logs and resume states go into `<out>.training`.

    With `metrics_only`, the checkpoint has predictions but no abstention rules or card, and cannot be served.
    A caller with more runs to do gives a `forecast` that begins with this one's.
    In distributed training, only the main process returns the checkpoint; the others return `None`.
    """
    out, settings = out.resolve(), recipe.training
    check_new_folder(out)
    build_model(recipe.as_published())  # A mistaken setting fails now, before any download or slow work.
    run_folder = out.with_name(f"{out.name}.training")
    accelerator = make_accelerator(run_folder)
    if settings.batch_size % accelerator.num_processes:
        raise PostlensError(f"training.batch_size must be a multiple of the {accelerator.num_processes} processes.")

    with accelerator.main_process_first():
        known = Checkpoint.open(settings.start_from).training_files if settings.start_from else set()
        dataset = without_known(split_dataset(dataset, settings.split), known)
        log.info("%s", dataset.report())
        train, validation = posts_to_use(dataset, Split.TRAIN, recipe), _monitored_posts(dataset, recipe)
        if not forecast:
            forecast = Forecast(planned_runs(recipe, dataset))
            if accelerator.is_main_process:
                forecast.announce()
        run = run_name(recipe, dataset)

    states, textless, unseen = run_folder / f"{run}.states", dataset.textless, []
    if recipe.unsure.leave_sources_out:
        unseen = list(leave_each_source_out(recipe, train, validation, accelerator, cache, states, textless, forecast))
    with writing(run_folder):  # for TensorBoard's logs
        accelerator.init_trackers(run)
        trainer, scores = fit_model(recipe, train, validation, accelerator, cache, states / "whole", textless, forecast)
    if not _release_other_processes(accelerator):
        return None

    learned, unsure = describe_training(recipe, dataset, train, best_epoch(scores)), dict(recipe.unsure)
    config = CheckpointConfig(**dict(trainer.model.spec), unsure=AbstentionRules(**unsure), learned=learned)
    with replacing(out) as folder:
        folder.mkdir()
        save_weights(folder, trainer.model)
        if metrics_only:
            score_held_out_posts(Checkpoint(out.name, folder, config), dataset, cache)
        else:
            finish_checkpoint(Checkpoint(out.name, folder, config), dataset, train, known, unseen, cache)
    shutil.rmtree(states)
    log.info("The best epoch was %d.", learned.epoch)
    return Checkpoint.open(out)


def _release_other_processes(accelerator: Accelerator) -> bool:
    """End distributed training, and return whether this is the main process, which writes the checkpoint."""
    writes = accelerator.is_main_process
    accelerator.wait_for_everyone()
    accelerator.end_training()
    return writes


def _monitored_posts(dataset: Dataset, recipe: Recipe) -> list[Example]:
    """The posts on which the best epoch is selected."""
    split = Split.TEST if recipe.training.choose_epoch_on_test else Split.VALIDATION
    capped = posts_to_use(dataset, split, recipe)
    return dataset.split(split) if recipe.training.monitor_per_post else capped


def posts_to_use(dataset: Dataset, split: Split, recipe: Recipe) -> list[Example]:
    examples = pick_per_photo(dataset.split(split), recipe.training.max_posts_per_photo)
    if missing := set(Label) - {example.label for example in examples}:
        raise PostlensError(f"The {split} split has no {min(missing)} posts, and needs both kinds.")
    return examples
