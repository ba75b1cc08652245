"""From a recipe and a data set to a finished checkpoint folder."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import torch
from accelerate import Accelerator
from accelerate.utils import set_seed

from postlens.data.dataset import Dataset, Example, Split
from postlens.data.sampling import pick_per_photo
from postlens.data.splits import split_dataset
from postlens.detectors.abstention import AbstentionRules
from postlens.detectors.checkpoint import Checkpoint, save_weights
from postlens.detectors.config import CheckpointConfig
from postlens.detectors.model import Model
from postlens.detectors.registry import build_model
from postlens.detectors.spec import CAPTIONER, ModelSpec
from postlens.encoders.cache import DiskCache
from postlens.errors import PostlensError
from postlens.evaluation.scoring import batches_of
from postlens.files import check_new_folder, replacing
from postlens.photos.reposts import stored_repost
from postlens.post import Label, Photo, Post
from postlens.training.finishing import describe_training, finish_checkpoint
from postlens.training.loop import Trainer, make_accelerator
from postlens.training.recipe import Recipe
from postlens.training.run_name import run_name
from postlens.training.sampling import event_numbers
from postlens.training.warm_start import take_weights, without_known

log = logging.getLogger(__name__)


def train_checkpoint(recipe: Recipe, dataset: Dataset, out: Path, cache: DiskCache, with_probe: bool = True) -> None:
    """`out` appears whole or not at all. The logs, and the state to resume from, go into a folder beside it."""
    out, settings = out.resolve(), recipe.training
    check_new_folder(out)
    build_model(recipe.as_published())  # A mistaken setting fails now, before any download or slow work.
    run_folder = out.with_name(f"{out.name}.training")
    accelerator = make_accelerator(run_folder)
    if settings.batch_size % accelerator.num_processes:
        raise PostlensError(f"training.batch_size must be a multiple of the {accelerator.num_processes} processes.")

    with accelerator.main_process_first():
        start = Checkpoint.open(settings.start_from) if settings.start_from else None
        known = start.training_files if start else set()
        dataset = without_known(split_dataset(dataset, settings.split), known)
        log.info("%s", dataset.report())
        train, validation = (posts_to_use(dataset, split, recipe) for split in (Split.TRAIN, Split.VALIDATION))
        events = event_numbers(train, recipe.preprocessing)
        spec = _sized(recipe.pinned(), train[0].post, max(events) + 1)
        set_seed(settings.seed)
        model = build_model(spec).to(accelerator.device).eval()
        if start:
            take_weights(model, start)
        model.fill(cache, [example.post for example in train + validation])
        reposts = _reposts(model, train, cache) if settings.reposts else {}
    # Captioned now, so that a post keeps its caption when its photo is swapped.
    train = [replace(example, post=model.captioned([example.post])[0]) for example in train]
    if not start:  # Its weights go with the statistics that it brought.
        _fit_statistics(model, pick_per_photo(train), cache)

    run = run_name(recipe, dataset)
    state_file = run_folder / f"{run}.state"
    accelerator.init_trackers(run)
    epoch = Trainer(model, settings, accelerator, cache, state_file, reposts).fit(train, events, validation)
    if _release_other_processes(accelerator):
        learned = describe_training(recipe, dataset, train, epoch)
        config = CheckpointConfig(**dict(spec), unsure=AbstentionRules(**dict(recipe.unsure)), learned=learned)
        with replacing(out) as folder:
            folder.mkdir()
            save_weights(folder, model)
            finish_checkpoint(Checkpoint(out.name, folder, config), dataset, train, known, cache, with_probe)
        state_file.unlink()
        log.info("Saved the weights of epoch %d in '%s'.", epoch, out)


def _release_other_processes(accelerator: Accelerator) -> bool:
    """Returns whether this is the one that writes."""
    writes = accelerator.is_main_process
    accelerator.wait_for_everyone()
    accelerator.end_training()
    return writes


def posts_to_use(dataset: Dataset, split: Split, recipe: Recipe) -> list[Example]:
    examples = pick_per_photo(dataset.split(split), recipe.training.max_posts_per_photo)
    if missing := set(Label) - {example.label for example in examples}:
        raise PostlensError(f"The {split} split has no {min(missing)} posts, and needs both kinds.")
    return examples


def _sized(recipe: Recipe, post: Post, events: int) -> ModelSpec:
    """With every setting of the network written down, and its sizes taken from the backbones and the data."""
    draft, sizes = build_model(recipe), {"events": events}
    for encoder in draft.named_encoders.values():
        sizes |= encoder.widths(post)
    return ModelSpec(
        architecture=recipe.architecture,
        network={name: sizes.get(name, value) for name, value in asdict(draft.config).items()},
        backbones={name: each for name, each in recipe.backbones.items() if name != CAPTIONER or draft.captioner},
        preprocessing=recipe.preprocessing,
        preprocessing_for=recipe.preprocessing_for,
    )


def _reposts(model: Model, examples: Sequence[Example], cache: DiskCache) -> dict[Photo, Photo]:
    reposts = {photo: stored_repost(photo, cache.folder) for photo in {example.post.photo for example in examples}}
    cache.fill(model.image_encoders, [Post(image=repost) for repost in reposts.values()])
    return reposts


@torch.no_grad()
def _fit_statistics(model: Model, examples: Sequence[Example], cache: DiskCache) -> None:
    posts = ([example.post for example in batch] for batch in batches_of(examples))
    model.fit_statistics(model.features(model.inputs(batch, cache)) for batch in posts)
