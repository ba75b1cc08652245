"""Turn trained weights into a complete checkpoint: calibration, abstention rules, predictions and model card."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Literal

import pandas as pd
import torch
from scipy.optimize import minimize_scalar
from torch import Tensor

from postlens.data.dataset import Dataset, Example, Split, calibration_weights, pick_per_photo
from postlens.detectors.checkpoint import CARD, PREDICTIONS, Checkpoint, save_config, save_reference, write_predictions
from postlens.detectors.config import Calibration, TrainingSummary
from postlens.detectors.detector import Detector
from postlens.detectors.model import fake_logit
from postlens.detectors.prediction import Verdict
from postlens.detectors.registry import build_model
from postlens.encoders.base import Encoder, Features
from postlens.encoders.cache import BATCH, FeatureCache
from postlens.encoders.loading import float_precision
from postlens.evaluation.baselines import linear_probe
from postlens.evaluation.calibration import calibrate
from postlens.evaluation.metrics import is_fake
from postlens.evaluation.scores import post_columns, score
from postlens.post import Label, Post
from postlens.training.abstention import RealPostScores, fit_reference, fit_rules
from postlens.training.batches import distinct_inputs
from postlens.training.card import model_card
from postlens.training.recipe import Recipe

log = logging.getLogger(__name__)

NEUTRAL_SAMPLE = 500  # posts of each label that are averaged for the neutral post
MIX_BOUNDS = (-1, 2)  # bounds on the interpolation weight: 0 is the mean real post, and 1 the mean fake one
ALWAYS_UNSURE = (
    'Warning: this model says "can\'t tell" to every held-out post, so it will hardly ever give a verdict. '
    "It learned too little that holds on the validation posts; add posts, or train for longer."
)


@torch.no_grad()
def fit_neutral(detector: Detector, train: Sequence[Example], calibrated: bool) -> Features:
    """Fit the attribution baseline: a mix of the mean real and mean fake post on which the model outputs 50%.

    Text features get one mean row. Image features keep their whole grid, because they have positional bias.
    An empty post would not be neutral: it can score 2%, or 88%. A model that looks for signs of a fake gets the even
    mix, which shows none. Calibration can put every post near 50%; `calibrated=False` then uses the raw output.
    """
    model = detector.model
    calibration = detector.checkpoint.config.calibration if calibrated else Calibration()
    template = detector.features([train[0].post])

    def mean_features(label: Label) -> Features:
        posts = [
            example.post
            for example in pick_per_photo([each for each in train if each.label == label], photos=NEUTRAL_SAMPLE)
        ]
        words = {
            encoder.feature: _mean_row(_features(encoder, posts, detector.cache), encoder.feature)
            for encoder in model.wording_encoders
        }
        return words | {
            name: sum(features[name].float() for features in _features(encoder, posts, detector.cache))
            / torch.tensor(len(posts))
            for encoder in model.image_encoders
            for name in encoder.grid_features
        }

    real, fake = mean_features(Label.REAL), mean_features(Label.FAKE)
    others = template | {fixed.feature: fixed.neutral for fixed in model.fixed_inputs(template)}

    def mixed(weight: float) -> Features:
        return {name: real[name].lerp(fake[name], float(weight)) for name in real}

    def abs_log_odds(weight: float) -> float:
        rows = {name: row.to(template[name]).expand_as(template[name]) for name, row in mixed(weight).items()}
        return abs(float(calibration.log_odds(fake_logit(model.network(others | rows)))))

    return mixed(
        0.5 if model.finds_signs() else minimize_scalar(abs_log_odds, bounds=MIX_BOUNDS, options={"xatol": 1e-3}).x
    )


def _features(encoder: Encoder, posts: Sequence[Post], cache: FeatureCache) -> Iterator[Features]:
    for start in range(0, len(posts), BATCH):
        yield from cache.features(encoder, posts[start : start + BATCH])


def _mean_row(posts: Iterable[Features], name: str) -> Tensor:
    """Average over rows, then over posts. Posts with no rows, such as those without content words, are ignored."""
    return torch.stack([features[name].mean(dim=0) for features in posts]).nanmean(dim=0).nan_to_num()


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
    unseen: Sequence[RealPostScores],
    cache: FeatureCache,
) -> None:
    """Calibration, the abstention rules and all metrics are computed from the saved weights, run in float32."""
    folder, validation = checkpoint.folder, dataset.split(Split.VALIDATION)
    held_out = validation + dataset.split(Split.TEST)
    checkpoint, scored = _calibrated(checkpoint, dataset, cache)
    as_trained = Detector(checkpoint, cache, precision=float_precision())
    reference = fit_reference(as_trained, train)
    unsure = fit_rules(Detector(checkpoint, cache), reference, validation, scored, unseen, checkpoint.config.unsure)
    neutral = fit_neutral(as_trained, train, calibrated=not unsure.never_sure)
    save_reference(folder, known_files | {example.post.photo.sha256 for example in train}, reference, neutral)
    checkpoint = replace(checkpoint, config=checkpoint.config.model_copy(update={"unsure": unsure}))

    predictions = score(Detector(checkpoint, cache), held_out)
    # The linear probe uses the pretrained backbones, even if this run fine-tuned them.
    pretrained = build_model(checkpoint.config, float_precision())
    pretrained.fill(cache, [example.post for example in held_out])
    probe = linear_probe(pretrained.text_encoders, pretrained.image_encoders, train, validation, cache)
    predictions["probe_p_fake"] = probe.p_fake(held_out)

    if (predictions.verdict == Verdict.UNSURE).all():
        log.warning(ALWAYS_UNSURE)
    save_config(folder, checkpoint.config)
    write_predictions(predictions, folder / PREDICTIONS)
    (folder / CARD).write_text(model_card(checkpoint), encoding="utf-8")


def score_held_out_posts(checkpoint: Checkpoint, dataset: Dataset, cache: FeatureCache) -> None:
    """Calibrate and save predictions only: the same probabilities as `finish_checkpoint`, in a third of the time."""
    checkpoint, validated = _calibrated(checkpoint, dataset, cache)
    tested = _outputs(Detector(checkpoint, cache), dataset.split(Split.TEST))
    save_config(checkpoint.folder, checkpoint.config)
    write_predictions(pd.concat([validated, tested]), checkpoint.folder / PREDICTIONS)


def _calibrated(checkpoint: Checkpoint, dataset: Dataset, cache: FeatureCache) -> tuple[Checkpoint, pd.DataFrame]:
    """Return the calibrated checkpoint and its validation predictions. Also caches all held-out posts' features."""
    detector, validation = Detector(checkpoint, cache), dataset.split(Split.VALIDATION)
    detector.model.fill(cache, [example.post for example in validation + dataset.split(Split.TEST)])
    scored = _outputs(detector, validation)
    calibration = calibrate(is_fake(scored), scored.logit.to_numpy(), calibration_weights(validation))
    scored["p_fake"] = calibration.probability(scored.logit.to_numpy())
    return replace(checkpoint, config=checkpoint.config.model_copy(update={"calibration": calibration})), scored


def _outputs(detector: Detector, examples: Sequence[Example]) -> pd.DataFrame:
    """Like `score`, but each distinct input runs once. Verdicts are dropped: they depend on more than the inputs."""
    distinct, indices = distinct_inputs(detector.model.encoders, examples)
    posts, scored = pd.DataFrame(map(post_columns, examples)), score(detector, distinct)
    outputs = scored.drop(columns=[*posts.columns, "verdict"]).iloc[indices].reset_index(drop=True)
    return posts.join(outputs)
