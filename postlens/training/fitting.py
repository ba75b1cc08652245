"""From a recipe and posts to a trained model, which is not saved yet."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import torch
from accelerate import Accelerator
from accelerate.utils import set_seed

from postlens.data.dataset import Example
from postlens.data.sampling import is_drawn, pick_per_photo
from postlens.detectors.checkpoint import Checkpoint
from postlens.detectors.model import Model
from postlens.detectors.registry import build_model
from postlens.detectors.spec import CAPTIONER, ModelSpec
from postlens.encoders.cache import DiskCache
from postlens.encoders.loading import serving_precision
from postlens.evaluation.scoring import batches_of
from postlens.photos.reposts import stored_repost
from postlens.post import Photo, Post
from postlens.training.edits import edited_photos
from postlens.training.loop import Trainer
from postlens.training.recipe import Recipe
from postlens.training.sampling import event_numbers
from postlens.training.warm_start import take_weights


def fit_model(
    recipe: Recipe,
    train: Sequence[Example],
    validation: Sequence[Example],
    accelerator: Accelerator,
    cache: DiskCache,
    state_file: Path,
    textless: Sequence[Example] = (),
) -> tuple[Trainer, list[float]]:
    """The trainer, whose model has the best epoch's weights, and each epoch's score. `textless` photos have masks."""
    settings = recipe.training
    with accelerator.main_process_first():
        events = event_numbers(train, recipe.preprocessing)
        spec = sized(recipe.pinned(), train[0].post, max(events) + 1)
        set_seed(settings.seed)
        model = build_model(spec, serving_precision()).to(accelerator.device).eval()
        train, validation = made_ready(model, train, cache), made_ready(model, validation, cache)
        reposts = _reposts(model, train, settings.repost_share, cache) if settings.reposts else {}
        if settings.start_from:  # Its weights go with the statistics that it brings.
            take_weights(model, Checkpoint.open(settings.start_from))
        else:
            _fit_statistics(model, pick_per_photo(train), cache)
        edits = (
            made_ready(model, edited_photos(train, textless, settings.pastes, cache.folder), cache)
            if model.learns_from_masks
            else []
        )
    trainer = Trainer(model, settings, accelerator, cache, reposts)
    return trainer, trainer.fit([*train, *edits], events + [0] * len(edits), validation, state_file)


def made_ready(model: Model, examples: Sequence[Example], cache: DiskCache) -> list[Example]:
    """Encoded and captioned. A post then keeps its caption when its photo is swapped or reposted."""
    model.fill(cache, [example.post for example in examples])
    return [replace(example, post=model.captioned([example.post])[0]) for example in examples]


def sized(recipe: Recipe, post: Post, events: int) -> ModelSpec:
    """With every setting of the network written down, and its sizes taken from the backbones and the data."""
    draft, sizes = build_model(recipe, serving_precision()), {"events": events}
    for encoder in draft.named_encoders.values():
        sizes |= encoder.widths(post)
    network = {name: sizes.get(name, value) for name, value in asdict(draft.config).items()}
    backbones = {name: each for name, each in recipe.backbones.items() if name != CAPTIONER or draft.captioner}
    given = {name: getattr(recipe, name) for name in ModelSpec.model_fields}
    return ModelSpec.model_validate(given | {"network": network, "backbones": backbones})


def _reposts(model: Model, examples: Sequence[Example], share: float, cache: DiskCache) -> dict[Photo, Photo]:
    """A repost is cropped, so a mask would no longer fit it."""
    posts = [
        each.post
        for each in examples
        if is_drawn(each.post.photo, share) and not (each.mask and model.learns_from_masks)
    ]
    reposts = {photo: stored_repost(photo, cache.folder) for photo in {post.photo for post in posts}}
    cache.fill(model.encoders, [replace(post, image=reposts[post.photo]) for post in posts])
    return reposts


@torch.no_grad()
def _fit_statistics(model: Model, examples: Sequence[Example], cache: DiskCache) -> None:
    posts = ([example.post for example in batch] for batch in batches_of(examples))
    model.fit_statistics(model.features(model.inputs(batch, cache)) for batch in posts)
