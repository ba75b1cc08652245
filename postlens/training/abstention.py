"""Fit the abstention (`unsure`) rules: reference statistics on the training posts, thresholds on held-out posts."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from accelerate import Accelerator
from sklearn.cluster import MiniBatchKMeans
from torch import Tensor

from postlens.data.dataset import Example, by_source, calibration_weights, labels_and_weights, pick_per_photo
from postlens.detectors import abstention
from postlens.detectors.abstention import OUTLIER_KINDS, PLAIN, AbstentionConfig, AbstentionRules, TrainingReference
from postlens.detectors.detector import Detector
from postlens.encoders.cache import DiskCache
from postlens.encoders.languages import language_log_odds, likeliest_language
from postlens.evaluation.calibration import calibrate
from postlens.evaluation.scores import batches_of
from postlens.evaluation.stress import mismatch_auc, swapped_scores
from postlens.post import Label
from postlens.training.cost import Forecast
from postlens.training.fitting import fit_model, prepare_examples
from postlens.training.recipe import Recipe

log = logging.getLogger(__name__)

PHOTO_PROTOTYPES = 64  # k-means centres that summarise the training photos
MAX_REFERENCE_PHOTOS = 5000
MIN_LANGUAGE_SHARE = 0.1
EXTREME_QUANTILE = 0.99
MIN_MISMATCH_AUC = 0.8  # Below this, deviation detects text-photo mismatches too poorly to be a reason to abstain.
MISMATCH_MISS_RATE = 0.1  # the share of swapped-photo posts that may still be called real
SIGN_FALSE_ALARMS = 0.1  # the share of real posts that may trigger each sign of a fake


class RealPostScores(NamedTuple):
    p_fake: np.ndarray
    weights: np.ndarray


class LeftOut(NamedTuple):
    """The posts of the run that leaves one source out."""

    number: int
    source: str
    train: list[Example]
    validation: list[Example]
    reals: list[Example]  # of the source that is left out


def sources_to_leave_out(train: Sequence[Example], validation: Sequence[Example]) -> Iterator[LeftOut]:
    """A source is skipped if it has no real posts, or if the others lack a label."""
    for number, source in enumerate(sorted({example.source for example in train})):
        others = [[each for each in split if each.source != source] for split in (train, validation)]
        reals = [each for each in (*train, *validation) if each.source == source and each.label == Label.REAL]
        if reals and all({each.label for each in split} == set(Label) for split in others):
            yield LeftOut(number, source, others[0], others[1], reals)


def leave_each_source_out(
    recipe: Recipe,
    train: Sequence[Example],
    validation: Sequence[Example],
    accelerator: Accelerator,
    cache: DiskCache,
    states_folder: Path,
    textless: Sequence[Example],
    forecast: Forecast,
) -> Iterator[RealPostScores]:
    """For each source, train and calibrate a model on the other sources, and score the left-out source's real posts.

    This imitates deployment, where posts come from unseen sources.
    """
    for number, source, other_train, other_validation, reals in sources_to_leave_out(train, validation):
        log.info("Training without %s, to see how it treats an unseen source.", source)
        state_file = states_folder / f"without-{number}"
        trainer, _ = fit_model(
            recipe, other_train, other_validation, accelerator, cache, state_file, textless, forecast
        )
        with accelerator.main_process_first():
            ready = [prepare_examples(trainer.model, each, cache) for each in (other_validation, reals)]
        logits = [trainer.logits(each) for each in ready]
        del trainer
        accelerator.free_memory()
        calibration = calibrate(
            labels_and_weights(other_validation)[0], logits[0], calibration_weights(other_validation)
        )
        scored = RealPostScores(calibration.probability(logits[1]), labels_and_weights(reals)[1])
        called_real = np.average(scored.p_fake <= 0.5 - recipe.unsure.margin, weights=scored.weights)
        log.info(
            "Without it, %.0f%% of the real posts of %s score low enough to be called real.", 100 * called_real, source
        )
        yield scored


def fit_reference(detector: Detector, train: Sequence[Example]) -> TrainingReference:
    one_per_photo = pick_per_photo(train)
    counts = Counter(likeliest_language(PLAIN.clean(example.post.text).text) for example in one_per_photo)
    min_count = min(MIN_LANGUAGE_SHARE * len(one_per_photo), max(counts.values()))
    languages = sorted(name for name, count in counts.items() if count >= min_count)
    texts = (PLAIN.clean(example.post.text).text for example in train)
    native = (text for text in texts if language_log_odds(text, languages) <= OUTLIER_KINDS["language"].min_limit)
    sample = pick_per_photo(train, photos=MAX_REFERENCE_PHOTOS)
    pictures = torch.stack([abstention.picture_vector(regions) for _, regions in _regions(detector, sample)])
    centres = (
        MiniBatchKMeans(min(PHOTO_PROTOTYPES, len(pictures)), random_state=0).fit(pictures.numpy()).cluster_centers_
    )
    return TrainingReference(languages, abstention.known_trigrams(native), F.normalize(torch.tensor(centres)).half())


def fit_rules(
    detector: Detector,
    reference: TrainingReference,
    validation: Sequence[Example],
    scored: pd.DataFrame,
    unseen: Sequence[RealPostScores],
    config: AbstentionConfig,
) -> AbstentionRules:
    """`detector` must be calibrated, and `scored` holds its predictions for the `validation` posts."""
    fake, weights = labels_and_weights(validation)
    p_fake = scored.p_fake.to_numpy()
    reals = [
        RealPostScores(p_fake[real], weights[real])
        for source in by_source(validation)
        if (real := source & ~fake).any()
    ]
    thresholds = [_above_quantile(*scores, 1 - config.false_alarms) for scores in (*reals, *unseen)]
    signs_from = {
        name: float(
            np.quantile(scored[name][~fake], 1 - SIGN_FALSE_ALARMS, weights=weights[~fake], method="inverted_cdf")
        )
        for name, signal in detector.model.signal_descriptions.items()
        if signal.sign and name in scored
    }
    return AbstentionRules(
        **config.model_dump(include=set(AbstentionConfig.model_fields)),
        fake_from=max(0.5, *thresholds),
        never_sure=bool(np.abs(p_fake - 0.5).max() < config.margin),
        signs_from=signs_from,
        max_deviation=signs_from.get("deviation") or _max_deviation(detector, validation, scored, config.margin),
        languages=list(reference.languages),
        limits=_limits(detector, reference, pick_per_photo(validation, posts=2)),
    )


def _limits(detector: Detector, reference: TrainingReference, validation: Sequence[Example]) -> dict[str, float]:
    measured = pd.DataFrame(
        reference.outlier_scores(example.post, regions) for example, regions in _regions(detector, validation)
    )
    native = measured[measured.language <= OUTLIER_KINDS["language"].min_limit]
    median, extreme = ((native if len(native) else measured).quantile(level) for level in (0.5, EXTREME_QUANTILE))
    return {
        name: round(max(floor, median[name] + headroom * (extreme[name] - median[name])), 4)
        for name, (_, floor, headroom) in OUTLIER_KINDS.items()
    }


def _max_deviation(
    detector: Detector, validation: Sequence[Example], scored: pd.DataFrame, margin: float
) -> float | None:
    """The highest deviation threshold at which, in every source, few swapped-photo posts are called real."""
    if "deviation" not in scored or (swapped := swapped_scores(detector, validation)).empty:
        return None
    if not mismatch_auc(scored, swapped) >= MIN_MISMATCH_AUC:
        return None
    passing = swapped.deviation.where(swapped.p_fake <= 0.5 - margin, np.inf)
    per_source = passing.groupby(swapped.get("source", np.zeros(len(swapped))))
    lowest = per_source.quantile(MISMATCH_MISS_RATE, interpolation="lower").min()
    return float(min(lowest, swapped.deviation.median()))


def _above_quantile(values: np.ndarray, weights: np.ndarray, level: float) -> float:
    return min(float(np.quantile(values, level, weights=weights, method="inverted_cdf")) + 1e-4, 1)


def _regions(detector: Detector, examples: Sequence[Example]) -> Iterator[tuple[Example, Tensor]]:
    for batch in batches_of(examples):
        yield from zip(batch, detector.features([example.post for example in batch])["regions"], strict=True)
