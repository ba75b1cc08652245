"""Train a model in memory from a recipe and posts, including warm starts and synthetic edited photos."""

import json
import logging
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import torch
from accelerate import Accelerator
from accelerate.utils import set_seed

from postlens.data.dataset import Dataset, Example, Split, is_sampled, pick_per_photo
from postlens.detectors.checkpoint import Checkpoint
from postlens.detectors.config import CAPTIONER, ModelSpec
from postlens.detectors.model import Model
from postlens.detectors.registry import build_model, model_class
from postlens.encoders.cache import DiskCache
from postlens.encoders.loading import float_precision
from postlens.errors import PostlensError
from postlens.evaluation.scores import batches_of
from postlens.files import replacing
from postlens.photos.augmentation import Edited, binary_mask, pasted, stored_repost
from postlens.post import Label, Photo, Post
from postlens.training.batches import event_numbers, steps_per_epoch
from postlens.training.cost import Forecast, Steps, memory_advice, when_out_of_memory
from postlens.training.loop import Trainer
from postlens.training.recipe import Recipe

log = logging.getLogger(__name__)

PASTES_FOLDER = "pastes-1"  # When the pastes change, raise this number and the `version` of BSEAN+.
EDITS_EVENT = "edited photos"  # the event name given to the examples from `edited_photos`


def without_known(dataset: Dataset, files: set[str]) -> Dataset:
    """Drop held-out posts whose photo, or a copy of it, is among the starting checkpoint's training `files`."""
    known = {example.photo_group for example in dataset.examples if example.post.photo.sha256 in files}
    reason = "held out, but learned by the starting checkpoint"
    return dataset.without(lambda example: example.split != Split.TRAIN and example.photo_group in known, reason)


def take_weights(model: Model, start: Checkpoint) -> None:
    """Load every tensor whose shape matches. Data-dependent ones, like the event discriminator's head, may not."""
    ours, theirs = model.spec, start.config
    kinds = [(spec.architecture, _encoder_backbones(spec)) for spec in (ours, theirs)]
    sizes = [{name: value for name, value in spec.network.items() if name.endswith("width")} for spec in (ours, theirs)]
    if kinds[0] != kinds[1] or sizes[0] != sizes[1]:
        raise PostlensError(f"'{start.name}' has another architecture, width or backbone than the recipe.")
    loaded = start.load_model()
    for name in model.fixed_by_weights:
        if getattr(model.config, name) != (needed := getattr(loaded.config, name)):
            raise PostlensError(f"The weights of '{start.name}' need --set network.{name}={json.dumps(needed)}.")
    shapes = {name: values.shape for name, values in model.state_dict().items()}
    matching = {name: values for name, values in loaded.state_dict().items() if shapes.get(name) == values.shape}
    model.load_state_dict(matching, strict=False)
    log.info("Starting from '%s', which has %d of the %d tensors.", start.name, len(matching), len(shapes))


def _encoder_backbones(spec: ModelSpec) -> dict[str, str]:
    return {name: backbone.id for name, backbone in spec.backbones.items() if name != CAPTIONER}


def edited_photos(train: Sequence[Example], textless: Sequence[Example], share: float, cache: Path) -> list[Example]:
    """Examples for edit localisation: `textless` training photos, and a `share` of real ones with an object pasted."""
    usable, donors, hosts = edit_material(train, textless, share)
    if not donors:
        log.warning("No training photo has a mask, so this model will not learn to mark regions.")
    copies = [_pasted_copy(host, donors[int(host.sha256[-8:], 16) % len(donors)], cache) for host in hosts]
    return [replace(each, event=EDITS_EVENT, photo_group=each.post.photo.sha256) for each in usable + copies]


def edit_material(
    train: Sequence[Example], textless: Sequence[Example], share: float
) -> tuple[list[Example], list[Edited], list[Photo]]:
    """The usable `textless` photos, the photos that have an object to paste, and the real ones that get one.

    Copy-move edits are excluded: the copied part looks like the rest of the photo, and the mask may show only one copy.
    """
    usable = [each for each in textless if each.split in (Split.TRAIN, None) and each.kind != "copy-move"]
    masked = (Edited(each.post.photo, each.mask) for each in (*train, *usable) if each.mask)
    donors = sorted((edit for edit in masked if binary_mask(edit.mask).getbbox()), key=lambda edit: edit.photo.sha256)
    real_photos = dict.fromkeys(each.post.photo for each in train if each.label == Label.REAL)
    return usable, donors, [photo for photo in real_photos if donors and is_sampled(photo, share)]


def planned_steps(recipe: Recipe, train: Sequence[Example], textless: Sequence[Example]) -> Steps:
    """The steps that `fit_model` would take, found without loading a backbone."""
    edits = 0
    if model_class(recipe.architecture).learns_from_masks:
        usable, _, hosts = edit_material(train, textless, recipe.training.pastes)
        edits = len(usable) + len(hosts)
    return Steps.left(recipe.training, steps_per_epoch(train, recipe.training, edits))


def _pasted_copy(host: Photo, donor: Edited, cache: Path) -> Example:
    """Paste the donor's masked object into `host`. The result is cached on disk, since many would not fit in memory."""
    name = f"{host.sha256[:24]}-{donor.photo.sha256[:12]}-{donor.mask.sha256[:12]}"
    paths = [cache / PASTES_FOLDER / f"{name}.{suffix}" for suffix in ("jpg", "png")]
    if not all(path.exists() for path in paths):
        for path, made in zip(paths, pasted(host, donor), strict=True):
            with replacing(path) as scratch:
                scratch.write_bytes(made.read_bytes())
    photo, mask = map(Photo, paths)
    return Example(Post(image=photo), Label.FAKE, mask=mask)


def fit_model(
    recipe: Recipe,
    train: Sequence[Example],
    validation: Sequence[Example],
    accelerator: Accelerator,
    cache: DiskCache,
    state_file: Path,
    textless: Sequence[Example] = (),
    forecast: Forecast | None = None,
) -> tuple[Trainer, list[float]]:
    """Return the trainer, holding the best epoch's weights, and each epoch's score. `textless` photos have masks."""
    settings = recipe.training
    with accelerator.main_process_first():
        events = event_numbers(train, recipe.preprocessing)
        spec = sized(recipe.pinned(), train[0].post, max(events) + 1)
        set_seed(settings.seed)
        model = build_model(spec, float_precision()).to(accelerator.device).eval()
        train, validation = prepare_examples(model, train, cache), prepare_examples(model, validation, cache)
        reposts = _reposts(model, train, settings.repost_share, cache) if settings.reposts else {}
        if settings.start_from:  # The checkpoint's weights need its own feature statistics, so do not refit them.
            take_weights(model, Checkpoint.open(settings.start_from))
        else:
            _fit_statistics(model, pick_per_photo(train), cache)
        edits = (
            prepare_examples(model, edited_photos(train, textless, settings.pastes, cache.folder), cache)
            if model.learns_from_masks
            else []
        )
    trainer = Trainer(model, settings, accelerator, cache, reposts)
    train, events = [*train, *edits], events + [0] * len(edits)
    with when_out_of_memory(memory_advice(settings, bool(model.private), accelerator.num_processes)):
        return trainer, trainer.fit(train, events, validation, state_file, forecast or Forecast())


def prepare_examples(model: Model, examples: Sequence[Example], cache: DiskCache) -> list[Example]:
    """Cache features and attach captions, so that a post keeps its caption when its photo is swapped or reposted."""
    model.fill(cache, [example.post for example in examples])
    return [replace(example, post=model.captioned([example.post])[0]) for example in examples]


def sized(recipe: Recipe, post: Post, events: int) -> ModelSpec:
    """Resolve the recipe to a spec with every network setting explicit, and sizes from the backbones and the data."""
    draft, sizes = build_model(recipe, float_precision()), {"events": events}
    for encoder in draft.named_encoders.values():
        sizes |= encoder.widths(post)
    network = {name: sizes.get(name, value) for name, value in asdict(draft.config).items()}
    backbones = {name: backbone for name, backbone in recipe.backbones.items() if name != CAPTIONER or draft.captioner}
    given = {name: getattr(recipe, name) for name in ModelSpec.model_fields}
    return ModelSpec.model_validate(given | {"network": network, "backbones": backbones})


def _reposts(model: Model, examples: Sequence[Example], share: float, cache: DiskCache) -> dict[Photo, Photo]:
    """Map a `share` of the photos to simulated reposts. Cropping would misalign a mask, so those in use are skipped."""
    posts = [
        example.post
        for example in examples
        if is_sampled(example.post.photo, share) and not (example.mask and model.learns_from_masks)
    ]
    reposts = {photo: stored_repost(photo, cache.folder) for photo in {post.photo for post in posts}}
    cache.fill(model.encoders, [replace(post, image=reposts[post.photo]) for post in posts])
    return reposts


@torch.no_grad()
def _fit_statistics(model: Model, examples: Sequence[Example], cache: DiskCache) -> None:
    posts = ([example.post for example in batch] for batch in batches_of(examples))
    model.fit_statistics(model.features(model.inputs(batch, cache)) for batch in posts)
