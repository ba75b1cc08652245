"""From trained weights to a whole checkpoint: calibration, rules, predictions and the card."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from postlens.data.dataset import Dataset, Example, Split, labels_and_weights
from postlens.detectors.checkpoint import CARD, PREDICTIONS, Checkpoint, save_config, save_reference, write_predictions
from postlens.detectors.config import Learned
from postlens.detectors.detector import Detector
from postlens.detectors.registry import build_model
from postlens.encoders.cache import DiskCache
from postlens.evaluation.baselines import backbone_probe
from postlens.evaluation.calibration import calibrate
from postlens.evaluation.scoring import fill_caches, score
from postlens.training.card import model_card
from postlens.training.recipe import Recipe
from postlens.training.rules import familiar_from, fit_rules


def describe_training(recipe: Recipe, dataset: Dataset, taught: Sequence[Example], epoch: int) -> Learned:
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


def complete(
    checkpoint: Checkpoint, dataset: Dataset, taught: Sequence[Example], known_files: set[str], with_probe: bool
) -> None:
    """Calibration, the rules for `unsure` and every figure come from the weights as saved, in half precision."""
    folder, validation = checkpoint.folder, dataset.split(Split.VALIDATION)
    held_out = validation + dataset.split(Split.TEST)
    detector = Detector(checkpoint, DiskCache())
    fill_caches(detector.model, [example.post for example in held_out])

    scored, (fake, weights) = score(detector, validation), labels_and_weights(validation)
    calibration = calibrate(fake, scored.logit.to_numpy(), weights)
    scored["p_fake"] = calibration.probability(scored.logit.to_numpy())
    familiar = familiar_from(detector, taught)
    unsure = fit_rules(detector, familiar, validation, scored, checkpoint.config.unsure)
    save_reference(folder, known_files | {example.post.photo.sha256 for example in taught}, familiar)
    fitted = checkpoint.config.model_copy(update={"calibration": calibration, "unsure": unsure})
    checkpoint = replace(checkpoint, config=fitted)

    detector = Detector(checkpoint, DiskCache())
    predictions = score(detector, held_out)
    if with_probe:
        frozen = build_model(checkpoint.config)  # The backbones as published, even if this run fine-tuned them.
        predictions["probe_p_fake"] = backbone_probe(frozen, taught, validation).p_fake(held_out)

    save_config(folder, checkpoint.config)
    write_predictions(predictions, folder / PREDICTIONS)
    (folder / CARD).write_text(model_card(checkpoint), encoding="utf-8")
