"""From a recipe and a data set to a finished checkpoint folder."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Literal

import torch
from accelerate import Accelerator
from accelerate.utils import set_seed

from postlens.data.dataset import Dataset, Example, Split, labels_and_weights
from postlens.data.splits import split_dataset
from postlens.detectors.checkpoint import CARD, PREDICTIONS, Checkpoint, save_config, save_tensors, write_predictions
from postlens.detectors.config import CheckpointConfig, Learned
from postlens.detectors.detector import Detector
from postlens.detectors.model import Blueprint, Model
from postlens.detectors.registry import build_model
from postlens.encoders.cache import DiskCache
from postlens.errors import PostlensError
from postlens.evaluation.baselines import backbone_probe
from postlens.evaluation.calibration import calibrate
from postlens.evaluation.scoring import batches_of, fill_caches, score
from postlens.files import replacing
from postlens.post import Label, Post
from postlens.training.card import model_card
from postlens.training.loop import Trainer, make_accelerator
from postlens.training.recipe import Recipe
from postlens.training.sampling import capped, event_numbers

log = logging.getLogger(__name__)


def train(recipe: Recipe, dataset: Dataset, out: Path, with_probe: bool = True) -> None:
    """`out` appears whole or not at all. The logs, and the state to resume from, go into a folder beside it."""
    out, settings = out.resolve(), recipe.training
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise PostlensError(f"'{out}' exists already, and training never overwrites; choose another --out.")
    run_folder = out.with_name(f"{out.name}.training")
    accelerator = make_accelerator(run_folder)
    if settings.batch_size % accelerator.num_processes:
        raise PostlensError(f"training.batch_size must be a multiple of the {accelerator.num_processes} processes.")

    with accelerator.main_process_first():
        start = Checkpoint.open(settings.start_from) if settings.start_from else None
        dataset = _without_known(
            split_dataset(dataset, settings.split), known := start.training_files if start else set()
        )
        log.info("%s", dataset.report())
        taught, watched = (usable(dataset, split, recipe) for split in (Split.TRAIN, Split.VALIDATION))
        events = event_numbers(taught, recipe.preprocessing)
        blueprint = _sized(recipe, taught[0].post, max(events) + 1)
        set_seed(settings.seed)
        model = build_model(blueprint).to(accelerator.device).eval()
        if start:
            _take_weights(model, start)
        fill_caches(model, [example.post for example in taught + watched])
    # Captioned now, so that a post keeps its caption when its photo is swapped.
    taught = [replace(example, post=model.captioned([example.post])[0]) for example in taught]
    if not start:  # Its weights go with the statistics that it brought.
        _fit_statistics(model, capped(taught, 1))

    run = run_name(recipe, dataset)
    state_file = run_folder / f"{run}.state"
    accelerator.init_trackers(run)
    epoch = Trainer(model, settings, accelerator, state_file).fit(taught, events, watched)
    if _finish(accelerator):
        learned = _learned(recipe, dataset, taught, epoch)
        config = CheckpointConfig(**dict(blueprint), unsure=recipe.unsure, learned=learned)
        with replacing(out) as folder:
            folder.mkdir()
            save_tensors(folder, model, known | {example.post.photo.sha256 for example in taught})
            _complete(Checkpoint(out.name, folder, config), dataset, taught, with_probe)
        state_file.unlink()
        log.info("Saved the weights of epoch %d in '%s'.", epoch, out)


def _finish(accelerator: Accelerator) -> bool:
    """Let the other processes go; whether this is the one that writes."""
    writes = accelerator.is_main_process
    accelerator.wait_for_everyone()
    accelerator.end_training()
    return writes


def _without_known(dataset: Dataset, files: set[str]) -> Dataset:
    """A photo that the starting checkpoint learned from is not held out, and nor are its copies."""
    known = {example.photo_group for example in dataset.examples if example.post.photo.sha256 in files}
    reason = "held out, but learned by the starting checkpoint"
    return dataset.without(lambda example: example.split != Split.TRAIN and example.photo_group in known, reason)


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


def _take_weights(model: Model, start: Checkpoint) -> None:
    """All that fit. Those that depend on the data, such as an event discriminator's last layer, start afresh."""
    ours, theirs = model.blueprint, start.config
    kinds = [(each.architecture, each.backbones.text.id, each.backbones.image.id) for each in (ours, theirs)]
    sizes = [{name: value for name, value in each.network.items() if name.endswith("width")} for each in (ours, theirs)]
    if kinds[0] != kinds[1] or sizes[0] != sizes[1]:
        raise PostlensError(f"'{start.name}' has another architecture, width or backbone than the recipe.")
    shapes = {name: values.shape for name, values in model.state_dict().items()}
    fitting = {name: each for name, each in start.load_model().state_dict().items() if shapes.get(name) == each.shape}
    model.load_state_dict(fitting, strict=False)
    log.info("Starting from '%s', which has %d of the %d tensors.", start.name, len(fitting), len(shapes))


@torch.no_grad()
def _fit_statistics(model: Model, examples: Sequence[Example]) -> None:
    posts = ([example.post for example in batch] for batch in batches_of(examples))
    model.fit_statistics(model.features(model.inputs(batch, DiskCache())) for batch in posts)


def run_name(recipe: Recipe, dataset: Dataset) -> str:
    """After all that shapes a run, so that a changed recipe or data set starts afresh."""
    return hashlib.sha256(f"{recipe.model_dump_json(exclude_defaults=True)}{dataset.digest()}".encode()).hexdigest()[
        :12
    ]


def _learned(recipe: Recipe, dataset: Dataset, taught: Sequence[Example], epoch: int) -> Learned:
    unseen = {example.event for example in dataset.split(Split.TEST) or dataset.split(Split.VALIDATION)}
    held_out: Literal["events", "photos", "posts"] = "posts" if recipe.training.split == "random" else "photos"
    if all(unseen) and not unseen & {example.event for example in taught}:
        held_out = "events"
    return Learned(
        data=dataset.source.name,
        kind=dataset.source.posts,
        credit=dataset.source.credit,
        posts=len(taught),
        photos=len({example.photo_group for example in taught}),
        held_out=held_out,
        epoch=epoch,
        settings=recipe.training.model_dump(),
    )


def _complete(checkpoint: Checkpoint, dataset: Dataset, taught: Sequence[Example], with_probe: bool) -> None:
    """Calibration and every figure come from the weights as saved, in half precision."""
    folder, validation = checkpoint.folder, dataset.split(Split.VALIDATION)
    held_out = validation + dataset.split(Split.TEST)
    detector = Detector(checkpoint, DiskCache())
    fill_caches(detector.model, [example.post for example in held_out])

    fake, weights = labels_and_weights(validation)
    calibration = calibrate(fake, score(detector, validation).logit.to_numpy(), weights)
    checkpoint = replace(checkpoint, config=checkpoint.config.model_copy(update={"calibration": calibration}))
    detector = Detector(checkpoint, DiskCache())
    predictions = score(detector, held_out)
    if with_probe:
        frozen = build_model(checkpoint.config)  # The backbones as published, even if this run fine-tuned them.
        predictions["probe_p_fake"] = backbone_probe(frozen, taught, validation).p_fake(held_out)

    save_config(folder, checkpoint.config)
    write_predictions(predictions, folder / PREDICTIONS)
    (folder / CARD).write_text(model_card(checkpoint), encoding="utf-8")
