"""From a recipe and a data set to a finished checkpoint folder."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import torch
from accelerate import Accelerator
from accelerate.utils import set_seed

from postlens.data.dataset import Dataset, Example, Split
from postlens.data.reposts import stored_repost
from postlens.data.splits import split_dataset
from postlens.detectors.checkpoint import Checkpoint, save_weights
from postlens.detectors.config import CheckpointConfig
from postlens.detectors.model import Blueprint, Model
from postlens.detectors.registry import build_model
from postlens.detectors.unsure import Unsure
from postlens.encoders.cache import DiskCache
from postlens.errors import PostlensError
from postlens.evaluation.scoring import batches_of, fill_caches
from postlens.files import check_new_folder, replacing
from postlens.post import Label, Post
from postlens.training.finishing import complete, describe_training
from postlens.training.loop import Trainer, make_accelerator
from postlens.training.recipe import Recipe
from postlens.training.sampling import capped, event_numbers
from postlens.training.warm_start import take_weights, without_known

log = logging.getLogger(__name__)


def train(recipe: Recipe, dataset: Dataset, out: Path, with_probe: bool = True) -> None:
    """`out` appears whole or not at all. The logs, and the state to resume from, go into a folder beside it."""
    out, settings = out.resolve(), recipe.training
    check_new_folder(out)
    run_folder = out.with_name(f"{out.name}.training")
    accelerator = make_accelerator(run_folder)
    if settings.batch_size % accelerator.num_processes:
        raise PostlensError(f"training.batch_size must be a multiple of the {accelerator.num_processes} processes.")

    with accelerator.main_process_first():
        start = Checkpoint.open(settings.start_from) if settings.start_from else None
        known = start.training_files if start else set()
        dataset = without_known(split_dataset(dataset, settings.split), known)
        log.info("%s", dataset.report())
        taught, watched = (usable(dataset, split, recipe) for split in (Split.TRAIN, Split.VALIDATION))
        events = event_numbers(taught, recipe.preprocessing)
        blueprint = _sized(recipe, taught[0].post, max(events) + 1)
        set_seed(settings.seed)
        model = build_model(blueprint).to(accelerator.device).eval()
        if start:
            take_weights(model, start)
        fill_caches(model, [example.post for example in taught + watched])
        photos = {example.post.photo for example in taught}
        reposts = {photo: stored_repost(photo) for photo in photos} if settings.reposts else {}
        if not model.image.private:
            DiskCache().fill(model.image, [Post(image=repost) for repost in reposts.values()])
    # Captioned now, so that a post keeps its caption when its photo is swapped.
    taught = [replace(example, post=model.captioned([example.post])[0]) for example in taught]
    if not start:  # Its weights go with the statistics that it brought.
        _fit_statistics(model, capped(taught, 1))

    run = run_name(recipe, dataset)
    state_file = run_folder / f"{run}.state"
    accelerator.init_trackers(run)
    epoch = Trainer(model, settings, accelerator, state_file, reposts).fit(taught, events, watched)
    if _finish(accelerator):
        learned = describe_training(recipe, dataset, taught, epoch)
        config = CheckpointConfig(**dict(blueprint), unsure=Unsure(**dict(recipe.unsure)), learned=learned)
        with replacing(out) as folder:
            folder.mkdir()
            save_weights(folder, model)
            complete(Checkpoint(out.name, folder, config), dataset, taught, known, with_probe)
        state_file.unlink()
        log.info("Saved the weights of epoch %d in '%s'.", epoch, out)


def _finish(accelerator: Accelerator) -> bool:
    """Let the other processes go; whether this is the one that writes."""
    writes = accelerator.is_main_process
    accelerator.wait_for_everyone()
    accelerator.end_training()
    return writes


def usable(dataset: Dataset, split: Split, recipe: Recipe) -> list[Example]:
    examples = capped(dataset.split(split), recipe.training.max_posts_per_photo)
    if missing := set(Label) - {example.label for example in examples}:
        raise PostlensError(f"The {split} split has no {min(missing)} posts, and needs both kinds.")
    return examples


def _sized(recipe: Recipe, post: Post, events: int) -> Blueprint:
    """With the backbones pinned, and the network's sizes taken from them and from the data."""
    backbones = recipe.backbones.pinned()
    draft = build_model(recipe.model_copy(update={"backbones": backbones}))
    sizes = {
        "word_width": draft.text.encode([post])[0]["words"].shape[-1],
        "region_width": draft.image.encode([post])[0]["regions"].shape[-1],
        "events": events,
    }
    return Blueprint(
        architecture=recipe.architecture,
        network={name: sizes.get(name, value) for name, value in asdict(draft.config).items()},
        backbones=backbones if draft.captioner else backbones.model_copy(update={"captioner": None}),
        preprocessing=recipe.preprocessing,
    )


@torch.no_grad()
def _fit_statistics(model: Model, examples: Sequence[Example]) -> None:
    posts = ([example.post for example in batch] for batch in batches_of(examples))
    model.fit_statistics(model.features(model.inputs(batch, DiskCache())) for batch in posts)


def run_name(recipe: Recipe, dataset: Dataset) -> str:
    """After all that shapes a run, so that a changed recipe or data set starts afresh."""
    shape = recipe.model_dump_json(exclude_defaults=True) + dataset.digest()
    return hashlib.sha256(shape.encode()).hexdigest()[:12]
