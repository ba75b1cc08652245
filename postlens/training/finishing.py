"""From trained weights to a whole checkpoint: calibration, rules, predictions and the card."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import pandas as pd

from postlens.data.dataset import Dataset, Example, Split, calibration_weights
from postlens.detectors.checkpoint import CARD, PREDICTIONS, Checkpoint, save_config, save_reference, write_predictions
from postlens.detectors.config import TrainingSummary
from postlens.detectors.detector import Detector
from postlens.detectors.prediction import Verdict
from postlens.detectors.registry import build_model
from postlens.encoders.cache import FeatureCache
from postlens.encoders.loading import serving_precision
from postlens.evaluation.baselines import linear_probe
from postlens.evaluation.calibration import calibrate
from postlens.evaluation.metrics import is_fake
from postlens.evaluation.scoring import post_columns, score
from postlens.training.abstention import fit_reference, fit_rules
from postlens.training.batches import distinct_inputs
from postlens.training.card import model_card
from postlens.training.neutral import fit_neutral
from postlens.training.recipe import Recipe
from postlens.training.unseen_sources import RealPosts

log = logging.getLogger(__name__)
NEVER_ANSWERS = (
    'Warning: this model says "can\'t tell" to every held-out post, so it will hardly ever give a verdict. '
    "It learned too little that holds on the validation posts; add posts, or train for longer."
)


def describe_training(recipe: Recipe, dataset: Dataset, train: Sequence[Example], epoch: int) -> TrainingSummary:
    unseen = {example.event for example in dataset.split(Split.TEST) or dataset.split(Split.VALIDATION)}
    held_out: Literal["events", "photos", "posts"] = "posts" if recipe.training.leaks else "photos"
    if not recipe.training.choose_epoch_on_test and all(unseen) and not unseen & {example.event for example in train}:
        held_out = "events"
    return TrainingSummary(
        data=dataset.source.name,
        kind=dataset.source.posts,
        credit=dataset.source.credit,
        posts=len(train),
        photos=len({example.photo_group for example in train}),
        held_out=held_out,
        epoch=epoch,
        settings=recipe.training.model_dump(),
    )


def finish_checkpoint(
    checkpoint: Checkpoint,
    dataset: Dataset,
    train: Sequence[Example],
    known_files: set[str],
    unseen: Sequence[RealPosts],
    cache: FeatureCache,
) -> None:
    """Calibration, the rules for `unsure` and every figure come from the weights as saved, run in float32."""
    folder, validation = checkpoint.folder, dataset.split(Split.VALIDATION)
    held_out = validation + dataset.split(Split.TEST)
    checkpoint, scored = _calibrated(checkpoint, dataset, cache)
    as_trained = Detector(checkpoint, cache, precision=serving_precision())
    reference = fit_reference(as_trained, train)
    unsure = fit_rules(Detector(checkpoint, cache), reference, validation, scored, unseen, checkpoint.config.unsure)
    neutral = fit_neutral(as_trained, train, calibrated=not unsure.never_sure)
    save_reference(folder, known_files | {example.post.photo.sha256 for example in train}, reference, neutral)
    checkpoint = replace(checkpoint, config=checkpoint.config.model_copy(update={"unsure": unsure}))

    predictions = score(Detector(checkpoint, cache), held_out)
    # The backbones as they were, even if this run fine-tuned them.
    published = build_model(checkpoint.config, serving_precision())
    published.fill(cache, [example.post for example in held_out])
    probe = linear_probe(published.text_encoders, published.image_encoders, train, validation, cache)
    predictions["probe_p_fake"] = probe.p_fake(held_out)

    if (predictions.verdict == Verdict.UNSURE).all():
        log.warning(NEVER_ANSWERS)
    save_config(folder, checkpoint.config)
    write_predictions(predictions, folder / PREDICTIONS)
    (folder / CARD).write_text(model_card(checkpoint), encoding="utf-8")


def score_held_out_posts(checkpoint: Checkpoint, dataset: Dataset, cache: FeatureCache) -> None:
    """The same probabilities as those of a finished checkpoint, in a third of the time."""
    checkpoint, validated = _calibrated(checkpoint, dataset, cache)
    tested = _outputs(Detector(checkpoint, cache), dataset.split(Split.TEST))
    save_config(checkpoint.folder, checkpoint.config)
    write_predictions(pd.concat([validated, tested]), checkpoint.folder / PREDICTIONS)


def _calibrated(checkpoint: Checkpoint, dataset: Dataset, cache: FeatureCache) -> tuple[Checkpoint, pd.DataFrame]:
    """And its answers for the validation posts. It leaves the features of all held-out posts in the cache."""
    detector, validation = Detector(checkpoint, cache), dataset.split(Split.VALIDATION)
    detector.model.fill(cache, [example.post for example in validation + dataset.split(Split.TEST)])
    scored = _outputs(detector, validation)
    calibration = calibrate(is_fake(scored), scored.logit.to_numpy(), calibration_weights(validation))
    scored["p_fake"] = calibration.probability(scored.logit.to_numpy())
    return replace(checkpoint, config=checkpoint.config.model_copy(update={"calibration": calibration})), scored


def _outputs(detector: Detector, examples: Sequence[Example]) -> pd.DataFrame:
    """As `score`, less the verdicts, which depend on more than the network's inputs."""
    distinct, indices = distinct_inputs(detector.model.encoders, examples)
    posts, scored = pd.DataFrame(map(post_columns, examples)), score(detector, distinct)
    outputs = scored.drop(columns=[*posts.columns, "verdict"]).iloc[indices].reset_index(drop=True)
    return posts.join(outputs)
